"""ψ_jk, the biases, the risks and a law's own quantities, as formulas to print."""

import math
from collections.abc import Callable
from dataclasses import fields
from typing import Any, Literal, get_args

import sympy

from rmt._common.checks import one_of, shown, whole_number
from rmt._common.domains import FINITE, POSITIVE, SAMPLE_SIZE, SIGNED
from rmt._common.types import Estimator, Scalar
from rmt._common.variants import variant_named
from rmt.errors import InputError
from rmt.symbolic import notation
from rmt.symbolic.integral_forms import Integrals
from rmt.symbolic.notation import (
    ETA,
    GAMMA,
    LAM,
    OMEGA,
    RATIO,
    ROWS,
    V_TREATMENT,
    V,
    exact_argument,
)
from rmt.symbolic.stand_ins import InM, InV
from rmt.symbolic.statement import Formula
from rmt.theory import (
    GramLaw,
    Law,
    MarchenkoPastur,
    estimation_risk,
    naive_bias,
    prediction_risk,
    zprior_bias,
)
from rmt.theory.arithmetic.base import Number, symbols_in
from rmt.theory.arithmetic.exact import ExactArithmetic
from rmt.theory.arithmetic.limits import TooLongError, require_short
from rmt.theory.covariance.negative_penalty import require_in_gap, require_off_support
from rmt.theory.ridge.outcome_model import OutcomeModel

MAX_MONOMIALS = 2000
Form = Literal["v", "explicit", "m", "integrals", "H"]
Biased = Literal["naive", "zprior"]
Risk = Literal["prediction", "estimation"]
Quantity = Literal["polynomial", "transform", "moments", "cumulants", "r-transform", "s-transform"]
FORMS = get_args(Form)
RISKS = {
    "prediction": ("Mean squared error in predicting a new response", prediction_risk),
    "estimation": ("Mean squared error of the ridge coefficients", estimation_risk),
}
ESTIMATORS: dict[str, tuple[str, Callable[..., Number]]] = {
    "naive": ("Bias of the naive ridge estimate", naive_bias),
    "zprior": ("Bias of the Z-prior estimate", zprior_bias),
}
_W, _Z = sympy.symbols("w z")
# The title, the name on the left, and the value from a law and a count.
QUANTITIES: dict[str, tuple[str, str, Callable[[Any, int], Any]]] = {
    "polynomial": ("The polynomial whose root is m(z)", "L", lambda law, _: law.polynomial()),
    "transform": ("The Stieltjes transform", "transform", lambda law, _: law.stieltjes(_Z)),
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
    estimator: Biased,
    law: GramLaw | None = None,
    *,
    form: Form | None = None,
    lam: Scalar = LAM,
    eta: Scalar = ETA,
    omega: Scalar = OMEGA,
    lam_treatment: Scalar | None = None,
) -> Formula:
    """The limiting bias of an estimator, as an exact formula.

    A float argument is read as the decimal that it prints as: 0.1 is 1/10.

    Parameters
    ----------
    estimator : {"naive", "zprior"}
        Whose bias.
    law : GramLaw, optional
        The spectrum of XᵀX/N. By default Σ = I, with the symbol r for P/N.
    form : {"v", "explicit", "m", "integrals", "H"}, optional
        "v" is rational in v = v(−λ) and comes with v's equation. "explicit" is in radicals, for
        one population eigenvalue. "m" holds for every spectrum with the law's ratio, through m(z)
        and its derivatives. "integrals" names a few integrals over the population, and "H" leaves
        that population abstract. The default is "v" for one eigenvalue, and "integrals" for
        several, of which there may be 30.
    lam : number or expression, default λ
        The fit adds Nλ‖β‖² to the squared error. Positive.
    eta : number or expression, default η
        As in `rmt.naive_bias`. Positive.
    omega : number or expression, default ω
        As in `rmt.naive_bias`: the bias is proportional to it. Of either sign.
    lam_treatment : number or expression, optional
        The Z-prior's penalty in the fit of the treatment. By default `lam`.

    Returns
    -------
    Formula
        The value of `rmt.naive_bias` or `rmt.zprior_bias`.

    Examples
    --------
    >>> import rmt
    >>> from rmt.symbolic import bias_formula
    >>> bias_formula("naive").expression
    omega*r/(eta*v + eta + r)
    >>> bias_formula("naive", rmt.SampleCovariance(2, [1, 3]), eta=0.4, omega=1).right_side
    q_1/(q_1 + 2*v/5)
    """
    title, bias = ESTIMATORS[one_of("estimator", estimator, ESTIMATORS)]
    arguments = bias_arguments(lam, eta, omega)
    if lam_treatment is not None:
        if estimator != "zprior":
            raise InputError("lam_treatment applies to the Z-prior only")
        arguments["lam_treatment"] = exact_argument("lam_treatment", lam_treatment, POSITIVE)
    law = _of_covariates(law, form)

    def in_integrals(integrals: Integrals) -> Number:
        if (mu := arguments.get("lam_treatment", arguments["lam"])) != arguments["lam"]:
            return integrals.two_stage_bias(arguments["eta"], arguments["omega"], mu)
        named = integrals.naive_bias if estimator == "naive" else integrals.zprior_bias
        return named(arguments["eta"], arguments["omega"])

    return _in_form(f"{estimator}_bias", title, bias, in_integrals, law, form, arguments)


