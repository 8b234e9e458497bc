"""Control variates for logistic fits: statistics of the true model, whose means are zero."""

import numpy as np
from scipy.special import expit

from rmt._common.checks import Floats

LOGISTIC_CONTROLS = 4


def logistic_controls(
    x: Floats, y: Floats, direction: Floats, logit_sd: float, lam: float
) -> list[float]:
    """x has entries of unit variance, and the logit is `logit_sd` · x @ `direction`, a unit vector.

    Two come from a Newton step at the truth, since the score's covariance given x is the Hessian.
    """
    signal = x @ direction
    chances = expit(logit_sd * signal)
    residuals, variances = y - chances, chances * (1 - chances)
    weighted = x * np.sqrt(variances)[:, None]
    hessian = weighted.T @ weighted
    inverse = np.linalg.inv(hessian + len(x) * lam * np.eye(len(direction)))
    step = inverse @ (residuals @ x)
    return [
        step @ direction,
        step @ step - np.trace(inverse) + len(x) * lam * np.vdot(inverse, inverse),
        np.sum(signal**2 - 1),
        np.sum(residuals**2 - variances),
    ]
