"""The eigenvalues of Σ with their weights, prepared for Silverstein's equation."""

import math
from fractions import Fraction
from typing import Any

import numpy as np

from rmt.theory.arithmetic.base import Arithmetic, Kind, Number
from rmt.theory.arithmetic.floats import FLOATS
from rmt.theory.numerics.point_masses import Masses


class PopulationMasses:
    """The distinct positive eigenvalues, in rising order, with masses ratio · H.

    Near a critical ratio the law turns on 1 − Σ masses, so those sums are kept exact.
    """

    def __init__(self, ops: Arithmetic, ratio: Any, values: Any, weights: Any) -> None:
        self.ops, self.ratio = ops, ops.exactly(ratio)
        self._given = ratio, values, weights
        if ops.kind == Kind.SYMPY or weights.dtype == object or len(weights) == 1:
            weights = np.array([ops.exactly(weight) for weight in weights], dtype=object)
        self._mass_per_weight = self.ratio / _exact_sum(weights)
        values = ops.numbers(values)
        is_null = values == 0
        self.null_mass = self._mass_per_weight * _exact_sum(weights[is_null])

        kept = np.flatnonzero(~is_null & (weights != 0))
        if ops.kind != Kind.SYMPY:
            kept = kept[np.argsort(values[kept], kind="stable")]
        elif all(value.is_number for value in values):
            kept = np.array(sorted(kept, key=values.__getitem__), dtype=int)
        values, self._weights = values[kept], weights[kept]
        self._starts = np.flatnonzero(np.append(True, values[1:] != values[:-1])[: len(kept)])
        masses = ops.numbers(self._weights)
        if len(self._starts) < len(masses):
            masses = np.add.reduceat(masses, self._starts)
        self.masses = Masses(values[self._starts], masses * ops.number(self._mass_per_weight))

    def in_floats(self) -> "PopulationMasses":
        return PopulationMasses(FLOATS, *self._given)

    def row_nullity(self, first: int) -> Number:
        """1 − Σ masses[first:], exactly."""
        start = self._starts[first] if first < len(self._starts) else len(self._weights)
        return 1 - self._mass_per_weight * _exact_sum(self._weights[start:])


def _exact_sum(weights: Any) -> Number:
    if weights.dtype == object:
        return sum(weights)
    terms = weights.tolist()
    rounded = math.fsum(terms)
    return Fraction(rounded) + Fraction(math.fsum([*terms, -rounded]))
