"""Averages over a true logit sG and a fitted logit μG + σW, for independent normal G and W."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from rmt._common.checks import Floats, require_size
from rmt._common.domains import between
from rmt.errors import InputError

MAX_LOGIT_SD = 20
LOGIT_SD = between(0, MAX_LOGIT_SD)
MAX_POINTS = 1_000_000
REACH = 8.5
# Arrays of this many numbers stay in the processor's cache.
BLOCK_CELLS = 60_000


def broadcast(**arrays: Floats) -> tuple[tuple[int, ...], Floats]:
    """The common shape, and one flat row for each array."""
    try:
        shape = np.broadcast(*arrays.values()).shape
    except ValueError:
        shapes = ", ".join(f"{name} {array.shape}" for name, array in arrays.items() if array.ndim)
        raise InputError(f"the shapes do not broadcast together: {shapes}") from None
    require_size("the number of points", math.prod(shape), MAX_POINTS)
    return shape, np.array([row.ravel() for row in np.broadcast_arrays(*arrays.values())])


def shaped(values: Any, shape: tuple[int, ...]) -> Any:
    return values.reshape(shape) if shape else values.item()


def normal_grid(steepness: float, shift: float = 0) -> tuple[Floats, Floats]:
    """Nodes and weights for E u(Z), where u varies like ℓ(steepness · Z) and moves the mass by
    at most `shift`. The poles of ℓ set the trapezoid rule's error, which is near 1e-14.
    """
    reach = REACH + math.ceil(2 * shift) / 2
    steps = math.ceil(reach * max(2 * steepness, 1.55))
    nodes = np.arange(-steps, steps + 1, dtype=np.float64) * (reach / steps)
    weights = np.exp(-(nodes**2) / 2)
    return nodes, weights / weights.sum()


class Plane(NamedTuple):
    """A grid turned so that the fitted logit, ω · `along`, varies on one axis only.

    G = cos · along + sin · across. `fitted` is indexed by point and `along`, and `true` by point,
    `along` and `across`.
    """

    cos: Floats
    sin: Floats
    along: Floats
    along_weights: Floats
    across: Floats
    across_weights: Floats
    fitted: Floats
    true: Floats


def plane(s: Floats, mu: Floats, sigma: Floats, shift: float = 0) -> Plane:
    omega = np.hypot(mu, sigma)
    angle = np.arctan2(sigma, mu)[:, None]
    cos, sin = np.cos(angle), np.sin(angle)
    slope_along, slope_across = s[:, None] * cos, s[:, None] * sin
    along, along_weights = normal_grid(max(slope_along.max(), omega.max()), shift)
    across, across_weights = normal_grid(slope_across.max(), shift)
    true = (slope_along * along)[:, :, None] + (slope_across * across)[:, None, :]
    fitted = omega[:, None] * along
    return Plane(cos, sin, along, along_weights, across, across_weights, fitted, true)


def in_blocks(
    averages: Callable[..., Floats], s: Floats, mu: Floats, sigma: Floats, nu: Floats
) -> Floats:
    """`averages` at many points, taken in groups that need grids of about the same size."""
    steepest = np.maximum(s, np.hypot(mu, sigma))
    cells = (4 * REACH) ** 2 * np.maximum(steepest, 1) * np.maximum(s, 1)
    order = np.argsort(cells)
    starts = np.flatnonzero(np.diff(np.cumsum(cells[order]) // BLOCK_CELLS)) + 1
    blocks = [averages(s[i], mu[i], sigma[i], nu[i]) for i in np.split(order, starts)]
    return np.concatenate(blocks)[np.argsort(order)]
