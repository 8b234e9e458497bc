"""A matrix under one model of its noise: the components, the evidence, and the shrunken signal."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from rmt._common.checks import Floats
from rmt.multivariate.matrix import Decomposition, decompose
from rmt.multivariate.signal_rank import rank_chances
from rmt.multivariate.whitening import Residuals, Whitener
from rmt.theory.covariance.deconvolution import independent_shape

# Of the largest singular value.
_ROUNDING = 1e-13
# A component lies in one row or column if a random one would do so with less than this chance.
_LOCAL_LEVEL = 0.002
# Twice the prior log-odds of white noise over any other.
_WHITE_PRIOR = 8
# In columns for each row. Past it, a search for their order is slow and follows chance.
_MAX_REORDERED = 4
# Undoing the whitening may raise a component's multiplier by this much for each side.
_MAX_GAIN = 2


def shrinkage(
    kept: Floats, rest: Floats, rows: int, columns: int, lengths: Floats | float = 1.0
) -> Floats:
    """−2D(s)/(sD′(s)) at s² = `kept`, for noise of this shape whose s² are `rest`.

    If the loss is taken after the whitening is undone, `lengths` holds the squared lengths that the
    left and the right vectors then have, where a random vector has 1.
    """
    ratios = kept[:, None] / np.maximum(kept[:, None] - rest, 1e-12 * kept[:, None])
    sizes = np.array([[rows], [columns]])
    first, second = ((ratios**power).sum(axis=1) + sizes - len(rest) for power in (1, 2))
    factors = 1 / (np.sum(second / first, axis=0) - 1)
    overlaps = factors * first / sizes
    gains = np.clip((1 - (1 - overlaps) / lengths) / overlaps, overlaps, _MAX_GAIN)
    return np.minimum(factors * gains.prod(axis=0), 1)


@dataclass(frozen=True, eq=False)
class SignalFit:
    """A whitened matrix's squared singular values, leading vectors, and `chances` of rank 0, 1, ….

    `by_rows` is the matrix with only its rows whitened, and `by_columns` with only its columns.
    """

    rows: Whitener
    columns: Whitener
    by_rows: Floats
    by_columns: Floats
    squares: Floats
    chances: Floats
    scores: Floats
    axes: Floats
    is_exact: bool

    @classmethod
    def of(
        cls, centred: Floats, rows: Whitener, columns: Whitener, rank: int | None
    ) -> "SignalFit":
        if not rows.is_white:
            # A plain mean would carry the noisy rows' noise into the quiet ones, as a component.
            constant = rows(np.ones((1, len(centred))))[0]
            centred = centred - rows(centred.T) @ constant / (constant @ constant)
        by_rows, by_columns = rows(centred.T).T, columns(centred)
        found, shape = _decomposed(rows(by_columns.T).T), (len(centred) - 1, centred.shape[1])
        squares = found.eigenvalues * shape[0]
        is_exact = len(squares) <= (min(shape) // 2 if rank is None else rank)
        if rank is None:
            chances = rank_chances(squares / squares[0], *independent_shape(len(squares), *shape))
        else:
            chances = np.append(np.zeros(min(rank, len(squares))), 1)
        vectors = found.scores(len(chances) - 1), found.axes(len(chances) - 1)
        return cls(rows, columns, by_rows, by_columns, squares, chances, *vectors, is_exact)

    @cached_property
    def rank(self) -> int:
        """The median of the chances."""
        return int(np.sum(np.cumsum(self.chances) < 0.5))

    @cached_property
    def is_spread(self) -> Any:
        """Of each component. One that lies in a single row or column is that one's noise."""
        left, right = (
            1 - np.max(x**2, axis=0) > min((_LOCAL_LEVEL / len(x)) ** (2 / (len(x) - 1)), 0.5)
            for x in (self.scores, self.axes)
        )
        return left & right

    @cached_property
    def cost(self) -> float:
        """About −2 log-evidence, up to a constant: the variational free energy, and the priors."""
        k, (n, p), level = self.rank, self._noise_shape(0), self._level(self.rank)
        kept = self.squares[:k] / level
        excess = np.maximum(kept - n - p, 0)
        strengths = (excess + np.sqrt(np.maximum(excess**2 - 4 * n * p, 0))) / 2
        misfit = n * p * np.log(level) + (n - k) * (p - k) + np.sum(kept - strengths)
        # Rotations among the components are no parameters.
        occam = (1 - k / (n + p)) * sum(m * np.log1p(strengths / m).sum() for m in (n, p))
        occam -= sum(_smoothness(x[:, :k] * np.sqrt(kept)) for x in (self.scores, self.axes))
        prior = k**2 + _WHITE_PRIOR * (not (self.rows.is_white and self.columns.is_white))
        return float(misfit + occam + prior + self.rows.cost(p) + self.columns.cost(n))

    def whiteners(self, most: int | None = None) -> tuple[Whitener, Whitener]:
        """For the rows and the columns, from the residuals of at `most` so many components."""
        rank = self.rank if most is None else min(most, self.rank)
        chosen = np.flatnonzero(self.is_spread[:rank])
        left, right = (x[:, chosen] for x in self._coloured)
        # Centring takes one more direction from the rows.
        constant = np.linalg.norm(self.rows(np.ones((1, len(left)))))
        left = np.column_stack([left, np.full(len(left), 1 / constant)])
        rows = Residuals.of(self.by_columns.T, self.axes[:, chosen], left, self.rows)
        columns = Residuals.of(self.by_rows, self.scores[:, chosen], right, self.columns)

        # Columns that are still correlated are worth fewer independent ones, and widen the bulk.
        (n, p), rest = self._noise_shape(rank), self.squares[rank:] / self.squares[rank]
        spread = np.sum(rest**2) / np.sum(rest) ** 2 - np.mean(rows.ratios**2) / n
        may_reorder = most is not None or self.columns.order is not None
        may_reorder &= 3 <= len(right) <= _MAX_REORDERED * len(left)
        level = self._level(rank)
        return rows.whitener(1 / max(1 / p, spread), level), columns.whitener(n, level, may_reorder)

    def signal(self) -> Floats:
        """Centred, and averaged over the ranks."""
        left, right = self._coloured
        sides = (left, self.rows), (right, self.columns)
        lengths = np.array([(1 / side.variances) @ x**2 for x, side in sides])
        squares, factors = self.squares / self.squares[0], np.zeros(left.shape[1])
        for k in map(int, np.flatnonzero(self.chances)):
            given = shrinkage(squares[:k], squares[k:], *self._noise_shape(k), lengths[:, :k])
            factors[:k] += self.chances[k] * given
        singular = factors * np.sqrt(self.squares[: len(factors)])
        return (left - left.mean(axis=0)) * singular @ right.T

    @cached_property
    def _coloured(self) -> tuple[Floats, Floats]:
        """The left and the right singular vectors, with the whitening undone."""
        singular = np.sqrt(self.squares[: len(self.chances) - 1])
        return self.by_columns @ self.axes / singular, self.by_rows.T @ self.scores / singular

    def _noise_shape(self, rank: int) -> tuple[int, int]:
        n, p = independent_shape(len(self.squares), len(self.scores) - 1, len(self.axes))
        return n - rank, p - rank

    def _level(self, rank: int) -> float:
        """The variance of the whitened noise."""
        n, p = self._noise_shape(rank)
        return float(self.squares[rank:].sum() / (n * p))


