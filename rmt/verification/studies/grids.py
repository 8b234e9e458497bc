"""Checks of the grids that a study runs over."""

from typing import Any

import numpy as np

from rmt._common.checks import Floats, finite_floats
from rmt.errors import InputError

MAX_LEVELS = 8
MAX_PENALTIES = 2000


def levels(name: str, values: Any, most: int = MAX_LEVELS) -> list[float]:
    """The distinct values, in the order given."""
    grid = list(dict.fromkeys(finite_floats(name, values).ravel().tolist()))
    if not 1 <= len(grid) <= most:
        raise InputError(f"{name} must hold from 1 to {most:,} values, not {len(grid):,}")
    return grid


def covariate_counts(covariates: Any, least: int, most: int) -> list[int]:
    counts = levels("covariates", covariates)
    if any(p % 1 or not least <= p <= most for p in counts):
        raise InputError(f"covariates must be whole numbers from {least} to {most:,}")
    return [int(p) for p in counts]


def curve_penalties(lam: Any) -> Floats:
    grid = np.sort(levels("lam", lam, MAX_PENALTIES))
    if len(grid) < 2 or grid[0] <= 0:
        raise InputError("lam must hold at least two penalties for a curve, all positive")
    return grid
