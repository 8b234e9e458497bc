"""The arguments that describe the random-effects model and an estimator of its effect."""

from rmt._common.checks import one_of
from rmt._common.domains import FINITE, PENALTY, POSITIVE, Domain
from rmt._common.variants import ESTIMATORS, PLUG_IN
from rmt.errors import InputError
from rmt.theory.arithmetic.base import Number


def model_arguments(
    estimator: str,
    eta: Number,
    omega: Number,
    gamma: Number,
    eta_outcome: Number,
    treatment_noise: Number,
    outcome_noise: Number,
    lam_treatment: Number,
) -> dict[str, tuple[Number, Domain]]:
    """Each number with its domain, in this order. `lam_treatment` is left out where it is None."""
    one_of("estimator", estimator, ESTIMATORS)
    if lam_treatment is not None and estimator not in PLUG_IN:
        raise InputError(f"lam_treatment does not apply: {estimator!r} fits no treatment model")
    return {
        "eta": (eta, POSITIVE),
        "omega": (omega, FINITE),
        "gamma": (gamma, FINITE),
        "eta_outcome": (eta if eta_outcome is None else eta_outcome, POSITIVE),
        "treatment_noise": (treatment_noise, POSITIVE),
        "outcome_noise": (outcome_noise, POSITIVE),
    } | ({} if lam_treatment is None else {"lam_treatment": (lam_treatment, PENALTY)})
