"""One decomposition of the covariates, after the unpenalised columns are removed."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg
from scipy.linalg import blas

from rmt._common.checks import Floats, flag
from rmt.errors import InputError
from rmt.estimators.inputs import checked_data, checked_matrix

# Above this share of the largest eigenvalue, a Gram matrix keeps 12 digits of the least.
_RESOLVED = 1e-4


class Basis:
    """The eigenvectors of K = XXᵀ/N with positive eigenvalues, orthogonal to `unpenalised`."""

    def __init__(self, X: ArrayLike, unpenalised: ArrayLike | None = None, intercept: bool = False):
        self.X = checked_data("X", checked_matrix(X), 2)
        self.n = len(self.X)
        self._rounding = 8 * np.finfo(float).eps * np.sqrt(max(self.X.shape))
        self._free = np.full((self.n, int(flag("intercept", intercept))), self.n**-0.5)
        if unpenalised is not None:
            given = checked_data("unpenalised", unpenalised, None, self.n)
            free = np.column_stack([self._free, given])
            lengths = np.linalg.norm(free, axis=0)
            self._free = free[:, lengths > 0] / lengths[lengths > 0]
            if self._free.size:
                self._free = linalg.orth(self._free)
        self.dimension = self.n - self._free.shape[1]
        if self.dimension == 0:
            raise InputError("the unpenalised columns fit every row, which leaves nothing to fit")

        self._penalised = self.without_unpenalised(self.X)
        least = (self._rounding * np.linalg.norm(self.X)) ** 2
        squares, self._factors = self._from_gram(least) or self._from_svd(least)
        self.eigenvalues = squares / self.n

    def _from_gram(self, least: float) -> tuple[Floats, list[Floats]] | None:
        """Squared singular values, and matrices whose product is the eigenvectors."""
        X = self._penalised
        is_tall = X.shape[1] < self.dimension
        squares, vectors = np.linalg.eigh(X.T @ X if is_tall else X @ X.T)
        squares, vectors = squares[-self.dimension :], vectors[:, -self.dimension :]
        if squares[0] <= max(_RESOLVED * squares[-1], least):
            return None
        return squares, [X, vectors / np.sqrt(squares)] if is_tall else [vectors]

    def _from_svd(self, least: float) -> tuple[Floats, list[Floats]]:
        X = self._penalised
        if X.shape[1] > self.n:
            X = linalg.qr(X.T, mode="r")[0][: self.n].T
        vectors, singular, _ = np.linalg.svd(X, full_matrices=False)
        kept = singular**2 > least
        return singular[kept] ** 2, [vectors[:, kept]]

    def without_unpenalised(self, columns: Floats) -> Floats:
        if not self._free.size:
            return columns
        rows = np.array(columns.reshape(self.n, -1).T, order="F")
        # The second pass removes what rounding leaves of a large component, such as a large mean.
        for _ in range(2):
            rows = blas.dgemm(-1, rows @ self._free, self._free.T, 1, rows, overwrite_c=True)
        return rows.T.reshape(columns.shape)

    def is_rounding_error(self, part: Floats, whole: Floats) -> bool:
        return bool(np.linalg.norm(part) <= self._rounding * np.linalg.norm(whole))

    def split(self, rows: Floats) -> tuple[Floats, Floats]:
        """Each row's coordinates on the eigenvectors, and its part in K's null space."""
        inside = self._along(rows)
        null = rows - self._combined(inside)
        # A second pass, as above.
        left = self._along(null)
        return inside + left, null - self._combined(left)

    def slopes(self, coordinates: Floats) -> Floats:
        """Xᵀu/N, for the vector u of each row of coordinates."""
        if len(self._factors) == 2:
            # XᵀX only rescales the second factor's columns.
            return coordinates * self.eigenvalues @ self._factors[1].T
        factors = [coordinates, self._factors[0].T, self._penalised]
        return np.linalg.multi_dot(factors) / self.n

    def _combined(self, coordinates: Floats) -> Floats:
        for factor in reversed(self._factors):
            coordinates = coordinates @ factor.T
        return coordinates

    def _along(self, rows: Floats) -> Floats:
        for factor in self._factors:
            rows = rows @ factor
        return rows

    def coordinates(self, lead: Floats, *others: Floats) -> Floats:
        """One row for each vector: its coordinates on the eigenvectors, and a last one for K's
        null space, along the part of `lead` that lies there. No form needs more of that space.
        """
        inside, null = self.split(self.without_unpenalised(np.column_stack([lead, *others])).T)
        along_lead = np.zeros(len(inside))
        if len(self.eigenvalues) < self.dimension and not self.is_rounding_error(null[0], lead):
            along_lead = null @ null[0] / np.linalg.norm(null[0])
        return np.column_stack([inside, along_lead])
