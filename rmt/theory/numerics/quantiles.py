"""Quantiles of a law with atoms and bulks, from its cdf."""

from collections.abc import Callable
from typing import Any

import numpy as np

from rmt._common.checks import Floats
from rmt.errors import AccuracyError
from rmt.theory.arithmetic.base import Arithmetic, Number
from rmt.theory.numerics.roots import solve_increasing

# The cdf's own rounding error: no search can do better.
_NOISE = 1e-15


def quantiles(
    q: Floats,
    knots: Floats,
    jumps: Floats,
    levels: Floats,
    cdf_and_pdf: Callable[[Floats], tuple[Floats, Floats]],
) -> Floats:
    """The least x with cdf(x) ≥ q.

    `knots` are the sorted atoms and edges, `jumps` their masses and `levels` the cdf at each.
    """
    upper = np.minimum(np.searchsorted(levels, q - _NOISE * q), len(knots) - 1)
    upper[q == 1] = len(knots) - 1
    result = knots[upper]
    inside = np.flatnonzero((q < levels[upper] - jumps[upper]) & (upper > 0) & (q < 1))
    if not len(inside):
        return result
    wanted, upper = q[inside], upper[inside]

    # A table in the angle of each bulk that is hit straightens the square-root edges.
    hit = np.unique(upper)
    cells = int(np.clip(len(wanted) // (8 * len(hit)), 4, 1024))
    shares = np.sin(np.linspace(0, np.pi / 2, cells + 1)) ** 2
    table = np.outer(knots[hit - 1], shares[::-1]) + np.outer(knots[hit], shares)
    heights = np.empty_like(table)
    heights[:, 1:-1] = cdf_and_pdf(table[:, 1:-1].ravel())[0].reshape(len(hit), -1)
    heights[:, 0], heights[:, -1] = levels[hit - 1], levels[hit] - jumps[hit]
    points, heights = table.ravel(), np.maximum.accumulate(heights.ravel())
    cell = np.clip(np.searchsorted(heights, wanted), 1, len(points) - 1)
    low, high = points[cell - 1], points[cell]
    share = (wanted - heights[cell - 1]) / (heights[cell] - heights[cell - 1])

    def residual(x: Floats, index: np.ndarray) -> tuple[Floats, Floats]:
        cdf, pdf = cdf_and_pdf(x)
        excess = cdf - wanted[index]
        return np.where(abs(excess) <= _NOISE * cdf, 0, excess), pdf

    result[inside] = solve_increasing(residual, low, high, low + share * (high - low), 1e-13)
    return result


def precise_quantile(
    ops: Arithmetic,
    q: Number,
    start: float,
    knots: Any,
    jumps: Any,
    levels: Any,
    cdf_and_pdf: Callable[[Number], tuple[Number, Number]],
) -> Number:
    """One quantile in mpmath, from its value in floats."""
    slack = ops.epsilon * 2**32
    upper = next((i for i, level in enumerate(levels) if level >= q * (1 - slack)), -1)
    if q >= levels[upper] - jumps[upper] - q * slack or q == 0:
        return knots[upper]
    low, high, x = knots[upper - 1], knots[upper], ops.number(start)

    def residual(x: Any, _: Any) -> tuple[Any, Any]:
        cdf, pdf = cdf_and_pdf(x[0])
        excess = cdf - q if abs(cdf - q) > slack * q else 0
        # Rounding can put x outside the bulk; with no slope the search bisects.
        return ops.numbers([excess]), ops.numbers([pdf or np.nan])

    x = ops.numbers([x if low < x < high else (low + high) / 2])
    x = solve_increasing(residual, ops.numbers([low]), ops.numbers([high]), x, slack)
    # Where q is below the cdf's rounding error, bisection ends at a jump of that error.
    (excess,), (slope,) = residual(x, None)
    is_inside = slope > 0 and abs(excess) < q
    error = abs(excess / slope) if is_inside else min(x[0] - low, high - x[0])
    if error > 2**30 * slack * abs(x[0]):  # just under the caller's precision
        raise AccuracyError("q is too far in the tail for so many digits; lower mpmath's precision")
    return x[0]
