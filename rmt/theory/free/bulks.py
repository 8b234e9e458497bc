"""The bulks of a law that can be solved at any point, but has no equation for its edges.

The cdf shows every bulk that the grid has stepped over. A gap shows as a dip in the density, or as
mass that the density does not account for.
"""

from collections import deque
from collections.abc import Callable, Iterator

import numpy as np

from rmt._common.checks import Floats
from rmt.errors import AccuracyError

_PARTS = np.arange(1, 16) / 16
_CLOSING = np.outer([-1, 1], 3.0 ** -np.arange(3, 16)).ravel()
_MAX_POINTS = 500_000
_MIN_MASS = 1e-11


def scan_bulks(
    mass_and_density: Callable[[Floats], tuple[Floats, Floats]], low: float, high: float
) -> list[tuple[float, float]]:
    """The support lies within `low` and `high`."""
    (finest,) = deque(refinements(mass_and_density, low, high), maxlen=1)
    return bulks_on(*finest, low, high)


def refinements(
    mass_and_density: Callable[[Floats], tuple[Floats, Floats]], low: float, high: float
) -> Iterator[tuple[Floats, Floats, Floats]]:
    """Ever finer grids, with the mass and the density on each."""
    radius = max(-low, high)
    octaves = radius * 2.0 ** -np.arange(1, 45)
    x = np.concatenate([np.linspace(low, high, 250), octaves, -octaves, [0]])
    x = np.unique(np.append(x.clip(low, high), [low - 1e-3 * radius, high + 1e-3 * radius]))
    mass, density = mass_and_density(x)
    yield x, mass, density
    while len(cells := _unresolved(x, mass, density, radius)):
        if len(x) > _MAX_POINTS:
            raise AccuracyError("this law has too many edges to find; its pdf and cdf still work")
        more = (x[cells, None] + np.diff(x)[cells, None] * _PARTS).ravel()
        more = np.append(more, _around_edges(x, density, cells))
        x, order = np.unique(np.append(x, more), return_index=True)
        found = zip((mass, density), mass_and_density(more), strict=True)
        mass, density = (np.append(old, new)[order] for old, new in found)
        yield x, mass, density


def bulks_on(
    x: Floats, mass: Floats, density: Floats, low: float, high: float
) -> list[tuple[float, float]]:
    """Each bulk runs between the nearest points outside it."""
    radius = max(-low, high)
    changes = np.flatnonzero(np.diff(density > 0))
    starts, ends = changes[::2], changes[1::2] + 1
    is_real = mass[ends] - mass[starts] > _MIN_MASS
    edges = np.column_stack([x[starts], x[ends]])[is_real].ravel().clip(low, high)
    edges[abs(edges) < 1e-13 * radius] = 0
    touching = np.flatnonzero(edges[2::2] - edges[1:-1:2] <= 1e-13 * radius)
    edges = np.delete(edges, np.append(2 * touching + 1, 2 * touching + 2))
    return list(zip(edges[::2], edges[1::2], strict=True))


def _around_edges(x: Floats, density: Floats, cells: np.ndarray) -> Floats:
    """Points that close in on where each edge is, if the density falls to it like a square root."""
    cells = cells[(density[cells] > 0) != (density[cells + 1] > 0)]
    is_upper = density[cells] > 0
    near = np.where(is_upper, cells, cells + 1)
    far = np.where(is_upper, near - 1, near + 1).clip(0, len(x) - 1)
    guess = x[near] + (x[near] - x[far]) / ((density[far] / density[near]) ** 2 - 1)
    low, high = x[cells, None], x[cells + 1, None]
    points = guess[:, None] + (high - low) * _CLOSING
    return points[(low < points) & (points < high)]


def _unresolved(x: Floats, mass: Floats, density: Floats, radius: float) -> np.ndarray:
    width, cell_mass, is_inside = np.diff(x), np.diff(mass), density > 0
    has_edge = np.diff(is_inside)
    expected = width * (density[:-1] + density[1:]) / 2
    is_surprising = abs(cell_mass - expected) > 0.2 * expected + _MIN_MASS
    left, middle, right = density[:-2], density[1:-1], density[2:]
    is_dip = (middle > 0) & (middle <= np.minimum(left, right))
    is_dip &= np.maximum(left, right) > 1.02 * middle
    # Beside an edge the density is mostly rounding error.
    may_hide = (is_surprising | np.append(is_dip, False) | np.append(False, is_dip)) & (
        width > np.where(is_inside[1:], 1e-10, 1e-14) * radius
    )
    return np.flatnonzero((has_edge | may_hide) & (width > 2e-15 * radius))
