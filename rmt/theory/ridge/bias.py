"""The biases of Linero's Theorem 1 and section 4.1, in the forms that theory/bias.md derives."""

from functools import partial
from typing import Any

from rmt._common.domains import FINITE, LARGEST, PENALTY, POSITIVE, SMALLEST
from rmt.errors import InputError
from rmt.theory.arithmetic.base import Arithmetic, Number
from rmt.theory.arithmetic.floats import FLOATS, PLAIN_TYPES
from rmt.theory.covariance.base import GramLaw
from rmt.theory.covariance.marchenko_pastur import MarchenkoPastur
from rmt.theory.spectra.base import Spectrum


def naive_bias(law: GramLaw, lam: Number, eta: Number, omega: Number = 1) -> Number:
    """Bias of the treatment's coefficient in a ridge fit with penalty Nλ‖β‖².

    `law` is the spectrum of XᵀX/N, `eta` is ratio/τ², and `omega` is the strength of confounding.
    λ may be 0 or infinite, and the three arguments broadcast.
    """
    if _is_ordinary(law, lam, eta, omega):
        return float(omega * _regular_naive(law._spectrum(FLOATS), lam, eta))
    ops = regression_arithmetic(law, lam, eta, omega)
    spectrum = law._regression_spectrum(ops)

    def formula(lam: Number, eta: Number, omega: Number) -> Number:
        return omega * _naive_share(spectrum, lam, eta)

    return ops.run(formula, *_checked(ops, lam, eta, omega))


def zprior_bias(
    law: GramLaw, lam: Number, eta: Number, omega: Number = 1, lam_treatment: Number = None
) -> Number:
    """Bias of the ridge fit that adds the fitted treatment as an unpenalised covariate.

    The treatment is fitted with the penalty `lam_treatment`, or `lam` if that is None. The bias
    vanishes when that penalty is `eta`. It is infinite when that penalty is 0 and X has more
    independent columns than rows.
    """
    if lam_treatment is None and _is_ordinary(law, lam, eta, omega):
        return float(omega * _regular_zprior(law._spectrum(FLOATS), lam, None, eta))
    ops = regression_arithmetic(law, lam, eta, omega, lam_treatment)
    spectrum = law._regression_spectrum(ops)
    spectrum.require_identified()

    def formula(lam: Number, eta: Number, omega: Number, mu: Number = None) -> Number:
        return ops.where(
            omega == 0, lambda: 0, lambda: omega * zprior_share(spectrum, lam, mu, eta)
        )

    arguments = _checked(ops, lam, eta, omega)
    if lam_treatment is not None:
        arguments.append(ops.argument("lam_treatment", lam_treatment, PENALTY))
    return ops.run(formula, *arguments)


def _is_ordinary(law: Any, lam: Number, eta: Number, omega: Number) -> bool:
    """Whether the guards can be skipped. For one closed-form value they are most of the cost."""
    return (
        type(law) is MarchenkoPastur
        and {type(lam), type(eta), type(omega)} <= PLAIN_TYPES
        and SMALLEST <= lam <= LARGEST
        and SMALLEST <= eta <= LARGEST
        and SMALLEST <= abs(omega) <= LARGEST
        and not law._kind
    )


def regression_arithmetic(law: Any, *arguments: Number) -> Arithmetic:
    if not isinstance(law, GramLaw):
        raise InputError(f"law must be the spectrum of XᵀX/N, such as MarchenkoPastur, not {law!r}")
    return law._arithmetic(*arguments)


def _checked(ops: Arithmetic, lam: Number, eta: Number, omega: Number) -> list[Number]:
    return [
        ops.argument("lam", lam, PENALTY),
        ops.argument("eta", eta, POSITIVE),
        ops.argument("omega", omega, FINITE),
    ]


def _naive_share(spectrum: Spectrum, lam: Number, eta: Number) -> Number:
    return spectrum.ops.where(
        (lam == 0) & spectrum.reaches_zero, lambda: 0, lambda: _regular_naive(spectrum, lam, eta)
    )


def _regular_naive(spectrum: Spectrum, lam: Number, eta: Number) -> Number:
    mean = spectrum.tilted_mean(lam)
    return mean / (mean + eta)


def _regular_zprior(spectrum: Spectrum, lam: Number, mu: Number, eta: Number) -> Number:
    total, product = spectrum.node_sum_and_product(lam, mu)
    mu = lam if mu is None else mu
    mismatch = spectrum.ops.where(mu == spectrum.ops.inf, lambda: 1, lambda: (mu - eta) / mu)
    return mismatch * product / (product + eta * (total + eta))


def zprior_share(spectrum: Spectrum, lam: Number, mu: Number, eta: Number) -> Number:
    ops = spectrum.ops

    regular = partial(_regular_zprior, spectrum, lam, mu, eta)

    def unpenalised_treatment() -> Number:
        return ops.where(
            spectrum.has_hard_edge,
            lambda: -_naive_share(spectrum, lam, eta),
            lambda: ops.where(spectrum.reaches_zero, lambda: 0, lambda: -ops.inf),
        )

    return ops.where(
        (lam if mu is None else mu) == 0,
        unpenalised_treatment,
        lambda: ops.where((lam == 0) & spectrum.reaches_zero, lambda: 0, regular),
    )
