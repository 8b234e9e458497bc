"""The selection bias from its definition, on sampled people: slow, and free of any derivation."""

import numpy as np
from scipy.special import ndtr

from rmt._common.checks import Floats

HALF = 12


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


def observed_gaps(
    rng: np.random.Generator, outcome: Floats, propensity: Floats, people: int
) -> Floats:
    """Of `people` drawn from equally likely rows, the observed ones' outcomes less the mean."""
    rows = rng.integers(len(outcome), size=people)
    return outcome[rows[rng.random(people) < propensity[rows]]] - outcome.mean()


def gaussian_kernel(points: Floats, bandwidth: Floats) -> Floats:
    """The last two axes of `points` are the rows and the covariates."""
    gaps = points[..., :, None, :] - points[..., None, :, :]
    return np.exp(-(gaps @ np.linalg.inv(bandwidth) * gaps).sum(axis=-1) / 2)


def squared_process_biases(
    rng: np.random.Generator,
    phi: Floats,
    intercept: float,
    bandwidth: Floats,
    root: Floats,
    reps: int,
) -> Floats:
    """Unbiased estimates of Δ², each from one process at rows with covariance rootᵀ · root.

    Two halves of the rows estimate Δ independently, so their product has no floor of noise.
    """
    X = rng.standard_normal((reps, 2 * HALF, len(root))) @ root
    kernel = gaussian_kernel(X, bandwidth) + 1e-10 * np.eye(2 * HALF)
    beta = np.linalg.cholesky(kernel) @ rng.standard_normal((reps, 2 * HALF, 1))
    propensity = ndtr(intercept + X @ phi).reshape(reps, 2, HALF)
    centred = propensity - propensity.mean(axis=2, keepdims=True)
    covariances = (centred * beta.reshape(reps, 2, HALF)).sum(axis=2) / (HALF - 1)
    return covariances.prod(axis=1) / ndtr(intercept / np.hypot(1, np.linalg.norm(root @ phi))) ** 2
