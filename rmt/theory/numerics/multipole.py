"""Sums over many points of a kernel such as 1/(s − z), with distant points taken in groups.

Across a group that is far from z the kernel is a polynomial in s, to rounding. So the group's
weights can be moved onto a few Chebyshev nodes.
"""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.polynomial import chebyshev

from rmt._common.checks import Floats

# At this many half-widths from a group's centre, each further node gains a factor of 5.8.
_REACH = 3
_NODES = 24
# The highest power of 1/(s − z) that keeps its digits.
_MAX_POWER = 3
# With fewer, finding the groups costs more than they save.
_MIN_POINTS, _MIN_TARGETS = 400, 16

_CHEBYSHEV_NODES = chebyshev.chebpts1(_NODES)
_FROM_MOMENTS = np.linalg.inv(chebyshev.chebvander(_CHEBYSHEV_NODES, _NODES - 1))


def far_field(points: Any, weights: Any) -> Callable[[Any, int], tuple[Any, Any]]:
    """A function of z and a power, which gives points and weights with the same sums at each z.

    They are few if the z are close together. `weights` is a list, or has a row for each sum.
    """

    def seen_from(z: Any, power: int) -> tuple[Any, Any]:
        if tree is None or np.size(z) < _MIN_TARGETS or power > _MAX_POWER:
            return points, weights
        table = np.hstack(
            tree.seen_from(*map(float, (z.real.min(), z.real.max(), abs(z.imag).min())))
        )
        return table[0], table[1:].reshape(*weights.shape[:-1], -1)

    tree = None
    if len(points) >= _MIN_POINTS and points.dtype != object:
        tree = _Group(np.vstack([points, weights])[:, np.argsort(points, kind="stable")])
    return seen_from


class _Group:
    """`table` has the points in its first row, and the weights below."""

    def __init__(self, table: Floats) -> None:
        self.table = table
        low, high = float(table[0, 0]), float(table[0, -1])
        self.centre, self.half_width = (low + high) / 2, (high - low) / 2
        # Rounding moves a node by a share of its size, which must be small beside its distance.
        self.reach = max(_REACH * self.half_width, abs(self.centre) / 64)

    def seen_from(self, left: float, right: float, height: float) -> list[Floats]:
        """Tables that stand for this one, from anywhere over [left, right] and this high."""
        if math.hypot(max(left - self.centre, self.centre - right, 0), height) > self.reach:
            return [self.nodes]
        parts = [part for half in self.halves for part in half.seen_from(left, right, height)]
        return parts or [self.table]

    @cached_property
    def halves(self) -> list["_Group"]:
        middle = self.table.shape[1] // 2
        if middle < 2 * _NODES:
            return []
        return [_Group(self.table[:, :middle]), _Group(self.table[:, middle:])]

    @cached_property
    def nodes(self) -> Floats:
        if self.table.shape[1] <= _NODES or not self.half_width:
            return self.table
        # A long group starts from its halves' nodes, which hold the same moments.
        is_long = self.table.shape[1] > 32 * _NODES
        table = np.hstack([half.nodes for half in self.halves]) if is_long else self.table
        scaled = (table[0] - self.centre) / self.half_width
        weights = table[1:] @ chebyshev.chebvander(scaled, _NODES - 1) @ _FROM_MOMENTS
        return np.vstack([self.centre + self.half_width * _CHEBYSHEV_NODES, weights])