def risk_formula(
    kind: Risk,
    law: GramLaw | None = None,
    *,
    form: Form | None = None,
    lam: Scalar = LAM,
    eta: Scalar = ETA,
    noise: Scalar = 1,
) -> Formula:
    """Ridge's limiting risk, as an exact formula.

    Parameters
    ----------
    kind : {"prediction", "estimation"}
        The mean squared error of a new response, or of the coefficients.
    law : GramLaw, optional
        The spectrum of XᵀX/N. By default Σ = I, with the symbol r for P/N.
    form : {"v", "explicit", "m", "integrals", "H"}, optional
        As in `bias_formula`. Prediction risk has no form "m".
    lam : number or expression, default λ
        The fit adds Nλ‖β‖² to the squared error. Not zero; it may be negative.
    eta : number or expression, default η
        As in `rmt.prediction_risk`. Positive.
    noise : number or expression, default 1
        As in `rmt.prediction_risk`. Positive.

    Returns
    -------
    Formula
        The value of `rmt.prediction_risk` or `rmt.estimation_risk`.

    Examples
    --------
    >>> from rmt.symbolic import risk_formula
    >>> risk_formula("prediction", form="H").expression
    (eta*v + q_1_1)/(eta*v*(lambda*v + q_1_1))
    """
    title, risk = RISKS[one_of("kind", kind, RISKS)]
    if kind == "prediction" and form is not None and one_of("form", form, FORMS) == "m":
        raise InputError("prediction risk depends on the population; use the form H")
    arguments = {
        "lam": _signed_penalty(lam, gram_law(law), require_in_gap),
        "eta": exact_argument("eta", eta, POSITIVE),
        "noise": exact_argument("noise", noise, POSITIVE),
    }

    def in_integrals(integrals: Integrals) -> Number:
        named = integrals.prediction_risk if kind == "prediction" else integrals.estimation_risk
        return named(arguments["eta"], arguments["noise"])

    law = _of_covariates(law, form)
    return _in_form(f"{kind}_risk", title, risk, in_integrals, law, form, arguments)


def sd_formula(
    estimator: Estimator,
    law: GramLaw | None = None,
    *,
    form: Literal["integrals", "H"] | None = None,
    n: Scalar | None = None,
    lam: Scalar = LAM,
    eta: Scalar = ETA,
    omega: Scalar = OMEGA,
    gamma: Scalar = GAMMA,
    eta_outcome: Scalar | None = None,
    treatment_noise: Scalar = 1,
    outcome_noise: Scalar = 1,
) -> Formula:
    """An estimator's standard deviation to first order in 1/n, as an exact formula.

    Parameters
    ----------
    estimator : {"naive", "zprior", "debiased", "oracle", "debiased_oracle"}
        Whose standard deviation.
    law : GramLaw, optional
        The spectrum of XᵀX/N. By default Σ = I, with the symbol r for P/N.
    form : {"integrals", "H"}, optional
        As in `bias_formula`. By default "integrals".
    n : number or expression, optional
        The number of rows. By default the law's own, or else the symbol N.
    lam : number or expression, default λ
        The fit adds Nλ‖β‖² to the squared error. Positive.
    eta, omega, gamma : number or expression, default η, ω, γ
        As in `rmt.risk`. η is positive, and the others may have either sign.
    eta_outcome : number or expression, optional
        As in `rmt.risk`. By default `eta`.
    treatment_noise, outcome_noise : number or expression, default 1
        As in `rmt.risk`. Positive.

    Returns
    -------
    Formula
        The `sd` of `rmt.risk`.

    Examples
    --------
    >>> import rmt
    >>> from rmt.symbolic import sd_formula
    >>> formula = sd_formula("oracle", rmt.MarchenkoPastur(2), n=100, lam=1, eta=1)
    >>> round(float(formula.explicit()), 4)
    0.1554
    """
    variant = variant_named(estimator)
    chosen = "integrals" if form is None else one_of("form", form, ("integrals", "H"))
    own = sympy.sympify(gram_law(law).n, strict=True)
    if n is None:
        n = ROWS if own.is_infinite else own
    rows = exact_argument("n", n, SAMPLE_SIZE)
    if not own.is_infinite and rows - own != 0 and not (rows - own).is_zero:
        raise InputError(f"n is {rows}, but this law was built for n = {own}")
    arguments = bias_arguments(lam, eta, omega) | {"gamma": exact_argument("gamma", gamma, FINITE)}
    positive = {
        "eta_outcome": eta if eta_outcome is None else eta_outcome,
        "treatment_noise": treatment_noise,
        "outcome_noise": outcome_noise,
    }
    arguments |= {name: exact_argument(name, value, POSITIVE) for name, value in positive.items()}
    model = OutcomeModel(**{name: value for name, value in arguments.items() if name != "lam"})
    label = estimator.replace("_", " ").replace("zprior", "Z-prior")
    return _in_integrals(
        f"{estimator}_sd",
        f"Standard deviation of the {label} estimate",
        lambda integrals: integrals.sd(variant, rows, model),
        _of_covariates(law, chosen),
        chosen,
        {"eta_outcome": arguments.pop("eta_outcome"), **arguments, "n": rows},
    )


