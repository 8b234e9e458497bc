"""Sampling weights, and what is never penalised: the intercept, controls and fixed effects."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.linalg import lapack

from rmt._common.checks import Floats, require_size
from rmt.estimators.ridge.covariates import Covariates
from rmt.estimators.scaling import standardised

Codes = NDArray[np.intp]

MAX_FURTHER_LEVELS = 10_000
# A column that keeps less than this share of its length lies in the span of the others.
ABSORBED = 1e-7
_BLOCK_ENTRIES = 1_000_000


class Controls:
    """The projection that removes them, from rows that are scaled by their weights' `roots`.

    The fixed effect with the most levels is removed by its means, and the others by a Cholesky
    factor of what that leaves of them. So no matrix has a column for each level of the first.
    """

    def __init__(
        self, n: int, weights: Floats | None, columns: Floats | None, effects: Sequence[Codes]
    ) -> None:
        self.is_intercept = weights is None and columns is None and not effects
        self.roots = np.ones(n) if weights is None else np.sqrt(weights / weights.mean())
        first, *others = sorted(effects, key=lambda codes: -codes.max()) or [np.zeros(n, np.intp)]
        self._first, self._others, self._dense = self._dummies(first), None, np.empty((n, 0))
        self.dimension = n - self._first.shape[1]
        if others:
            self._absorb(sparse.hstack([self._dummies(codes) for codes in others], "csr"))
        if columns is not None:
            scaled = standardised(columns).columns * self.roots[:, None]
            self._dense = orthonormal(self.residual(scaled), np.sqrt(n))
            self.dimension -= self._dense.shape[1]

    def _dummies(self, codes: Codes) -> Any:
        entries = self.roots / np.sqrt(np.bincount(codes, self.roots**2))[codes]
        return sparse.csr_array((entries, codes, np.arange(len(codes) + 1)))

    def _absorb(self, dummies: Any) -> None:
        name = "the number of levels of the fixed effects other than the largest"
        require_size(name, dummies.shape[1], MAX_FURTHER_LEVELS)
        shared = self._first.T @ dummies
        gram = (dummies.T @ dummies - shared.T @ shared).toarray("F")
        if gram.diagonal().max() <= 1e-10:
            return
        factor, order, rank, _ = lapack.dpstrf(gram, tol=1e-10, overwrite_a=True)
        kept = order[:rank] - 1
        self._others, self._shared = dummies[:, kept], shared.tocsr()[:, kept]
        self._root = np.ascontiguousarray(np.triu(lapack.dtrtri(factor[:rank, :rank])[0]))
        self.dimension -= rank

    def _within(self, columns: Floats) -> Floats:
        means = self._first @ (self._first.T @ columns)
        return np.subtract(columns, means, out=means)

    def residual(self, columns: Floats) -> Floats:
        columns = self._within(columns)
        if self._others is not None:
            slopes = self._root @ (self._root.T @ (self._others.T @ columns))
            columns -= self._within(self._others @ slopes)
        if self._dense.size:
            columns -= self._dense @ (self._dense.T @ columns)
        return columns

    def explained(self, rows: Any) -> Floats:
        """The squared length that the projection removes from each row of a sparse matrix."""
        means = rows @ self._first
        total = (means * means).sum(axis=1) + np.square(rows @ self._dense).sum(axis=1)
        if self._others is None:
            return total
        return total + squared_lengths(
            lambda part: (rows[part] @ self._others - means[part] @ self._shared) @ self._root,
            len(total),
            len(self._root),
        )


class Adjusted(Covariates):
    """Covariates beside the controls. They are standardised first, with the weights.

    `absorbed` lists the columns that the controls determine, which get a weight of 0.
    """

    def __init__(self, X: Floats, controls: Controls, standardise: bool) -> None:
        super().__init__(X, standardise=standardise)
        self._controls, self.dimension = controls, controls.dimension
        shares = controls.roots**2 / self.n
        Z = self.X - shares @ self.X
        Z *= controls.roots[:, None]
        before = np.einsum("ij,ij->j", Z, Z)
        self.X, self.means = controls.residual(Z), np.zeros(self.p)
        after, is_used = np.einsum("ij,ij->j", self.X, self.X), self.weights > 0
        if standardise:
            self.weights[is_used] = np.sqrt(self.n / before[is_used])
        self.absorbed = np.flatnonzero(is_used & (after <= ABSORBED**2 * before)).tolist()
        self.weights[self.absorbed] = self.X[:, self.absorbed] = 0
        self.variances = after * self.weights**2 / self.n

    def centred(self, rows: Floats) -> Floats:
        return self._controls.residual(rows.T).T


def orthonormal(columns: Floats, length: float) -> Floats:
    """A basis of what a projection left of columns that had this `length`."""
    vectors, singular, _ = np.linalg.svd(columns, full_matrices=False)
    return vectors[:, singular > ABSORBED * length]


def squared_lengths(rows_at: Callable[[slice], Floats], count: int, width: int) -> Floats:
    """Of the rows of a matrix that is made one block at a time."""
    step = max(_BLOCK_ENTRIES // width, 1)
    blocks = (rows_at(slice(start, start + step)) for start in range(0, count, step))
    return np.concatenate([np.empty(0), *(np.vecdot(block, block) for block in blocks)])
