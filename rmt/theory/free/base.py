"""What the laws built from other laws share."""

from typing import Any

from rmt.theory.arithmetic.base import Arithmetic, Kind, Number
from rmt.theory.laws.base import Law
from rmt.theory.laws.moments import moment_series, series_terms
from rmt.theory.numerics.jets import Jet

# Each level of solving multiplies the work by about ten.
MAX_NESTED_SOLVES = 4


class Derived(Law):
    """Subclasses give `_resolvents`, and `_moment_series` or `_cumulant_series`."""

    def _moment(self, ops: Arithmetic, k: int) -> Number:
        return series_terms(moment_series, self, ops, k, skip=k - 1)[0]

    def _resolvent(self, ops: Arithmetic, z: Number, power: int) -> Number:
        return self._resolvents(ops, z, power)[-1]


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
