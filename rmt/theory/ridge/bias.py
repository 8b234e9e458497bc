"""The biases of Linero's Theorem 1 and section 4.1, in the forms that theory/bias.md derives."""

from functools import partial
from typing import Any, overload

from rmt._common.checks import Floats, shown
from rmt._common.domains import FINITE, PENALTY, POSITIVE
from rmt._common.types import (
    Expr,
    Mpf,
    Numbers,
    Precise,
    Real,
    Reals,
    Scalar,
    Value,
)
from rmt.errors import InputError
from rmt.theory.arithmetic.base import Arithmetic, Number
from rmt.theory.covariance.base import GramLaw
from rmt.theory.spectra.base import Spectrum


@overload
def naive_bias(law: GramLaw, lam: Real, eta: Real, omega: Real = 1) -> float: ...
@overload
def naive_bias(law: GramLaw, lam: Reals, eta: Reals, omega: Reals = 1) -> Floats: ...
@overload
def naive_bias(law: GramLaw, lam: Precise, eta: Precise, omega: Precise = 1) -> Mpf: ...
@overload
def naive_bias(law: GramLaw, lam: Scalar, eta: Scalar, omega: Scalar = 1) -> Expr: ...
@overload
def naive_bias(law: GramLaw, lam: Numbers, eta: Numbers, omega: Numbers = 1) -> Value: ...
def naive_bias(law: GramLaw, lam: Numbers, eta: Numbers, omega: Numbers = 1) -> Value:
    """Limiting bias of the treatment's coefficient in a ridge fit.

    With v = ∫ dF/(x + λ), where F is the law of XXᵀ/N, it is (Linero, Theorem 1)::

        ω (1 − λv) / (1 − (λ − η)v) = ω x̄/(x̄ + η),

    where the "tilted mean" x̄ = (1 − λv)/v is the mean of x under the weights dF/(x + λ).

    The model is A = Xφ + ν and Y = Xβ + γA + ε, with unit noise, φ ~ N(0, τ²I/P), and β
    centred on ωφ. The three numbers broadcast.

    Parameters
    ----------
    law : GramLaw
        The spectrum of XᵀX/N.
    lam : number or array
        The fit adds Nλ‖β‖² to the squared error. From 0 to infinity.
    eta : number or array
        The ratio P/N over τ²: the penalty that suits the treatment's signal. Positive.
    omega : number or array
        The strength of confounding.

    Returns
    -------
    number or array
        The limit of E γ̂ − γ, as a float, an mpmath number or a sympy expression, like the
        arguments. Floats keep 12 digits.

    References
    ----------
    A. R. Linero, "In Nonparametric and High-Dimensional Models, Bayesian Ignorability is an
    Informative Prior".

    Examples
    --------
    >>> import rmt
    >>> round(rmt.naive_bias(rmt.MarchenkoPastur(2), lam=1, eta=0.4), 4)
    0.7795
    >>> import sympy
    >>> rmt.naive_bias(rmt.MarchenkoPastur(2), lam=sympy.oo, eta=sympy.Rational(2, 5))
    5/6
    """
    ops = regression_arithmetic(law, lam, eta, omega)
    spectrum = law._regression_spectrum(ops)
    return ops.run(partial(naive_formula, spectrum), *_checked(ops, lam, eta, omega))


def naive_formula(spectrum: Spectrum, lam: Number, eta: Number, omega: Number) -> Number:
    def theorem_1() -> Number:
        # 1 − λv would cancel for a large λ; the tilted mean is a ratio of positive sums.
        mean = spectrum.tilted_mean(lam)
        return omega * (mean / (mean + eta))

    return spectrum.ops.where((lam == 0) & spectrum.reaches_zero, lambda: 0, theorem_1)


