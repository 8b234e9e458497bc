"""Control variates, and the jackknife's standard error."""

import numpy as np

from rmt._common.checks import Floats

# Controls that repeat the others to within this share are left out.
REDUNDANT = 1e-6


def controlled_means(draws: Floats, controls: Floats) -> Floats:
    """The mean along the first axis, then the mean without each replicate in turn.

    A mean is the intercept of a regression on the controls, whose own means are zero.
    """
    sizes = np.linalg.norm(controls, axis=0)
    directions, strengths, _ = np.linalg.svd(controls / sizes, full_matrices=False)
    design = np.column_stack([np.ones(len(controls)), directions[:, strengths > REDUNDANT]])
    inverse, values = np.linalg.pinv(design), np.moveaxis(draws, 0, -1)
    coefficients = values @ inverse.T
    leverage = np.vecdot(design, inverse.T)
    influence = (values - coefficients @ design.T) * (inverse[0] / (1 - leverage))
    mean = coefficients[..., :1]
    return np.moveaxis(np.concatenate([mean, mean - influence], axis=-1), -1, 0)


def jackknife(estimates: Floats) -> tuple[Floats, Floats]:
    """The first estimate, and its standard error from the rest, which each leave one out."""
    return estimates[0], np.sqrt((len(estimates) - 2) * estimates[1:].var(axis=0))
