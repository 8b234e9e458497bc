"""Series of the biases: solve v's equation term by term, and substitute into the form in v."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Literal, get_args

import sympy

from rmt._common.checks import one_of, shown, whole_number
from rmt._common.types import Scalar
from rmt.errors import InputError
from rmt.symbolic import notation
from rmt.symbolic.closed_forms import ESTIMATORS, Biased, bias_arguments, gram_law, meanings
from rmt.symbolic.laurent import CancelledError, Laurent, substituted
from rmt.symbolic.notation import ETA, LAM, NOISE_SD, OMEGA, RATIO, V_LIMIT, V
from rmt.symbolic.stand_ins import InV
from rmt.symbolic.statement import Expansion
from rmt.theory import GramLaw, LatentFactor
from rmt.theory.arithmetic.base import Number, symbols_in
from rmt.theory.arithmetic.limits import MAX_LENGTH, MAX_WORK, TooLongError
from rmt.theory.arithmetic.rational import (
    Factored,
    RationalFunctions,
    is_rational,
    length,
    sizes,
)

Limit = Literal["lam=0", "lam=inf", "ratio=0", "noise_sd=0"]
Regime = Literal["below", "critical", "above"]
LIMITS = {
    "lam=0": "as the penalty tends to 0",
    "lam=inf": "as the penalty tends to infinity",
    "ratio=0": "as P/N tends to 0",
    "noise_sd=0": "as the noise around the factors tends to 0",
}
# How the rank of Σ compares with N: for Σ of full rank, r < 1, r = 1 and r > 1.
REGIMES = {"below": sympy.Lt, "critical": sympy.Eq, "above": sympy.Gt}
MAX_SERIES_ORDER = 12
# Eigenvalues × (order + 2), at λ = 0 where v's limit has no closed form.
MAX_IMPLICIT_SIZE = {"naive_bias": 60, "zprior_bias": 12}

_T = sympy.Dummy("t", positive=True)
_EXCESS = sympy.Dummy("excess", positive=True)


@dataclass(frozen=True)
class _Approach:
    """A limit as t → 0, in which v = t^power · (first + O(t)).

    `values` puts the problem in terms of t, and t = unit · variable^step. v's equation fixes the
    n-th term of v at t^(n + lag).
    """

    variable: Number
    values: dict[Number, Number]
    first: Number
    power: int = 0
    step: Number = sympy.S.One
    unit: Number = sympy.S.One
    lag: int = 0
    conditions: tuple[Number, ...] = ()
    # Writes the parameters so that sympy can see the conditions in their signs.
    signs: dict[Number, Number] = field(default_factory=dict)


def bias_series(
    estimator: Biased,
    law: GramLaw | None = None,
    *,
    limit: Limit,
    order: int | None = None,
    regime: Regime | None = None,
    lam: Scalar = LAM,
    eta: Scalar = ETA,
    omega: Scalar = OMEGA,
) -> Expansion:
    """The series of an estimator's bias as one parameter tends to a limit.

    Parameters
    ----------
    estimator : {"naive", "zprior"}
        Whose bias.
    law : GramLaw, optional
        The spectrum of XᵀX/N. By default Σ = I, with the symbol r for P/N; at "noise_sd=0",
        a latent-factor law. Its parameters are rational numbers or symbols.
    limit : {"lam=0", "lam=inf", "ratio=0", "noise_sd=0"}
        The series is in λ (√λ in the critical regime), 1/λ, r or σ². That parameter is a symbol.
    order : int, optional
        The last power kept, at most 12. By default the series ends one step after its first term.
    regime : {"below", "critical", "above"}, optional
        Whether rank(Σ)/N is below, at or above 1. A symbolic ratio needs it at "lam=0".
    lam : number or expression, default λ
        The fit adds Nλ‖β‖² to the squared error. Positive.
    eta : number or expression, default η
        As in `rmt.naive_bias`. Positive.
    omega : number or expression, default ω
        As in `rmt.naive_bias`: the bias is proportional to it. Of either sign.

    Returns
    -------
    Expansion
        A `Formula` with `terms`, `remainder` and `limit`.

    Examples
    --------
    >>> from rmt.symbolic import bias_series
    >>> bias_series("naive", limit="lam=0", regime="above").limit
    omega*(r - 1)/(eta + r - 1)
    """
    title, bias = ESTIMATORS[one_of("estimator", estimator, ESTIMATORS)]
    if one_of("limit", limit, LIMITS) == "noise_sd=0" and law is None:
        law = LatentFactor(RATIO, NOISE_SD)
    arguments = bias_arguments(lam, eta, omega)
    series = expand(bias, gram_law(law), arguments, limit, order, regime)
    return replace(series, name=f"{estimator}_bias", title=f"{title}, {LIMITS[limit]}")


def regimes(law: GramLaw | None) -> list[Regime]:
    """The regimes of `bias_series` that a law's parameters leave open at λ = 0.

    Parameters
    ----------
    law : GramLaw or None
        None stands for Σ = I with a symbolic ratio.

    Returns
    -------
    list of str
        Of "below", "critical" and "above": how rank(Σ)/N may compare with 1.

    Examples
    --------
    >>> import rmt
    >>> from rmt.symbolic import regimes
    >>> regimes(None), regimes(rmt.MarchenkoPastur(2))
    (['below', 'critical', 'above'], ['above'])
    """
    rank = _rank(InV(gram_law(law), LAM).of_covariates())
    return [name for name in get_args(Regime) if REGIMES[name](rank, 1) is not sympy.false]


def expand(
    bias: Callable[..., Number],
    law: GramLaw,
    arguments: dict[str, Number],
    limit: str,
    order: int | None = None,
    regime: str | None = None,
) -> Expansion:
    """The series of any function with the arguments of `naive_bias`."""
    if order is not None:
        order = whole_number("order", order, most=MAX_SERIES_ORDER)
    notation.require_distinct(law._symbols | symbols_in(list(arguments.values())))
    stand_in = InV(law, arguments["lam"]).of_covariates()
    approach = _approach(stand_in, one_of("limit", limit, LIMITS), regime)
    if limit == "lam=0" and approach.first == V_LIMIT:
        size = stand_in.masses.size * ((order or 0) + 2)
        most = MAX_IMPLICIT_SIZE.get(bias.__name__)
        if most and size > most:
            raise TooLongError(f"eigenvalues × (order + 2) is {size}, past the limit of {most}")
    equation = stand_in.equation(V, stand_in.lam)
    excess = (equation.lhs - equation.rhs).xreplace(approach.values)
    expression = bias(stand_in, *arguments.values()).xreplace(approach.values)
    problem = sympy.Tuple(excess, expression, approach.first)
    if not all(is_rational(sizes(part)) for part in problem):
        raise InputError("a series needs parameters that are rational numbers or symbols")
    rationals = RationalFunctions(problem.free_symbols - {V, _T}, MAX_WORK)
    last = None if order is None else math.floor(order / abs(approach.step))
    series, last = _solved(rationals, excess, expression, approach, last)

    def coefficient(power: int) -> Number:
        return rationals.expression(series.coefficient(power)) * approach.unit**power

    def monomial(power: int) -> Number:
        return approach.variable ** (power * approach.step)

    kept = [power for power in range(series.start, last + 1) if series.coefficient(power)]
    terms = tuple(coefficient(power) * monomial(power) for power in kept)
    if length(sympy.Tuple(*terms)) > MAX_LENGTH:
        raise TooLongError(f"it has over {MAX_LENGTH:,} parts")
    total, is_implicit = sympy.Add(*terms), approach.first == V_LIMIT
    at_limit = sympy.Eq(excess.xreplace({_T: 0, V: V_LIMIT}) + 1, 1) if is_implicit else None
    return Expansion(
        "bias",
        LIMITS[limit],
        total,
        unknowns={V_LIMIT: at_limit} if total.has(V_LIMIT) else {},
        meanings=meanings(law, arguments),
        conditions=approach.conditions,
        terms=terms,
        remainder=monomial(last + 1),
        limit=_limit(coefficient(min(series.start, 0)), series.start, approach),
    )


def _limit(leading: Number, power: int, approach: _Approach) -> Number:
    if power >= 0:
        return leading
    sign = sympy.sign(sympy.factor_terms(leading.xreplace(approach.signs)))
    return sympy.oo * (sympy.sign(leading) if sign.has(_EXCESS) else sign)


def _solved(
    rationals: RationalFunctions,
    excess: Number,
    expression: Number,
    approach: _Approach,
    last: int | None,
) -> tuple[Laurent, int]:
    """The expression's series in t, through the power `last` or else its second power."""
    one, known = rationals.of(sympy.S.One), [rationals.of(approach.first)]

    def at(target: Number, terms: list[Factored], size: int) -> Laurent:
        t = Laurent.of(rationals, 1, [one], size)
        v = Laurent.of(rationals, approach.power, terms, size)
        return substituted(rationals, target, {_T: t, V: v}, size)

    def residual(terms: list[Factored], n: int) -> Factored:
        return at(excess, terms, n + approach.lag + 1).coefficient(n + approach.lag)

    if expression == 0:
        return Laurent(rationals, 2 * MAX_SERIES_ORDER + 1, []), last or 0
    # The root is simple, so each new term enters its residual linearly, with this one slope.
    gain = -((residual([*known, one], 1) + -residual(known, 1)) ** -1)
    for size in range(2, 2 * MAX_SERIES_ORDER + 12):
        known.append(gain * residual(known, size - 1))
        try:
            series = at(expression, known, size)
        except CancelledError:
            continue
        wanted = series.start + 1 if last is None else last
        if series.end > wanted:
            return series, wanted
    raise TooLongError("its leading terms all cancel")


