"""The data of Linero's ridge experiments, on the eigenvectors of XXᵀ/N.

Every fit has an intercept. The n − 1 contrasts that remove it are again independent Gaussian
rows, so n − 1 rows are drawn.
"""

import numpy as np
from scipy.linalg import eigh

from rmt._common.checks import Floats
from rmt.estimators.ridge.rotation import Rotated
from rmt.simulation.ensembles.tridiagonal import eigenvalues_of, laguerre


def dense_data(rng: np.random.Generator, n: int, p: int, gamma: Floats, omega: Floats) -> Rotated:
    """Σ = I with p ≥ n, a fixed φ of length 1 and β ~ N(ωφ, I/p); one data set for each γ and ω.

    X is never drawn. Its singular vectors are uniform and independent of its singular values,
    so φ has the coordinates of a uniform unit vector, and b and the noises stay spherical.
    """
    count, rows = len(gamma), n - 1
    squares = p * np.array([eigenvalues_of(laguerre(rng, p, rows, 1, rows)) for _ in range(count)])
    phi, b = rng.standard_normal((2, count, rows))
    phi /= np.sqrt(np.vecdot(phi, phi) + rng.chisquare(p - rows, count))[:, None]
    signal, rest = np.sqrt(squares) * [phi, b / np.sqrt(p)]
    return _observed(rng, squares / n, signal, omega[:, None] * signal + rest, gamma)


def factor_data(
    rng: np.random.Generator, count: int, n: int, p: int, factors: int, noise_sd: float
) -> Rotated:
    """Latent factors with N(0, 1) loadings, γ = 1, and Xβ = Xφ = Σ E(factor | X)."""
    eigenvalues, signal = np.empty((2, count, n - 1))
    for i in range(count):
        loadings = rng.standard_normal((p, factors))
        X = rng.standard_normal((n - 1, factors)) @ loadings.T
        X += noise_sd * rng.standard_normal(X.shape)
        precision = loadings.T @ loadings + noise_sd**2 * np.eye(factors)
        phi = loadings @ np.linalg.solve(precision, np.ones(factors))
        x, vectors = eigh(X @ X.T / n, driver="evd", overwrite_a=True, check_finite=False)
        eigenvalues[i] = np.where(x > n * np.finfo(float).eps * x[-1], x, 0)
        signal[i] = X @ phi @ vectors
    return _observed(rng, eigenvalues, signal, signal, np.ones(count))


def _observed(
    rng: np.random.Generator,
    eigenvalues: Floats,
    signal: Floats,
    confounding: Floats,
    gamma: Floats,
) -> Rotated:
    treatment = signal + rng.standard_normal(signal.shape)
    outcome = gamma[:, None] * treatment + confounding + rng.standard_normal(signal.shape)
    return Rotated(eigenvalues, treatment, outcome, signal=signal, truth=gamma)
