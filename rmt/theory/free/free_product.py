import operator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

from rmt._common.checks import Floats
from rmt._common.design import Sampler
from rmt.theory.arithmetic.base import Arithmetic, Number
from rmt.theory.arithmetic.floats import FLOATS
from rmt.theory.free.base import self_energy
from rmt.theory.free.compression import Compression
from rmt.theory.free.free_sum import shared_eigenspaces
from rmt.theory.free.matrices import Rounding, independent
from rmt.theory.free.subordination import Subordinated
from rmt.theory.free.two_atoms import degenerate_points, fixed_point
from rmt.theory.laws.base import Law, Ring, check_nonnegative, check_operand
from rmt.theory.laws.discrete import merged_atoms
from rmt.theory.laws.moments import moment_series
from rmt.theory.laws.transforms import transform
from rmt.theory.numerics.cumulants import product_moments
from rmt.theory.numerics.jets import Jet
from rmt.theory.numerics.series import Series
from rmt.theory.numerics.series_rings import Workspace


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

    def _mass_below(self, ops: Arithmetic, x: Number) -> Number:
        mass = super()._mass_below(ops, x)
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
        other.terms[0] = ops.mirrored(point, self._lifted(ops, point))
        return self_energy(self.first, ops, other)

    def _residual(self, ops: Arithmetic, omega: Jet, z: Jet) -> Jet:
        return omega + z / self._first_energy(ops, omega, z)

    def _transform(self, ops: Arithmetic, omega: Jet, z: Jet) -> Jet:
        return -transform(self.second, ops, omega) / self._first_energy(ops, omega, z)

    def _last_point(self, omega: Number) -> Number:
        return omega

    def _first_turn(self, ops: Arithmetic, omega: Number, energy: Number, z: Number) -> Number:
        other = self._lifted(ops, -z / energy)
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
