"""Atoms: points where Im z · Im m settles at a mass as z comes down. In a narrow bulk it fades."""

import math
from typing import Any, NamedTuple

import numpy as np

from rmt._common.checks import Floats
from rmt.theory.matrix_laws.continuation import Continuation
from rmt.theory.numerics.jets import Jet

MIN_MASS = 1e-10
# Distances from an atom, in radii of the law, at which the space around it is tested for mass.
_CLEARANCES = 10.0 ** -np.arange(1, 13) / math.e
# The upper half of a circle.
_TURNS = np.exp(1j * np.pi * (np.arange(32) + 0.5) / 32)


class Atom(NamedTuple):
    """No other mass is within twice `reach`.

    Well inside that, m is the atom's own term and a power series in (z − `centre`)/`reach`.
    """

    position: float
    mass: float
    reach: float = 0
    centre: float = 0
    series: Any = ()

    def is_near(self, z: Any) -> Any:
        return abs(z - self.centre) < self.reach / 4

    def angle(self, z: Any) -> Any:
        """Im E log(z − X), less its value just right of the atom."""
        integral = np.polynomial.Polynomial(self.series).integ()((z - self.centre) / self.reach)
        return self.mass * np.angle(z - self.position) - self.reach * integral.imag

    def transform(self, z: Any, count: int) -> list[Any]:
        """m's Taylor coefficients, where the equations themselves would cancel."""
        point = Jet.variable(z, count)
        rest, offset = point * 0, (point - self.centre) / self.reach
        for coefficient in self.series[::-1]:
            rest = rest * offset + coefficient
        return (rest + self.mass / (self.position - point)).terms


def atoms_near(solver: Continuation, x: Floats, heights: Floats, radius: float) -> list[Atom]:
    """Those within a height or so of these points. A start at zero stays there."""
    found = []
    for position, mass, drift in _closed_in(solver, x, heights, radius):
        if atom := _isolated(solver, position, mass, 10 * drift * mass + MIN_MASS / 10, radius):
            found.append(atom)
        elif drift * mass < MIN_MASS / 2:
            found.append(Atom(tidied(position), mass))
    return found


def tidied(position: float) -> float:
    """A projection's atom is at 1 and not an ulp above, where cdf(1) would miss it."""
    short = float(f"{position:.9g}")
    return short if abs(short - position) <= 5e-14 * abs(position) else position


def _closed_in(solver: Continuation, x: Floats, height: Floats, radius: float) -> list[Any]:
    """Positions and masses, and how much each mass drifted from one height to the next.

    Beside an atom 1/m is (position − z)/mass, so each height gives the next one's centre.
    """
    found: list[Any] = []
    points, mass = None, np.full(len(x), np.inf)
    best, history = np.array([x, mass, mass]), np.full((2, len(x)), np.inf)
    while len(x):
        points, is_found = solver.attempt(x + 1j * height, points)
        m = points.transform
        offset = m.real / m.imag
        estimate = height * m.imag * (1 + np.where(abs(offset) < 0.5, offset**2, 0))
        # Aitken's step removes the power of the height that a hard edge at the atom adds.
        fall = history[1] - estimate
        rate = fall / (history[0] - history[1])
        limit = estimate - np.where((rate > 0) & (rate < 0.7), fall * rate / (1 - rate), 0)
        drift = np.where(is_found, abs(limit / mass - 1) + points.doubt / 100, np.inf)
        x, mass = np.where(x == 0, 0, x + height * offset.clip(-2, 2)), limit
        history = np.array([history[1], estimate])
        # Rounding error may grow towards the atom, but a real fall in the mass undoes a plateau.
        falls = is_found & (estimate < best[1] * (1 - 1e-9 - 10 * (best[2] + points.doubt)))
        best = np.where((drift <= best[2]) | falls, [x, mass, drift], best)
        height = height / np.where(x == 0, 100, np.where(drift < 0.1, 20, 8))
        has_faded = is_found & ~(estimate > MIN_MASS / 10) & (points.doubt < 1e-4)
        goes_on = is_found & ~has_faded & (points.doubt < 1e-4)
        goes_on &= height > 1e-14 * abs(x) + 1e-27 * radius
        found += list(best.T[~goes_on & ~has_faded & (best[2] < 1e-4)])
        x, height, mass, best = x[goes_on], height[goes_on], mass[goes_on], best[:, goes_on]
        points, history = points.at(goes_on), history[:, goes_on]
    return found


def _isolated(
    solver: Continuation, centre: float, mass: float, slack: float, radius: float
) -> Atom | None:
    """The atom to full accuracy, from integrals around the widest circle that holds it alone."""
    for clearance in radius * _CLEARANCES:
        ends, is_found = solver.attempt(centre + clearance * np.array([-1, 1], complex))
        between = -np.diff(solver.angle(ends))[0] / np.pi
        is_outside = ends.transform.imag <= 1e-13 * abs(ends.transform)
        if not (is_found.all() and is_outside.all() and abs(between - mass) < slack):
            continue
        reach = clearance / 2
        circle = solver.solve(centre + reach * _TURNS)
        m = circle.transform
        total, first, second = (-reach * (_TURNS**k @ m).real / len(m) for k in (1, 2, 3))
        if abs(second / total - (first / total) ** 2) > 1e-13 + circle.doubt.max():
            return None
        position = centre and tidied(centre + reach * first / total)
        rest = m - total / (position - circle.z)
        series = (_TURNS ** -np.arange(len(m))[:, None] @ rest).real / len(m)
        return Atom(position, total, reach, centre, series)
    return None