def transform_formula(
    law: GramLaw | None = None, *, form: Form | None = None, lam: Scalar = LAM
) -> Formula:
    """The Stieltjes transform m(−λ) = ∫ dG(x)/(x + λ), as an exact formula.

    Parameters
    ----------
    law : GramLaw, optional
        The spectrum of XᵀX/N. By default Σ = I, with the symbol r for P/N.
    form : {"v", "explicit", "m", "integrals", "H"}, optional
        As in `bias_formula`.
    lam : number or expression, default λ
        The transform is taken at z = −λ. Positive.

    Returns
    -------
    Formula
        The value of `law.stieltjes(-lam)`.

    Examples
    --------
    >>> from rmt.symbolic import transform_formula
    >>> transform_formula(form="H").expression
    q_0_1/(lambda*r)
    """
    law = gram_law(law)
    return _in_form(
        "transform",
        "The Stieltjes transform at z = -lambda",
        lambda law, lam: law.psi(1, 0, lam),
        lambda integrals: integrals.transform(law._is_companion),
        law,
        form,
        {"lam": exact_argument("lam", lam, POSITIVE)},
    )


def psi_formula(
    j: int, k: int, law: GramLaw | None = None, *, form: Form | None = None, lam: Scalar = LAM
) -> Formula:
    """ψ_jk(λ) = ∫ x^k/(x + λ)^j dG(x), as an exact formula.

    Parameters
    ----------
    j, k : int
        The powers of the resolvent and of x, from 0. Their sum is at most 16.
    law : GramLaw, optional
        The spectrum of XᵀX/N. By default Σ = I, with the symbol r for P/N.
    form : {"v", "explicit", "m", "integrals", "H"}, optional
        As in `bias_formula`.
    lam : number or expression, default λ
        Not zero. It may be negative, if −λ is off the support.

    Returns
    -------
    Formula
        The value of `law.psi(j, k, lam)`.

    Examples
    --------
    >>> from rmt.symbolic import psi_formula
    >>> psi_formula(3, 2, form="m").expression
    lambda**2*m_2/2 - 2*lambda*m_1 + m_0
    """
    j, k, law = whole_number("j", j), whole_number("k", k), gram_law(law)
    require_short(1, j + k)
    if form is None and j == 0:
        form = "v"  # A moment needs no equation.
    return _in_form(
        f"psi_{j}_{k}",
        f"The spectral mean of x to the power {k}, over (x + lambda) to the power {j}",
        lambda law, lam: law.psi(j, k, lam),
        lambda integrals: integrals.psi(j, k, law._is_companion),
        law,
        form,
        {"lam": _signed_penalty(lam, law, require_off_support)},
    )


