import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain
from typing import Any

import numpy as np

from rmt._common.checks import Floats
from rmt._common.design import Sampler
from rmt.errors import AccuracyError
from rmt.theory.arithmetic.base import Arithmetic, Kind, Number
from rmt.theory.arithmetic.floats import FLOATS
from rmt.theory.free.base import self_energy
from rmt.theory.free.compression import Compression
from rmt.theory.free.free_sum import shared_eigenspaces
from rmt.theory.free.matrices import Rounding, independent
from rmt.theory.free.subordination import Subordinated
from rmt.theory.free.two_atoms import degenerate_points, fixed_point
from rmt.theory.laws.base import Law, Ring, check_nonnegative, check_operand
from rmt.theory.laws.core import on_arrays
from rmt.theory.laws.discrete import merged_atoms
from rmt.theory.laws.moments import moment_series
from rmt.theory.laws.transforms import transform
from rmt.theory.numerics.cumulants import product_moments
from rmt.theory.numerics.jets import Jet
from rmt.theory.numerics.quadrature import integrate_to_depth
from rmt.theory.numerics.series import Series
from rmt.theory.numerics.series_rings import Workspace

_SIDES = np.array([-1, 1])


@dataclass(frozen=True, eq=False)
class FreeProduct(Subordinated):
    """The spectrum of A^½ B A^½, for large matrices in general position and A ≥ 0."""

    first: Law
    second: Law

    _floor = 1e-40

    def __post_init__(self) -> None:
        check_operand("each factor", self.first)
        check_operand("each factor", self.second)
        check_nonnegative("one of the factors", self.first)

    @cached_property
    def _leaves(self) -> tuple[Law, ...]:
        """The factors, with those of any factor that is itself a product."""
        pair = self.first, self.second
        return tuple(chain(*(x._leaves if isinstance(x, FreeProduct) else [x] for x in pair)))

    def _atoms(self, ops: Arithmetic) -> tuple[Any, Any]:
        return self._remembered(ops, "atoms", self._find_atoms)

    def _find_atoms(self, ops: Arithmetic) -> tuple[Any, Any]:
        shared = shared_eigenspaces(ops, self.first, self.second)
        shared = [(x * y, mass) for x, y, mass in shared if x * y != 0]
        null = ops.greatest(law._mass_at_zero(ops) for law in (self.first, self.second))
        return merged_atoms(ops, *zip((0, null), *shared, strict=True))

    def _bounds(self, ops: Arithmetic) -> tuple[Number, Number]:
        first = [ops.clip(end, 0, ops.inf) for end in self.first._bounds(ops)]
        return ops.hull([a * b for a in first for b in self.second._bounds(ops)])

    def _unit(self, operand: Law | None = None) -> float:
        return (self.second if operand is None else operand)._radius

    @cached_property
    def _least(self) -> float:
        """Points nearer to zero are not resolved, yet a long product can have mass there."""
        return self._floor * self._radius

    def _is_too_near_zero(self, ops: Arithmetic, x: Number) -> Any:
        return ops.kind == Kind.FLOAT and (x != 0) & (abs(x) < self._least)

    def _refuse_near_zero(self, is_wrong: Any) -> None:
        if np.any(is_wrong):
            raise AccuracyError(
                f"this law has mass within {self._least:.0e} of zero, where it is not resolved; "
                "take a point further out"
            )

    def _density(self, ops: Arithmetic, x: Number, is_guarded: bool = True) -> Number:
        density = super()._density(ops, x, is_guarded)
        if is_guarded and np.any(is_near := self._is_too_near_zero(ops, x)):
            self._refuse_near_zero(is_near & (density > 0))
        return density

    def _cdf_and_pdf(self, ops: Arithmetic, x: Number) -> tuple[Number, Number]:
        cdf, pdf = super()._cdf_and_pdf(ops, x)
        if not np.any(is_near := self._is_too_near_zero(ops, x)):
            return cdf, pdf
        # A straight line ends the search for a quantile that is as good as zero.
        at_zero = self._cdf(ops, np.float64(0)) - (x < 0) * self._mass_at_zero(ops)
        slope = abs(cdf - at_zero) / self._least
        return np.where(is_near, at_zero + slope * x, cdf), np.where(is_near, slope, pdf)

    def _resolvents(self, ops: Arithmetic, z: Number, count: int) -> list[Number]:
        if ops.kind == Kind.FLOAT and np.any(self._is_too_near_zero(ops, z) & (z.imag == 0)):
            self._refuse_near_zero(self._density(ops, self._least * _SIDES) > 0)
        return super()._resolvents(ops, z, count)

    def _mass_beside_zero(self, reach: float) -> Floats:
        return abs(self._mass_below(FLOATS, reach * _SIDES) - self._negative_mass(FLOATS))

    def _integrate(self, ops: Arithmetic, f: Callable[[Number], Number]) -> Number:
        reach = 1e-12 * self._radius
        if ops.kind != Kind.FLOAT or (hidden := self._mass_beside_zero(reach)).sum() < 1e-5:
            return super()._integrate(ops, f)
        while hidden.sum() > 1e-6 and reach > 2 * self._least:
            reach = max(1e-4 * reach, self._least)
            hidden = self._mass_beside_zero(reach)
        density, whole = partial(self._density, ops, is_guarded=False), 1 - sum(self._atoms(ops)[1])
        ends = reach * _SIDES
        return integrate_to_depth(on_arrays(f), density, self._bulks(ops), whole, ends, hidden)

    def _mass_below(self, ops: Arithmetic, x: Number) -> Number:
        mass = super()._mass_below(ops, x)
        if np.any(is_near := self._is_too_near_zero(ops, x)):
            self._refuse_near_zero(is_near & (abs(mass - self._negative_mass(ops)) > 1e-10))
        return ops.where(x == 0, lambda: self._negative_mass(ops) + 0 * mass, lambda: mass)

    def _negative_mass(self, ops: Arithmetic) -> Number:
        """The density may be infinite at zero, but Sylvester's law of inertia counts the signs."""
        rank, zero = 1 - self.first._mass_at_zero(ops), ops.number(0)
        block = self.second if rank == 1 else Compression(self.second, rank)
        negative = rank * (block._cdf(ops, zero) - block._mass_at_zero(ops))
        return negative - sum(mass for x, mass in zip(*self._atoms(ops), strict=True) if x < 0)

    @cached_property
    def _degenerate_points(self) -> list[float]:
        return [x for x in degenerate_points((self.first, self.second), operator.mul) if x]

    def _degenerate_root(self, z: Number, bits: int) -> Number:
        laws = (self.second, self.first)
        return fixed_point(laws, lambda z: [[0, -z], [1, 0]], z, self._radius, bits)

    def _far_root(self, z: Number) -> Number:
        return z / self.first._moment(FLOATS, 1)

    def _first_energy(self, ops: Arithmetic, omega: Jet, z: Jet) -> Jet:
        other = -z / self_energy(self.second, ops, omega)
        point = other.terms[0]
        other.terms[0] = ops.mirrored(point, self._lifted(ops, point, self.first))
        return self_energy(self.first, ops, other)

    def _residual(self, ops: Arithmetic, omega: Jet, z: Jet) -> Jet:
        return omega + z / self._first_energy(ops, omega, z)

    def _transform(self, ops: Arithmetic, omega: Jet, z: Jet) -> Jet:
        return -transform(self.second, ops, omega) / self._first_energy(ops, omega, z)

    def _last_point(self, omega: Number) -> Number:
        return omega

    def _first_turn(self, ops: Arithmetic, omega: Number, energy: Number, z: Number) -> Number:
        other = self._lifted(ops, -z / energy, self.first)
        return self.first._im_log_potential(ops, other) - ops.angle(other)

    def _im_log_potential_at(self, ops: Arithmetic, omega: Number, z: Number) -> Number:
        energy = self_energy(self.second, ops, Jet([self._last_point(omega)])).terms[0]
        turn, omega = self._first_turn(ops, omega, energy, z), self._last_point(omega)
        # The side of the first factor's point −z/h. In a gap its imaginary part is rounding error.
        turn = ops.where(ops.angle(z) > ops.angle(energy), lambda: -turn, lambda: turn)
        second = self.second._im_log_potential(ops, omega)
        return ops.angle(z) + second + turn - ops.angle(omega + energy)

    def _moment_series(self, work: Workspace, count: int) -> Series:
        first, second = (moment_series(work, law, count) for law in (self.first, self.second))
        return product_moments(work.dot, first, second)

    def _s_transform(self, ops: Arithmetic, w: Number) -> Number:
        return self.first._s_transform(ops, w) * self.second._s_transform(ops, w)

    def _at_order(self, rounding: Rounding, order: int) -> Law:
        return type(self)(rounding.law(self.first, order), rounding.law(self.second, order))

    def _sample_eigenvalues(self, sampler: Sampler, size: int) -> Floats:
        return sampler.free_product(*independent((self.first, self.second), sampler, size))

    def _polynomial(self, ring: Ring, m: Number, z: Number) -> Any:
        # Until the last line m stands for w = −1 − zm, which the three laws share.
        x = ring.x
        first = ring.substituted(ring.of(self.first), -(1 + m) / x, x)
        second = ring.substituted(ring.of(self.second), -m * x / z, z * (1 + m) / (m * x))
        both = ring.primitive(ring.eliminated(*map(ring.without_powers_of_x, (first, second))))
        return ring.own_factor(self, ring.substituted(both, -1 - z * m, z))
