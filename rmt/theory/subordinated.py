"""Laws whose transform is an operand's, taken at the root ω(z) of an equation.

theory/operations.md has the equations. None of them is a polynomial, so the work does not grow with
the law's algebraic degree.
"""

from abc import abstractmethod
from functools import cached_property, partial
from typing import Any

import numpy as np

from rmt.errors import AccuracyError, InputError, NoClosedFormError
from rmt.theory.arithmetic import Arithmetic, Kind, Number
from rmt.theory.derived import MOST_NESTED_SOLVES, Derived
from rmt.theory.floats import FLOATS
from rmt.theory.homotopy import Homotopy
from rmt.theory.jets import Jet, implicit_jet
from rmt.theory.scan import scan_bulks
from rmt.theory.support import refuse_on_support


class Subordinated(Derived):
    # The share of the radius below which ω and z have no relative accuracy to lose.
    _floor = 1.0

    @abstractmethod
    def _residual(self, ops: Arithmetic, omega: Jet, z: Jet) -> Jet: ...

    @abstractmethod
    def _transform(self, ops: Arithmetic, omega: Jet, z: Jet) -> Jet: ...

    @abstractmethod
    def _angle_at(self, ops: Arithmetic, omega: Number, z: Number) -> Number: ...

    @abstractmethod
    def _far_root(self, z: Number) -> Number: ...

    def _slopes(self, ops: Arithmetic, omega: Number, z: Number) -> tuple[Number, ...]:
        """f, ∂f/∂ω, ½∂²f/∂ω² and ∂f/∂z."""
        along = self._residual(ops, Jet.variable(omega, 3), Jet([z, 0, 0]))
        return *along.terms, self._residual(ops, Jet([omega, 0]), Jet([z, 1])).terms[1]

    @cached_property
    def _solves(self) -> int:
        return 1 + super()._solves

    def _lifted(self, ops: Arithmetic, omega: Number) -> Number:
        """Just above the axis, where an operand's transform exists even at its edges."""
        return ops.upper(omega, ops.epsilon**2 * (abs(omega) + 1e-30 * self._radius))

    def _homotopy(self, ops: Arithmetic) -> Homotopy:
        if self._solves > MOST_NESTED_SOLVES:
            raise InputError(
                f"free operations may be nested {MOST_NESTED_SOLVES} deep for numerical work; "
                "moments and cumulants have no such limit"
            )

        def expand(omega: Number, z: Number) -> Any:
            return self._slopes(ops, self._lifted(ops, omega), z)

        floor = self._floor * self._radius
        return Homotopy(expand, self._far_root, 2 * self._radius, floor=floor, cost=10)

    def _root(self, ops: Arithmetic, z: Number) -> Number:
        """For Im z ≥ 0."""
        if ops.kind == Kind.SYMPY:
            raise NoClosedFormError(
                "this law's transform or density; polynomial() has its equation"
            )
        if ops.kind == Kind.MPMATH:
            start = ops.number(complex(self._root(FLOATS, np.complex128(z))))
            return self._lifted(ops, self._homotopy(ops).polish(ops, start, z))
        roots = self._homotopy(ops).solve(np.ravel(z)).reshape(np.shape(z))[()]
        return self._lifted(ops, roots)

    def _height(self, ops: Arithmetic, omega: Number, z: Number) -> Number:
        """Im m, and zero where that is rounding error."""
        m = self._transform(ops, Jet([omega]), Jet([z])).terms[0]
        noise = 4000 * ops.epsilon * (abs(m) + 1 / self._radius)
        return ops.where(m.imag > noise, lambda: m.imag, lambda: 0 * m.imag)

    def _off_atoms(self, ops: Arithmetic, x: Number) -> Number:
        """x, or a point just right of it where x is an atom or a singular zero."""
        if ops.kind == Kind.SYMPY:
            return x
        x = ops.finite(x, 2 * self._radius)
        step = 4000 * ops.epsilon * (abs(x) + self._floor * self._radius)
        positions, masses = self._remembered(ops, "atoms", self._atoms)
        count = partial(ops.staircase, positions, masses)
        is_singular = (count(x + step) != count(x - step)) | ((x == 0) & (self._floor < 1))
        return ops.where(is_singular, lambda: x + 2 * step, lambda: x)

    def _density(self, ops: Arithmetic, x: Number) -> Number:
        point = self._off_atoms(ops, x)
        height = self._height(ops, self._root(ops, point), point)
        return ops.where((x == 0) & (self._floor < 1), lambda: 0 * height, lambda: height / ops.pi)

    def _mass_and_density(self, ops: Arithmetic, x: Number) -> tuple[Number, Number]:
        x = self._off_atoms(ops, x)
        omega = self._root(ops, x)
        at_atoms = ops.staircase(*self._remembered(ops, "atoms", self._atoms), x)
        below = 1 - self._angle_at(ops, omega, x) / ops.pi - at_atoms
        return below, self._height(ops, omega, x) / ops.pi

    def _mass_below(self, ops: Arithmetic, x: Number) -> Number:
        mass = self._mass_and_density(ops, x)[0]
        return ops.where(x <= self._bounds(ops)[0], lambda: 0 * mass, lambda: mass)

    def _cdf_and_pdf(self, ops: Arithmetic, x: Number) -> tuple[Number, Number]:
        mass, density = self._mass_and_density(ops, x)
        return mass + ops.staircase(*self._remembered(ops, "atoms", self._atoms), x), density

    def _last_edge(self, ops: Arithmetic) -> Number:
        return self._bounds(ops)[1]

    def _angle(self, ops: Arithmetic, z: Number) -> Number:
        return self._angle_at(ops, self._root(ops, z), z)

    def _resolvents(self, ops: Arithmetic, z: Number, count: int) -> list[Number]:
        upper = ops.upper(z)
        for atom in self._remembered(ops, "atoms", self._atoms)[0]:
            refuse_on_support(z, z == atom)
        root = self._root(ops, upper)
        if np.any(z.imag == 0):
            refuse_on_support(z, (z.imag == 0) & (self._height(ops, root, upper) > 0))

        def residual(omega: Jet) -> Jet:
            return self._residual(ops, omega, Jet.variable(upper, len(omega.terms)))

        slope = self._slopes(ops, root, upper)[1] if count > 1 else 1
        omega = implicit_jet(residual, root, slope, count)
        terms = self._transform(ops, omega, Jet.variable(upper, count)).terms
        return [
            ops.like(z, ops.where(z.imag < 0, term.conjugate, lambda t=term: t)) for term in terms
        ]

    def _bulks(self, ops: Arithmetic) -> list[tuple[Number, Number]]:
        if ops.kind == Kind.SYMPY:
            raise NoClosedFormError("this law's edges")
        return self._remembered(ops, "bulks", self._find_bulks)

    def _find_bulks(self, ops: Arithmetic) -> list[tuple[Number, Number]]:
        if ops.kind == Kind.FLOAT:
            return scan_bulks(partial(self._mass_and_density, ops), *self._bounds(ops))
        edge = partial(self._precise_edge, ops)
        return [(edge(low), edge(high)) for low, high in self._bulks(FLOATS)]

    def _precise_edge(self, ops: Arithmetic, edge: float) -> Number:
        """Newton's method for the fold, where f and ∂f/∂ω vanish together."""
        z = ops.number(edge)
        if edge == 0:
            return z
        omega = ops.number(self._root(FLOATS, np.complex128(edge)).real)
        for _ in range(200):
            f, slope, bend, drift = (s.real for s in self._slopes(ops, self._lifted(ops, omega), z))
            step = (f - slope**2 / (4 * bend)) / drift
            omega, z = omega - slope / (2 * bend), z - step
            if abs(z - edge) > 1e-10 * self._radius:
                break
            if abs(step) + abs(slope**2 / bend / drift) <= 2**32 * ops.epsilon * self._radius:
                return z
        raise AccuracyError(f"the edge at {edge} is not a square-root edge; use float parameters")
