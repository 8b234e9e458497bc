"""Dumitriu and Edelman's tridiagonal models of Gaussian matrices.

Entries are real, complex or quaternion for β = 1, 2 or 4, and have unit variance. A model is its
diagonal and its off-diagonal, cut to the first `depth` rows.
"""

import numpy as np
from scipy.linalg import eigvalsh_tridiagonal

from rmt._common.checks import Floats
from rmt.simulation.ensembles.band_models import chi

Tridiagonal = tuple[Floats, Floats]


def hermite(rng: np.random.Generator, n: int, beta: int, depth: int) -> Tridiagonal:
    """A self-adjoint n × n matrix, divided by √n."""
    diagonal = np.sqrt(2) * rng.standard_normal(depth)
    (beside,) = chi(rng, beta * (n - np.arange(1, depth)), 1)
    return diagonal / np.sqrt(beta * n), beside / np.sqrt(beta * n)


def laguerre(rng: np.random.Generator, n: int, p: int, beta: int, depth: int) -> Tridiagonal:
    """X*X/n for an n × p matrix X, in a basis that keeps the first covariate as it is.

    The rows past min(n + 1, p) are zero.
    """
    steps = np.arange(depth)
    on, below = (
        chi(rng, beta * degrees, 1)[0] / np.sqrt(beta * n) for degrees in (n - steps, p - steps[1:])
    )
    return on**2 + np.append(0, below**2), on[:-1] * below


def jacobi(rng: np.random.Generator, size: int, a: int, b: int) -> Tridiagonal:
    """Edelman and Sutton's model of (S₁ + S₂)⁻¹S₁, for real Sᵢ from size + a and size + b rows."""
    k = np.arange(size, 0, -1)
    cosines, others = rng.beta((a + k) / 2, (b + k) / 2), rng.beta(k[1:] / 2, (a + b + k[:-1]) / 2)
    # The squared entries of a bidiagonal root.
    on, beside = cosines * np.append(1, 1 - others), (1 - cosines[:-1]) * others
    return on + np.append(0, beside), np.sqrt(on[:-1] * beside)


def eigenvalues_of(model: Tridiagonal) -> Floats:
    return eigvalsh_tridiagonal(*model, lapack_driver="sterf")
