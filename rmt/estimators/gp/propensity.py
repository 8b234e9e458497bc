"""The propensities that the Gaussian-process fits estimate when none are given."""

import numpy as np
from scipy.special import expit

from rmt._common.checks import Floats
from rmt.estimators.linalg import gram
from rmt.estimators.logistic.fit import Logistic
from rmt.estimators.logistic.leave_one_out import leave_one_out_penalty
from rmt.estimators.scaling import standardised


def fitted_propensity(terms: Floats, treatment: Floats, to_invert: bool) -> Floats:
    """Ridge logistic regression on the confounding terms. Leave-one-out chooses the penalty."""
    if not terms.any():
        return np.full(len(terms), treatment.mean())
    # `fit_logistic` would count the selected terms against the limit on covariates.
    design = standardised(terms)
    model = Logistic(design, treatment == 1, gram(design.Z), intercept=True)
    scores = expit(design.Z @ model.fit(leave_one_out_penalty([model])))
    if not to_invert:
        return scores
    # One extrapolated score near 0 or 1 would swamp the mean of the inverses.
    share, margin = treatment.mean(), 1 / np.sqrt(len(terms))
    return np.clip(scores, 2 * margin * share, 1 - 2 * margin * (1 - share))
