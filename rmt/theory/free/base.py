"""What the laws built from other laws share."""

from rmt.theory.arithmetic.base import Arithmetic, Number
from rmt.theory.laws.base import Law
from rmt.theory.laws.moments import moment_series, series_terms
from rmt.theory.laws.transforms import pencil
from rmt.theory.numerics.jets import Jet

# Each level of solving multiplies the work by about ten.
MAX_NESTED_SOLVES = 4


class Derived(Law):
    """Subclasses give `_resolvents`, and `_moment_series` or `_cumulant_series`."""

    def _moment(self, ops: Arithmetic, k: int) -> Number:
        return series_terms(moment_series, self, ops, k, skip=k - 1)[0]

    def _resolvent(self, ops: Arithmetic, z: Number, power: int) -> Number:
        return self._resolvents(ops, z, power)[-1]


def self_energy(law: Law, ops: Arithmetic, z: Jet) -> Jet:
    """h(z) = −1/m(z) − z, which maps the upper half plane into itself."""
    m, weighted = pencil(law, ops, z)
    return -weighted / m
