from dataclasses import dataclass
from typing import Any

from rmt._common.domains import POSITIVE
from rmt.errors import InputError
from rmt.theory.arithmetic.base import Arithmetic, Kind, Number
from rmt.theory.arithmetic.dispatch import check_parameter
from rmt.theory.arithmetic.floats import FLOATS
from rmt.theory.free.base import check_nonnegative, check_operand, transform
from rmt.theory.free.subordination import Subordinated
from rmt.theory.laws.base import Law
from rmt.theory.laws.discrete import merged_atoms
from rmt.theory.numerics.jets import Jet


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
        from rmt.theory.free.operations import companion

        return companion(self, self.ratio)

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
        pull, shift = self._constants(FLOATS)
        return z - 2 * pull - shift

    def _residual(self, ops: Arithmetic, omega: Jet, z: Jet) -> Jet:
        pull, shift = self._constants(ops)
        gain = 1 - transform(self.signal, ops, omega) * pull
        return (omega * gain + shift) * gain - z

    def _transform(self, ops: Arithmetic, omega: Jet, z: Jet) -> Jet:
        m = transform(self.signal, ops, omega)
        return m / (1 - m * self._constants(ops)[0])

    def _angle_at(self, ops: Arithmetic, omega: Number, z: Number) -> Number:
        (pull, shift), m = self._constants(ops), self.signal._resolvent(ops, omega, 1)
        gain = 1 - pull * m
        noise = pull * (omega * m * m).imag + shift / pull * (gain.imag + ops.angle(gain))
        return self.signal._angle(ops, omega) + noise


def check_rank(name: str, law: Law, ratio: Number) -> None:
    null, needed = law._mass_at_zero(FLOATS), 1 - 1 / float(ratio)
    if null < needed - 1e-12:
        raise InputError(
            f"at ratio {ratio}, {name} must have an atom of at least {needed:g} at zero, because "
            f"the rank is at most N, but it has {null:g}"
        )
