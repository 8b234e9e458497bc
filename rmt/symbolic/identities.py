"""The paper's identities, proved by exact cancellation of rational functions."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import NamedTuple

import sympy

from rmt import experiments
from rmt._common.profiles import Profile
from rmt.symbolic.asymptotics import expand
from rmt.symbolic.closed_forms import (
    bias_arguments,
    bias_formula,
    psi_formula,
    risk_formula,
    transform_formula,
)
from rmt.symbolic.derived.formulas import derived_formulas
from rmt.symbolic.named_terms import Mean
from rmt.symbolic.notation import ETA, LAM, OMEGA, RATIO, V_TREATMENT, V
from rmt.symbolic.stand_ins import InM, InV
from rmt.symbolic.statement import Formula
from rmt.theory import (
    GramLaw,
    SampleCovariance,
    estimation_risk,
    naive_bias,
    prediction_risk,
    zprior_bias,
)
from rmt.theory.arithmetic.base import Number
from rmt.theory.arithmetic.limits import MAX_WORK
from rmt.theory.arithmetic.rational import RationalFunctions
from rmt.theory.ridge.averages import DEGREE
from rmt.theory.tracing.arguments import Arguments

HIGHEST_ORDER = 3


class Identity(NamedTuple):
    """The result of checking one identity.

    Attributes
    ----------
    name : str
        What was claimed.
    leftover : int
        The number of terms in the numerator of the difference between the two sides.

    Examples
    --------
    >>> from rmt.symbolic.identities import Identity
    >>> Identity("a claim", leftover=2).holds
    False
    """

    name: str
    leftover: int

    @property
    def holds(self) -> bool:
        """Whether the two sides cancel exactly.

        Examples
        --------
        >>> from rmt.symbolic.identities import Identity
        >>> Identity("a claim", leftover=0).holds
        True
        """
        return self.leftover == 0


@dataclass(frozen=True)
class _Claims:
    naive: Callable[..., Number]
    zprior: Callable[..., Number]
    psi: Callable[..., Number]


def check_identities(
    naive: Callable[..., Number] = naive_bias,
    zprior: Callable[..., Number] = zprior_bias,
    psi: Callable[..., Number] = GramLaw.psi,
) -> list[Identity]:
    """The paper's identities, each checked by exact cancellation. It takes about a second.

    Parameters
    ----------
    naive, zprior, psi : callable, optional
        Functions of your own to check in place of `rmt.naive_bias`, `rmt.zprior_bias` and
        `GramLaw.psi`, with the same arguments.

    Returns
    -------
    list of Identity
        Each has a `name`, and says whether it `holds`.

    Examples
    --------
    >>> from rmt.symbolic import check_identities
    >>> all(identity.holds for identity in check_identities())
    True
    """
    claims = _Claims(cache(naive), cache(zprior), cache(psi))
    return [
        *_on_general_population(claims),
        *_on_any_spectrum(claims),
        _large_penalty(claims),
        *_in_integrals(claims),
        _higher_powers(),
        *_derived(claims),
    ]


def _identity(name: str, *differences: Number) -> Identity:
    def leftover(difference: Number) -> int:
        rationals = RationalFunctions(difference.free_symbols, MAX_WORK)
        value = rationals.of(difference)
        top = {factor: power for factor, power in value.powers.items() if power > 0}
        return len(rationals.expanded(top)) if value else 0

    return Identity(name, sum(map(leftover, differences)))


@cache
def _general_population() -> tuple[InV, Callable[..., Identity]]:
    """A law, and the test of an identity modulo its equation.

    The biases see H only through ∫ u^k dH for k ≤ 3, where u = sv/(1 + sv). Three eigenvalues at
    fixed u with free masses reach every value of those three integrals, and a fourth at zero frees
    the ratio. So an identity of the biases here holds for every H.
    """
    masses = sympy.symbols("a:d", positive=True)
    law = InV(SampleCovariance(sum(masses), [0, 1 / (3 * V), 1 / V, 3 / V], masses), LAM)
    solved = {LAM: LAM - (law.equation(V, LAM).lhs - 1) / V}

    def identity(name: str, *differences: Number) -> Identity:
        return _identity(name, *(difference.xreplace(solved) for difference in differences))

    return law, identity


def _valued(formula: Formula, expression: Number = None) -> Number:
    """A form for an abstract H, with its integrals taken under the general population."""
    law, _ = _general_population()

    def mean(f: Number, s: Number, _: Number) -> Number:
        at_zero = f.xreplace({s: sympy.S.Zero})
        atoms = zip(law.masses.points, law.masses.masses, strict=True)
        return at_zero + sum(m * (f.xreplace({s: x}) - at_zero) for x, m in atoms) / RATIO

    values = {x: value.replace(Mean, mean) for x, value in formula.integrals.items()}
    expression = formula.expression if expression is None else expression
    return expression.xreplace(values).xreplace({RATIO: law.law.ratio})


def _derived(claims: _Claims) -> Iterator[Identity]:
    """What the cavity rules make of the estimators' numpy code, with its equation for v."""
    law, identity = _general_population()
    printed = _printed_zprior(lambda j, k: claims.psi(law, j, k, LAM), law.law.ratio)
    for name, function, published in (
        ("Theorem 1", experiments.naive, OMEGA * (1 - LAM * V) / (1 - (LAM - ETA) * V)),
        ("the printed Z-prior formula", experiments.zprior, printed),
    ):
        arguments = Arguments.checked(function, {"N": 1, "P": 2}, {"s": Profile("P")})
        formula = derived_formulas(arguments)[None]
        bias = _valued(formula).xreplace({sympy.Symbol("signal", positive=True): sympy.S.One})
        residuals = (_valued(formula, eq.lhs - eq.rhs) for eq in formula.equations.values())
        yield identity(f"{name}, derived from numpy code", bias - published, *residuals)


