"""Solves with the Gram matrices of standardised designs, which may be singular."""

import numpy as np
from scipy import linalg
from scipy.linalg import blas, lapack

from rmt._common.checks import Floats

MAX_COLUMNS = 10_000
_WELL_CONDITIONED = 1e-8
# A direction with less than this share of the largest variance counts as an exact relation.
_COLLINEAR = 1e-13


def gram(Z: Floats) -> Floats:
    """The lower triangle of ZᵀZ."""
    return blas.dsyrk(1, Z.T, lower=True)


def cholesky_solve(factor: Floats, right: Floats) -> Floats:
    """For one vector, from a lower triangular factor."""
    half = blas.dtrsv(factor, right, lower=True)
    return blas.dtrsv(factor, half, lower=True, trans=1)


def null_space(matrix: Floats) -> Floats:
    """The exact relations of a Gram matrix, given by its lower triangle, as orthonormal columns."""
    values, vectors = linalg.eigh(matrix, lower=True, check_finite=False)
    return vectors[:, values <= _COLLINEAR * values[-1]]


class Inverse:
    """Of a Gram matrix, given by its lower triangle, plus a diagonal penalty.

    Where that is singular, solutions have the shortest slopes, so the columns' order is immaterial.
    """

    def __init__(self, matrix: Floats, intercept: bool, penalty: Floats | float = 0) -> None:
        size = len(matrix)
        # Penalties of very different sizes are no sign of collinearity.
        largest = matrix.diagonal().max() or 1
        self._units = np.ones(size) / np.sqrt(1 + penalty / largest)
        if np.any(penalty):
            matrix = matrix * self._units[:, None]
            matrix *= self._units
            matrix[np.diag_indices(size)] += penalty * self._units**2
        self._factor, failed = lapack.dpotrf(matrix, lower=True, clean=False)
        self.is_well_conditioned = (
            not failed and lapack.dpocon(self._factor, largest, uplo="L")[0] > _WELL_CONDITIONED
        )
        self.rank = size
        if not self.is_well_conditioned:
            self._root = _inverse_root(matrix, intercept, largest) * self._units[:, None]
            self.rank = self._root.shape[1]

    def __call__(self, right: Floats) -> Floats:
        if not self.is_well_conditioned:
            return self._root @ (self._root.T @ right)
        return self._units * cholesky_solve(self._factor, self._units * right)

    def quadratic_forms(self, rows: Floats) -> Floats:
        if self.is_well_conditioned:
            root = lapack.dtrtri(self._factor, lower=True)[0] * self._units
            half = blas.dtrmm(1, root, rows.T, lower=True)
        else:
            half = (rows @ self._root).T
        return np.einsum("ij,ij->j", half, half)


def _inverse_root(matrix: Floats, intercept: bool, largest: float) -> Floats:
    """R such that RRᵀ is a generalised inverse, in which the intercept's size costs nothing."""
    if not intercept:
        values, vectors = linalg.eigh(matrix, lower=True, check_finite=False)
        kept = values > _COLLINEAR * max(values[-1], largest)
        return vectors[:, kept] / np.sqrt(values[kept])
    total = matrix[0, 0] or np.inf
    means = matrix[1:, 0] / total
    slopes = _inverse_root(matrix[1:, 1:] - np.outer(means, matrix[1:, 0]), False, largest)
    return np.block([[total**-0.5, -means @ slopes], [np.zeros((len(means), 1)), slopes]])
