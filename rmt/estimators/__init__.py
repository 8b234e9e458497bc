"""Ridge-adjusted and cross-fit estimates of a treatment effect, on arrays."""

from rmt.estimators.aipw import AIPWFit, fit_aipw
from rmt.estimators.cross_fitting import SPLITS, AIPWWeights, aipw_weights, aipw_weights_path
from rmt.estimators.fits import Adjustment, Fit, fit_debiased, fit_naive, fit_zprior
from rmt.estimators.likelihood import likelihood_penalty
from rmt.estimators.logistic import LogisticFit, SeparationError, fit_logistic, logistic_path
from rmt.estimators.regressors import CrossFitAIPW, DirectPrior, LeastSquares, NaiveRidge, ZPrior
from rmt.estimators.ridge import ridge_coefficients

__all__ = [
    "SPLITS",
    "AIPWFit",
    "AIPWWeights",
    "Adjustment",
    "CrossFitAIPW",
    "DirectPrior",
    "Fit",
    "LeastSquares",
    "LogisticFit",
    "NaiveRidge",
    "SeparationError",
    "ZPrior",
    "aipw_weights",
    "aipw_weights_path",
    "fit_aipw",
    "fit_debiased",
    "fit_logistic",
    "fit_naive",
    "fit_zprior",
    "likelihood_penalty",
    "logistic_path",
    "ridge_coefficients",
]
