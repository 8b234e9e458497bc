"""Laws whose transform is an operand's, taken at the root ω(z) of an equation.

theory/operations.md has the equations. None of them is a polynomial, so the work does not grow with
the law's algebraic degree.
"""

from abc import abstractmethod
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np

from rmt.errors import AccuracyError, InputError
from rmt.theory.arithmetic.base import Arithmetic, Kind, Number
from rmt.theory.arithmetic.floats import FLOATS
from rmt.theory.free.base import MAX_NESTED_SOLVES, Derived
from rmt.theory.free.bulks import scan_bulks
from rmt.theory.free.two_atoms import REACH
from rmt.theory.laws.base import Law
from rmt.theory.laws.core import on_arrays
from rmt.theory.numerics.homotopy import Homotopy
from rmt.theory.numerics.jets import Jet, implicit_jet
from rmt.theory.numerics.quadrature import integrate_with_masses
from rmt.theory.numerics.support import refuse_on_support

# Below this share of the mass, or this near an atom, a density loses digits in float64.
_SLIGHT = 1e-3


class Subordinated(Derived):
    # The share of the radius below which ω and z have no relative accuracy to lose.
    _floor = 1.0
    # Whether the residual is a function of ω, less z.
    _is_explicit = False
    # Where the equation holds, or nearly holds, for every ω; and a law's own root near them.
    _degenerate_points: Any = ()
    _degenerate_root: Callable[..., Number]

    @abstractmethod
    def _residual(self, ops: Arithmetic, omega: Jet, z: Jet) -> Jet: ...

    @abstractmethod
    def _transform(self, ops: Arithmetic, omega: Jet, z: Jet) -> Jet: ...

    @abstractmethod
    def _im_log_potential_at(self, ops: Arithmetic, omega: Number, z: Number) -> Number: ...

    @abstractmethod
    def _far_root(self, z: Number) -> Number: ...

    def _slopes(self, ops: Arithmetic, omega: Number, z: Number) -> tuple[Number, ...]:
        """f, ∂f/∂ω, ½∂²f/∂ω² and ∂f/∂z."""
        along = self._residual(ops, Jet.variable(omega, 3), Jet([z, 0, 0]))
        if self._is_explicit:
            return *along.terms, -1
        return *along.terms, self._residual(ops, Jet([omega, 0]), Jet([z, 1])).terms[1]

    @cached_property
    def _solves(self) -> int:
        return 1 + super()._solves

    def _unit(self, operand: Law | None = None) -> float:
        """The size of an operand's point: by default, of ω."""
        return self._radius

    def _lifted(self, ops: Arithmetic, omega: Number, operand: Law | None = None) -> Number:
        """Just above the axis, where an operand's transform exists even at its edges."""
        return ops.upper(omega, ops.epsilon**2 * (abs(omega) + 1e-30 * self._unit(operand)))

    def _require_shallow(self) -> None:
        if self._solves > MAX_NESTED_SOLVES:
            raise InputError(
                f"free operations may be nested {MAX_NESTED_SOLVES} deep for numerical work; "
                "moments and cumulants have no such limit"
            )

    def _homotopy(self, ops: Arithmetic) -> Homotopy:
        self._require_shallow()

        def expand(omega: Number, z: Number) -> Any:
            return self._slopes(ops, self._lifted(ops, omega), z)

        floor = self._floor * min(self._radius, self._unit())
        return Homotopy(expand, self._far_root, 2 * self._radius, floor=floor, cost=10)

    def _root(self, ops: Arithmetic, z: Number) -> Number:
        """For Im z ≥ 0."""
        ops.require_numerical("this law's transform or density; polynomial() has its equation")
        if ops.kind == Kind.FLOAT:
            # An outer operation's lift is no height: beside an atom it would turn into density.
            z = np.where(z.imag < ops.epsilon**1.5 * self._scale_at(z), z.real, z)[()]
        return self._solved(ops, z)

    def _solved(self, ops: Arithmetic, z: Number) -> Number:
        if ops.kind == Kind.MPMATH:
            if self._is_degenerate(complex(z)):
                return self._lifted(ops, self._degenerate_root(z, ops.bits))
            start = ops.number(complex(self._root(FLOATS, np.complex128(z))))
            return self._lifted(ops, self._homotopy(ops).polish(ops, start, z))
        points = np.ravel(z)
        roots, is_degenerate = np.empty(len(points), complex), self._is_degenerate(points)
        roots[~is_degenerate] = self._homotopy(ops).solve(points[~is_degenerate])
        roots[is_degenerate] = [self._degenerate_root(x, ops.bits) for x in points[is_degenerate]]
        return self._lifted(ops, roots.reshape(np.shape(z))[()])

    def _scale_at(self, z: Any) -> Any:
        return abs(z) + self._floor * self._radius

    def _is_degenerate(self, z: Any) -> Any:
        distances = abs(np.subtract.outer(self._degenerate_points, z))
        return (distances < REACH * self._scale_at(z)).any(axis=0)

    def _im_transform(self, ops: Arithmetic, omega: Number, z: Number) -> Number:
        """Im m, and zero where that is rounding error."""
        m = self._transform(ops, Jet([omega]), Jet([z])).terms[0]
        noise = 4000 * ops.epsilon * (abs(m) + 1 / self._radius)
        return ops.where(m.imag > noise, lambda: m.imag, lambda: 0 * noise)

    def _off_atoms(self, ops: Arithmetic, x: Number) -> Number:
        """x, or a point just right of it where x is an atom or a singular zero."""
        if ops.kind == Kind.SYMPY:
            return x
        x = ops.finite(x, 2 * self._radius)
        if ops.kind == Kind.FLOAT and self._floor < 1:
            x = np.sign(x) * np.maximum(abs(x), self._floor * self._radius)
        step = 4000 * ops.epsilon * self._scale_at(x)
        positions, masses = self._remembered(ops, "atoms", self._atoms)
        count = partial(ops.staircase, positions, masses)
        is_singular = (count(x + step) != count(x - step)) | ((x == 0) & (self._floor < 1))
        step = ops.where(x == 0, lambda: 4000 * ops.epsilon * self._radius, lambda: step)
        return ops.where(is_singular, lambda: x + 2 * step, lambda: x)

    def _density(self, ops: Arithmetic, x: Number, is_guarded: bool = True) -> Number:
        point = self._off_atoms(ops, x)
        height = self._im_transform(ops, self._root(ops, point), point)
        if ops.kind == Kind.FLOAT and is_guarded:
            height = self._with_guard_digits(point, height)
        return ops.where(x <= self._bounds(ops)[0], lambda: 0 * height, lambda: height / ops.pi)

    @cached_property
    def _is_nearly_an_atom(self) -> bool:
        """Whether this law, or one that it is made of, has almost all its mass at one point."""
        laws: list[Any] = [self]
        for law in laws:
            if 1e-15 < 1 - max(law._atoms(FLOATS)[1], default=0) < _SLIGHT:
                return True
            laws += [operand for operand in law._parameters[0] if operand not in laws]
        return False

    def _with_guard_digits(self, x: Number, height: Number) -> Number:
        """Im m, found again in mpmath where an atom's real part swamps it."""
        atoms, reach = self._remembered(FLOATS, "atoms", self._atoms), _SLIGHT * self._scale_at(x)
        is_near = FLOATS.staircase(*atoms, x + reach) != FLOATS.staircase(*atoms, x - reach)
        is_swamped = (is_near & (height > 0)) | self._is_nearly_an_atom
        is_swamped &= abs(x) <= self._radius
        if not np.any(is_swamped):
            return height
        if self._is_float_only:
            raise AccuracyError("an atom swamps this density in float64; the cdf still works")
        from rmt.theory.arithmetic.multiprecision import PreciseArithmetic
        from rmt.theory.arithmetic.precision import working_bits

        height = np.array(height)
        with working_bits(3 * FLOATS.bits):
            ops = PreciseArithmetic()
            points = ops.numbers(np.asarray(x)[is_swamped].tolist())
            height[is_swamped] = [self._im_transform(ops, self._root(ops, p), p) for p in points]
        return height[()]

    def _mass_and_density(self, ops: Arithmetic, x: Number) -> tuple[Number, Number]:
        x = self._off_atoms(ops, x)
        omega = self._root(ops, x)
        at_atoms = ops.staircase(*self._remembered(ops, "atoms", self._atoms), x)
        below = 1 - self._im_log_potential_at(ops, omega, x) / ops.pi - at_atoms
        return below, self._im_transform(ops, omega, x) / ops.pi

    def _mass_below(self, ops: Arithmetic, x: Number) -> Number:
        mass = self._mass_and_density(ops, x)[0]
        return ops.where(x <= self._bounds(ops)[0], lambda: 0 * mass, lambda: mass)

    def _cdf_and_pdf(self, ops: Arithmetic, x: Number) -> tuple[Number, Number]:
        mass, density = self._mass_and_density(ops, x)
        return mass + ops.staircase(*self._remembered(ops, "atoms", self._atoms), x), density

    def _integrate(self, ops: Arithmetic, f: Callable[[Number], Number]) -> Number:
        if ops.kind != Kind.FLOAT:
            return super()._integrate(ops, f)
        edges: Any = np.ravel(self._bulks(ops))
        around = np.concatenate([[edges[0] - self._radius], edges, [edges[-1] + self._radius]])
        halves = np.diff(self._mass_below(ops, (around[:-1] + around[1:]) / 2))
        # Where an atom swamps the density, too little mass lies to need guard digits.
        density = partial(self._density, ops, is_guarded=False)
        return integrate_with_masses(on_arrays(f), density, edges, halves)

    def _last_edge(self, ops: Arithmetic) -> Number:
        return self._bounds(ops)[1]

    def _im_log_potential(self, ops: Arithmetic, z: Number) -> Number:
        return self._im_log_potential_at(ops, self._root(ops, z), z)

    def _resolvents(self, ops: Arithmetic, z: Number, count: int) -> list[Number]:
        upper = ops.upper(z)
        for atom in self._remembered(ops, "atoms", self._atoms)[0]:
            refuse_on_support(z, z == atom)
        root = self._root(ops, upper)
        if np.any(z.imag == 0):
            refuse_on_support(z, (z.imag == 0) & (self._im_transform(ops, root, upper) > 0))
        omega = self._root_jet(ops, root, upper, count)
        terms = self._transform(ops, omega, Jet.variable(upper, count)).terms
        return [ops.like(z, ops.mirrored(z, term)) for term in terms]

    def _root_jet(self, ops: Arithmetic, root: Number, z: Number, count: int) -> Jet:
        def residual(omega: Jet) -> Jet:
            return self._residual(ops, omega, Jet.variable(z, len(omega.terms)))

        slope = self._slopes(ops, root, z)[1] if count > 1 else 1
        return implicit_jet(residual, root, slope, count)

    def _bulks(self, ops: Arithmetic) -> list[tuple[Number, Number]]:
        ops.require_numerical("this law's edges")
        return self._remembered(ops, "bulks", self._find_bulks)

    def _find_bulks(self, ops: Arithmetic) -> list[tuple[Number, Number]]:
        if ops.kind == Kind.FLOAT:
            bulks = scan_bulks(partial(self._mass_and_density, ops), *self._bounds(ops))
            if not bulks and sum(self._atoms(ops)[1]) < 1 - 1e-9:
                raise AccuracyError(
                    "this law's bulks are too narrow for float64 to find; its moments still work"
                )
            return bulks
        edge = partial(self._precise_edge, ops)
        return [(edge(low), edge(high)) for low, high in self._bulks(FLOATS)]

    def _fold(self, ops: Arithmetic, omega: Number, z: Number) -> tuple[Number, Number, Number]:
        """A step towards an edge: ω, z, and how far from a fold the old ω was."""
        slopes = self._slopes(ops, self._lifted(ops, omega), z)
        f, slope, half_second, df_dz = (term.real for term in slopes)
        step = (f - slope**2 / (4 * half_second)) / df_dz
        return omega - slope / (2 * half_second), z - step, abs(slope**2 / half_second / df_dz)

    def _precise_edge(self, ops: Arithmetic, edge: float) -> Number:
        """Newton's method for the fold, where f and ∂f/∂ω vanish together."""
        z = ops.number(edge)
        if edge == 0:
            return z
        omega = np.frompyfunc(ops.number, 1, 1)(self._root(FLOATS, np.complex128(edge)).real)
        for _ in range(200):
            before = z
            omega, z, error = self._fold(ops, omega, z)
            if abs(z - edge) > 1e-10 * self._radius:
                break
            if error + abs(z - before) <= 2**32 * ops.epsilon * self._radius:
                return z
        raise AccuracyError(f"the edge at {edge} is not a square-root edge; use float parameters")
