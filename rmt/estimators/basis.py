"""One singular value decomposition of the covariates, after the unpenalised columns are removed."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg

from rmt.checks import Floats, finite_floats
from rmt.errors import InputError

LARGEST_ENTRY = 1e50


def checked_data(name: str, value: ArrayLike, ndim: int | None, rows: int | None = None) -> Floats:
    array = finite_floats(name, value, ndim)
    if array.ndim not in (1, 2) or array.size == 0:
        raise InputError(f"{name} must be a non-empty list or matrix, not of shape {array.shape}")
    if rows is not None and len(array) != rows:
        raise InputError(f"{name} has {len(array)} rows, but X has {rows}")
    size = np.abs(array).max()
    if size and not 1 / LARGEST_ENTRY <= size <= LARGEST_ENTRY:
        raise InputError(f"{name} has entries of size {size:.1e}; rescale it")
    return array


class Basis:
    """The eigenvectors of K = XXᵀ/N with positive eigenvalues, orthogonal to `unpenalised`."""

    def __init__(self, X: ArrayLike, unpenalised: ArrayLike | None = None, intercept: bool = False):
        self.X = checked_data("X", X, 2)
        self.n = len(self.X)
        self._rounding = 8 * np.finfo(float).eps * np.sqrt(max(self.X.shape))
        columns = [np.ones((self.n, int(bool(intercept))))]
        if unpenalised is not None:
            columns.append(checked_data("unpenalised", unpenalised, None, self.n))
        free = np.column_stack(columns)
        lengths = np.linalg.norm(free, axis=0)
        self._free = free[:, lengths > 0] / lengths[lengths > 0]
        if self._free.size:
            self._free = linalg.orth(self._free)
        self.dimension = self.n - self._free.shape[1]
        if self.dimension == 0:
            raise InputError("the unpenalised columns fit every row, which leaves nothing to fit")

        penalised = self.without_unpenalised(self.X)
        if penalised.shape[1] > self.n:
            penalised = linalg.qr(penalised.T, mode="r")[0][: self.n].T
        vectors, singular, _ = np.linalg.svd(penalised, full_matrices=False)
        kept = singular > self._rounding * np.linalg.norm(self.X)
        self.vectors = vectors[:, kept]
        self.eigenvalues = singular[kept] ** 2 / self.n

    def without_unpenalised(self, columns: Floats) -> Floats:
        return _project_out(self._free, columns)

    def is_rounding_error(self, part: Floats, whole: Floats) -> bool:
        return bool(np.linalg.norm(part) <= self._rounding * np.linalg.norm(whole))

    def coordinates(self, lead: Floats, *others: Floats) -> Floats:
        """One row for each vector: its coordinates on the eigenvectors, and a last one for K's
        null space, along the part of `lead` that lies there. No form needs more of that space.
        """
        columns = self.without_unpenalised(np.column_stack([lead, *others]))
        null = _project_out(self.vectors, columns)
        along_lead = np.zeros(columns.shape[1])
        if len(self.eigenvalues) < self.dimension and not self.is_rounding_error(null[:, 0], lead):
            along_lead = null[:, 0] @ null / np.linalg.norm(null[:, 0])
        return np.column_stack([columns.T @ self.vectors, along_lead])


def _project_out(orthonormal: Floats, columns: Floats) -> Floats:
    # The second pass removes what rounding leaves of a large component, such as a large mean.
    for _ in range(2 if orthonormal.size else 0):
        columns = columns - orthonormal @ (orthonormal.T @ columns)
    return columns
