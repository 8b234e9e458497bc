"""Many bracketed roots at once, in floats or in mpmath.

scipy's `find_root` cannot use a slope or a start, and takes twice as long over quantiles.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from rmt._common.checks import Floats
from rmt.errors import AccuracyError

_MAX_STEPS = 1000


def solve_increasing(
    function: Callable[[Floats, Any], tuple[Floats, Floats]],
    low: Any,
    high: Any,
    start: Floats,
    tolerance: float = 4e-16,
) -> Floats:
    """Newton's method, kept inside the brackets by bisection.

    `function(x, index)` gives the values and slopes of the problems numbered `index`. A root is
    done when its step is within `tolerance` of its size, or its value is exactly zero.
    """
    roots = np.empty_like(start)
    index: Any = np.arange(len(start))
    x: Any = start
    last_step: Any = high - low
    for _ in range(_MAX_STEPS):
        if not len(index):
            return roots
        value, slope = function(x, index)
        low, high = np.where(value < 0, x, low), np.where(value > 0, x, high)
        proposal = np.where(value == 0, x, x - value / slope)
        is_safe = (low <= proposal) & (proposal <= high) & (abs(proposal - x) < 0.7 * last_step)
        is_safe &= (slope < np.inf) | (value == 0)
        if not is_safe.all():
            proposal = np.where(is_safe, proposal, _middle(low, high))
        last_step = abs(proposal - x)
        roots[index] = proposal
        keep = last_step > tolerance * abs(proposal)
        index, x, low, high, last_step = (a[keep] for a in (index, proposal, low, high, last_step))
    raise AccuracyError("a root search did not converge")


def _middle(low: Floats, high: Floats) -> Floats:
    """Geometric where the bracket spans decades, so that scale costs few steps."""
    is_wide = (low >= 0) & (high > 16 * low)
    geometric = np.maximum(low, 1e-8 * high) ** 0.5 * high**0.5
    return np.where(is_wide, geometric, (low + high) / 2)
