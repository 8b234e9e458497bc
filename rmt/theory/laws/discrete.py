from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from rmt._common.checks import Floats
from rmt._common.design import Sampler
from rmt._common.domains import FINITE
from rmt._common.labels import require_aligned
from rmt._common.types import NumberArray
from rmt.theory.arithmetic.base import Arithmetic, Kind, Number
from rmt.theory.arithmetic.dispatch import parameter_list, weight_list
from rmt.theory.laws.base import Law, Ring
from rmt.theory.laws.moments import shares
from rmt.theory.laws.transforms import quotient
from rmt.theory.numerics.cumulants import dilated
from rmt.theory.numerics.point_masses import Masses
from rmt.theory.numerics.series import Series
from rmt.theory.numerics.series_rings import Workspace

# Past this many atoms, numpy's sums are tried before decimal ones.
_MANY_ATOMS = 500


@dataclass(frozen=True, eq=False)
class Discrete(Law):
    """A law with finitely many atoms and no density.

    Parameters
    ----------
    points : sequence of numbers
        The positions of the atoms, 1e7 at most. Equal ones are merged.
    weights : sequence of numbers, optional
        Their shares or multiplicities, which are scaled to sum to 1. Equal by default.

    Examples
    --------
    >>> import rmt
    >>> rmt.Discrete([0, 2], weights=[1, 3]).atoms()
    {0.0: 0.25, 2.0: 0.75}
    """

    points: Any
    weights: Any = None

    if TYPE_CHECKING:

        def __init__(self, points: NumberArray, weights: NumberArray | None = None) -> None: ...

    def __post_init__(self) -> None:
        require_aligned(points=self.points, weights=self.weights)
        object.__setattr__(self, "points", parameter_list("points", self.points, FINITE))
        object.__setattr__(self, "weights", weight_list(self.weights, "points", len(self.points)))

    def _masses(self, ops: Arithmetic) -> Masses:
        return self._remembered(ops, "masses", self._merged)

    def _merged(self, ops: Arithmetic) -> Masses:
        weights = ops.numbers(self.weights)
        return Masses(*merged_atoms(ops, ops.numbers(self.points), weights / weights.sum()))

    def _atoms(self, ops: Arithmetic) -> tuple[Any, Any]:
        masses = self._masses(ops)
        return masses.points, masses.masses

    def _bulks(self, ops: Arithmetic) -> list[tuple[Number, Number]]:
        return []

    def _density(self, ops: Arithmetic, x: Number) -> Number:
        return 0

    def _mass_below(self, ops: Arithmetic, x: Number) -> Number:
        return 0

    def _moment(self, ops: Arithmetic, k: int) -> Number:
        points, masses = self._atoms(ops)
        return masses @ points**k

    def _variance(self, ops: Arithmetic) -> Number:
        points, masses = self._atoms(ops)
        return masses @ (points - masses @ points) ** 2

    def _resolvent(self, ops: Arithmetic, z: Number, power: int) -> Number:
        return self._resolvents(ops, z, power)[-1]

    def _resolvents(self, ops: Arithmetic, z: Number, count: int) -> list[Number]:
        return self._masses(ops).resolvents(ops, z, count)

    def _im_log_potential(self, ops: Arithmetic, z: Number) -> Number:
        return self._masses(ops).angle(ops, z)

    def _moment_series(self, work: Workspace, count: int) -> Series:
        points = self.points
        if work.is_float64 and len(points) > _MANY_ATOMS and points.min() >= 0 < points.max():
            # Positive terms do not cancel, and in these units they do not overflow.
            top, orders = float(points.max()), range(1, count + 1)
            atoms = Discrete(points.astype(float) / top, self.weights)
            sums = work.measured((self, count), lambda ops: [atoms._moment(ops, k) for k in orders])
            return dilated(sums, work.lift(top))
        terms, values, sums = shares(work, self.weights), list(map(work.lift, points)), []
        for _ in range(count):
            terms = [term * value for term, value in zip(terms, values, strict=True)]
            sums.append(work.dot(terms, [1] * len(terms)))
        return sums

    def _r_transform(self, ops: Arithmetic, w: Number) -> Number:
        if len(self.points) == 1:
            return ops.number(self.points[0]) + 0 * w
        if len(self.points) > 2 or ops.kind != Kind.SYMPY:
            return super()._r_transform(ops, w)
        a, b = map(ops.number, self.points)
        rise = 4 * self._moment(ops, 1) - 2 * (a + b) + (a - b) ** 2 * w
        return (a + b + rise / (1 + ops.sqrt(1 + rise * w))) / 2

    def _s_transform(self, ops: Arithmetic, w: Number) -> Number:
        if len(self.points) == 1:
            return quotient(1 + 0 * w, ops.number(self.points[0]))
        if len(self.points) > 2 or ops.kind != Kind.SYMPY:
            return super()._s_transform(ops, w)
        a, b = map(ops.number, self.points)
        middle = self._moment(ops, 1) + (a + b) * w
        root = ops.sqrt(middle**2 - 4 * a * b * w * (1 + w)) if a * b != 0 else middle
        return quotient(2 * (1 + w), middle + root)

    def _sample_eigenvalues(self, sampler: Sampler, size: int) -> Floats:
        spectrum = self._quantiles((np.arange(size) + 0.5) / size)
        return sampler.each(lambda rng: spectrum, size)

    def _polynomial(self, ring: Ring, m: Number, z: Number) -> Any:
        return ring.of_atoms(self.points, self.weights)


def merged_atoms(ops: Arithmetic, positions: Any, masses: Any) -> tuple[Any, Any]:
    """Each position once and in order, without those whose mass is zero or rounding error."""
    if ops.kind == Kind.FLOAT:
        positions, index = np.unique(np.asarray(positions, float) + 0.0, return_inverse=True)
        totals, sizes = (np.bincount(index, m, len(positions)) for m in (masses, np.abs(masses)))
        kept = totals > 8 * ops.epsilon * sizes
        return positions[kept], totals[kept]
    parts: dict[Number, list[Number]] = {}
    for position, mass in zip(positions, masses, strict=True):
        parts.setdefault(ops.number(position), []).append(mass)
    kept = [
        position
        for position, terms in parts.items()
        if ops.may_be_positive(sum(terms) - 8 * ops.epsilon * sum(map(abs, terms)))
    ]
    if ops.kind == Kind.MPMATH or all(position.is_number for position in kept):
        kept = sorted(kept)
    return ops.numbers(kept), ops.numbers([sum(parts[position]) for position in kept])
