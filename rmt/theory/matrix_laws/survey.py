"""Where a matrix's limiting spectrum lies: its atoms, and the bulks that hold the rest.

The cdf shows mass that the density does not account for. It is an atom or a narrow bulk.
"""

import math
from typing import Any

import numpy as np

from rmt._common.checks import Floats, require_size
from rmt.errors import AccuracyError
from rmt.theory.arithmetic.floats import FLOATS
from rmt.theory.free.bulks import bulks_on, refinements
from rmt.theory.matrix_laws.atoms import MIN_MASS, Atom, atoms_near, tidied
from rmt.theory.matrix_laws.continuation import Continuation

MAX_ATOMS = 1000
_MAX_CELLS = 100_000
# What rounding x can hide beside a hard edge.
_EDGE_MASS = 1e-6


class Survey:
    """`positions` and `masses` are the atoms'. `levels` has the bulks' mass below each gap."""

    @np.errstate(all="ignore")
    def __init__(self, solver: Continuation, mean: float) -> None:
        self._solver = solver
        self.atoms: list[Atom] = []
        self.positions, self.masses = np.empty((2, 0))
        self._low, self._high = self._bounds(mean)
        self._radius = max(-self._low, self._high)
        # The scan comes no nearer to zero.
        self._floor = 1e-14 * self._radius
        self._add_atoms(np.zeros(1), np.full(1, 1e-3 * self._radius))
        while not self._is_complete():
            require_size("the number of atoms of a random matrix", len(self.masses), MAX_ATOMS)

    def _bounds(self, mean: float) -> tuple[float, float]:
        """Irrational multiples of the scale, so that no grid meets an atom."""
        reach = self._solver.scale * math.e / 2 * 2.0 ** np.arange(21)
        points, is_found = self._solver.attempt(mean + np.append(-reach, reach) + 0j)
        above = (self._solver.angle(points) / np.pi).reshape(2, -1)
        is_clear = is_found.reshape(2, -1) & (abs(above - [[1], [0]]) < 1e-12)
        if not is_clear.any(axis=1).all():
            raise AccuracyError("the ends of this law could not be found in float64")
        down, up = reach[is_clear.argmax(axis=1)]
        return mean - down, mean + up

    def measured(self, x: Floats) -> Any:
        """The bulks' mass below x, their density, and a bound on the roots' relative error."""
        passed = np.searchsorted(self.edges, x, side="right")
        is_inside = (passed % 2 == 1) & ~np.isin(x, self.edges)
        found = np.zeros((3, len(x)))
        found[0] = self.levels[passed // 2]
        if is_inside.any():
            found[:, is_inside] = self._solved(x[is_inside])
        if (is_lost := ~(found[2] < 1e-3) & (abs(x) < self._floor)).any():
            found[:, is_lost] = self._beside_zero(x[is_lost])
        return _required(x, found)

    def _beside_zero(self, x: Floats) -> Any:
        """Where the density is infinite at zero, the mass is one power of the distance from it."""
        mass, density = self._mass_and_density(np.array([-1, 1]) * self._floor)
        share, side = np.maximum(abs(x) / self._floor, 1e-30), (x >= 0).astype(int)
        if mass[1] - mass[0] < MIN_MASS / 100:
            return mass[side], density[side], 0 * x
        power = self._floor * density.sum() / (mass[1] - mass[0])
        at_zero = mass @ density[::-1] / density.sum()
        below = at_zero + (mass[side] - at_zero) * share**power
        return below, density[side] * share ** (power - 1), np.full(len(x), np.inf)

    def _mass_and_density(self, x: Floats) -> tuple[Floats, Floats]:
        x = np.where(abs(x) < self._floor, np.where(x < 0, -self._floor, self._floor), x)
        mass, density, _ = _required(x, self._solved(x))
        return mass, density

    def _solved(self, x: Floats) -> Any:
        """Like `measured`, wherever the edges may be. It is NaN where no root is found."""
        for position, _, reach, *_ in self.atoms:
            clearance = max(2 * reach, 1e-14 * abs(position))
            x = np.where(abs(x - position) < clearance, position + clearance, x)
        x, order = np.unique(x, return_inverse=True)
        parts = []
        for block in self._solver.blocks(x):
            points, is_found = self._solver.attempt(block + 0j)
            m = points.transform
            is_inside = m.imag > points.doubt.clip(1e-13, 0.1) * (abs(m) + 1 / self._radius)
            above = self._solver.angle(points) / np.pi
            values = [1 - above, is_inside * m.imag / np.pi, points.doubt]
            parts.append(np.where(is_found, values, np.nan))
        found = np.concatenate(parts, axis=1)
        found[0] -= FLOATS.staircase(self.positions, self.masses, x)
        return found[:, order]

    def _is_complete(self) -> bool:
        """Scans for the bulks, and gives up as soon as that leads to more atoms."""
        for grid in refinements(self._mass_and_density, self._low, self._high):
            if self._has_new_atoms(*grid):
                return False
        x, mass, density = grid
        self.bulks = [(tidied(a), tidied(b)) for a, b in bulks_on(*grid, self._low, self._high)]
        self.edges = np.ravel(self.bulks)
        middles = (self.edges[1:-1:2] + self.edges[2::2]) / 2
        inner = self._mass_and_density(middles)[0] if len(middles) else middles
        self.levels = np.array([0, *inner, 1 - self.masses.sum()][: len(self.bulks) + 1])
        hidden = _excess(*grid, blur=10 * self._floor).max()
        if abs(mass[-1] - self.levels[-1]) > 10 * MIN_MASS or hidden > _EDGE_MASS:
            raise AccuracyError("this law has bulks or atoms too fine for float64 to tell apart")
        return self._density_has_all_mass() or not self._finds_hidden_atoms(x, mass, density)

    def _density_has_all_mass(self) -> bool:
        """By a rule that suits square-root edges, so a failure may only mean a harder shape."""
        nodes, weights = np.polynomial.legendre.leggauss(80)
        angle, width = np.pi * (nodes + 1) / 4, np.diff(self.edges)[::2, None]
        x = self.edges[::2, None] + width * np.sin(angle) ** 2
        density = self.measured(x.ravel())[1].reshape(x.shape)
        masses = (density * width * np.sin(2 * angle)) @ weights * np.pi / 4
        return bool((abs(masses - np.diff(self.levels)) < MIN_MASS).all())

    def _finds_hidden_atoms(self, x: Floats, mass: Floats, density: Floats) -> bool:
        """Halves each cell of a bulk until Simpson's rule gives its mass, or an atom stands out."""
        cells = np.flatnonzero((density[:-1] > 0) & (density[1:] > 0))
        left, right = np.array([x, mass, density])[:, [cells, cells + 1]].swapaxes(0, 1)
        while len(left.T):
            require_size("the number of points that this law's scan needs", len(left.T), _MAX_CELLS)
            centre, width = (left[0] + right[0]) / 2, right[0] - left[0]
            middle = np.array([centre, *self._mass_and_density(centre)])
            excess = right[1] - left[1] - width * (left[2] + 4 * middle[2] + right[2]) / 6
            is_open = (abs(excess) > 10 * MIN_MASS) & (width > 1e-12 * self._radius)
            stands_out = is_open & (excess > 3 * width * np.maximum(left[2], right[2]))
            if self._add_atoms(centre[stands_out], width[stands_out]):
                return True
            left = np.hstack([left[:, is_open], middle[:, is_open]])
            right = np.hstack([middle[:, is_open], right[:, is_open]])
            if (stands_out & (width < 1e-11 * self._radius) & (excess > _EDGE_MASS)).any():
                raise AccuracyError("this law has an atom in a bulk that float64 cannot measure")
        return False

    def _has_new_atoms(self, x: Floats, mass: Floats, density: Floats) -> bool:
        cells, width = np.flatnonzero(_excess(x, mass, density) > MIN_MASS), np.diff(x)
        return self._add_atoms(x[cells] + width[cells] / 2, width[cells])

    def _add_atoms(self, starts: Floats, heights: Floats) -> bool:
        """Whether any of these points led to a new one."""
        known = len(self.atoms)
        for atom in atoms_near(self._solver, starts, heights, self._radius):
            gaps = abs(self.positions - atom.position)
            if not (gaps <= atom.reach + 1e-12 * abs(atom.position)).any():
                self.atoms = sorted([*self.atoms, atom], key=lambda each: each.position)
                self.positions, self.masses = np.array([each[:2] for each in self.atoms]).T
        return len(self.atoms) > known


def _excess(x: Floats, mass: Floats, density: Floats, blur: float = 0) -> Floats:
    """Each cell's mass, less the most that a density with these ends would hold."""
    return np.diff(mass) - 3 * (np.diff(x) + blur) * np.maximum(density[:-1], density[1:])


def _required(x: Floats, found: Any) -> Any:
    if (is_lost := np.isnan(found[0])).any():
        raise AccuracyError(
            f"this law's equations cancel in float64 near {x[is_lost][0]:.10g}, as they may at a "
            "hard edge away from zero; stieltjes(z) still works well above the real axis"
        )
    return found
