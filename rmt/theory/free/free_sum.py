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
from rmt.theory.free.matrices import Rounding, independent
from rmt.theory.free.subordination import Subordinated
from rmt.theory.free.two_atoms import degenerate_points, fixed_point
from rmt.theory.laws.base import Law, Ring, check_operand
from rmt.theory.laws.discrete import merged_atoms
from rmt.theory.laws.moments import cumulant_series
from rmt.theory.laws.transforms import transform
from rmt.theory.laws.wigner import Wigner
from rmt.theory.numerics.jets import Jet
from rmt.theory.numerics.series import Series
from rmt.theory.numerics.series_rings import Workspace


@dataclass(frozen=True, eq=False)
class FreeSum(Subordinated):
    """The spectrum of A + B, for large matrices in general position."""

    first: Law
    second: Law

    def __post_init__(self) -> None:
        check_operand("each term", self.first)
        check_operand("each term", self.second)

    @cached_property
    def _leaves(self) -> tuple[Law, ...]:
        """The terms, with those of any term that is itself a sum."""
        parts = (x._leaves if isinstance(x, FreeSum) else [x] for x in (self.first, self.second))
        return tuple(chain(*parts))

    def _atoms(self, ops: Arithmetic) -> tuple[Any, Any]:
        shared = shared_eigenspaces(ops, self.first, self.second)
        return merged_atoms(ops, [x + y for x, y, _ in shared], [mass for *_, mass in shared])

    def _bounds(self, ops: Arithmetic) -> tuple[Number, Number]:
        (a, b), (c, d) = self.first._bounds(ops), self.second._bounds(ops)
        return a + c, b + d

    @cached_property
    def _degenerate_points(self) -> list[float]:
        return degenerate_points((self.first, self.second), operator.add)

    def _degenerate_root(self, z: Number, bits: int) -> Number:
        laws = (self.first, self.second)
        return fixed_point(laws, lambda z: [[1, z], [0, 1]], z, self._radius, bits)

    def _far_root(self, z: Number) -> Number:
        return z - self.second._moment(FLOATS, 1)

    def _residual(self, ops: Arithmetic, omega: Jet, z: Jet) -> Jet:
        other = z + self_energy(self.first, ops, omega)
        other.terms[0] = self._lifted(ops, other.terms[0])
        return omega - z - self_energy(self.second, ops, other)

    def _slopes(self, ops: Arithmetic, omega: Number, z: Number) -> tuple[Number, ...]:
        # One evaluation of each operand serves both directions.
        first = self_energy(self.first, ops, Jet.variable(omega, 3))
        other = self._lifted(ops, z + first.terms[0])
        second = self_energy(self.second, ops, Jet.variable(other, 3)).terms
        f = Jet.variable(omega - z, 3) - first.through(lambda *_: second)
        return *f.terms, -1 - second[1]

    def _transform(self, ops: Arithmetic, omega: Jet, z: Jet) -> Jet:
        return transform(self.first, ops, omega)

    def _im_log_potential_at(self, ops: Arithmetic, omega: Number, z: Number) -> Number:
        energy = self_energy(self.first, ops, Jet([omega])).terms[0]
        other = self.second._im_log_potential(ops, self._lifted(ops, z + energy))
        return self.first._im_log_potential(ops, omega) + other - ops.angle(omega + energy)

    def _cumulant_series(self, work: Workspace, count: int) -> Series:
        first, second = (cumulant_series(work, law, count) for law in (self.first, self.second))
        return [a + b for a, b in zip(first, second, strict=True)]

    def _r_transform(self, ops: Arithmetic, w: Number) -> Number:
        return self.first._r_transform(ops, w) + self.second._r_transform(ops, w)

    def _at_order(self, rounding: Rounding, order: int) -> Law:
        return type(self)(rounding.law(self.first, order), rounding.law(self.second, order))

    def _sample_eigenvalues(self, sampler: Sampler, size: int) -> Floats:
        return sampler.free_sum(*independent(self._leaves, sampler, size))

    def _polynomial(self, ring: Ring, m: Number, z: Number) -> Any:
        for one, other in ((self.first, self.second), (self.second, self.first)):
            if isinstance(one, Wigner):  # its R-transform is linear, so nothing is eliminated
                return ring.substituted(ring.of(other), m, z + ring.exact(one.variance) * m)
        first = ring.substituted(ring.of(self.first), m, ring.x)
        second = ring.substituted(ring.of(self.second), m, z - ring.x - 1 / m)
        return ring.own_factor(self, ring.without(ring.eliminated(first, second), m))


def shared_eigenspaces(ops: Arithmetic, first: Law, second: Law) -> list[tuple[Number, ...]]:
    """Pairs of atoms whose eigenspaces must meet, with the share of the space where they do."""

    def pairs(heavy: Any, other: Any) -> Any:
        # One of two masses that sum past 1 is at least a half.
        for i, p in enumerate(heavy[1]):
            if ops.may_be_positive(3 * p - 1):
                for j, q in enumerate(other[1]):
                    if ops.may_be_positive(p + q - 1 - 8 * ops.epsilon):
                        yield i, j

    a, b = first._atoms(ops), second._atoms(ops)
    found = {*pairs(a, b), *((i, j) for j, i in pairs(b, a))}
    return [
        (a[0][i], b[0][j], ops.clip(a[1][i] + b[1][j] - 1, 0, ops.inf)) for i, j in sorted(found)
    ]