def _in_integrals(claims: _Claims) -> Iterator[Identity]:
    law, identity = _general_population()

    def psi(j: int, k: int) -> Number:
        return claims.psi(law, j, k, LAM)

    yield identity(
        "biases in named integrals",
        _valued(bias_formula("naive", form="H")) - claims.naive(law, LAM, ETA, OMEGA),
        _valued(bias_formula("zprior", form="H")) - claims.zprior(law, LAM, ETA, OMEGA),
    )
    mu = sympy.Symbol("mu", positive=True)
    named = _valued(bias_formula("zprior", form="H", lam_treatment=mu))
    solved = {mu: mu - (law.equation(V_TREATMENT, mu).lhs - 1) / V_TREATMENT}
    yield identity(
        "two penalties in named integrals",
        (named - zprior_bias(law, LAM, ETA, OMEGA, mu)).xreplace(solved),
    )
    orders = [(j, k) for j in range(1, HIGHEST_ORDER + 1) for k in range(j + 1)]
    yield identity(
        "ψ, the transform and the risks in named integrals",
        *(_valued(psi_formula(j, k, form="H")) - psi(j, k) for j, k in orders),
        _valued(transform_formula(form="H")) - psi(1, 0),
        _valued(risk_formula("prediction", form="H")) - prediction_risk(law, LAM, ETA),
        _valued(risk_formula("estimation", form="H")) - estimation_risk(law, LAM, ETA),
    )


def _higher_powers() -> Identity:
    """ψ_j+1,0 = −ψ_j0′/j, up to the power that the standard deviations need.

    In λ, v′ = −v²/(1 − q₂) and q_k′ = k (q_k − q_k+1) v′/v.
    """
    q = sympy.symbols(f"q_:{DEGREE + 2}")
    psi = {j: psi_formula(j, 0, form="H").expression for j in range(1, DEGREE + 1)}

    def derivative(f: Number) -> Number:
        through_q = sum(f.diff(q[k]) * k * (q[k] - q[k + 1]) for k in range(1, DEGREE + 1))
        return -V / (1 - q[2]) * (V * f.diff(V) + through_q)

    return _identity(
        f"ψ_j0 in named integrals, j up to {DEGREE}",
        *(j * psi[j + 1] + derivative(psi[j]) for j in range(1, DEGREE)),
    )


def _on_general_population(claims: _Claims) -> Iterator[Identity]:
    law, identity = _general_population()
    ratio = law.law.ratio
    companion = law.companion()

    def psi(j: int, k: int, law: GramLaw = law) -> Number:
        return claims.psi(law, j, k, LAM)

    orders = product(range(1, HIGHEST_ORDER + 1), repeat=2)
    yield identity(
        f"ψ recursion, j and k up to {HIGHEST_ORDER}",
        *(psi(j, k) - psi(j - 1, k - 1) + LAM * psi(j, k - 1) for j, k in orders),
    )
    v, shrunk = psi(1, 0, companion), psi(1, 1, companion)
    yield identity("companion identity", 1 - LAM * v - ratio * (1 - LAM * psi(1, 0)), v - V)
    naive, zprior = (bias(law, LAM, ETA, OMEGA) for bias in (claims.naive, claims.zprior))
    yield identity("Theorem 1, as integrals", naive - OMEGA * shrunk / (shrunk + ETA * v))
    yield identity("Theorem 1, in v", naive - OMEGA * (1 - LAM * V) / (1 - (LAM - ETA) * V))
    yield identity("printed Z-prior formula, any population", zprior - _printed_zprior(psi, ratio))
    yield identity("Z-prior is unbiased at λ = η", zprior.xreplace({ETA: LAM}))


def _on_any_spectrum(claims: _Claims) -> Iterator[Identity]:
    law = InM(RATIO, LAM)
    printed = _printed_zprior(lambda j, k: claims.psi(law, j, k, LAM), RATIO)
    ours = claims.zprior(law, LAM, ETA, OMEGA)
    yield _identity("printed Z-prior formula, any spectrum", ours - printed)


def _printed_zprior(psi: Callable[[int, int], Number], ratio: Number) -> Number:
    """Section 4.1 of the paper."""
    cross, norm = psi(2, 1) + psi(2, 2) / ETA, psi(3, 2) + psi(3, 3) / ETA
    top = OMEGA * LAM * (psi(1, 1) / ETA - psi(2, 2) / ETA * cross / norm)
    return top / ((1 - ratio) / ratio + LAM * (psi(1, 0) + psi(1, 1) / ETA - cross**2 / norm))


def _large_penalty(claims: _Claims) -> Identity:
    """Proposition 3, where τ² = r/η multiplies the mean eigenvalue of Σ."""
    s, t, a, b = sympy.symbols("s t a b", positive=True)
    law = SampleCovariance(RATIO, [s, t], [a, b])
    signal = RATIO / ETA * (a * s + b * t) / (a + b)
    series = expand(claims.naive, law, bias_arguments(LAM, ETA, OMEGA), "lam=inf", order=0)
    return _identity("naive bias tends to Δ(1)", series.expression - OMEGA * signal / (1 + signal))
