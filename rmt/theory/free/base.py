"""What the laws built from other laws share."""

from functools import partial

from rmt._common.design import MatrixSize
from rmt.theory.arithmetic.base import Arithmetic, Kind, Number
from rmt.theory.covariance.marchenko_pastur import MarchenkoPastur
from rmt.theory.free.matrices import matrix_size
from rmt.theory.laws.base import Law
from rmt.theory.laws.discrete import Discrete
from rmt.theory.laws.moments import moment_series, series_terms
from rmt.theory.laws.transforms import pencil, transform
from rmt.theory.numerics.jets import Jet
from rmt.theory.numerics.point_masses import Masses

# Each level of solving multiplies the work by about ten.
MAX_NESTED_SOLVES = 4
# So few that a second sum over them costs no more than the moment series.
_FEW_ATOMS = 16


class Derived(Law):
    """Subclasses give `_resolvents`, and `_moment_series` or `_cumulant_series`."""

    def _moment(self, ops: Arithmetic, k: int) -> Number:
        return series_terms(moment_series, self, ops, k, skip=k - 1)[0]

    def _matrix_size(self, count: int) -> MatrixSize:
        return matrix_size(self, count)

    def _resolvent(self, ops: Arithmetic, z: Number, power: int) -> Number:
        return self._resolvents(ops, z, power)[-1]


def self_energy(law: Law, ops: Arithmetic, z: Jet) -> Jet:
    """h(z) = −1/m(z) − z, which maps the upper half plane into itself."""
    if isinstance(law, MarchenkoPastur):
        # −h is the R-transform at −m, which does not cancel far out.
        ratio, scale = ops.number(law.ratio), ops.number(law.scale)
        return -scale / (transform(law, ops, z) * (ratio * scale) + 1)
    if isinstance(law, Discrete) and ops.kind == Kind.FLOAT:
        points, masses = law._remembered(ops, "atoms", law._atoms)
        # E[X/(X − z)] term by term: 1 + zm cancels far out, and where little mass is off zero.
        if (len(points) <= _FEW_ATOMS and points[0] >= 0) or masses[points == 0].sum() > 0.5:
            weighted = z.through(partial(Masses(points, masses * points).resolvents, ops))
            return -weighted / transform(law, ops, z)
    m, weighted = pencil(law, ops, z)
    return -weighted / m
