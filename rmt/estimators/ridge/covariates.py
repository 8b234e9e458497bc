"""X with its columns centred and scaled, as products that need no copy of it."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from scipy.linalg.blas import dsyrk

from rmt._common.checks import Floats, flag
from rmt._common.matrices import buffered_blocks
from rmt.errors import InputError
from rmt.estimators.inputs import checked_data
from rmt.estimators.scaling import column_means, constant_columns

_ALL = slice(None)


class Covariates:
    """Z = (X − means) × weights, for an X from `checked_matrix`. Vectors are rows.

    With `standardise`, columns get unit variance. The `constant` ones get a weight of 0, as do
    the `duplicates`, each of which maps to the column that it repeats. With `keep` too, Z is
    formed once, for a caller that will ask for all of `dense`.
    """

    def __init__(
        self, X: Floats, intercept: bool = True, standardise: bool = False, keep: bool = False
    ) -> None:
        self.intercept = flag("intercept", intercept)
        self.is_standardised = flag("standardise", standardise)
        self.X = self._uncentred = X if standardise else checked_data("X", X, 2)
        self.n, self.p = X.shape
        self.is_tall, self.dimension = self.p < self.n, self.n - self.intercept
        self.means, self.weights = column_means(X) * intercept, np.ones(self.p)
        self.constant: list[int] = []
        self.duplicates: dict[int, int] = {}
        self._kept: Floats | None = None
        if standardise:
            self._standardise(keep)
            has_large_mean = abs(self.means) * self.weights > 1e3
        else:
            has_large_mean = abs(self.means) > 4 * np.ptp(X[:: max(self.n // 16, 1)], axis=0)
        # A large mean would cost digits in products with X as given.
        if has_large_mean.any():
            self.X, self._kept = X - self.means, None
            self.means = column_means(self.X)

    def _standardise(self, keep: bool) -> None:
        squares, products = np.zeros(self.p), np.zeros(self.p)
        probe = np.random.default_rng(0).standard_normal((self.n,))
        with np.errstate(all="ignore"):
            blocks = [(_ALL, _ALL, self.X - self.means)] if keep else self._centred_blocks()
            for rows, columns, block in blocks:
                squares[columns] += np.einsum("ij,ij->j", block, block)
                products[columns] += probe[rows] @ block
        spreads = np.sqrt(squares / self.n)
        is_constant = constant_columns(self.X, self.means, spreads)
        if is_constant.all():
            raise InputError("every covariate is constant, so there is nothing to adjust for")
        self.weights = 1 / np.where(is_constant, np.inf, spreads)
        self.constant = np.flatnonzero(is_constant).tolist()
        self.duplicates = self._duplicates(abs(products) * self.weights)
        self.weights[list(self.duplicates)] = 0
        self.variances = np.sign(self.weights)
        if keep:
            self._kept = np.multiply(block, self.weights, out=block)

    def _duplicates(self, marks: Floats) -> dict[int, int]:
        """Columns equal up to shift and scale share a mark: their product with a random vector."""
        varied, tolerance = np.flatnonzero(self.weights), 1e-7 * np.sqrt(self.n)
        columns = varied[np.argsort(marks[varied])]
        close = np.flatnonzero(np.diff(marks[columns]) < tolerance)
        left, right = self.dense(columns[close]), self.dense(columns[close + 1])
        gaps = np.linalg.norm(left - right * np.sign(np.vecdot(left.T, right.T)), axis=0)
        is_new = np.ones(len(columns), bool)
        is_new[close[gaps < tolerance] + 1] = False
        firsts = np.minimum.reduceat(columns, np.flatnonzero(is_new))[np.cumsum(is_new) - 1]
        return dict(sorted(np.column_stack([columns, firsts])[columns != firsts].tolist()))

    def _centred_blocks(self) -> Iterator[tuple[slice, slice, Floats]]:
        """Each overwrites the last."""
        for part, block in buffered_blocks(self.X if self.is_tall else self.X.T):
            rows, columns, block = (part, _ALL, block) if self.is_tall else (_ALL, part, block.T)
            yield rows, columns, np.subtract(self.X[rows, columns], self.means[columns], out=block)

    def gram(self) -> Floats:
        """The lower triangle of the smaller of ZᵀZ and ZZᵀ."""
        if (Z := self._kept) is not None:
            return (Z.T @ Z if self.is_tall else Z @ Z.T).T
        side = min(self.n, self.p)
        gram = np.zeros((side, side), order="F")
        for _, columns, block in self._centred_blocks():
            if self.is_standardised:
                block *= self.weights[columns]
            gram = dsyrk(1, block.T, 1, gram, not self.is_tall, lower=True, overwrite_c=True)
        return gram

    def dense(self, columns: np.ndarray | slice = _ALL) -> Floats:
        if self._kept is not None:
            return self._kept[:, columns]
        Z = self.X[:, columns] - self.means[columns]
        Z *= self.weights[columns]
        return Z

    @cached_property
    def variances(self) -> Floats:
        """Of Z's columns."""
        squares = np.zeros(self.p)
        for _, columns, block in self._centred_blocks():
            squares[columns] += np.einsum("ij,ij->j", block, block)
        return squares * self.weights**2 / self.n

    def norm(self) -> float:
        """The size against which Z's rounding error is judged."""
        if self.is_standardised:
            return np.sqrt(self.n * np.count_nonzero(self.weights))
        return float(np.linalg.norm(self._uncentred))

    def centred(self, rows: Floats) -> Floats:
        # The second pass removes what rounding leaves of a large mean.
        for _ in range(2 * self.intercept):
            rows = rows - rows.sum(axis=-1, keepdims=True) / self.n
        return rows

    def fitted(self, slopes: Floats) -> Floats:
        """Zβ for each β."""
        return self.centred(slopes * self.weights @ self.X.T)

    def products(self, rows: Floats) -> Floats:
        """Zᵀv for each v."""
        return self.centred(rows) @ self.X * self.weights

    def is_rounding_error(self, part: Floats, whole: Floats) -> bool:
        return bool(np.linalg.norm(part) <= self.rounding * np.linalg.norm(whole))

    @property
    def rounding(self) -> float:
        return 8 * np.finfo(float).eps * np.sqrt(max(self.n, self.p))
