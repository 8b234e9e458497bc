from dataclasses import dataclass
from typing import Any

import numpy as np

from rmt._common.domains import FINITE
from rmt.theory.arithmetic.base import Arithmetic, Kind, Number
from rmt.theory.arithmetic.dispatch import parameter_list, weight_list
from rmt.theory.laws.base import Law
from rmt.theory.numerics.point_masses import Masses


@dataclass(frozen=True, eq=False)
class Discrete(Law):
    """Finitely many atoms. `weights` are their shares or multiplicities, equal by default."""

    points: Any
    weights: Any = None

    def __post_init__(self) -> None:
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

    def _angle(self, ops: Arithmetic, z: Number) -> Number:
        return self._masses(ops).angle(ops, z)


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
