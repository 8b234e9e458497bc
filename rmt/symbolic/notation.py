"""The symbols of the paper's formulas, and what each stands for."""

import re
from collections.abc import Iterable
from typing import Any

import sympy

from rmt._common.domains import Domain
from rmt.errors import InputError
from rmt.theory.arithmetic.base import Number
from rmt.theory.arithmetic.exact import ExactArithmetic

RATIO, LAM, ETA, NOISE_SD = sympy.symbols("r lambda eta sigma", positive=True)
OMEGA = sympy.Symbol("omega", real=True)
GAMMA, ROWS = sympy.Symbol("gamma", real=True), sympy.Symbol("N", positive=True)
V, V_TREATMENT, V_LIMIT = sympy.symbols("v v_t v_0", positive=True)

_TRANSFORM = "the Stieltjes transform of the spectral law of"
MEANINGS = {
    V: f"v(-lambda), {_TRANSFORM} XX'/N",
    V_TREATMENT: "v at the treatment stage's penalty",
    V_LIMIT: "the limit of v(-lambda)",
}
ROLES = {
    "ratio": "P/N, the covariates per observation",
    "lam": "the ridge penalty, over N",
    "lam_treatment": "the treatment stage's penalty, over N",
    "eta": "P/N over the prior variance of the signal",
    "omega": "the strength of the confounding",
    "gamma": "the true effect",
    "eta_outcome": "eta for the outcome's own signal",
    "noise": "the variance of the noise",
    "treatment_noise": "the variance of the treatment's noise",
    "outcome_noise": "the variance of the outcome's noise",
    "scale": "the variance of each covariate",
    "population": "an eigenvalue of the covariance matrix",
    "weights": "the relative weight of an eigenvalue",
    "noise_sd": "the standard deviation of the noise around the factors",
    "factors": "the number of latent factors",
    "n": "N, the number of observations",
    "variance": "the variance of the law",
}


def transform_derivative(order: int) -> Number:
    """The symbol for this derivative of m, at z = −λ."""
    return sympy.Symbol(f"m_{order}", positive=True)


def abstract_moment(order: int) -> Number:
    return sympy.Symbol(f"M_{order}", positive=True)


def derivative_order(symbol: Number) -> int | None:
    match = re.fullmatch(r"m_(\d+)", symbol.name)
    return int(match[1]) if match else None


def own_meaning(symbol: Number) -> str | None:
    """Of a symbol that the formulas introduce themselves."""
    if (order := derivative_order(symbol)) is not None:
        return (
            f"derivative {order} of m(z) at -lambda" if order else f"m(-lambda), {_TRANSFORM} X'X/N"
        )
    if match := re.fullmatch(r"M_(\d+)", symbol.name):
        return f"moment {match[1]} of the spectral law of X'X/N"
    return next((text for own, text in MEANINGS.items() if own.name == symbol.name), None)


def require_distinct(symbols: Iterable[Number], taken: Iterable[str] = ()) -> None:
    """A parameter that printed like another symbol would make the formula read wrongly."""
    names = list(taken)
    for symbol in sympy.ordered(set(symbols)):
        if own_meaning(symbol) or symbol.name in names:
            raise InputError(f"the formula has another use for the name {symbol.name}; rename it")
        names.append(symbol.name)


def parameter(value: Any) -> Number:
    """A name as a positive symbol, or a number as an exact one. A name is never parsed."""
    if isinstance(value, str):
        return OMEGA if value == OMEGA.name else sympy.Symbol(value, positive=True)
    return ExactArithmetic().number(value)


def exact_argument(name: str, value: Any, domain: Domain) -> Number:
    number = ExactArithmetic().argument(name, value, domain)
    if not isinstance(number, sympy.Expr):
        raise InputError(f"{name} must be one number or symbol")
    return sympy.nsimplify(number, rational=True) if number.has(sympy.Float) else number
