"""What the laws built from other laws share."""

from typing import Any

from rmt.errors import InputError
from rmt.theory.arithmetic.base import Arithmetic, Kind, Number
from rmt.theory.arithmetic.floats import FLOATS
from rmt.theory.laws.base import Law
from rmt.theory.numerics.jets import Jet

# Each level of solving multiplies the work by about ten.
MAX_NESTED_SOLVES = 4
MAX_DEPTH = 30


class Derived(Law):
    """Subclasses give `_resolvents`; the moments come from those of the operands."""

    def _moment(self, ops: Arithmetic, k: int) -> Number:
        from rmt.theory.laws.moments import derived_moment

        return derived_moment(self, ops, k)

    def _variance(self, ops: Arithmetic) -> Number:
        from rmt.theory.laws.moments import derived_variance

        return derived_variance(self, ops)

    def _resolvent(self, ops: Arithmetic, z: Number, power: int) -> Number:
        return self._resolvents(ops, z, power)[-1]


def check_operand(name: str, law: Any) -> None:
    if not isinstance(law, Law):
        raise InputError(f"{name} must be a law, such as Wigner() or Discrete([0, 1]), not {law!r}")
    if not law._is_bounded:
        raise InputError(f"{name} must have bounded support")
    if law._depth >= MAX_DEPTH:
        raise InputError(f"operations may be nested {MAX_DEPTH} deep at most")


def check_nonnegative(name: str, law: Law) -> None:
    if not is_nonnegative(law):
        raise InputError(f"{name} must live on [0, inf), but it reaches {law.support()[0]:g}")


def is_nonnegative(law: Law) -> bool:
    """A law with symbols is taken to be, unless its bounds show otherwise."""
    if law._symbols:
        from rmt.theory.arithmetic.exact import ExactArithmetic

        return not ExactArithmetic().number(law._bounds(ExactArithmetic())[0]).is_negative
    return law._bounds(FLOATS)[0] >= 0 or law._hull(FLOATS)[0] >= 0


def transform(law: Law, ops: Arithmetic, z: Jet) -> Jet:
    return z.through(lambda point, count: law._resolvents(ops, point, count))


def pencil(law: Law, ops: Arithmetic, top: Jet, bottom: Any = 1) -> tuple[Jet, Jet]:
    """E[1/(bottom · X − top)] and E[X/(bottom · X − top)], which hold their digits at infinity."""

    def near(top: Jet, bottom: Any) -> tuple[Jet, Jet]:
        point = top / bottom
        m = transform(law, ops, point)
        return m / bottom, (1 + point * m) / bottom

    if ops.kind == Kind.SYMPY:
        return near(top, bottom)
    # Past this many radii the moment series is short, and 1 + zm would cancel.
    bits_a_term = 5 if ops.kind == Kind.FLOAT else 16
    reach = 2**bits_a_term * law._radius

    def far(top: Jet, bottom: Any) -> tuple[Jet, Jet]:
        count = ops.bits // bits_a_term + 2 + len(top.terms)
        moments = law._remembered(
            ops, count, lambda ops: [law._moment(ops, k) for k in range(count, 0, -1)]
        )
        small, weighted = bottom / top, top * 0
        for moment in moments:
            weighted = weighted * small + moment
        return -(weighted * small + 1) / top, -weighted / top

    size = abs(bottom.terms[0] if isinstance(bottom, Jet) else bottom)
    return Jet.piecewise(abs(top.terms[0]) > reach * size, far, near, top, bottom)


def self_energy(law: Law, ops: Arithmetic, z: Jet) -> Jet:
    """h(z) = −1/m(z) − z, which maps the upper half plane into itself."""
    m, weighted = pencil(law, ops, z)
    return -weighted / m
