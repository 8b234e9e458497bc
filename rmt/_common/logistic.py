"""The proximal map of the logistic loss, shared by message passing and its state evolution."""

import numpy as np
from scipy.special import expit

from rmt._common.checks import Floats
from rmt.errors import AccuracyError

MAX_STEPS = 300
# Newton's method squares the error, so the step after one this small would be rounding.
LAST_STEP = 1e-7


def logistic_residual(logit: Floats, nu: Floats | float) -> Floats:
    """R = ℓ(−t), where t − νℓ(−t) = `logit`: what a fit leaves of a treated unit's label."""
    # From the side of the only inflection, t = 0, the iterates are monotone.
    fitted = np.maximum(logit, np.minimum(logit + nu, 0))
    for _ in range(MAX_STEPS):
        residual = expit(-fitted)
        pull = nu * residual
        step = (logit + pull - fitted) / (1 + pull * (1 - residual))
        fitted += step
        if np.abs(step).max() < LAST_STEP:
            return expit(-fitted)
    raise AccuracyError("the logistic proximal map did not converge; try a larger penalty")
