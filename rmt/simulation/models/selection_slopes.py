"""The selection bias, measured as the slope of a potential outcome on the treatment received."""

import numpy as np

from rmt._common.checks import Floats


def sampled_slopes(
    rng: np.random.Generator, phi: Floats, beta: Floats, root: Floats, noise: float, reps: int
) -> Floats:
    """Least-squares slopes of Y(0) on A, each from 100 rows with covariance rootᵀ · root."""
    X = rng.standard_normal((reps, 100, len(root))) @ root
    treatment = X @ phi + np.sqrt(noise) * rng.standard_normal((reps, 100))
    return (treatment * (X @ beta)).sum(axis=1) / (treatment**2).sum(axis=1)


def prior_slopes(
    rng: np.random.Generator, variances: Floats, variance: float, omega: float, reps: int
) -> Floats:
    """The population's slope under unit noise, where φ and β − ωφ have entries of this variance."""
    phi, b = np.sqrt(variance) * rng.standard_normal((2, reps, len(variances)))
    return phi * (b + omega * phi) @ variances / (1 + phi**2 @ variances)
