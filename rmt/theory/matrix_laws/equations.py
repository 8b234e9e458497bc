"""The cavity equations of (M − z)⁻¹ as numbers, at many complex z at once."""

import math
from typing import Any, NamedTuple

import numpy as np

from rmt.errors import AccuracyError
from rmt.theory.cavity.evaluation import Evaluation
from rmt.theory.cavity.expression import ONE, ZERO, Atom, Expression, Symbol, atoms_in
from rmt.theory.cavity.fixed_point import FixedPoint
from rmt.theory.cavity.graph import reachable
from rmt.theory.cavity.inverses import RIGHT_SIDE, SOLUTION, Resolvent, at_roots
from rmt.theory.cavity.limits import Entries, Limits, Root, System, integral
from rmt.theory.cavity.number_systems import FLOATS
from rmt.theory.cavity.numerical import evaluate
from rmt.theory.cavity.setting import Setting
from rmt.theory.numerics.jets import Jet


class Reading(NamedTuple):
    """At a root u: du/dz, m, each cell's determinant, and the rest of log det (M − z) over n."""

    slope: Any
    transform: Any
    determinants: Any
    coupling: Any


class Equations:
    """u = F(u, z). Arrays have a first axis of points, and u a second of unknowns."""

    def __init__(
        self,
        resolvent: Resolvent,
        z: Symbol,
        offset: float,
        setting: Setting,
        length: float,
        digits: int,
    ) -> None:
        """The symbol `z` stands for z − `offset`."""
        self._offset = offset
        system, green = resolvent.system, resolvent.green
        self._system, self._z, self._setting, self._length = system, z, setting, length
        self.size = len(system.equations)
        self._roots = [system.graph.node(Root, system, i) for i in range(self.size)]
        closed = at_roots(system)
        self._images = list(map(closed, system.equations))
        self._jacobian, self._stability = (
            tuple((row, column, closed(entry)) for row, column, entry in entries)
            for entries in (system.jacobian, system.stability)
        )
        own = {segment: rows for segment, rows in green.items() if SOLUTION in rows}
        self._trace = integral((s, rows[SOLUTION][RIGHT_SIDE]) for s, rows in own.items())
        # A change in z acts as a right side x.
        self._drifts = [
            integral(
                (s, rows[j].get(RIGHT_SIDE, ZERO) * rows[SOLUTION].get(k, ZERO))
                for s, rows in own.items()
                if j in rows
            )
            for j, k in resolvent.responses
        ]
        self._determinants = [math.prod(resolvent.pivots[s], start=ONE) for s in green]
        self._last_pivots = [[ONE, *resolvent.pivots[s]][-1] for s in green]
        self._coupling = resolvent.coupling

        for_newton = [*self._images, *_values_of(self._jacobian)]
        for_reading = [*self._drifts, self._trace, *self._determinants, self._coupling]
        lengths = [segment.length for segment in green]
        fixed = [*for_newton, *for_reading, *_values_of(self._stability), *lengths]
        fixed += self._last_pivots
        everything = reachable([system, *atoms_in(fixed)])
        self._moving: set[Any] = {z}
        for node in everything:
            if getattr(node, "is_open", False) or not self._moving.isdisjoint(node.parts()):
                self._moving.add(node)
        self._moving |= {system, *self._roots}
        self._for_images, self._for_trace = self._steps(self._images), self._steps([self._trace])
        self._for_newton = self._steps(for_newton)
        self._for_reading = self._steps(for_reading, self._for_newton)
        self._for_stability = self._steps(_values_of(self._stability))
        self._constants = self._evaluated(
            [n for n in everything if n not in self._moving and not isinstance(n, System)], digits
        )

        at = self._at(np.zeros((1, self.size)), np.zeros(1))
        shares = [FLOATS.shares(setting.cells(segment).widths) for segment in green]
        self._counts = list(map(len, shares))
        weights = [at.value(n) * share for n, share in zip(lengths, shares, strict=True)]
        # Each cell's share of M's order, and whether M's own rows lie there.
        self.weights = np.concatenate(weights) / length
        self.is_own = np.repeat([segment in own for segment in green], self._counts)

    def _steps(self, expressions: list[Expression], known: Any = ()) -> list[Atom]:
        steps = self._moving - {self._z, *self._roots, *known}
        return reachable(steps.intersection(atoms_in(expressions)), steps.__contains__)

    def _evaluated(self, atoms: list[Atom], digits: int) -> Evaluation:
        at = Evaluation(FLOATS, self._setting)
        at.shape = (1,)
        numbers = [atom for atom in atoms if not atom.varies]
        values = evaluate(Limits([a.expression for a in numbers], []), self._setting, digits)
        for atom, value in zip(numbers, values, strict=True):
            at.put(atom, np.float64(value), 0)
        for atom in atoms:
            if atom.varies:
                at.add(atom)
        return at

    def _at(self, u: Any, z: Any) -> Evaluation:
        at = self._constants.branch(z.shape)
        at.values.update(zip(self._roots, u.T, strict=True))
        at.values[self._z] = z - self._offset
        return at

    def diagonal(self) -> tuple[Any, Any]:
        """The entries of a matrix with nothing random in it, and their shares."""
        at = self._at(np.zeros((1, 0)), np.zeros(1))
        at.update(self._steps(self._last_pivots))
        return self._on_cells(at, self._last_pivots)[0, self.is_own], self.weights[self.is_own]

    def _on_cells(self, at: Evaluation, values: list[Expression]) -> Any:
        pairs = zip(values, self._counts, strict=True)
        return np.concatenate([np.broadcast_to(at.value(v), (n, *at.shape)) for v, n in pairs]).T

    def far_root(self, z: Any) -> Any:
        """At one z far above the spectrum, where only the inner inverses are left to solve."""
        at = self._constants.branch((1,))
        at.put(self._z, z - self._offset, 0)
        for node in reachable([self._system])[:-1]:
            if node in self._moving and node is not self._z and not node.is_open:
                at.add(node)
        root, is_found = FixedPoint(self._system, at).search()
        if not is_found.all():
            raise AccuracyError("this matrix's resolvent could not be solved far from its spectrum")
        return root.astype(complex)

    def linearised(self, u: Any, z: Any) -> tuple[Any, Any, Evaluation]:
        """F, its Jacobian, and the evaluation that `reading` goes on with."""
        at = self._at(u, z)
        at.update(self._for_newton)
        images = at.vector(list(map(at.value, self._images)), complex)
        return images, at.matrix(self._jacobian, self.size), at

    def rounding(self, u: Any, z: Any) -> Any:
        """A bound on the rounding error of F, over epsilon."""
        at = self._at(u, z)
        for atom in (self._z, *self._roots):
            at.put(atom, at.values[atom], 0)
        for atom in self._for_images:
            at.add(atom)
        return at.vector(list(map(at.error, self._images)), float)

    def reading(self, at: Evaluation, inverse: Any) -> Reading:
        at.update(self._for_reading)
        drift = at.vector(list(map(at.value, self._drifts)), complex)
        cells = self._on_cells(at, self._determinants) + 0j
        m, coupling = at.vector([at.value(self._trace), at.value(self._coupling)], complex).T
        slope = (inverse @ drift[..., None])[..., 0]
        return Reading(slope, m / self._length, cells, coupling / self._length)

    def radius(self, u: Any, z: Any) -> Any:
        """Of the stability matrix: at the physical root, below 1 off the support and 1 on it."""
        at = self._at(u, z)
        at.update(self._for_stability)
        order = max((max(entry[:2]) + 1 for entry in self._stability), default=1)
        matrix = at.matrix(self._stability, order)
        is_finite = np.isfinite(matrix).all(axis=(1, 2))
        matrix[~is_finite] = 2 * np.eye(order)
        return abs(np.linalg.eigvals(matrix)).max(axis=-1)

    def taylor(self, u: Any, z: Any, inverse: Any, count: int) -> list[Any]:
        """m's coefficients, by implicit differentiation. `inverse` is of 1 − ∂F/∂u."""
        terms = [u]
        for n in range(1, count):
            at = self._on_jets([*terms, 0 * u], z, self._for_images)
            change = at.vector([_term(at.value(image), n) for image in self._images], complex)
            terms.append((inverse @ change[..., None])[..., 0])
        trace = self._on_jets(terms, z, self._for_trace).value(self._trace)
        return [_term(trace, n) / self._length for n in range(count)]

    def _on_jets(self, terms: list[Any], z: Any, steps: list[Atom]) -> Evaluation:
        at = self._constants.branch(z.shape)
        at.values[self._z] = Jet.variable(z - self._offset, len(terms))
        for index, root in enumerate(self._roots):
            at.values[root] = Jet([term[:, index] for term in terms])
        at.update(steps)
        return at


def _values_of(entries: Entries) -> list[Expression]:
    return [value for _, _, value in entries]


def _term(value: Any, n: int) -> Any:
    return value.terms[n] if isinstance(value, Jet) else value * (n == 0)
