"""What Σ and its inverse are along each sample eigenvector. See theory/population.md."""

import numpy as np

from rmt._common.checks import Floats


def expected_oracle(points: Floats, counts: Floats, rows: int, power: int) -> Floats:
    """The mean of uᵀΣᵖᵒʷᵉʳu for each of the P sample eigenvectors u, by rising eigenvalue.

    Σ has the positive eigenvalues `points`, each `counts` times.
    """
    columns = round(counts.sum())
    u, y = _support(points, counts, rows)
    offsets = points - u[:, None]
    overlaps = counts * points / (offsets**2 + y[:, None] ** 2)
    values = overlaps @ points**power / overlaps.sum(1)
    # The number of sample eigenvalues below z(u + iy), in closed form.
    below = y * overlaps.sum(1) + (columns - rows) * np.arctan2(y, u)
    below = np.maximum.accumulate((below + np.arctan2(y[:, None], offsets) @ counts) / np.pi)
    totals = np.append(0, np.cumsum(np.diff(below) * (values[1:] + values[:-1]) / 2))
    null = max(columns - rows, 0)
    cuts = np.linspace(below[0], below[-1], columns - null + 1)
    means = np.diff(np.interp(cuts, below, totals)) / np.diff(cuts)
    if not null:
        return means
    # The null space sits at the w < 0 where z(w) = 0. Newton's steps rise to it from w = 0.
    depth = 0.0
    for _ in range(200):
        overlaps = counts / (points + depth)
        step = (overlaps @ points - rows) / (overlaps @ (points / (points + depth)))
        depth += step
        if step < 1e-10 * depth:
            break
    return np.append(np.full(null, overlaps @ points**power / overlaps.sum()), means)


def _support(points: Floats, counts: Floats, rows: int) -> tuple[Floats, Floats]:
    """Points w = u + iy on the curve Σ c·s²/|s − w|² = N, with y = 0 in the spectrum's gaps."""
    masses = counts * points**2 / rows
    reach = np.sqrt(np.cumsum(masses[np.argsort(points)]))
    nodes = np.cos(np.linspace(0, np.pi, max(9, 120 // len(points) | 1)))
    around = points[:, None] + 1.02 * np.sqrt(masses)[:, None] * nodes
    wider = np.sort(points)[:, None] + reach[:, None] * np.array([-1, -0.5, 0.5, 1])
    u = np.unique(np.append(around, wider))
    squares = (points - u[:, None]) ** 2
    # The reciprocal of the sum is concave in y², so Newton's steps rise to the root.
    height = (masses - squares).max(1).clip(0)
    for _ in range(8):
        inverse = 1 / (squares + height[:, None])
        total = inverse @ masses
        height = (height + total * (total - 1) / (inverse**2 @ masses)).clip(0)
    return u, np.sqrt(height)