def _smoothness(vectors: Floats) -> float:
    """The cost saved by giving each octave of a vector's cosine transform its own variance.

    The noise in `vectors` has unit variance. Without this, correlated noise would be the cheaper
    account of a smooth signal.
    """
    size = len(vectors)
    power = abs(np.fft.rfft(np.vstack([vectors, vectors[::-1]]), axis=0)[:size]) ** 2 / (2 * size)
    power[0] /= 2
    starts = np.append(0, 2 ** np.arange(1, (size - 1).bit_length()))
    widths = np.diff(starts, append=size)
    octaves = np.add.reduceat(power, starts) / widths[:, None]
    by_octave, as_one = (
        np.log(np.maximum(x, 1)) + np.minimum(x, 1) for x in (octaves, power.mean(axis=0))
    )
    return float(np.maximum(size * as_one - widths @ by_octave - 2 * len(starts), 0).sum())


def _decomposed(white: Floats) -> Decomposition:
    """The Gram matrix squares the condition number, and so loses noise that is very faint."""
    found = decompose(white)
    if len(found.eigenvalues) == min(len(white) - 1, white.shape[1]):
        return found
    left, singular, right = np.linalg.svd(white, full_matrices=False)
    rank = min(int(np.sum(singular > _ROUNDING * singular[0])), len(white) - 1)
    vectors = left if found.is_wide else right.T
    return Decomposition(white, singular[:rank] ** 2 / (len(white) - 1), vectors[:, :rank])
