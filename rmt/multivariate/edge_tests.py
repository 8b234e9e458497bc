"""Which leading eigenvalues stand apart from the noise's (theory/factors.md)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from rmt._common.checks import Floats
from rmt._common.white_edge import CRITICAL_VALUE, white_edge

# Of `excess_spread`, whose standard deviation is 2 for white noise.
_WHITE_SPREAD = 9
# Taking out an eigenvalue of noise that passed the test lowers it by about this.
_SELECTION = 3
# A correlation at one lag comes with others.
_SEEN_MARGIN = 1.5
# The score above which Tracy–Widom's tail is too long for a small table.
_TAIL = 0.8
# The mean of white noise's second eigenvalue, in Tracy–Widom units.
_SECOND_MEAN = -3.2624
# The eigenvalues below a gap that give it a unit, and the allowance for that unit's error.
_WINDOW, _MIN_WINDOW, _MARGIN = 12, 3, 1.25


@dataclass(frozen=True, eq=False)
class EdgeTests:
    """Two tests of each of the `falling` eigenvalues of a `rows` × `columns` matrix.

    Scores are on the Tracy–Widom scale. `narrowing` is what weights that were fitted to the same
    data take from the spread of white noise. `seen_spread` is what the table itself, and not its
    spectrum, shows to be added: infinite where that is unknown. `tail_spread` moves the edge alone.
    """

    falling: Floats
    rows: int
    columns: int
    narrowing: float
    critical: float
    seen_spread: float = 0.0
    tail_spread: float = 0.0

    @cached_property
    def noise(self) -> Floats:
        """The variance of an entry, with 0, 1, 2, … factors taken out."""
        k = np.arange(len(self.falling))
        return np.cumsum(self.falling[::-1])[::-1] / (self.rows - k) / (self.columns - k)

    @cached_property
    def white_scores(self) -> Floats:
        """Of each eigenvalue as the top of noise that is white but for a slight excess spread."""
        measured = min(self._bulk_excess, _WHITE_SPREAD)
        # With no cause in sight, the first standard deviation is put down to chance.
        excess = max(2 * (measured - 2), _SEEN_MARGIN * self.seen_spread)
        excess = max(min(excess, measured + _SELECTION), 0)
        scores = self._scores_at(excess + self.tail_spread - self.narrowing)
        # The noise variance rises with the top eigenvalue, which thins the tail of their ratio.
        edge, unit = white_edge(self.rows, self.columns)
        stretch = (edge / unit) ** 2 / (self.rows * self.columns)
        return scores + stretch * np.maximum(scores - _TAIL, 0)

    @cached_property
    def _beyond_white(self) -> int:
        return int(np.argmax(self._scores_at(-self.narrowing) <= CRITICAL_VALUE))

    @cached_property
    def _bulk_excess(self) -> float:
        return self.excess_spread(self._beyond_white)

    def _scores_at(self, spread: float) -> Floats:
        """Each eigenvalue is judged at the shape that those above it leave."""
        k = np.arange(len(self.falling))
        n, p = self.rows - k, self.columns - k
        edge, unit = white_edge(n, p)
        scores = (self.falling / self.noise - edge * np.exp(spread / np.sqrt(n * p))) / unit
        scores[-1] = -np.inf
        return scores

    @cached_property
    def gap_scores(self) -> Floats:
        """Of the gap below each eigenvalue, in the unit that the next ones' spacing implies."""
        logs, size = np.log(self.falling), len(self.falling)
        scores, width = np.full(size, -np.inf), min(_WINDOW, size // 2)
        if width < _MIN_WINDOW:
            return scores
        # Below any square-root edge, eigenvalues lie near the zeros of Airy's function.
        places = (1.5 * np.pi * (np.arange(width) + 1.25)) ** (2 / 3)
        places -= places.mean()
        tested = min(size - width, size // 2)
        fitted = sliding_window_view(logs[1:], width)[:tested] @ -places / (places @ places)
        k = np.arange(tested)
        edge, unit = white_edge(self.rows - k, self.columns - k)
        # No noise has a finer unit than white noise. A coarse one is a steep, convex spectrum.
        units = np.maximum(fitted, unit / edge)
        scores[:tested] = -np.diff(logs)[:tested] / (units * (_MARGIN + 3 * units)) + _SECOND_MEAN
        return scores

    @cached_property
    def white_count(self) -> int:
        return int(np.argmax(self.white_scores <= self.critical))

    @cached_property
    def gap_count(self) -> int:
        clear = np.flatnonzero(self.gap_scores[: self.white_count] > self.critical)
        return int(clear.max(initial=-1)) + 1

    def excess_spread(self, count: int) -> float:
        """John's statistic of sphericity beside `count` factors, less its mean for white noise."""
        rest, n, p = self.falling[count:], self.rows - count, self.columns - count
        return float(n * p * (rest @ rest) / rest.sum() ** 2 - (n + p + 1 - self.narrowing))

    @cached_property
    def is_white(self) -> bool:
        """On a smooth spectrum the test peels eigenvalues off until the rest fit, so few may go."""
        size, count = len(self.falling), self._beyond_white
        is_few = count <= size / 2 and count - self.gap_count <= max(2, size / 10)
        return is_few and self._bulk_excess <= _WHITE_SPREAD

    @property
    def count(self) -> int | None:
        if self.is_white or not self.white_count:
            return self.white_count
        return self.gap_count or None

    @property
    def scores(self) -> Floats:
        """The highest critical value at which each component would be counted."""
        white = np.minimum.accumulate(self.white_scores)
        if self.is_white:
            return white
        gaps = np.minimum(white, self.gap_scores)
        return np.maximum.accumulate(gaps[::-1])[::-1]
