"""What Σ and its inverse are along each sample eigenvector. See theory/population.md."""

import numpy as np

from rmt._common.checks import Floats

_MAX_ROUNDS = 40
# An interval that holds eigenvalues is cut up until the oracle changes by less than this share.
_STEP = 0.03
# A kernel's radius over N^(−1/3), for a spike and for an eigenvalue of the bulk.
_SPIKE_RADIUS, _BULK_RADIUS = 2.1, 0.6


def expected_oracle(points: Floats, counts: Floats, rows: int, power: int) -> Floats:
    """The mean of uᵀΣᵖᵒʷᵉʳu for each of the P sample eigenvectors u, by rising eigenvalue.

    Σ has the positive eigenvalues `points`, each `counts` times.
    """
    columns = round(counts.sum())
    below, values = _profile(points, counts, rows, power)
    null = max(columns - rows, 0)
    # Summed from the small end, so that a large value's rounding stays off the others.
    if power < 0:
        below, values = -below[::-1], values[::-1]
    totals = np.append(0, np.cumsum(np.diff(below) * (values[1:] + values[:-1]) / 2))
    # The margins keep a far larger neighbour, across a gap, out of each mean.
    cuts = np.linspace(below[0], below[-1], columns - null + 1)
    low, high = cuts[:-1] + 1e-6, cuts[1:] - 1e-6
    means = (np.interp(high, below, totals) - np.interp(low, below, totals)) / (high - low)
    means = means[::power]
    if not null:
        return means
    # The null space sits at the w < 0 where z(w) = 0. Newton's steps rise to it from w = 0.
    depth = 0.0
    for _ in range(200):
        overlaps = counts / (points + depth)
        step = (overlaps @ points - rows) / (overlaps @ (points / (points + depth)))
        depth += float(step)
        if step < 1e-10 * depth:
            break
    return np.append(np.full(null, overlaps @ points**power / overlaps.sum()), means)


def spike_oracle(x: Floats, spikes: int, rows: int) -> Floats:
    """uᵀΣu for the last `spikes` of the positive, rising sample eigenvalues `x`, from them alone.

    Each eigenvalue is spread into a semicircle, so that two which lie close by chance are not
    pooled, as a fitted Σ would pool them.
    """
    top = x[-spikes:]
    radii = np.where(x < top[0], _BULK_RADIUS, _SPIKE_RADIUS) * (x - x[0]) / np.cbrt(rows)
    gaps = top[:, None] - x + 0j
    transforms = 2 / (gaps + np.sqrt(gaps - radii) * np.sqrt(gaps + radii))
    return top / abs(1 + transforms @ x / rows) ** 2


def _profile(points: Floats, counts: Floats, rows: int, power: int) -> tuple[Floats, Floats]:
    """The number of sample eigenvalues below each of many places, and the oracle there."""
    masses = counts * points**2 / rows

    def at(u: Floats) -> Floats:
        offsets = points - u[:, None]
        squares = offsets**2
        y = _height(squares, masses)
        overlaps = counts * points / (squares + y[:, None] ** 2)
        below = y * overlaps.sum(1) + (counts.sum() - rows) * np.arctan2(y, u)
        below += np.arctan2(y[:, None], offsets) @ counts
        # Left of zero the angles count a tall table's missing columns.
        below = (below / np.pi).clip(0)
        return np.array([u, below, overlaps @ points**power / overlaps.sum(1)])

    around = points[:, None] + np.sqrt(masses)[:, None] * [-1.01, -0.5, 0.5, 1.01]
    reach = 1.01 * np.sqrt(masses.sum())
    grid = at(np.unique(np.append(around, [points.min() - reach, points.max() + reach])))
    for _ in range(_MAX_ROUNDS):
        u, below, values = grid
        change, held = abs(np.diff(values)) / np.minimum(values[1:], values[:-1]), np.diff(below)
        coarse = (change * np.minimum(3 * held, 1) > _STEP) & (held > 1e-9)
        if not coarse.any():
            break
        inner = u[:-1][coarse, None] + np.diff(u)[coarse, None] * [0.25, 0.5, 0.75]
        grid = np.hstack([grid, at(inner.ravel())])
        grid = grid[:, np.argsort(grid[0])]
    return np.maximum.accumulate(grid[1]), grid[2]


def _height(squares: Floats, masses: Floats) -> Floats:
    """The y at which Σ mass/(square + y²) = 1, or 0 in the spectrum's gaps."""
    # The reciprocal of the sum is concave in y², so Newton's steps rise to the root.
    height = (masses - squares).max(1).clip(0)
    for _ in range(40):
        inverse = 1 / (squares + height[:, None])
        total = inverse @ masses
        height = (height + total * (total - 1) / (inverse**2 @ masses)).clip(0)
        if total.max() < 1 + 1e-5:
            break
    return np.sqrt(height)
