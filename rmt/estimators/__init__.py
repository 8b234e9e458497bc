"""Estimates of a treatment effect, on arrays."""

from rmt.estimators.aipw.cross_fitting import SPLITS, AIPWWeights, aipw_weights, aipw_weights_path
from rmt.estimators.aipw.fit import AIPWFit, fit_aipw
from rmt.estimators.aipw.overlap import OverlapError
from rmt.estimators.convergence import effective_sample_size, split_rhat
from rmt.estimators.direct.fits import fit_direct, fit_least_squares
from rmt.estimators.direct.result import DirectFit
from rmt.estimators.gp.fit import GPFit, fit_gp, fit_gp_continuous
from rmt.estimators.gp.regression import Hyperparameters
from rmt.estimators.logistic.fit import LogisticFit, SeparationError, fit_logistic, logistic_path
from rmt.estimators.message_passing import message_passing_fit, message_passing_path
from rmt.estimators.results import Estimate
from rmt.estimators.ridge.coefficients import ridge_coefficients
from rmt.estimators.ridge.fits import (
    Adjustment,
    fit_debiased,
    fit_naive,
    fit_zprior,
)
from rmt.estimators.ridge.given_penalty import Fit
from rmt.estimators.ridge.likelihood import likelihood_penalty
from rmt.estimators.sklearn import CrossFitAIPW, DirectPrior, LeastSquares, NaiveRidge, ZPrior
from rmt.estimators.spike_slab.fit import SpikeSlab, SpikeSlabFit, fit_spike_slab
from rmt.estimators.spike_slab.posterior import Diagnostics

__all__ = [
    "SPLITS",
    "AIPWFit",
    "AIPWWeights",
    "Adjustment",
    "CrossFitAIPW",
    "Diagnostics",
    "DirectFit",
    "DirectPrior",
    "Estimate",
    "Fit",
    "GPFit",
    "Hyperparameters",
    "LeastSquares",
    "LogisticFit",
    "NaiveRidge",
    "OverlapError",
    "SeparationError",
    "SpikeSlab",
    "SpikeSlabFit",
    "ZPrior",
    "aipw_weights",
    "aipw_weights_path",
    "effective_sample_size",
    "fit_aipw",
    "fit_debiased",
    "fit_direct",
    "fit_gp",
    "fit_gp_continuous",
    "fit_least_squares",
    "fit_logistic",
    "fit_naive",
    "fit_spike_slab",
    "fit_zprior",
    "likelihood_penalty",
    "logistic_path",
    "message_passing_fit",
    "message_passing_path",
    "ridge_coefficients",
    "split_rhat",
]
