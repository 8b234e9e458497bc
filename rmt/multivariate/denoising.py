"""The low-rank signal of a matrix: whiten its noise, shrink its singular values, and go back."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rmt._common.checks import Floats, shown, whole_number
from rmt.errors import InputError
from rmt.multivariate.equalising import equalised, standardised
from rmt.multivariate.matrix import DataMatrix, Decomposition, checked_matrix, decompose
from rmt.multivariate.signal_rank import signal_rank
from rmt.theory.covariance.deconvolution import independent_shape

_MAX_ROUNDS = 5
# Of the largest singular value.
_ROUNDING = 1e-13
# The noise variances have settled once their logarithms move by less, in root mean square.
_SETTLED = 0.02
# Variances count as equal until their spread is this many standard errors above chance.
_UNEQUAL_MARGIN = 4
# A component that lies this much in one row or column may be only its units.
_MAX_LEVERAGE = 0.9
# An entry of a random unit vector has a square of up to this many times the mean.
_CHANCE_SQUARE = 5
# The least noise variance of a whitened row or column, beside the mean, in one round.
_MIN_VARIANCE = 0.02


def denoise(X: Any, rank: int | None = None) -> Any:
    """The low-rank signal in X = column means + signal + noise.

    Rows and columns are rescaled to equal noise, where the data show that it is unequal. Each
    singular value s that stands clear of the noise becomes −2D(s)/D′(s), which minimises the
    squared error in the limit. D is the D-transform of the other singular values, so the noise
    may be correlated (Nadakuditi's OptShrink).

    Parameters
    ----------
    X : array, or pandas or polars frame
        N rows of P numbers, with no missing value and no constant column.
    rank : int, optional
        How many components to keep, if you know. Otherwise it is chosen from the spectrum.

    Returns
    -------
    array or frame
        N × P, with the labels and the column means of X. Pure noise gives the means alone.

    Examples
    --------
    >>> import numpy as np, rmt
    >>> rng = np.random.default_rng(0)
    >>> signal = rng.normal(size=(200, 2)) @ rng.normal(size=(2, 100))
    >>> X = signal + rng.normal(size=(200, 100))
    >>> [round(float(np.mean((Y - signal) ** 2)), 2) for Y in (X, rmt.denoise(X))]
    [0.99, 0.04]
    """
    data = checked_matrix(X, least_columns=2)
    centred, side = data.centred, min(data.rows, data.columns)
    if rank is not None and (rank := whole_number("rank", rank, 0)) >= side:
        raise InputError(
            f"rank must be below {side}, to leave some noise to measure, not {shown(rank)}"
        )

    fit = _Fit.of(centred, np.ones(len(centred)), np.ones(data.columns), rank)
    if not fit.has_equal_noise():
        fit = _Fit.of(centred, *_first_variances(data), rank)
        for _ in range(_MAX_ROUNDS):
            if fit.is_exact:
                break
            rows, columns = fit.noise_variances()
            if np.log(rows / fit.rows).std() + np.log(columns / fit.columns).std() < _SETTLED:
                break
            fit = _Fit.of(centred, rows, columns, rank)
    return data.like_rows((centred if fit.is_exact else fit.signal()) + data.means)


def shrinkage(kept: Floats, rest: Floats, rows: int, columns: int) -> Floats:
    """−2D(s)/(sD′(s)) at s² = `kept`, for noise of this shape whose s² are `rest`."""
    ratios = kept[:, None] / np.maximum(kept[:, None] - rest, 1e-12 * kept[:, None])
    first, second = ratios.sum(axis=1), (ratios**2).sum(axis=1)
    zeros = np.array([[rows], [columns]]) - len(rest)
    return 1 / (np.sum((second + zeros) / (first + zeros), axis=0) - 1)


def _first_variances(data: DataMatrix) -> tuple[Floats, Floats]:
    """Of the rows' and the columns' noise, with no rank assumed (Landa and Kluger's equaliser)."""
    Z = equalised(*standardised(data))
    rows, columns = _floored(Z.row_weights**-2), Z.column_weights**-2
    return _pooled(rows, 2 / len(columns)), _pooled(columns, 2 / len(rows))


def _decomposed(white: Floats) -> Decomposition:
    """The Gram matrix squares the condition number, and so loses noise that is very faint."""
    found = decompose(white)
    if len(found.eigenvalues) == min(len(white) - 1, white.shape[1]):
        return found
    left, singular, right = np.linalg.svd(white, full_matrices=False)
    rank = min(int(np.sum(singular > _ROUNDING * singular[0])), len(white) - 1)
    vectors = left if found.is_wide else right.T
    return Decomposition(white, singular[:rank] ** 2 / (len(white) - 1), vectors[:, :rank])


def _floored(variances: Floats) -> Floats:
    """A row at the means, or a column that the signal explains, must not get all the weight."""
    return np.maximum(variances / variances.mean(), _MIN_VARIANCE)


@dataclass(frozen=True, eq=False)
class _Fit:
    """The leading components of a matrix whose noise has the variances `rows` ⊗ `columns`."""

    rows: Floats
    columns: Floats
    white: Floats
    kept: Floats
    rest: Floats
    scores: Floats
    axes: Floats
    is_exact: bool

    @classmethod
    def of(cls, centred: Floats, rows: Floats, columns: Floats, rank: int | None) -> "_Fit":
        # A plain mean would carry the noisy rows' noise into the quiet ones, as one more component.
        white = centred - (1 / rows) @ centred / np.sum(1 / rows)
        white /= np.sqrt(rows)[:, None]
        white /= np.sqrt(columns)
        found, shape = _decomposed(white), (len(white) - 1, len(columns))
        values = found.eigenvalues / found.eigenvalues[0]
        is_exact = len(values) <= (min(shape) // 2 if rank is None else rank)
        if rank is None:
            rank = signal_rank(found, *independent_shape(len(values), *shape))
        kept, rest = values[:rank], values[rank:]
        return cls(rows, columns, white, kept, rest, found.scores(rank), found.axes(rank), is_exact)

    @property
    def noise_shape(self) -> tuple[int, int]:
        rank = len(self.kept)
        n, p = independent_shape(rank + len(self.rest), len(self.rows) - 1, len(self.columns))
        return n - rank, p - rank

    def leverages(self, chosen: Any = slice(None)) -> tuple[Floats, Floats]:
        by_row, by_column = (np.sum(x[:, chosen] ** 2, axis=1) for x in (self.scores, self.axes))
        return by_row + 1 / self.rows / np.sum(1 / self.rows), by_column

    def has_equal_noise(self) -> bool:
        if self.is_exact or max(map(np.max, self.leverages())) > _MAX_LEVERAGE:
            return False
        return not any(map(np.ptp, self.noise_variances()))

    def noise_variances(self) -> tuple[Floats, Floats]:
        """Of each row and each column, up to a factor, from the residuals."""
        # A component that lies in one row or column is that one's noise.
        peaks = [np.max(x**2, axis=0) - _CHANCE_SQUARE / len(x) for x in (self.scores, self.axes)]
        is_spread = np.maximum(*peaks) < 0.5
        squares = self.scores[:, is_spread] @ (self.scores[:, is_spread].T @ self.white)
        squares -= self.white
        squares **= 2
        # Correlated noise has fewer independent terms in a sum, and a wider spectrum.
        n, p = self.noise_shape
        spread = np.sum(self.rest**2) / np.sum(self.rest) ** 2
        sides = zip(
            (self.rows, self.columns),
            self.leverages(is_spread),
            (1, 0),
            (p, n),
            (n, p),
            strict=True,
        )
        found = []
        for old, leverage, axis, terms, others in sides:
            variances = squares.sum(axis=axis) / np.maximum(1 - leverage, _MIN_VARIANCE)
            variances = _floored(variances)
            # The part of the spread that these variances cause themselves is no correlation.
            own = np.mean(variances**2) / others
            found.append(_pooled(old * variances, 2 * max(1 / terms, spread - own)))
        return found[0], found[1]

    def signal(self) -> Floats:
        factors = shrinkage(self.kept, self.rest, *self.noise_shape)
        scores = self.scores * factors * np.sqrt(self.rows)[:, None]
        loadings = self.scores.T @ self.white * np.sqrt(self.columns)
        return (scores - scores.mean(axis=0)) @ loadings


def _pooled(variances: Floats, chance: float) -> Floats:
    """Shrunk together in logarithms, each with the relative sampling variance `chance`."""
    logs = np.log(variances)
    logs -= logs.mean()
    # The variance of the logarithm of a χ², to second order.
    chance *= (1 + chance / 2) * (1 + _UNEQUAL_MARGIN * np.sqrt(2 / len(logs)))
    return np.exp(logs * (1 - chance / max(logs.var(ddof=1), chance)))