def _approach(law: InV, limit: str, regime: str | None) -> _Approach:
    if regime is not None and limit != "lam=0":
        raise InputError("regime applies to the limit lam=0 only")
    name = limit.partition("=")[0]
    if name == "noise_sd" and not isinstance(law.law, LatentFactor):
        raise InputError("the limit noise_sd=0 needs a latent-factor law")
    variable: Any = law.lam if name == "lam" else getattr(law.law, name)
    if not isinstance(variable, sympy.Symbol):
        raise InputError(f"the limit {limit} needs {name} to be a symbol, not {shown(variable)}")
    others = [law.masses.points] if name == "ratio" else []
    others.append([law.lam] if name != "lam" else [*law.masses.points, *law.masses.masses])
    if any(variable in symbols_in(list(values)) for values in others):
        raise InputError(f"the limit {limit} needs the eigenvalues and the penalty free of {name}")
    if limit == "lam=inf":
        return _Approach(variable, {variable: 1 / _T}, sympy.S.One, power=1, step=-sympy.S.One)
    if limit == "lam=0":
        return _unpenalised(law, regime)
    atoms = zip(law.masses.points, law.masses.masses, strict=True)
    remains = any((s * mass).xreplace({variable: 0}) != 0 for s, mass in atoms)
    first = V_LIMIT if remains else 1 / law.lam
    if name == "ratio":
        return _Approach(variable, {variable: _T}, first)
    return _Approach(variable, {variable: sympy.sqrt(_T)}, first, step=sympy.Integer(2))


