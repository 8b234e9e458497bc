"""Ridge-adjusted estimates of a treatment effect, on arrays."""

from rmt.estimators.fits import Adjustment, Fit, fit_debiased, fit_naive, fit_zprior
from rmt.estimators.likelihood import likelihood_penalty
from rmt.estimators.ridge import ridge_coefficients

__all__ = [
    "Adjustment",
    "Fit",
    "fit_debiased",
    "fit_naive",
    "fit_zprior",
    "likelihood_penalty",
    "ridge_coefficients",
]
