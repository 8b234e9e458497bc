"""A user's matrix: checked, centred and decomposed on its smaller side, with its labels kept."""

import sys
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rmt._common.checks import Floats, floats, require_size, shown
from rmt._common.matrices import gram_rounding
from rmt.errors import InputError

MAX_SIDE = 20_000
# Between these, a column's fourth powers stay inside float64.
_MIN_RANGE, _MAX_RANGE = 1e-60, 1e60
# Of the mean, far above its rounding error.
_CLEAR_SPREAD = 1e-6
_EPSILON = float(np.finfo(float).eps)


@dataclass(frozen=True, eq=False)
class DataMatrix:
    """`centred` is a copy of X less its column `means`, and `squares` sums each of its columns'.

    An array has no `names`.
    """

    centred: Floats
    means: Floats
    squares: Floats
    names: tuple[Hashable, ...] | None
    source: Any

    @property
    def rows(self) -> int:
        """N − 1, since centring costs one."""
        return len(self.centred) - 1

    @property
    def columns(self) -> int:
        return self.centred.shape[1]

    def like_rows(self, values: Floats) -> Any:
        """An N × P result, labelled as X is."""
        return self._labelled(values, getattr(self.source, "index", None))

    def like_covariance(self, values: Floats) -> Any:
        """A P × P result, with the columns' names."""
        return self._labelled(values, getattr(self.source, "columns", None))

    def _labelled(self, values: Floats, index: Any) -> Any:
        if (pandas := sys.modules.get("pandas")) and isinstance(self.source, pandas.DataFrame):
            return pandas.DataFrame(values, index=index, columns=self.source.columns, copy=False)
        if (polars := sys.modules.get("polars")) and isinstance(self.source, polars.DataFrame):
            return polars.DataFrame(values, schema=self.source.columns, orient="row")
        return values


def checked_matrix(X: Any, least_rows: int = 3, least_columns: int = 1) -> DataMatrix:
    """Refuses text, gaps, constant columns and too few rows, and names the column."""
    values = floats("X", X)
    if values.ndim != 2:
        raise InputError(f"X must be a matrix, not an array of shape {values.shape}")
    n, p = values.shape
    if n < least_rows:
        raise InputError(f"X has too few rows: {n}, where at least {least_rows} are needed")
    if p < least_columns:
        raise InputError(f"X has too few columns: {p}, where at least {least_columns} are needed")
    require_size("the smaller side of X", min(n, p), MAX_SIDE)
    labels = getattr(X, "column_names", None) if not hasattr(X, "iloc") else None
    labels = getattr(X, "columns", None) if labels is None else labels
    names = None if labels is None else tuple(labels)

    with np.errstate(all="ignore"):
        means = values.mean(axis=0)
        centred = values - means
        squares = np.einsum("ij,ij->j", centred, centred)
        # Half a column's range lies between its standard deviation and its length.
        least = np.maximum(_CLEAR_SPREAD * abs(means), 2 * _MIN_RANGE)
        doubtful = np.flatnonzero(~((n * least**2 < squares) & (squares < _MAX_RANGE**2 / 2)))

    def refuse(is_bad: Any, fault: str) -> None:
        if len(bad := doubtful[is_bad]):
            column = shown(names[bad[0]] if names else int(bad[0]))
            others = f" (the first of {len(bad)} such columns)" if len(bad) > 1 else ""
            raise InputError(f"column {column} of X{others} {fault}")

    low, high = values[:, doubtful].min(axis=0), values[:, doubtful].max(axis=0)
    refuse(np.isnan(low), "has missing values; drop or fill them first")
    refuse(np.isinf(low) | np.isinf(high), "has infinite values; drop or replace them first")
    half = high / 2 - low / 2
    refuse(half <= 2 * _EPSILON * abs(high), "is constant; drop it first")
    refuse(
        (half < _MIN_RANGE) | (half > _MAX_RANGE),
        f"varies by less than {_MIN_RANGE:g} or more than {_MAX_RANGE:g}; rescale it first",
    )
    return DataMatrix(centred, means, squares, names, X)


def small_gram(centred: Floats) -> Floats:
    """XᵀX/(N − 1), or XXᵀ/(N − 1) if X has more columns than rows."""
    n, p = centred.shape
    gram = centred @ centred.T if p > n else centred.T @ centred
    gram /= n - 1
    return gram


def positive_part(rising: NDArray[Any], shape: tuple[int, ...]) -> Floats:
    """The eigenvalues of `small_gram` that are above rounding, falling."""
    falling = rising[::-1][: shape[0] - 1].astype(float)
    return falling[falling > gram_rounding(rising)]


@dataclass(frozen=True, eq=False)
class Decomposition:
    """The positive `eigenvalues` of XᵀX/(N − 1), falling, and the `vectors` of `small_gram`."""

    centred: Floats
    eigenvalues: Floats
    vectors: Floats

    @property
    def is_wide(self) -> bool:
        return self.centred.shape[1] > len(self.centred)

    def axes(self, count: int | None = None) -> Floats:
        """The leading unit eigenvectors of XᵀX, as P × count."""
        return self._across(self.centred.T, count) if self.is_wide else self.vectors[:, :count]

    def scores(self, count: int | None = None) -> Floats:
        """The leading unit eigenvectors of XXᵀ, as N × count."""
        return self.vectors[:, :count] if self.is_wide else self._across(self.centred, count)

    def _across(self, matrix: Floats, count: int | None) -> Floats:
        singular = np.sqrt(self.eigenvalues[:count] * (len(self.centred) - 1))
        return matrix @ (self.vectors[:, :count] / singular)


def decompose(centred: Floats) -> Decomposition:
    rising, vectors = np.linalg.eigh(small_gram(centred))
    falling = positive_part(rising, centred.shape)
    return Decomposition(centred, falling, vectors[:, ::-1][:, : len(falling)].copy())
