"""Marchenko–Pastur factors of a free product, whose S-transforms 1/(s(1 + rw)) need no solving.

Every factor of a product has the same w = E[X/(ω − X)], and a Wishart has −h = s(1 + rw).
"""

import math
from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np

from rmt._common.checks import Floats
from rmt.theory.arithmetic.base import Arithmetic, Number
from rmt.theory.covariance.marchenko_pastur import MarchenkoPastur
from rmt.theory.numerics.jets import Jet
from rmt.theory.numerics.roots import solve_increasing


class Followers:
    """Wisharts whose self-energies follow from that of `leader`, which has the largest ratio.

    So its 1 + rw is the first to vanish, and theirs do not cancel.
    """

    def __init__(
        self, ops: Arithmetic, leader: MarchenkoPastur, laws: Sequence[MarchenkoPastur]
    ) -> None:
        self.ops, most = ops, ops.exactly(leader.ratio)
        self.leader_ratio, self.leader_scale = ops.number(leader.ratio), ops.number(leader.scale)
        self.scale = math.prod(ops.number(law.scale) for law in laws)
        ratios = [ops.exactly(law.ratio) for law in laws]
        self.lines = [(ops.number(r / most), ops.number((most - r) / most)) for r in ratios]

    def product(self, energy: Jet) -> Jet:
        """The product of their −h, from the leader's h."""
        line = energy / -self.leader_scale
        factors = (line * share + rest for share, rest in self.lines)
        return reduce(Jet.__mul__, factors) * self.scale

    def turn(self, energy: Number) -> Number:
        """The sum of their Im[w − log(1 + rw)/r], for w below the axis."""
        line = energy / -self.leader_scale
        angles = (self.ops.angle(line * share + rest) / share for share, rest in self.lines)
        return (sum(angles) - len(self.lines) * abs(line.imag)) / self.leader_ratio


def wishart_bulk(laws: Sequence[MarchenkoPastur]) -> tuple[float, float]:
    """The edges of their product: the folds of z(w) = Π s (1 + w) Π (1 + rw)/w nearest to w = 0."""
    zeros = np.sort([1.0, *(1 / float(law.ratio) for law in laws)])
    scale, first, width = math.prod(float(law.scale) for law in laws), zeros[0], zeros[1] - zeros[0]

    def edge(origin: float, low: float, high: float) -> float:
        """At w = origin + t, for a t between `low` and `high`, where Σ w/(w + zero) = 1."""
        offsets = (zeros + origin)[:, None]

        def excess(t: Floats, _: Any) -> tuple[Floats, Floats]:
            inverse = 1 / (offsets + t)
            return (origin + t) * inverse.sum(axis=0) - 1, zeros @ inverse**2

        start = np.array([(low + high) / 2])
        (t,) = solve_increasing(excess, np.array([low]), np.array([high]), start, 1e-12)
        return scale * np.prod((offsets[:, 0] + t) / zeros) / (origin + t)

    return edge(-first, -width, 0) if width else 0.0, edge(0, 0, zeros[1])
