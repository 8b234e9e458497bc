"""Integrals against a density whose bulks have square-root edges."""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np

from rmt._common.checks import Floats
from rmt.errors import AccuracyError
from rmt.theory.arithmetic.base import UNRESOLVED, Number
from rmt.theory.numerics.point_masses import Masses

_TOLERANCE = 1e-12
_MAX_ROUNDS = 200
_MAX_PANELS_A_BULK = 2000
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(16)


def integrate(
    f: Callable[[Floats], Any], density: Callable[[Floats], Floats], bulks: Floats
) -> Number:
    """∫ f · density, to 12 digits of ∫ |f| · density."""
    return _resolve(f, density, bulks)[2].sum()


def integrate_with_masses(
    f: Callable[[Floats], Any], density: Callable[[Floats], Floats], edges: Floats, halves: Floats
) -> Number:
    """Like `integrate`, given the mass of each bulk's two halves.

    Beside a point where the density is infinite, rounding x hides some mass; it goes back there.
    """
    pieces = np.column_stack([edges, np.repeat((edges[::2] + edges[1::2]) / 2, 2)])
    x, mass, values, heights = _resolve(f, density, pieces)
    total, x, mass = values.sum(), x.real, mass.real
    for (low, high), half in zip(np.sort(pieces), halves, strict=True):
        own = np.flatnonzero((low <= x) & (x <= high) & (mass > 0))
        if abs(hidden := half - mass[own].sum()) > _TOLERANCE:
            peak = own[heights[own].real.argmax()]
            total += hidden * values[peak] / mass[peak]
    return total


def integrate_to_depth(
    f: Callable[[Floats], Any],
    density: Callable[[Floats], Floats],
    bulks: Any,
    whole: float,
    ends: Floats,
    hidden: Floats,
) -> Number:
    """Like `integrate`, where only the `hidden` masses are known between zero and the two `ends`.

    There the density is a power of x, but for a relative error of about that mass. What is still
    missing from the `whole` mass lies beside an infinite density further out.
    """
    pieces = [
        np.sign(end) * np.array(piece)
        for end in ends
        for low, high in np.sort(np.sign(end) * np.array(bulks))
        if high > abs(end)
        for piece in _geometric_pieces(max(low, abs(end)), high, 100)
    ]
    x, masses, values, heights = _resolve(f, density, np.array(pieces))
    total, (depths, weights) = values.sum(), np.polynomial.laguerre.laggauss(8)
    if abs(missing := whole - hidden.sum() - masses.real.sum()) > _TOLERANCE:
        peak = abs(x * heights).argmax()
        total += missing * values[peak] / masses[peak].real
    for end, mass, height in zip(ends, hidden, density(ends), strict=True):
        if mass > 0 and height > 0:
            x = abs(end) * np.exp(-depths * mass / (abs(end) * height))
            inner = f(np.sign(end) * x.clip(1e-300))
            if not mass**2 * abs(inner - inner[0]).max() <= 100 * _TOLERANCE * abs(values).sum():
                raise AccuracyError(f"f varies too much within {abs(end):.0e} of zero for this law")
            total += mass * (weights @ inner)
    return total


def _geometric_pieces(low: float, high: float, factor: float) -> list[tuple[float, float]]:
    return list(pairwise(np.geomspace(low, high, math.ceil(math.log(high / low, factor)) + 1)))


def positive_rule(atoms: Masses, density: Callable[[Floats], Floats], bulks: Any) -> Masses:
    """A law on [0, ∞) as atoms, with a Gauss rule for each factor of four."""
    pieces: list[tuple[float, float]] = []
    for low, high in bulks:
        pieces += _geometric_pieces(max(low, 1e-36 * high), high, 4)
    if not pieces:
        return atoms
    x, mass, *_ = _resolve(np.ones_like, density, np.array(pieces))
    x, mass = x[mass > 0], mass[mass > 0]
    start, end = pieces[0]
    if bulks[0][0] < start and mass[x < end].sum() > 1e-16:
        # The density is so steep at zero that the mass below the first piece counts.
        x, mass = (
            np.append(x, start),
            np.append(mass, max(1 - sum(atoms.masses) - mass.sum(), 1e-16)),
        )
    # A critical ratio turns on the exact total, so put its rounding error into the masses.
    for index in (mass.argmax(), abs(np.log(1e8 * mass)).argmin()):
        mass[index] += math.fsum([1, *-atoms.masses, *-mass])
    return atoms + Masses(x, mass)


def _resolve(f: Callable[[Floats], Any], density: Callable[[Floats], Floats], bulks: Floats) -> Any:
    """Nodes, their masses, f times those, and the density, from halving panels in the angle."""
    nodes, weights = (_NODES + 1) / 2, _WEIGHTS / 2

    def sample(bulk: Any, start: Floats, width: Floats) -> Any:
        low, high = bulks[bulk].T[:, :, None]
        angle = start[:, None] + width[:, None] * nodes
        x = low + (high - low) * np.sin(angle) ** 2
        heights = density(x)
        mass = heights * abs(high - low) * np.sin(2 * angle) * width[:, None] * weights
        return np.array([x, mass, f(x) * mass, heights])

    def sums(panels: Any) -> Any:
        # The mass is followed too: f may vanish at the nodes of a panel that is still too coarse.
        return np.array([panels[2].sum(1), abs(panels[2]).sum(1), panels[1].sum(1)])

    bulk = np.repeat(np.arange(len(bulks)), 2)
    start, width = np.tile([0, np.pi / 4], len(bulks)), np.full(len(bulk), np.pi / 4)
    coarse, settled, done = sums(sample(bulk, start, width)), np.zeros(3), []
    for _ in range(_MAX_ROUNDS):
        # An uneven cut, so that a jump in f does not hide in a symmetry of the two rules.
        cut = 0.47 * width
        bulk, start = np.tile(bulk, 2), np.append(start, start + cut)
        width = np.append(cut, width - cut)
        panels = sample(bulk, start, width)
        parts = sums(panels)
        fine = parts.reshape(3, 2, -1).sum(1)
        scales = abs(settled + fine.sum(1))[1:, None]
        is_done = (abs(fine - coarse)[::2] <= _TOLERANCE * scales / np.sqrt(len(bulks))).all(0)
        settled, keep = settled + fine[:, is_done].sum(1), np.tile(~is_done, 2)
        done.append(panels[:, ~keep].reshape(4, -1))
        if is_done.all():
            return np.concatenate(done, axis=1)
        bulk, start, width, coarse = bulk[keep], start[keep], width[keep], parts[:, keep]
        if len(bulk) > _MAX_PANELS_A_BULK * len(bulks) or not np.isfinite(coarse).all():
            break
    raise AccuracyError(UNRESOLVED)
