"""Point masses on the real line, and smaller sets that integrate like them."""

import math
import operator
from collections.abc import Callable
from functools import cached_property
from itertools import accumulate, pairwise, repeat
from typing import Any

import numpy as np

from rmt._common.checks import Floats
from rmt.theory.arithmetic.base import Arithmetic, Kind, Number
from rmt.theory.numerics.multipole import far_field
from rmt.theory.numerics.support import refuse_on_support

_LOG_TOLERANCE = math.log(1e-13)
# The integrands' poles lie π from the real axis of log s; the error bound is taken this far out.
_REACH = 2.5


class Masses:
    """Points run down the first axis of an integrand, and its arguments along the second."""

    def __init__(self, points: Any, masses: Any) -> None:
        self.points, self.masses = points, masses
        self.size = len(points)
        self._compressed: dict[int, Masses] = {}

    def broadcast(self, argument: Number) -> Number:
        """The points, shaped to broadcast against a scalar or a one-dimensional argument."""
        if self.size == 1:
            return self.points[0]
        return self.points[:, None] if isinstance(argument, np.ndarray) else self.points

    def integrate(self, values: Number) -> Number:
        return self.masses[0] * values if self.size == 1 else self.masses @ values

    def moment(self, k: int, values: Number) -> Number:
        """The integral of `values` times the k-th power of the points."""
        if self.size == 1:
            return self.masses[0] * self.points[0] ** k * values
        return (self.masses * self.points**k) @ values

    def resolvents(self, ops: Arithmetic, z: Number, count: int) -> list[Number]:
        """The integrals of (point − z)^−k for k = 1, ..., count."""

        def formula(z: Number) -> tuple[Number, ...]:
            seen = self.seen_from(z, count)
            distance = seen.broadcast(z) - z
            refuse_on_support(z, distance == 0 if seen.size == 1 else (distance == 0).any(0))
            powers = accumulate(repeat(1 / distance, count), operator.mul)
            return tuple(map(seen.integrate, powers))

        return list(ops.blockwise(formula, self.size, z))

    def angle(self, ops: Arithmetic, z: Number) -> Number:
        """The integral of arg(z − point), for Im z ≥ 0."""
        atan2 = np.arctan2 if ops.kind == Kind.FLOAT else np.frompyfunc(ops.atan2, 2, 1)

        def formula(z: Number) -> Number:
            seen = self.seen_from(z)
            return seen.integrate(atan2(abs(z.imag), -(seen.broadcast(z) - z.real)))

        if not isinstance(z, np.ndarray):
            return formula(z)
        # In order, so that each block is narrow and most points are far from it.
        order, angles = np.argsort(z.real, axis=None), np.empty(z.size)
        angles[order] = ops.blockwise(formula, self.size, z.ravel()[order])
        return angles.reshape(z.shape)

    def seen_from(self, z: Number, power: int = 1) -> "Masses":
        """Fewer masses, if possible, with the same sums of 1/(point − z) up to this power."""
        points, masses = self._far_field(z, power)
        return self if points is self.points else Masses(points, masses)

    @cached_property
    def _far_field(self) -> Callable[[Number, int], tuple[Any, Any]]:
        return far_field(self.points, self.masses)

    def __getitem__(self, part: slice) -> "Masses":
        return Masses(self.points[part], self.masses[part])

    def __add__(self, other: "Masses") -> "Masses":
        return Masses(np.append(self.points, other.points), np.append(self.masses, other.masses))

    def compressed(self, degree: int) -> "Masses":
        """Gauss rules in log s, one a panel, for sorted float points.

        By a bound that is loose by about a hundredfold, they keep 13 digits
        of every sum of products of `degree` factors s, s/(s + κ) and
        1/(s + κ) with κ ≥ 0. The masses stay positive, so small sums keep their digits too.
        """
        if self.points.dtype == object or self.size <= 32:
            return self
        if degree in self._compressed:
            return self._compressed[degree]
        logs = np.log(self.points)
        span = logs[-1] - logs[0]
        panels = max(math.ceil(span / min(4, 12 / degree)), 1)
        cuts = np.searchsorted(logs, logs[0] + span * np.arange(1, panels) / panels)
        bounds = np.unique([0, *cuts, self.size])
        rules = [self[a:b]._gauss_rule(degree) for a, b in pairwise(bounds)]
        return self._compressed.setdefault(degree, sum(rules[1:], rules[0]))

    def _gauss_rule(self, degree: int) -> "Masses":
        logs = np.log(self.points / self.points[0])
        half = logs[-1] / 2
        if half == 0:
            return Masses(self.points[:1], self.masses.sum(keepdims=True))
        semi_major = math.hypot(_REACH, half)
        growth = degree * (semi_major + half - math.log(math.cos(_REACH / 2)))
        nodes = math.ceil((growth - _LOG_TOLERANCE) / (2 * math.log((_REACH + semi_major) / half)))
        if self.size <= nodes + 2:
            return self
        mass = self.masses.sum()
        jacobi = _lanczos(logs / half - 1, np.sqrt(self.masses / mass), max(nodes, 3))
        values, vectors = np.linalg.eigh(jacobi)
        return Masses(self.points[0] * np.exp(half * (values + 1)), mass * vectors[0] ** 2)


def _lanczos(diagonal: Floats, start: Floats, steps: int) -> Floats:
    basis = np.empty((steps, len(diagonal)))
    basis[0] = start
    for step in range(1, steps):
        known = basis[:step]
        vector = diagonal * known[-1]
        vector -= (known @ vector) @ known
        vector -= (known @ vector) @ known
        length = math.sqrt(vector @ vector)
        if length < 1e-13:
            basis = known
            break
        basis[step] = vector / length
    return (basis * diagonal) @ basis.T
