"""Propensities for the Gaussian-process fits: the user's, or estimated."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from rmt._common.checks import Floats
from rmt.errors import InputError
from rmt.estimators.gp.confounders import confounding_terms
from rmt.estimators.inputs import checked_data
from rmt.estimators.linalg import gram
from rmt.estimators.logistic.fit import Logistic
from rmt.estimators.logistic.leave_one_out import leave_one_out_penalty
from rmt.estimators.scaling import standardised

MIN_PROPENSITY = 1e-8


def checked_propensity(propensity: ArrayLike, rows: int) -> Floats:
    scores = checked_data("propensity", propensity, 1, rows)
    if min(scores.min(), 1 - scores.max()) < MIN_PROPENSITY / 2:
        raise InputError(f"propensity must lie from {MIN_PROPENSITY} to 1 − {MIN_PROPENSITY}")
    return scores


def fitted_propensity(X: Floats, treatment: Floats, outcome: Floats, to_invert: bool) -> Floats:
    """Ridge logistic regression on the confounding terms. Leave-one-out chooses the penalty."""
    terms = confounding_terms(standardised(X).columns, treatment, outcome)
    if not terms.any():
        return np.full(len(X), treatment.mean())
    # `fit_logistic` would count the selected terms against the limit on covariates.
    design = standardised(terms)
    model = Logistic(design, treatment == 1, gram(design.Z), intercept=True)
    scores = expit(design.Z @ model.fit(leave_one_out_penalty([model])))
    if not to_invert:
        return scores
    # One extrapolated score near 0 or 1 would swamp the mean of the inverses.
    share, margin = treatment.mean(), 1 / np.sqrt(len(X))
    return np.clip(scores, 2 * margin * share, 1 - 2 * margin * (1 - share))
