"""Eigenvalues of matrices that are built from given spectra, each in a uniformly random basis."""

import numpy as np
from scipy.linalg import svdvals

from rmt._common.checks import Floats


def haar(rng: np.random.Generator, rows: int, columns: int) -> Floats:
    """Orthonormal columns, uniform up to their signs, which no spectrum here depends on."""
    return np.linalg.qr(rng.standard_normal((rows, columns)))[0]


def rotated(rng: np.random.Generator, spectrum: Floats) -> Floats:
    basis = haar(rng, len(spectrum), len(spectrum))
    return basis * spectrum @ basis.T


def sum_eigenvalues(rng: np.random.Generator, first: Floats, *others: Floats) -> Floats:
    total: Floats = sum((rotated(rng, other) for other in others), np.diag(first))
    return np.asarray(np.linalg.eigvalsh(total), float)


def product_eigenvalues(rng: np.random.Generator, positive: Floats, other: Floats) -> Floats:
    root = np.sqrt(positive.clip(0))
    return np.linalg.eigvalsh(root[:, None] * rotated(rng, other) * root)


def block_eigenvalues(rng: np.random.Generator, spectrum: Floats, *, order: int) -> Floats:
    basis = haar(rng, len(spectrum), order)
    return np.asarray(np.linalg.eigvalsh(basis.T * spectrum @ basis), float)


def noisy_eigenvalues(rng: np.random.Generator, signal: Floats, *, n: int, sd: float) -> Floats:
    """Of (S + E)ᵀ(S + E)/n. Gaussian noise is the same in every basis, so S is diagonal."""
    rank = min(n, len(signal))
    X = rng.normal(0, sd / np.sqrt(n), (n, len(signal)))
    X[range(rank), range(rank)] += np.sqrt(signal[-rank:].clip(0))
    return np.append(np.zeros(len(signal) - rank), svdvals(X)[::-1] ** 2)
