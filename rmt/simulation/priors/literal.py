"""The selection bias from its definition, on sampled people: slow, and free of any derivation."""

import numpy as np
from scipy.special import ndtr

from rmt._common.checks import Floats

HALF = 16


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
    phi = np.sqrt(variance) * rng.standard_normal((reps, len(variances)))
    return _slopes(rng, phi, variances, variance, omega)


def repeated_prior_slopes(
    rng: np.random.Generator, levels: Floats, copies: int, variance: float, omega: float, reps: int
) -> Floats:
    """`prior_slopes` with `copies` of each level, each eigenspace turned to put φ on an axis."""
    phi = np.sqrt(variance * rng.chisquare(copies, (reps, len(levels))))
    return _slopes(rng, phi, levels, variance, omega)


def _slopes(
    rng: np.random.Generator, phi: Floats, variances: Floats, variance: float, omega: float
) -> Floats:
    b = np.sqrt(variance) * rng.standard_normal(phi.shape)
    return phi * (b + omega * phi) @ variances / (1 + phi**2 @ variances)


def observed_gaps(
    rng: np.random.Generator, outcome: Floats, propensity: Floats, people: int
) -> Floats:
    """Of `people` drawn from equally likely rows, the observed ones' outcomes less the mean."""
    rows = rng.integers(len(outcome), size=people)
    return outcome[rows[rng.random(people) < propensity[rows]]] - outcome.mean()


def gaussian_kernel(points: Floats, bandwidth: Floats) -> Floats:
    """The last two axes of `points` are the rows and the covariates."""
    products = points @ np.linalg.inv(bandwidth) @ points.mT
    halves = np.diagonal(products, axis1=-2, axis2=-1) / 2
    return np.exp(products - halves[..., :, None] - halves[..., None, :])


def squared_process_biases(
    rng: np.random.Generator,
    phi: Floats,
    intercept: float,
    bandwidth: Floats,
    root: Floats,
    reps: int,
) -> Floats:
    """Unbiased estimates of E Δ², each from a sample of rows with covariance rootᵀ · root.

    Two halves of the rows estimate Δ independently, so their product has no floor of noise. Its
    mean over processes takes the kernel between the halves.
    """
    X = rng.standard_normal((reps, 2 * HALF, len(root))) @ root
    between = gaussian_kernel(X, bandwidth)[:, :HALF, HALF:]
    propensity = ndtr(intercept + X @ phi).reshape(reps, 2, HALF)
    first, second = (propensity - propensity.mean(axis=2, keepdims=True)).swapaxes(0, 1)
    products = np.einsum("ri,rij,rj->r", first, between, second) / (HALF - 1) ** 2
    return products / ndtr(intercept / np.hypot(1, np.linalg.norm(root @ phi))) ** 2
