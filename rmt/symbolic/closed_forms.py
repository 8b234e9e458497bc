"""ψ_jk, the biases and a law's own quantities, as formulas to print."""

import math
from collections.abc import Callable
from dataclasses import fields
from typing import Any

import sympy

from rmt._common.checks import one_of, whole_number
from rmt._common.domains import FINITE, POSITIVE
from rmt.errors import InputError
from rmt.symbolic import notation
from rmt.symbolic.notation import ETA, LAM, OMEGA, RATIO, V_TREATMENT, V, exact_argument
from rmt.symbolic.stand_ins import InM, InV
from rmt.symbolic.statement import Formula
from rmt.theory import GramLaw, Law, MarchenkoPastur, naive_bias, zprior_bias
from rmt.theory.arithmetic.base import Number, symbols_in
from rmt.theory.arithmetic.limits import TooLongError, require_short

MAX_MONOMIALS = 2000
FORMS = ("v", "explicit", "m")
ESTIMATORS: dict[str, tuple[str, Callable[..., Number]]] = {
    "naive": ("Bias of the naive ridge estimate", naive_bias),
    "zprior": ("Bias of the Z-prior estimate", zprior_bias),
}
_W = sympy.Symbol("w")
# The title, the name on the left, and the value from a law and a count.
QUANTITIES: dict[str, tuple[str, str, Callable[[Any, int], Any]]] = {
    "polynomial": ("The polynomial whose root is m(z)", "L", lambda law, _: law.polynomial()),
    "moments": ("Moments", "M", lambda law, count: law.moments(count)),
    "cumulants": ("Free cumulants", "kappa", lambda law, count: law.free_cumulants(count)),
    "r-transform": ("R-transform", "R", lambda law, _: law.r_transform(_W)),
    "s-transform": ("S-transform", "S", lambda law, _: law.s_transform(_W)),
}
_VARIABLES = {
    "m": "the Stieltjes transform, the mean of 1/(x - z)",
    "z": "a point off the support",
    "w": "the transform's argument, near 0",
}


def bias_formula(
    estimator: str,
    law: GramLaw | None = None,
    *,
    form: str = "v",
    lam: Number = LAM,
    eta: Number = ETA,
    omega: Number = OMEGA,
    lam_treatment: Number = None,
) -> Formula:
    """The bias of "naive" or "zprior", for Σ = I with a symbolic ratio unless `law` is given.

    The form "v" is rational in v = v(−λ) and comes with v's equation, "explicit" is in radicals,
    and "m" holds for every spectrum with the law's ratio, through m(z) and its derivatives.
    """
    title, bias = ESTIMATORS[one_of("estimator", estimator, ESTIMATORS)]
    arguments = bias_arguments(lam, eta, omega)
    if lam_treatment is not None:
        if estimator != "zprior":
            raise InputError("lam_treatment applies to the Z-prior only")
        arguments["lam_treatment"] = exact_argument("lam_treatment", lam_treatment, POSITIVE)
    law = gram_law(law)
    if one_of("form", form, FORMS) != "m":
        law = InV(law, LAM).of_covariates().law
    return _in_form(f"{estimator}_bias", title, bias, law, form, arguments)


def psi_formula(
    j: int, k: int, law: GramLaw | None = None, *, form: str = "v", lam: Number = LAM
) -> Formula:
    """ψ_jk(λ) = ∫ x^k/(x + λ)^j dG, in the forms of `bias_formula`."""
    require_short(1, whole_number("j", j) + whole_number("k", k))
    return _in_form(
        f"psi_{j}_{k}",
        f"The spectral mean of x to the power {k}, over (x + lambda) to the power {j}",
        lambda law, lam: law.psi(j, k, lam),
        gram_law(law),
        form,
        {"lam": exact_argument("lam", lam, POSITIVE)},
    )


def law_formula(quantity: str, law: Law | None = None, *, count: int = 4) -> Formula:
    """The "polynomial", `count` "moments" or "cumulants", "r-transform" or "s-transform"."""
    title, name, compute = QUANTITIES[one_of("quantity", quantity, QUANTITIES)]
    law = MarchenkoPastur(RATIO) if law is None else law
    if not isinstance(law, Law):
        raise InputError(f"law must be a law, such as MarchenkoPastur(2), not {law!r}")
    notation.require_distinct(law._symbols, taken=_VARIABLES)
    count, symbols = whole_number("count", count, least=1), len(law._symbols)
    if quantity in ("moments", "cumulants") and math.comb(count + symbols, count) > MAX_MONOMIALS:
        raise TooLongError(f"order {count} in {symbols} symbols allows over {MAX_MONOMIALS} terms")
    value = compute(law, count)
    value = value.as_expr() if isinstance(value, sympy.Basic) else sympy.Tuple(*value)
    variables = {x: _VARIABLES[x.name] for x in value.free_symbols if x.name in _VARIABLES}
    return Formula(name, title, value, meanings=meanings(law, {}) | variables)


def bias_arguments(lam: Number, eta: Number, omega: Number) -> dict[str, Number]:
    return {
        "lam": exact_argument("lam", lam, POSITIVE),
        "eta": exact_argument("eta", eta, POSITIVE),
        "omega": exact_argument("omega", omega, FINITE),
    }


def gram_law(law: Any) -> GramLaw:
    if not isinstance(law, GramLaw | None):
        raise InputError(f"law must be the spectrum of XᵀX/N, such as MarchenkoPastur, not {law!r}")
    return MarchenkoPastur(RATIO) if law is None else law


def meanings(law: Any, arguments: dict[str, Number]) -> dict[Number, str]:
    """Of each symbol that is, by itself, a parameter of the law or an argument."""
    values = {field.name: getattr(law, field.name) for field in fields(law)} | arguments
    return {
        symbol: notation.ROLES[name]
        for name, value in values.items()
        if name in notation.ROLES
        for symbol in symbols_in(value)
        if not isinstance(value, sympy.Basic) or value == symbol
    }


def _in_form(
    name: str,
    title: str,
    quantity: Callable[..., Number],
    law: GramLaw,
    form: str,
    arguments: dict[str, Number],
) -> Formula:
    notation.require_distinct(law._symbols | symbols_in(list(arguments.values())))
    lam, legend = arguments["lam"], meanings(law, arguments)
    if one_of("form", form, FORMS) == "m":
        expression = quantity(InM(law.ratio, lam), **arguments)
        return Formula(name, f"{title}, for any spectrum", expression, meanings=legend)
    stand_in = InV(law, lam)
    expression = quantity(stand_in, **arguments)
    penalties = {V: lam, V_TREATMENT: arguments.get("lam_treatment")}
    penalties = {v: at for v, at in penalties.items() if v in expression.free_symbols}
    equations = {v: stand_in.equation(v, at) for v, at in penalties.items()}
    roots = {v: root for v, at in penalties.items() if (root := stand_in.root(at)) is not None}
    formula = Formula(name, title, expression, equations, roots, legend)
    if form == "v":
        return formula
    if len(roots) < len(equations):
        raise InputError("v is explicit for one population eigenvalue only; use the form v")
    return Formula(name, title, formula.explicit(), meanings=legend)
