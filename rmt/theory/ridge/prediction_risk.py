"""Ridge's risk under dense random effects (Dobriban and Wager), as theory/penalties.md has it."""

from collections.abc import Callable
from typing import Any, overload

import numpy as np

from rmt._common.checks import Floats
from rmt._common.domains import POSITIVE, SIGNED_PENALTY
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
from rmt.theory.covariance.negative_penalty import require_in_gap
from rmt.theory.ridge.bias import regression_arithmetic
from rmt.theory.spectra.base import Spectrum
from rmt.theory.spectra.continuous import LawSpectrum
from rmt.theory.spectra.empirical import SampleSpectrum
from rmt.theory.spectra.limit import BIAS_DEGREE, LimitSpectrum


@overload
def prediction_risk(law: GramLaw, lam: Real, eta: Real, noise: Real = 1) -> float: ...
@overload
def prediction_risk(law: GramLaw, lam: Reals, eta: Reals, noise: Reals = 1) -> Floats: ...
@overload
def prediction_risk(law: GramLaw, lam: Precise, eta: Precise, noise: Precise = 1) -> Mpf: ...
@overload
def prediction_risk(law: GramLaw, lam: Scalar, eta: Scalar, noise: Scalar = 1) -> Expr: ...
@overload
def prediction_risk(law: GramLaw, lam: Numbers, eta: Numbers, noise: Numbers = 1) -> Value: ...
def prediction_risk(law: GramLaw, lam: Numbers, eta: Numbers, noise: Numbers = 1) -> Value:
    """Ridge's limiting mean squared error in predicting a new response, its noise included.

    The response is Xβ plus noise, with dense random coefficients (Dobriban and Wager). The risk
    is `noise` + E (β̂ − β)ᵀΣ(β̂ − β). An `Empirical` law has none, since it does not know Σ.

    Parameters
    ----------
    law : GramLaw
        The spectrum of XᵀX/N, whose ratio P/N is r.
    lam : number or array
        The fit adds Nλ‖β‖² to the squared error. It may be 0 (the fit of least norm), infinite, or
        negative while −λ stays below every positive eigenvalue.
    eta : number or array
        r · `noise`/E‖β‖²: the penalty at which the risk is least, on every law.
    noise : number or array
        The variance of the response's noise.

    Returns
    -------
    number or array
        In the response's units squared, and the arguments' arithmetic. Floats keep 12 digits.

    Examples
    --------
    >>> import rmt
    >>> round(rmt.prediction_risk(rmt.MarchenkoPastur(1), lam=1, eta=1), 6)
    1.618034
    """
    return _risk(_prediction_parts, law, lam, eta, noise)


@overload
def estimation_risk(law: GramLaw, lam: Real, eta: Real, noise: Real = 1) -> float: ...
@overload
def estimation_risk(law: GramLaw, lam: Reals, eta: Reals, noise: Reals = 1) -> Floats: ...
@overload
def estimation_risk(law: GramLaw, lam: Precise, eta: Precise, noise: Precise = 1) -> Mpf: ...
@overload
def estimation_risk(law: GramLaw, lam: Scalar, eta: Scalar, noise: Scalar = 1) -> Expr: ...
@overload
def estimation_risk(law: GramLaw, lam: Numbers, eta: Numbers, noise: Numbers = 1) -> Value: ...
def estimation_risk(law: GramLaw, lam: Numbers, eta: Numbers, noise: Numbers = 1) -> Value:
    """Ridge's mean squared error in the coefficients, E‖β̂ − β‖².

    The model is that of `prediction_risk`. For an `Empirical` law the risk is exact.

    Parameters
    ----------
    law : GramLaw
        The spectrum of XᵀX/N, whose ratio P/N is r.
    lam : number or array
        The fit adds Nλ‖β‖² to the squared error. It may be 0 (the fit of least norm), infinite, or
        negative while −λ stays below every positive eigenvalue.
    eta : number or array
        r · `noise`/E‖β‖²: the penalty at which the risk is least, on every law.
    noise : number or array
        The variance of the response's noise.

    Returns
    -------
    number or array
        In the coefficients' units squared, and the arguments' arithmetic. Floats keep 12 digits.

    Examples
    --------
    >>> import rmt
    >>> rmt.estimation_risk(rmt.MarchenkoPastur(2), [0, 2, float("inf")], eta=2).round(4)
    array([1.5   , 0.7808, 1.    ])
    """
    return _risk(_estimation_parts, law, lam, eta, noise)