def law_formula(quantity: Quantity, law: Law | None = None, *, count: int = 4) -> Formula:
    """One of a law's own quantities, as an exact formula.

    Parameters
    ----------
    quantity : {"polynomial", "transform", "moments", "cumulants", "r-transform", "s-transform"}
        The polynomial L with L(m, z) = 0, the Stieltjes transform m(z) where it has a closed form,
        the moments, the free cumulants, R(w) or S(w).
    law : Law, optional
        By default Marchenko–Pastur, with the symbol r for P/N. Its symbols cannot be m, z or w.
    count : int, default 4
        How many moments or cumulants.

    Returns
    -------
    Formula
        For moments and cumulants its expression is a tuple, from order 1.

    Examples
    --------
    >>> from rmt.symbolic import law_formula
    >>> law_formula("cumulants", count=3).expression
    (1, r, r**2)
    >>> law_formula("s-transform").expression
    1/(r*w + 1)
    """
    title, name, compute = QUANTITIES[one_of("quantity", quantity, QUANTITIES)]
    law = MarchenkoPastur(RATIO) if law is None else law
    if not isinstance(law, Law):
        raise InputError(f"law must be a law, such as MarchenkoPastur(2), not {shown(law)}")
    notation.require_distinct(law._symbols, taken=_VARIABLES)
    count, symbols = whole_number("count", count, least=1), len(law._symbols)
    if quantity in ("moments", "cumulants") and math.comb(count + symbols, count) > MAX_MONOMIALS:
        raise TooLongError(f"order {count} in {symbols} symbols allows over {MAX_MONOMIALS} terms")
    value = compute(law, count)
    if quantity == "transform" and isinstance(law, GramLaw) and InV(law, LAM).masses.size > 1:
        raise InputError("this transform has no closed form; use transform_formula")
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
        raise InputError(
            f"law must be the spectrum of XᵀX/N, such as MarchenkoPastur, not {shown(law)}"
        )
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


def _signed_penalty(lam: Number, law: GramLaw, require: Callable[..., None]) -> Number:
    lam = exact_argument("lam", lam, SIGNED)
    if lam.is_zero:
        raise InputError("lam must not be 0 in a formula; rmt's own calls take that limit")
    require(law, ExactArithmetic(), lam)
    return lam


def _signed_roots(lam: Number) -> tuple[Number, ...]:
    return (V,) if lam.is_negative else ()


def _of_covariates(law: Any, form: str | None) -> GramLaw:
    if form is not None:
        one_of("form", form, FORMS)
    return gram_law(law) if form == "m" else InV(gram_law(law), LAM).of_covariates().law


def _in_integrals(
    name: str,
    title: str,
    quantity: Callable[[Integrals], Number],
    law: GramLaw,
    form: str,
    arguments: dict[str, Number],
) -> Formula:
    symbols = law._symbols | symbols_in(list(arguments.values()))
    notation.require_distinct(symbols)
    stand_in = InV(law, lam := arguments["lam"])
    ratio, atoms, roots = stand_in.population_ratio, [], {}
    if form == "integrals":
        atoms = stand_in.population
        penalties = {lam: V}
        penalties.setdefault(arguments.get("lam_treatment", lam), V_TREATMENT)
        roots = {v: stand_in.root(at) for at, v in penalties.items()}
        roots = {v: root for v, root in roots.items() if root is not None}
    integrals = Integrals(ratio, lam, atoms, symbols)
    legend = meanings(law, arguments)
    parts = {"roots": roots, "meanings": legend, "signed": _signed_roots(lam)}
    return integrals.formula(name, title, quantity(integrals), **parts)


def _in_form(
    name: str,
    title: str,
    quantity: Callable[..., Number],
    in_integrals: Callable[[Integrals], Number],
    law: GramLaw,
    form: str | None,
    arguments: dict[str, Number],
) -> Formula:
    if form is None:
        form = "v" if InV(law, LAM).masses.size == 1 else "integrals"
    if one_of("form", form, FORMS) in ("integrals", "H"):
        return _in_integrals(name, title, in_integrals, law, form, arguments)
    notation.require_distinct(law._symbols | symbols_in(list(arguments.values())))
    lam, legend = arguments["lam"], meanings(law, arguments)
    if form == "m":
        expression = quantity(InM(law.ratio, lam), **arguments)
        return Formula(name, f"{title}, for any spectrum", expression, meanings=legend)
    stand_in = InV(law, lam)
    expression = quantity(stand_in, **arguments)
    penalties = {V: lam, V_TREATMENT: arguments.get("lam_treatment")}
    penalties = {v: at for v, at in penalties.items() if v in expression.free_symbols}
    equations = {v: stand_in.equation(v, at) for v, at in penalties.items()}
    roots = {v: root for v, at in penalties.items() if (root := stand_in.root(at)) is not None}
    formula = Formula(name, title, expression, equations, roots, legend, signed=_signed_roots(lam))
    if form == "v":
        return formula
    if len(roots) < len(equations):
        raise InputError("v is explicit for one population eigenvalue only; use the form v")
    return Formula(name, title, formula.explicit(), meanings=legend)
