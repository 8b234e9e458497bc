"""The one decomposition of the covariates: their Gram matrix's, or an SVD where that loses more."""

from typing import Any

import numpy as np
from scipy import linalg

from rmt._common.checks import Floats
from rmt._common.matrices import gram_rounding
from rmt.errors import InputError
from rmt.estimators.ridge.covariates import Covariates

# Above this share of the largest eigenvalue, a Gram matrix keeps 12 digits of the least.
RESOLVED = 1e-4
# With equal units, a tiny eigenvalue is an exact relation, and a small one needs fewer digits.
_STANDARDISED_RESOLVED = 1e-9
# Divide and conquer is the quicker eigensolver, but takes two more matrices of memory.
_MAX_DIVIDE_AND_CONQUER = 1500


class Basis:
    """The eigenvectors of K = ZZᵀ/N with positive eigenvalues, which rise.

    If `removed` columns were projected out of X beforehand, `norm` is the size that it had.
    """

    def __init__(self, covariates: Covariates, removed: int = 0, norm: float | None = None) -> None:
        self.covariates, self.dimension = covariates, covariates.dimension - removed
        if self.dimension == 0:
            raise InputError("the unpenalised columns fit every row, which leaves nothing to fit")
        floor = (covariates.rounding * (norm or covariates.norm())) ** 2
        from_gram = self._from_gram(floor)
        # A tall Z keeps its right singular vectors, since the left ones are as large as itself.
        self._is_right = covariates.is_tall and from_gram is not None
        squares, vectors = from_gram or self._from_svd(floor)
        self._vectors = vectors / np.sqrt(squares) if self._is_right else vectors
        self.eigenvalues = squares / covariates.n
        self.nullity = self.dimension - len(squares)

    def _from_gram(self, floor: float) -> tuple[Floats, Floats] | None:
        """Squared singular values and vectors, unless the Gram matrix cannot resolve them."""
        gram = self.covariates.gram()
        driver = "evd" if len(gram) <= _MAX_DIVIDE_AND_CONQUER else "evr"
        squares, vectors = linalg.eigh(gram, overwrite_a=True, check_finite=False, driver=driver)
        rank, resolved = min(len(squares), self.dimension), RESOLVED
        if self.covariates.is_standardised:
            null = gram_rounding(squares)
            rank, resolved = min(rank, int((squares > null).sum())), _STANDARDISED_RESOLVED
        if squares[-rank] <= max(resolved * squares[-1], floor):
            return None
        return squares[-rank:], vectors[:, -rank:]

    def _from_svd(self, floor: float) -> tuple[Floats, Floats]:
        Z = self.covariates.centred(self.covariates.dense().T).T
        if Z.shape[1] > len(Z):
            Z = linalg.qr(Z.T, mode="r")[0][: len(Z)].T
        vectors, singular, _ = np.linalg.svd(Z, full_matrices=False)
        kept = singular**2 > floor
        return singular[kept][::-1] ** 2, vectors[:, kept][:, ::-1]

    def coordinates(self, rows: Floats) -> Floats:
        """Of each centred row, on the eigenvectors."""
        return (self.covariates.products(rows) if self._is_right else rows) @ self._vectors

    def sparse_coordinates(self, rows: Any) -> Floats:
        """Of each row of a sparse matrix, which need not be centred."""
        if not self._is_right:
            return rows @ self._vectors
        Z = self.covariates
        return (rows @ Z.X - np.outer(rows.sum(axis=1), Z.means)) * Z.weights @ self._vectors

    def vectors(self) -> Floats:
        """The eigenvectors, as columns."""
        return self.covariates.fitted(self._vectors.T).T if self._is_right else self._vectors

    def gram_root(self) -> Floats | None:
        """R with orthogonal columns of rising length, and RRᵀ the smaller of ZᵀZ and ZZᵀ.

        Here Z has no columns of weight 0. None if the decomposition is of the other side.
        """
        Z, squares = self.covariates, self.eigenvalues * self.covariates.n
        if self._is_right:
            return self._vectors[Z.weights != 0] * squares
        return self._vectors * np.sqrt(squares) if np.count_nonzero(Z.weights) >= Z.n else None

    def _combined(self, coordinates: Floats) -> Floats:
        rows = coordinates @ self._vectors.T
        return self.covariates.fitted(rows) if self._is_right else rows

    def split(self, rows: Floats) -> tuple[Floats, Floats]:
        """Each centred row's coordinates, and its part in K's null space."""
        inside = self.coordinates(rows)
        null = rows - self._combined(inside)
        if self.covariates.is_standardised:
            return inside, null
        # A second pass removes what rounding leaves of a large component.
        left = self.coordinates(null)
        return inside + left, null - self._combined(left)

    def slopes(self, coordinates: Floats) -> Floats:
        """Zᵀu/N, for the vector u of each row of coordinates."""
        if self._is_right:
            # ZᵀZ only rescales the right singular vectors.
            return coordinates * self.eigenvalues @ self._vectors.T
        return self.covariates.products(coordinates @ self._vectors.T) / self.covariates.n
