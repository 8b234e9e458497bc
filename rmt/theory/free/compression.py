from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from rmt._common.checks import Floats
from rmt._common.design import Sampler
from rmt._common.domains import POSITIVE, PROBABILITY
from rmt.theory.arithmetic.base import Arithmetic, Number
from rmt.theory.arithmetic.dispatch import check_parameter
from rmt.theory.arithmetic.floats import FLOATS
from rmt.theory.free.base import self_energy
from rmt.theory.free.matrices import Rounding, independent
from rmt.theory.free.subordination import Subordinated
from rmt.theory.laws.base import Law, Ring, check_operand
from rmt.theory.laws.discrete import merged_atoms
from rmt.theory.laws.moments import cumulant_series
from rmt.theory.laws.transforms import transform
from rmt.theory.numerics.cumulants import dilated
from rmt.theory.numerics.jets import Jet
from rmt.theory.numerics.series import Series
from rmt.theory.numerics.series_rings import Workspace


@dataclass(frozen=True, eq=False)
class Compression(Subordinated):
    """The spectrum of a diagonal block, `fraction` of the whole, in a random basis."""

    law: Law
    fraction: Number
    _is_explicit = True

    def __post_init__(self) -> None:
        check_operand("law", self.law)
        check_parameter("fraction", self.fraction, POSITIVE)
        check_parameter("fraction", self.fraction, PROBABILITY)

    def _atoms(self, ops: Arithmetic) -> tuple[Any, Any]:
        (positions, masses), t = self.law._atoms(ops), ops.number(self.fraction)
        kept = [i for i, p in enumerate(masses) if ops.may_be_positive(p + t - 1 - 8 * ops.epsilon)]
        masses = [ops.clip(masses[i] + t - 1, 0, ops.inf) / t for i in kept]
        return merged_atoms(ops, positions[kept], masses)

    def _bounds(self, ops: Arithmetic) -> tuple[Number, Number]:
        return self.law._bounds(ops)

    def _far_root(self, z: Number) -> Number:
        t = float(self.fraction)
        return (z - (1 - t) * self.law._moment(FLOATS, 1)) / t

    def _residual(self, ops: Arithmetic, omega: Jet, z: Jet) -> Jet:
        t = ops.number(self.fraction)
        return omega * t - self_energy(self.law, ops, omega) * (1 - t) - z

    def _transform(self, ops: Arithmetic, omega: Jet, z: Jet) -> Jet:
        return transform(self.law, ops, omega) / ops.number(self.fraction)

    def _im_log_potential_at(self, ops: Arithmetic, omega: Number, z: Number) -> Number:
        t, m = ops.number(self.fraction), self.law._resolvent(ops, omega, 1)
        return (self.law._im_log_potential(ops, omega) - (1 - t) * (ops.pi - ops.angle(m))) / t

    def _cumulant_series(self, work: Workspace, count: int) -> Series:
        return dilated(cumulant_series(work, self.law, count), work.lift(self.fraction), first=0)

    def _r_transform(self, ops: Arithmetic, w: Number) -> Number:
        return self.law._r_transform(ops, ops.number(self.fraction) * w)

    def _s_transform(self, ops: Arithmetic, w: Number) -> Number:
        return self.law._s_transform(ops, ops.number(self.fraction) * w)

    def _at_order(self, rounding: Rounding, order: int) -> Law:
        whole = rounding.whole(order / self.fraction)
        return Compression(rounding.law(self.law, whole), Fraction(order, whole))

    def _sample_eigenvalues(self, sampler: Sampler, size: int) -> Floats:
        (whole,) = independent([self.law], sampler, round(size / self.fraction))
        return sampler.block(whole, size)

    def _polynomial(self, ring: Ring, m: Number, z: Number) -> Any:
        t = ring.exact(self.fraction)
        return ring.without(ring.substituted(ring.of(self.law), t * m, z + (t - 1) / (t * m)), m)