def _rank(law: InV) -> Number:
    """The rank of Σ, over N."""
    return sympy.cancel(sum(law.masses.masses))


def _unpenalised(law: InV, regime: str | None) -> _Approach:
    lam, rank, possible = law.lam, _rank(law), regimes(law.law)
    if regime is None and len(possible) > 1:
        raise InputError(f"the limit lam=0 depends on {rank}: give a regime, {', '.join(possible)}")
    regime = possible[0] if regime is None else one_of("regime, for this law,", regime, possible)
    conditions = (REGIMES[regime](rank, 1),) if len(possible) > 1 else ()
    if regime == "below":
        return _Approach(lam, {lam: _T}, 1 - rank, power=-1, conditions=conditions)
    ratio, points, masses = law.law.ratio, law.masses.points, law.masses.masses
    is_free = isinstance(ratio, sympy.Symbol) and not (rank / ratio).has(ratio)
    if regime == "above":
        first = 1 / (points[0] * (rank - 1)) if len(points) == 1 else V_LIMIT
        signs = {ratio: (1 + _EXCESS) * ratio / rank} if is_free else {}
        return _Approach(lam, {lam: _T}, first, conditions=conditions, signs=signs)
    if conditions and not is_free:
        raise InputError(f"give the law parameters at which {rank} is 1")
    values = {ratio: ratio / rank} if conditions else {}
    # v² ≈ spread/λ, so with λ = spread · t² every coefficient stays rational.
    spread = sympy.factor(sympy.Add(*(masses / points)).xreplace(values))
    return _Approach(
        lam,
        values | {lam: spread * _T**2},
        sympy.S.One,
        power=-1,
        step=sympy.S.Half,
        unit=1 / sympy.sqrt(spread),
        lag=1,
        conditions=conditions,
    )
