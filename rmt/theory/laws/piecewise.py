"""A function held as one Taylor series on each cell of an even grid."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.polynomial.chebyshev import chebpts1

from rmt._common.checks import Floats
from rmt.theory.arithmetic.base import Number
from rmt.theory.arithmetic.floats import FLOATS
from rmt.theory.numerics.interpolation import horner

# From this many points on, a table of short cubics repays its making.
_MANY_POINTS = 2000
_CUBICS_A_CELL = 128


@dataclass(frozen=True, eq=False)
class Piecewise:
    """terms[k, i] multiplies t^k at the point top − (i + t) · step, for 0 ≤ t ≤ 1.

    The grid runs leftwards, the way that a decaying tail is summed without cancellation.
    Past its ends the function is constant.
    """

    top: float
    step: float
    terms: Floats

    @property
    def nodes(self) -> Floats:
        return self.top - self.step * np.arange(self.terms.shape[1])

    @cached_property
    def _powers(self) -> Floats:
        return np.arange(len(self.terms), dtype=float)

    @cached_property
    def slope(self) -> "Piecewise":
        return Piecewise(self.top, self.step, (self.terms * self._powers[:, None])[1:] / -self.step)

    def tail_integral(self) -> "Piecewise":
        """From each point up to `top`, with as many terms."""
        terms = self.terms[:-1] * (self.step / self._powers[1:, None])
        at_nodes = np.append(0, np.cumsum(terms.sum(0)[:-1]))
        return Piecewise(self.top, self.step, np.vstack([at_nodes, terms]))

    def __call__(self, x: Number) -> Number:
        if np.size(x) >= _MANY_POINTS:
            return FLOATS.blockwise(self._from_cubics, 4, x)
        cell, t = self._locate(x, 1)
        return np.vecdot(self.terms.T[cell], np.power.outer(t, self._powers))

    def _locate(self, x: Number, parts: int) -> tuple[Number, Number]:
        """Which part holds x when each cell is cut in `parts`, and how far into it x lies."""
        last = math.nextafter(parts * self.terms.shape[1], 0)
        position = np.clip((self.top - x) * (parts / self.step), 0, last)
        whole = np.floor(position)
        return whole.astype(np.intp), position - whole

    @cached_property
    def _cubics(self) -> Floats:
        """Four coefficients for each part of each cell, through the part's Chebyshev points."""
        points = (1 + chebpts1(4)) / 2
        t = (np.arange(_CUBICS_A_CELL)[:, None] + points) / _CUBICS_A_CELL
        fits = t ** self._powers[:, None, None] @ np.linalg.inv(np.vander(points)).T
        fits[0] = 0, 0, 0, 1
        return (self.terms.T @ np.moveaxis(fits, 2, 0).copy()).reshape(4, -1)

    def _from_cubics(self, x: Floats) -> Floats:
        return horner(self._cubics, *self._locate(x, _CUBICS_A_CELL))
