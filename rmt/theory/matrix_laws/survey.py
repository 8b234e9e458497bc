"""Where a matrix's limiting spectrum lies: its atoms, and the bulks that hold the rest.

The cdf shows mass that the density does not account for. It is an atom or a narrow bulk.
"""

import numpy as np

from rmt._common.checks import Floats, require_size
from rmt.errors import AccuracyError
from rmt.theory.arithmetic.floats import FLOATS
from rmt.theory.free.bulks import bulks_on, refinements
from rmt.theory.matrix_laws.atoms import MIN_MASS, Atom, atoms_near
from rmt.theory.matrix_laws.continuation import Continuation

MAX_ATOMS = 1000


class Survey:
    """`positions` and `masses` are the atoms'. `levels` has the bulks' mass below each gap."""

    @np.errstate(all="ignore")
    def __init__(self, solver: Continuation, mean: float) -> None:
        self._solver = solver
        self.atoms: list[Atom] = []
        self.positions, self.masses = np.empty((2, 0))
        self._low, self._high = self._bounds(mean)
        self._radius = max(-self._low, self._high)
        self._add_atoms(np.zeros(1), np.full(1, 1e-3 * self._radius))
        while (grid := self._scanned()) is None:
            require_size("the number of atoms of a random matrix", len(self.masses), MAX_ATOMS)
        self.bulks = bulks_on(*grid, self._low, self._high)
        self.edges = np.ravel(self.bulks)
        middles = (self.edges[1:-1:2] + self.edges[2::2]) / 2
        inner = self.mass_and_density(middles)[0] if len(middles) else []
        rest = 1 - self.masses.sum()
        self.levels = np.array([0, *inner, rest][: len(self.bulks) + 1])
        if abs(grid[1][-1] - self.levels[-1]) > 10 * MIN_MASS:
            raise AccuracyError("this law has bulks or atoms too fine for float64 to find")

    def _bounds(self, mean: float) -> tuple[float, float]:
        """Irrational multiples of the scale, so that no grid meets an atom."""
        reach = self._solver.scale * np.e / 2 * 2.0 ** np.arange(21)
        points, is_found = self._solver.attempt(mean + np.append(-reach, reach) + 0j)
        above = (self._solver.angle(points) / np.pi).reshape(2, -1)
        is_clear = is_found.reshape(2, -1) & (abs(above - [[1], [0]]) < 1e-12)
        if not is_clear.any(axis=1).all():
            raise AccuracyError("the ends of this law could not be found in float64")
        down, up = reach[is_clear.argmax(axis=1)]
        return mean - down, mean + up

    def mass_and_density(self, x: Floats) -> tuple[Floats, Floats]:
        """Of the bulks."""
        return self.measured(x)[:2]

    def measured(self, x: Floats) -> tuple[Floats, Floats, Floats]:
        """The bulks' mass below x, their density, and a bound on the roots' relative error."""
        x = np.where(x == 0, 1e-17 * self._radius, x)
        for position, _, reach, *_ in self.atoms:
            clearance = max(2 * reach, 1e-14 * abs(position))
            x = np.where(abs(x - position) < clearance, position + clearance, x)
        x, order = np.unique(x, return_inverse=True)
        parts = []
        for block in self._solver.blocks(x):
            points = self._solver.solve(block + 0j)
            m = points.transform
            is_inside = m.imag > np.maximum(1e-13, points.doubt) * (abs(m) + 1 / self._radius)
            above = self._solver.angle(points) / np.pi
            parts.append([1 - above, is_inside * m.imag / np.pi, points.doubt])
        mass, density, doubt = np.concatenate(parts, axis=1)
        mass -= FLOATS.staircase(self.positions, self.masses, x)
        return mass[order], density[order], doubt[order]

    def _scanned(self) -> tuple[Floats, Floats, Floats] | None:
        """The finest grid, or None once it has led to more atoms."""
        for grid in refinements(self.mass_and_density, self._low, self._high):
            x, mass, density = grid
            width = np.diff(x)
            explained = 3 * width * np.maximum(density[:-1], density[1:])
            cells = np.flatnonzero(np.diff(mass) > explained + MIN_MASS)
            if self._add_atoms(x[cells] + width[cells] / 2, width[cells]):
                return None
        return grid

    def _add_atoms(self, starts: Floats, heights: Floats) -> bool:
        """Whether any of these points led to a new one."""
        known = len(self.atoms)
        for atom in atoms_near(self._solver, starts, heights, self._radius):
            gaps = abs(self.positions - atom.position)
            if not (gaps <= atom.reach + 1e-12 * abs(atom.position)).any():
                self.atoms = sorted([*self.atoms, atom], key=lambda each: each.position)
                self.positions, self.masses = np.array([each[:2] for each in self.atoms]).T
        return len(self.atoms) > known
