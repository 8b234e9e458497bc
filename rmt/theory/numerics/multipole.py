"""Sums over many points of a kernel such as 1/(s − z), with distant points taken in groups.

Across a group that is far from z the kernel is a polynomial in s, to rounding. So the group's
weights can be moved onto a few Chebyshev nodes.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from rmt._common.checks import Floats

# At this many half-widths from a group's centre, each further node gains a factor of 5.8.
_REACH = 3
_NODES = 24
# The highest power of 1/(s − z) that keeps its digits.
MAX_POWER = 3
# With fewer, finding the groups costs more than they save.
MIN_POINTS, _MIN_TARGETS = 400, 16

_ANGLES = np.pi * (np.arange(_NODES) + 0.5) / _NODES
_FROM_MOMENTS = np.cos(np.outer(np.arange(_NODES), _ANGLES)) * (2 / _NODES)
_FROM_MOMENTS[0] /= 2


def in_order(function: Callable[..., Any], key: Any, *arguments: Any) -> Any:
    """`function(*arguments)`, which meets its points sorted by `key`, so that blocks are narrow."""
    if np.size(key) < _MIN_TARGETS:
        return function(*arguments)
    order = np.argsort(key, axis=None)
    values = np.empty(key.size)
    values[order] = function(*(argument.ravel()[order] for argument in arguments))
    return values.reshape(key.shape)


class FarField:
    """Sorted `points`, with a row of `weights` for each sum."""

    def __init__(self, points: Any, weights: Any) -> None:
        self.points, self.weights = points, weights

    def seen_from(self, z: Any) -> tuple[Any, Any]:
        """Points and weights with the same sums at every z: few, if the z are close together."""
        is_short = len(self.points) < MIN_POINTS or np.size(z) < _MIN_TARGETS
        if is_short or self.points.dtype == object:
            return self.points, self.weights
        left, right, height = float(z.real.min()), float(z.real.max()), float(abs(z.imag).min())
        parts, pending = [], [self._whole]
        while pending:
            group = pending.pop()
            distance = abs(complex(max(left - group.centre, group.centre - right, 0), height))
            if distance > group.reach:
                parts.append(group.nodes)
            elif group.halves:
                pending += group.halves
            else:
                parts.append(group.table)
        table = np.concatenate(parts, axis=1)
        return table[0], table[1:]

    @cached_property
    def _whole(self) -> "_Group":
        return _Group(np.vstack([self.points, self.weights]))


class _Group:
    """`table` has the points in its first row, and the weights below."""

    def __init__(self, table: Floats) -> None:
        self.table = table
        low, high = float(table[0, 0]), float(table[0, -1])
        self.centre, self.half_width = (low + high) / 2, (high - low) / 2
        # Rounding moves a node by a share of its size, which must be small beside its distance.
        self.reach = max(_REACH * self.half_width, abs(self.centre) / 64)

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
        angles = np.arccos(((table[0] - self.centre) / self.half_width).clip(-1, 1))
        moments = table[1:] @ np.cos(np.outer(angles, np.arange(_NODES)))
        return np.vstack([self.centre + self.half_width * np.cos(_ANGLES), moments @ _FROM_MOMENTS])