@overload
def zprior_bias(
    law: GramLaw, lam: Real, eta: Real, omega: Real = 1, lam_treatment: Real | None = None
) -> float: ...
@overload
def zprior_bias(
    law: GramLaw, lam: Reals, eta: Reals, omega: Reals = 1, lam_treatment: Reals | None = None
) -> Floats: ...
@overload
def zprior_bias(
    law: GramLaw,
    lam: Precise,
    eta: Precise,
    omega: Precise = 1,
    lam_treatment: Precise | None = None,
) -> Mpf: ...
@overload
def zprior_bias(
    law: GramLaw, lam: Scalar, eta: Scalar, omega: Scalar = 1, lam_treatment: Scalar | None = None
) -> Expr: ...
@overload
def zprior_bias(
    law: GramLaw,
    lam: Numbers,
    eta: Numbers,
    omega: Numbers = 1,
    lam_treatment: Numbers | None = None,
) -> Value: ...
def zprior_bias(
    law: GramLaw,
    lam: Numbers,
    eta: Numbers,
    omega: Numbers = 1,
    lam_treatment: Numbers | None = None,
) -> Value:
    """Limiting bias of the ridge fit that adds the fitted treatment as an unpenalised covariate.

    With r = P/N, and ψⱼₖ = `law.psi(j, k, lam)` the mean of xᵏ/(x + λ)ʲ under the law of XᵀX/N,
    it is (Linero, section 4.1)::

        ω λ (ψ₁₁ − ψ₂₂ c/d)/η / ((1 − r)/r + λ (ψ₁₀ + ψ₁₁/η − c²/d)),
        c = ψ₂₁ + ψ₂₂/η,    d = ψ₃₂ + ψ₃₃/η.

    That form cancels. We evaluate an equal one, which lets the treatment's fit have a penalty μ
    of its own::

        ω (μ − η)/μ · x₁x₂ / ((x₁ + η)(x₂ + η)).

    Here x₁ and x₂ are the nodes of the two-point Gauss rule for the weights dF/((x + λ)(x + μ)²),
    as the tilted mean in Theorem 1 is the node of the one-point rule for dF/(x + λ).

    Parameters
    ----------
    law : GramLaw
        The spectrum of XᵀX/N, whose ratio P/N is r.
    lam : number or array
        The fit adds Nλ‖β‖² to the squared error. From 0 to infinity.
    eta : number or array
        The ratio P/N over τ²: the penalty that suits the treatment's signal. Positive.
    omega : number or array
        The strength of confounding: β is centred on ωφ.
    lam_treatment : number or array, optional
        The penalty μ of the treatment's fit, from 0 to infinity. By default it is `lam`.

    Returns
    -------
    number or array
        The limit of E γ̂ − γ. It vanishes at μ = η. It is infinite at μ = 0 where X has more
        independent columns than rows.

    Examples
    --------
    >>> import rmt
    >>> rmt.zprior_bias(rmt.MarchenkoPastur(2), lam=[0.1, 0.4, 1], eta=0.4).round(4)
    array([-1.1259,  0.    ,  0.2955])
    """
    ops = regression_arithmetic(law, lam, eta, omega, lam_treatment)
    spectrum = law._regression_spectrum(ops)
    spectrum.require_identified()
    arguments = _checked(ops, lam, eta, omega)
    if lam_treatment is not None:
        arguments.append(ops.argument("lam_treatment", lam_treatment, PENALTY))
    return ops.run(partial(zprior_formula, spectrum), *arguments)


def zprior_formula(
    spectrum: Spectrum, lam: Number, eta: Number, omega: Number, lam_treatment: Number = None
) -> Number:
    ops, mu = spectrum.ops, lam if lam_treatment is None else lam_treatment

    def section_4_1() -> Number:
        total, product = spectrum.node_sum_and_product(lam, lam_treatment)
        mismatch = ops.where(mu == ops.inf, lambda: 1, lambda: (mu - eta) / mu)
        return omega * (mismatch * product / (product + eta * (total + eta)))

    def unpenalised_treatment() -> Number:
        return ops.where(
            spectrum.has_hard_edge,
            lambda: -naive_formula(spectrum, lam, eta, omega),
            lambda: ops.where(spectrum.reaches_zero, lambda: 0, lambda: -omega * ops.inf),
        )

    def confounded() -> Number:
        return ops.where(
            mu == 0,
            unpenalised_treatment,
            lambda: ops.where((lam == 0) & spectrum.reaches_zero, lambda: 0, section_4_1),
        )

    return ops.where(omega == 0, lambda: 0, confounded)


def regression_arithmetic(law: Any, *arguments: Number) -> Arithmetic:
    if not isinstance(law, GramLaw):
        raise InputError(
            f"law must be the spectrum of XᵀX/N, such as MarchenkoPastur, not {shown(law)}"
        )
    return law._arithmetic(*arguments)


def _checked(ops: Arithmetic, lam: Number, eta: Number, omega: Number) -> list[Number]:
    return [
        ops.argument("lam", lam, PENALTY),
        ops.argument("eta", eta, POSITIVE),
        ops.argument("omega", omega, FINITE),
    ]
