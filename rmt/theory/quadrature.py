"""Integrals against a density whose bulks have square-root edges."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from rmt.checks import Floats
from rmt.errors import AccuracyError
from rmt.theory.arithmetic import Number

_TOLERANCE = 1e-12
_MOST_ROUNDS = 200
_MOST_PANELS_A_BULK = 2000
UNRESOLVED = "the expectation did not converge; f may be too rough or not integrable"


@cache
def _rule() -> tuple[Floats, Floats]:
    nodes, weights = np.polynomial.legendre.leggauss(16)
    return (nodes + 1) / 2, weights / 2


def integrate(
    f: Callable[[Floats], Any], density: Callable[[Floats], Floats], bulks: Floats
) -> Number:
    """∫ f · density, to 12 digits of ∫ |f| · density, by halving panels in each bulk's angle."""
    nodes, weights = _rule()

    def panel_sums(bulk: Any, start: Floats, width: Floats) -> Any:
        low, high = bulks[bulk].T[:, :, None]
        angle = start[:, None] + width[:, None] * nodes
        x = low + (high - low) * np.sin(angle) ** 2
        mass = density(x) * (high - low) * np.sin(2 * angle) * width[:, None] * weights
        values = f(x) * mass
        # The mass is followed too: f may vanish at the nodes of a panel that is still too coarse.
        return np.array([values.sum(1), abs(values).sum(1), mass.sum(1)])

    bulk = np.repeat(np.arange(len(bulks)), 2)
    start, width = np.tile([0, np.pi / 4], len(bulks)), np.full(len(bulk), np.pi / 4)
    coarse, settled = panel_sums(bulk, start, width), np.zeros(3)
    for _ in range(_MOST_ROUNDS):
        # An uneven cut, so that a jump in f does not hide in a symmetry of the two rules.
        cut = 0.47 * width
        bulk, start = np.tile(bulk, 2), np.append(start, start + cut)
        width = np.append(cut, width - cut)
        parts = panel_sums(bulk, start, width)
        fine = parts.reshape(3, 2, -1).sum(1)
        scales = abs(settled + fine.sum(1))[1:, None]
        is_done = (abs(fine - coarse)[::2] <= _TOLERANCE * scales / np.sqrt(len(bulks))).all(0)
        settled = settled + fine[:, is_done].sum(1)
        if is_done.all():
            return settled[0]
        keep = np.tile(~is_done, 2)
        bulk, start, width, coarse = bulk[keep], start[keep], width[keep], parts[:, keep]
        if len(bulk) > _MOST_PANELS_A_BULK * len(bulks) or not np.isfinite(coarse).all():
            break
    raise AccuracyError(UNRESOLVED)
