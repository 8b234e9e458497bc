"""The gaps of a sample-covariance law: the images of the intervals where z(w) increases.

With w = −κ, z′(w) = 1 − φ(w) and φ = Σ m s²/(s − w)². Between two parts of the population's
support φ^(−1/2) is concave, so Newton's method walks in from each end without overshooting, and
either reaches φ = 1 or turns round, which proves that the gap is closed.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from rmt.errors import AccuracyError
from rmt.theory.arithmetic.base import Arithmetic, Number

_MAX_STEPS = 500
Curve = Callable[[Number], tuple[Number, Number, Number]]


@dataclass(frozen=True)
class Gaps:
    """Each has a row: the population's gap (`around`), its part where z′ > 0, and z at both ends.

    The first row starts at −∞, and the last ends at ∞.
    """

    around: Any
    w: Any
    z: Any

    def bulks(self) -> list[tuple[Number, Number]]:
        return list(zip(self.z[:-1, 1], self.z[1:, 0], strict=True))


def inward_step(ops: Arithmetic, slope: Number, half_second: Number) -> Number:
    """Newton's step for φ^(−1/2) = 1, from z′ and z″/2."""
    phi = 1 - slope
    return -slope * phi / ((1 + ops.sqrt(phi)) * half_second)


def find_gaps(ops: Arithmetic, curve: Curve, around: Any, starts: Any) -> Gaps:
    """`starts` lie in `around`, outside the part where z′ > 0 or at its very end. 0 is final."""
    w = starts.copy()
    is_open = np.ones(len(w), bool)
    rows, sides = np.nonzero(np.isfinite(w) & (w != 0))
    for _ in range(_MAX_STEPS):
        if not len(rows):
            break
        point = w[rows, sides]
        _, slope, half_second = curve(point)
        step = np.where(slope < 0, inward_step(ops, slope, half_second), 0)
        w[rows, sides] = point + step
        is_open[rows[~(step * (1 - 2 * sides) >= 0)]] = False
        is_open &= w[:, 0] < w[:, 1]
        scale = np.minimum(abs(point - around[rows, sides]), abs(point))
        is_moving = (abs(step) > np.maximum(1e-9 * scale, 2e-16 * abs(point))) & is_open[rows]
        rows, sides = rows[is_moving], sides[is_moving]
    else:
        raise AccuracyError("the edges of the law did not converge")
    w, z = w[is_open], w[is_open]
    inner = np.isfinite(w) & (w != 0)
    z[inner] = curve(w[inner])[0]
    is_wide = z[:, 0] < z[:, 1]
    return Gaps(around[is_open][is_wide], w[is_wide], z[is_wide])


def refine_gaps(ops: Arithmetic, curve: Curve, gaps: Gaps) -> Gaps:
    """Gaps found in floats, at the precision of `ops`."""

    def refine(w: Number) -> tuple[Number, Number]:
        w = ops.number(w)
        if w == 0 or abs(w) == ops.inf:
            return w, w
        for _ in range(_MAX_STEPS):
            z, slope, half_second = curve(w)
            step = inward_step(ops, slope, half_second)
            w += step
            if abs(step) <= ops.epsilon**0.6 * abs(w):
                return w, z
        raise AccuracyError("two bulks are too close to tell apart; move the ratio slightly")

    return Gaps(gaps.around, *np.frompyfunc(refine, 1, 2)(gaps.w))
