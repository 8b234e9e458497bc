"""Ridge-adjusted estimates of a treatment effect, on arrays."""

from rmt.estimators.fits import Adjustment, Fit, fit_debiased, fit_naive, fit_zprior
from rmt.estimators.likelihood import likelihood_penalty
from rmt.estimators.regressors import DirectPrior, LeastSquares, NaiveRidge, ZPrior
from rmt.estimators.ridge import ridge_coefficients

__all__ = [
    "Adjustment",
    "DirectPrior",
    "Fit",
    "LeastSquares",
    "NaiveRidge",
    "ZPrior",
    "fit_debiased",
    "fit_naive",
    "fit_zprior",
    "likelihood_penalty",
    "ridge_coefficients",
]
