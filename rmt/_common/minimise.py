"""The least value of a function of one variable, which may have several dips."""

from collections.abc import Callable

import numpy as np

from rmt._common.checks import Floats


def scan_and_minimise(
    function: Callable[[float], float],
    grid: Floats,
    scanned: Floats | None = None,
    *,
    tolerance: float = 1e-9,
    min_gain: float = 0,
) -> float:
    """Where `function` is least: Brent's method between the neighbours of the best grid point.

    `grid` is finite and increasing, and `scanned` holds the values on it if the caller has them.
    The grid point itself is returned unless the search beats it by more than `min_gain`. So a
    least value at an end is found exactly, and the caller may take it for a limit.
    """
    from scipy.optimize import minimize_scalar

    if scanned is None:
        scanned = np.array([function(point) for point in grid])
    best = int(np.argmin(scanned))
    bounds = grid[max(best - 1, 0)], grid[min(best + 1, len(grid) - 1)]
    found = minimize_scalar(function, bounds=bounds, options={"xatol": tolerance})
    return float(found.x if found.fun < scanned[best] - min_gain else grid[best])