def _risk(parts: Callable[..., Any], law: GramLaw, lam: Any, eta: Any, noise: Any) -> Number:
    ops = regression_arithmetic(law, lam, eta, noise)
    spectrum = law._regression_spectrum(ops)

    def formula(lam: Number, eta: Number, noise: Number) -> Number:
        require_in_gap(law, ops, lam)
        from_signal, from_noise = parts(spectrum, lam)
        return noise * (from_signal / eta + from_noise)

    return ops.run(
        formula,
        ops.argument("lam", lam, SIGNED_PENALTY),
        ops.argument("eta", eta, POSITIVE),
        ops.argument("noise", noise, POSITIVE),
    )


def _sums(spectrum: LimitSpectrum, lam: Number) -> tuple[Number, ...]:
    """What the noise and signal add to prediction; the signal and noise to estimation."""
    ops, masses = spectrum.ops, spectrum.masses_for(lam, BIAS_DEGREE)

    def formula(lam: Number) -> tuple[Number, ...]:
        kappa = spectrum.as_dummy(spectrum.signed_penalty(lam))
        s, tau, total = masses.broadcast(lam), spectrum.tau(lam, kappa), masses.integrate
        u = s / (s + kappa)
        w = ops.where(kappa == ops.inf, lambda: u + 1, lambda: kappa / (s + kappa))
        slope = tau + (both := total(u * w))
        # Interpolating with as many columns as rows has no finite risk.
        gain = ops.where(slope == 0, lambda: ops.inf, lambda: 1 / slope)
        unfitted = total(w) * both + tau * total(w * w)
        signals = (_times(ops, gain, part) for part in (total(s * w * w), unfitted))
        return gain, *signals, gain * total(u / (s + kappa))

    return ops.blockwise(formula, masses.size, lam)


def _times(ops: Arithmetic, gain: Number, part: Number) -> Number:
    return ops.where(gain == ops.inf, lambda: 0, lambda: gain * part)


def _prediction_parts(spectrum: Spectrum, lam: Number) -> tuple[Number, Number]:
    if not isinstance(spectrum, LimitSpectrum):
        raise InputError(
            "prediction risk depends on the covariance of new rows, which this law does not "
            "have; use SampleCovariance with a positive eigenvalue, or estimation_risk"
        )
    gain, from_signal, _, _ = _sums(spectrum, lam)
    return from_signal, gain


def _estimation_parts(spectrum: Any, lam: Number) -> tuple[Number, Number]:
    if not isinstance(spectrum, LimitSpectrum):
        return _sample_estimation_parts(spectrum, lam)
    # Least squares has the risk of ⟨1/s⟩, which a quadrature rule makes finite even if it is not.
    if (
        isinstance(spectrum, LawSpectrum)
        and spectrum.row_nullity > 0
        and np.any(lam == 0)
        and any(low == 0 for low, _ in spectrum.law.bulks())
    ):
        raise InputError("the population reaches zero, so estimation_risk needs a positive lam")
    _, _, from_signal, from_noise = _sums(spectrum, lam)
    return from_signal + spectrum.null_mass, from_noise


def _sample_estimation_parts(spectrum: SampleSpectrum, lam: Number) -> tuple[Number, Number]:
    ops, masses = spectrum.ops, spectrum.positive

    def formula(lam: Number) -> tuple[Number, Number]:
        x = masses.broadcast(lam)
        fitted = x / (x + lam)
        left = ops.where(lam == ops.inf, lambda: fitted + 1, lambda: lam / (x + lam))
        from_signal = masses.integrate(left * left) + spectrum.column_nullity
        return from_signal, masses.integrate(fitted / (x + lam))

    return ops.blockwise(formula, masses.size, lam)
