"""The limiting law of the eigenvalues of the matrix that an experiment returns."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, partial
from typing import Any

import numpy as np

from rmt._common.checks import Floats, require_size
from rmt._common.design import MatrixSize, Sampler
from rmt._common.profiles import rational
from rmt.errors import AccuracyError
from rmt.experimenting.literal import literal
from rmt.theory.arithmetic.base import Arithmetic, Number
from rmt.theory.arithmetic.floats import FLOATS
from rmt.theory.laws.base import Law
from rmt.theory.laws.core import on_arrays
from rmt.theory.laws.discrete import Discrete
from rmt.theory.matrix_laws.atoms import Atom
from rmt.theory.matrix_laws.continuation import MAX_DOUBT, Continuation, Points
from rmt.theory.matrix_laws.survey import Survey
from rmt.theory.matrix_laws.traced_matrix import TracedMatrix
from rmt.theory.numerics.point_masses import Masses
from rmt.theory.numerics.quadrature import integrate_with_masses, positive_rule
from rmt.theory.numerics.support import refuse_on_support
from rmt.theory.tracing.arguments import Arguments

MAX_DERIVATIVE = 20
_WHAT = "an experiment's law"
# The largest order that a simulated matrix is raised to, so that its sizes are whole.
_MAX_PERIOD = 300


def law_of(experiment: Any) -> Law:
    law = ExperimentLaw(experiment)
    matrix = law._matrix
    if not matrix.variance:
        return Discrete([matrix.mean])
    return law if matrix.equations.size else Discrete(*matrix.equations.diagonal())


@dataclass(frozen=True, eq=False, repr=False)
class ExperimentLaw(Law):
    """What `Experiment.law()` returns."""

    experiment: Any

    _is_float_only = True
    _solves = 1

    def __repr__(self) -> str:
        return f"{self.experiment!r}.law()"

    @cached_property
    def _parameters(self) -> tuple[list[Law], list[Any]]:
        return [], []

    @property
    def _arguments(self) -> Arguments:
        return self.experiment._arguments

    @cached_property
    def _matrix(self) -> TracedMatrix:
        return TracedMatrix(self._arguments)

    @cached_property
    def _solver(self) -> Continuation:
        matrix = self._matrix
        return Continuation(matrix.equations, math.hypot(matrix.mean, matrix.variance**0.5))

    @cached_property
    def _survey(self) -> Survey:
        return Survey(self._solver, self._matrix.mean)

    def _surveyed(self, ops: Arithmetic) -> Survey:
        ops.require_float64(_WHAT)
        return self._survey

    def _atoms(self, ops: Arithmetic) -> tuple[Any, Any]:
        return self._surveyed(ops).positions, self._survey.masses

    def _bulks(self, ops: Arithmetic) -> list[tuple[Number, Number]]:
        return self._surveyed(ops).bulks

    def _measured(self, ops: Arithmetic, x: Number) -> Any:
        """The bulks' mass below x, the density and its doubt."""
        return self._surveyed(ops).measured(np.ravel(x)).reshape(3, *np.shape(x))

    def _density(self, ops: Arithmetic, x: Number) -> Number:
        _, density, doubt = self._measured(ops, x)
        _require_digits(np.asarray(x), doubt)
        return density

    def _density_to_integrate(self, x: Floats) -> Floats:
        """Too little mass lies where the density is doubtful for that to matter."""
        return self._measured(FLOATS, x)[1]

    def _rule(self) -> Masses:
        atoms = Masses(*self._atoms(FLOATS))
        return positive_rule(atoms, self._density_to_integrate, self._bulks(FLOATS))

    def _mass_below(self, ops: Arithmetic, x: Number) -> Number:
        return self._measured(ops, x)[0]

    def _cdf_and_pdf(self, ops: Arithmetic, x: Number) -> tuple[Number, Number]:
        mass, density, _ = self._measured(ops, x)
        return mass + ops.staircase(*self._atoms(ops), x), density

    def _integrate(self, ops: Arithmetic, f: Callable[[Number], Number]) -> Number:
        edges, levels = self._surveyed(ops).edges, self._survey.levels
        middles = self._mass_below(ops, (edges[::2] + edges[1::2]) / 2)
        halves = np.diff(np.sort(np.append(levels, middles)))
        return integrate_with_masses(on_arrays(f), self._density_to_integrate, edges, halves)

    def _above_axis(
        self, z: Number, count: int, at_roots: Callable[..., Any], near_atom: Callable[..., Any]
    ) -> Any:
        """`count` rows of values at z or at its conjugate."""
        flat = np.ravel(FLOATS.upper(z))
        rows, is_left = np.empty((count, len(flat)), complex), np.ones(len(flat), bool)
        for atom in self._survey.atoms if (flat.imag < 0.01 * self._solver.scale).any() else []:
            if (is_near := atom.is_near(flat)).any():
                rows[:, is_near] = near_atom(atom, flat[is_near])
                is_left &= ~is_near
        for block in self._solver.blocks(np.flatnonzero(is_left)) if is_left.any() else []:
            points = self._solver.solve(flat[block])
            _require_digits(points.z, points.doubt)
            rows[:, block] = at_roots(points)
        return rows.reshape(count, *np.shape(z))

    def _resolvents(self, ops: Arithmetic, z: Number, count: int) -> list[Number]:
        require_size("the derivative of an experiment's transform", count - 1, MAX_DERIVATIVE)
        ops.require_float64(_WHAT)
        if np.any(z.imag == 0):
            survey = self._survey
            is_inside = np.searchsorted(survey.edges, z.real) % 2 == 1
            is_inside |= np.isin(z.real, [*survey.edges, *survey.positions])
            refuse_on_support(z, (z.imag == 0) & is_inside)

        def at_roots(points: Points) -> Any:
            return self._solver.equations.taylor(points.u, points.z, points.inverse, count)

        terms = self._above_axis(z, count, at_roots, lambda atom, z: atom.transform(z, count))
        return [ops.like(z, ops.mirrored(z, term)) for term in terms]

    def _resolvent(self, ops: Arithmetic, z: Number, power: int) -> Number:
        return self._resolvents(ops, z, power)[-1]

    def _im_log_potential(self, ops: Arithmetic, z: Number) -> Number:
        def near_atom(atom: Atom, z: Number) -> Number:
            return atom.angle(z) + np.pi * self._sf(ops, np.float64(atom.position))

        ops.require_float64(_WHAT)
        return self._above_axis(z, 1, self._solver.angle, near_atom)[0].real

    def _variance(self, ops: Arithmetic) -> Number:
        ops.require_float64(_WHAT)
        return self._matrix.variance

    def _moment(self, ops: Arithmetic, k: int) -> Number:
        variance, mean = self._variance(ops), self._matrix.mean
        if k <= 2:
            return mean if k == 1 else variance + mean**2
        count = max(16, 1 << k.bit_length())
        return self._remembered(ops, ("contour", count), partial(self._contour_moments, count))[k]

    def _contour_moments(self, count: int, ops: Arithmetic) -> Floats:
        """−∮ zᵏ m dz/2πi, on a circle close enough to the support that little cancels."""
        radius, steps = self._radius * (1 + 2 / count), 11 * count
        turns = np.exp(1j * np.pi * (np.arange(steps) + 0.5) / steps)
        values = -radius * turns * self._resolvent(ops, radius * turns, 1)
        orders = np.arange(count)
        scaled = (turns ** orders[:, None] @ values).real / steps
        return np.where(abs(scaled) < 4 * ops.epsilon, 0, scaled * radius**orders)

    def _matrix_size(self, count: int) -> MatrixSize:
        arguments, length = self._arguments, rational(self._matrix.length)
        sizes = {name: rational(arguments.numbers[name]) / length for name in arguments.sizes}
        profiles = arguments.profiles.values()
        parts = [sizes[p.size] * Fraction(math.gcd(*p.edges), int(p.edges[-1])) for p in profiles]
        period = 1
        for share in [*sizes.values(), *parts]:
            if math.lcm(period, share.denominator) <= _MAX_PERIOD:
                period = math.lcm(period, share.denominator)
        return MatrixSize(self, period * math.ceil(count / period), "order")

    def _sample_eigenvalues(self, sampler: Sampler, size: int) -> Floats:
        user = literal(self._arguments)
        return sampler.each(partial(user.eigenvalues, size / self._matrix.length), size)


def _require_digits(z: Number, doubt: Number) -> None:
    if np.any(is_doubtful := doubt > MAX_DOUBT):
        raise AccuracyError(
            f"{np.real(z)[is_doubtful].flat[0]:.17g} is so close to an atom or an edge that this "
            "law's equations cancel in float64; move away from it"
        )
