"""Propensities for the Gaussian-process fits: the user's, or estimated."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from rmt.checks import Floats
from rmt.errors import InputError
from rmt.estimators.inputs import checked_data
from rmt.estimators.logistic import fit_logistic
from rmt.estimators.scaling import standardised

LEAST_PROPENSITY = 1e-8


def checked_propensity(propensity: ArrayLike, rows: int) -> Floats:
    scores = checked_data("propensity", propensity, 1, rows)
    if min(scores.min(), 1 - scores.max()) < LEAST_PROPENSITY / 2:
        raise InputError(f"propensity must lie from {LEAST_PROPENSITY} to 1 − {LEAST_PROPENSITY}")
    return scores


def fitted_propensity(X: Floats, treatment: Floats, to_invert: bool) -> Floats:
    """Ridge logistic regression on the standardised covariates and, given the rows for it, their
    squares. Leave-one-out chooses the penalty.
    """
    Z = standardised(X).columns
    if not Z.any():
        return np.full(len(X), treatment.mean())
    if 2 * Z.shape[1] <= len(Z):
        Z = standardised(np.column_stack([Z, Z**2])).columns
    fit = fit_logistic(Z, treatment, "loo")
    scores = expit(fit.intercept + Z @ fit.coefficients)
    if not to_invert:
        return scores
    # One extrapolated score near 0 or 1 would swamp the mean of the inverses.
    share, margin = treatment.mean(), 1 / np.sqrt(len(X))
    return np.clip(scores, 2 * margin * share, 1 - 2 * margin * (1 - share))
