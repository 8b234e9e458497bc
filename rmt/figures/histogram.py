"""The numbers behind a density plot: its axis, its curves and a simulated histogram."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from rmt._common.checks import Floats
from rmt.theory import Law, TracyWidom
from rmt.verification.ensembles import ensemble_for

MATRIX_ORDER = 400
EIGENVALUES = 40_000
LARGEST_EIGENVALUES = 10_000
BINS = 70
CURVE_POINTS = 1200
MIN_CURVE_POINTS = 24
# The mass left off each end that the axis cannot reach: an infinity, or 0 on a logarithmic axis.
TAIL = 1e-4
HARD_EDGE_TAIL = 2e-3
# The axis is logarithmic once the top is this many medians, or the median this many first deciles.
FAR_ABOVE, FAR_BELOW = 10, 50


@dataclass(frozen=True, eq=False)
class Histogram:
    """On a logarithmic axis a height is mass per decade, so that areas are still masses.

    `atoms` has the columns position, mass and simulated share. `outside` is the share of the
    simulated eigenvalues that is beyond the bins.
    """

    logarithmic: bool
    curves: list[tuple[Floats, Floats]]
    bin_edges: Floats
    heights: Floats
    atoms: Floats
    outside: float
    source: str


def sample_histogram(law: Law, seed: int) -> Histogram:
    draws, source = _sample(law, seed)
    positions, masses = np.array(list(law.atoms().items()), dtype=float).reshape(-1, 2).T
    at_atoms = np.searchsorted(draws, positions, "right") - np.searchsorted(draws, positions)
    atoms = np.column_stack([positions, masses, at_atoms / draws.size])
    if not law.bulks():
        return Histogram(False, [], np.empty(0), np.empty(0), atoms, 0, source)

    bulks, logarithmic = _visible_bulks(law, positions, masses)
    to_axis, from_axis = (np.log10, lambda u: 10**u) if logarithmic else (np.array, np.array)
    spans = to_axis(bulks)
    curves = []
    for x in map(from_axis, _curve_points(spans)):
        curves.append((x, law.pdf(x) * (x * math.log(10) if logarithmic else 1)))

    bulk_masses = np.diff(law.cdf(bulks)).ravel()
    edges = _bin_edges(spans, bulk_masses / bulk_masses.sum())
    spread = draws[~np.isin(draws, positions)]
    counts = np.histogram(spread, from_axis(edges))[0]
    heights = counts / np.diff(edges) / draws.size
    outside = (spread.size - counts.sum()) / draws.size
    return Histogram(logarithmic, curves, from_axis(edges), heights, atoms, outside, source)


def _sample(law: Law, seed: int) -> tuple[Floats, str]:
    ensemble = ensemble_for(law, MATRIX_ORDER)
    if isinstance(law, TracyWidom):
        reps = LARGEST_EIGENVALUES
    else:
        order = ensemble.draw(ensemble.size, 1, seed).size
        reps = math.ceil(EIGENVALUES / max(min(order, ensemble.size), MATRIX_ORDER))
    reps = reps if law.bulks() else 1
    draws = np.sort(ensemble.draw(ensemble.size, reps, seed), axis=None)
    matrices = f"{reps:,} matrices" if reps > 1 else "The matrix"
    return draws, f"{matrices}, {ensemble.size_name} = {ensemble.size:,}"


def _visible_bulks(law: Law, positions: Floats, masses: Floats) -> tuple[Floats, bool]:
    bulks = np.array(law.bulks(), dtype=float)
    below = masses[positions <= bulks[0, 0]].sum()
    levels = np.array([TAIL, HARD_EDGE_TAIL, 0.1, 0.5, 1 - TAIL])
    least, near_zero, decile, median, most = law.ppf(below + (1 - masses.sum()) * levels)
    bulks = np.nan_to_num(bulks, neginf=least, posinf=most)
    is_wide = bulks[-1, 1] > FAR_ABOVE * median or median > FAR_BELOW * decile
    logarithmic = bool(bulks[0, 0] >= 0 and is_wide)
    if logarithmic and bulks[0, 0] < near_zero / FAR_BELOW < near_zero < bulks[0, 1]:
        bulks[0, 0] = near_zero
    return bulks, logarithmic


def _curve_points(spans: Floats) -> list[Floats]:
    """Denser near the edges, where the density is steep."""
    curves = []
    for low, high in spans:
        count = MIN_CURVE_POINTS + int(CURVE_POINTS * (high - low) / np.ptp(spans))
        angles = (np.arange(count) + 0.5) * np.pi / count
        curves.append(low + (high - low) * (1 - np.cos(angles)) / 2)
    return curves


def _bin_edges(spans: Floats, shares: Floats) -> Floats:
    """No bin straddles an edge, and a narrow bulk gets bins for its mass."""
    width = np.ptp(spans) / BINS
    knots = np.concatenate([[spans.min() - 3 * width], spans.ravel(), [spans.max() + 3 * width]])
    least = np.ones(len(knots) - 1)
    least[1::2] += shares * BINS * 0.7
    pieces = [
        np.linspace(low, high, int(max((high - low) / width + 0.5, count)) + 1)
        for (low, high), count in zip(pairwise(knots), least, strict=True)
    ]
    return np.unique(np.concatenate(pieces))
