from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from rmt._common.checks import Floats
from rmt._common.design import Sampler
from rmt._common.domains import POSITIVE
from rmt.theory.arithmetic.base import Arithmetic, Kind, Number
from rmt.theory.arithmetic.dispatch import check_parameter
from rmt.theory.arithmetic.floats import FLOATS
from rmt.theory.free.matrices import Rounding, independent
from rmt.theory.free.mixture import check_rank, companion_mixture
from rmt.theory.free.subordination import Subordinated
from rmt.theory.laws.base import Law, Ring, check_nonnegative, check_operand
from rmt.theory.laws.discrete import merged_atoms
from rmt.theory.laws.moments import moment_series
from rmt.theory.laws.transforms import transform
from rmt.theory.numerics.cumulants import cumulants_from_moments, moments_from_cumulants, shifted
from rmt.theory.numerics.jets import Jet
from rmt.theory.numerics.series import Series
from rmt.theory.numerics.series_rings import Workspace


@dataclass(frozen=True, eq=False)
class InformationPlusNoise(Subordinated):
    """The spectrum of (S + E)ᵀ(S + E)/N, where SᵀS/N has the law `signal` and P/N → ratio.

    The entries of E are independent, with variance `noise_variance`.
    """

    signal: Law
    ratio: Number
    noise_variance: Number = 1

    _floor = 1e-40
    _is_explicit = True

    def __post_init__(self) -> None:
        check_operand("signal", self.signal)
        check_nonnegative("signal", self.signal)
        check_parameter("ratio", self.ratio, POSITIVE)
        check_parameter("noise_variance", self.noise_variance, POSITIVE)
        if not self._symbols:
            check_rank("signal", self.signal, self.ratio)

    def companion(self) -> Law:
        """The law of (S + E)(S + E)ᵀ/N."""
        return companion_mixture(self, self.ratio)

    def _constants(self, ops: Arithmetic) -> tuple[Number, Number]:
        """σ²r and σ²(1 − r)."""
        ratio, variance = ops.exactly(self.ratio), ops.exactly(self.noise_variance)
        return ops.number(variance * ratio), ops.number(variance * (1 - ratio))

    def _atoms(self, ops: Arithmetic) -> tuple[Any, Any]:
        null = ops.number(1 - 1 / ops.exactly(self.ratio))
        return merged_atoms(ops, [0], [ops.clip(null, 0, ops.inf)])

    def _bounds(self, ops: Arithmetic) -> tuple[Number, Number]:
        noise = ops.sqrt(ops.number(self.noise_variance)) * (1 + ops.sqrt(ops.number(self.ratio)))
        signal = self.signal._bounds(ops)[1]
        top = (ops.sqrt(signal) + noise) ** 2
        return 0 * top, top if ops.kind == Kind.SYMPY else top * (1 + ops.epsilon * 8)

    def _far_root(self, z: Number) -> Number:
        coupling, shift = self._constants(FLOATS)
        return z - 2 * coupling - shift

    def _residual(self, ops: Arithmetic, omega: Jet, z: Jet) -> Jet:
        coupling, shift = self._constants(ops)
        gain = 1 - transform(self.signal, ops, omega) * coupling
        return (omega * gain + shift) * gain - z

    def _transform(self, ops: Arithmetic, omega: Jet, z: Jet) -> Jet:
        m = transform(self.signal, ops, omega)
        return m / (1 - m * self._constants(ops)[0])

    def _im_log_potential_at(self, ops: Arithmetic, omega: Number, z: Number) -> Number:
        (coupling, shift), m = self._constants(ops), self.signal._resolvent(ops, omega, 1)
        gain = 1 - coupling * m
        noise = coupling * (omega * m * m).imag + shift / coupling * (gain.imag + ops.angle(gain))
        return self.signal._im_log_potential(ops, omega) + noise

    def _moment_series(self, work: Workspace, count: int) -> Series:
        # Undo the product with Marchenko–Pastur, shift by σ², and take the product again.
        ratio, signal = work.lift(self.ratio), moment_series(work, self.signal, count)
        population = cumulants_from_moments(work.dot, signal, ratio, work.unit)
        population = shifted(work.dot, population, work.lift(self.noise_variance))
        return moments_from_cumulants(work.dot, population, ratio, work.unit)

    def _at_order(self, rounding: Rounding, order: int) -> Law:
        ratio = Fraction(order, rounding.whole(order / self.ratio))
        return replace(self, signal=rounding.law(self.signal, order), ratio=ratio)

    def _sample_eigenvalues(self, sampler: Sampler, size: int) -> Floats:
        (signal,) = independent([self.signal], sampler, size)
        return sampler.noisy(signal, round(size / self.ratio), float(self.noise_variance))

    def _polynomial(self, ring: Ring, m: Number, z: Number) -> Any:
        r, variance = ring.exact(self.ratio), ring.exact(self.noise_variance)
        b = 1 + variance * r * m
        point = b * (b * z - variance * (1 - r))
        return ring.without(ring.substituted(ring.of(self.signal), m / b, point), b)
