"""Operands as matrices of a given order, which a derived law's own matrix is built from."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np

from rmt._common.checks import Floats, floats
from rmt._common.design import MatrixSize, Sampler
from rmt.errors import InputError
from rmt.theory.arithmetic.floats import FLOATS
from rmt.theory.covariance.base import Companion, GramLaw
from rmt.theory.covariance.empirical import Empirical
from rmt.theory.covariance.marchenko_pastur import MarchenkoPastur
from rmt.theory.covariance.sample_covariance import SampleCovariance
from rmt.theory.laws.base import Law
from rmt.theory.laws.discrete import Discrete
from rmt.theory.laws.wachter import Wachter

# The order is raised no further than this to put eigenvalues in the bulks.
_CHEAP_ORDER = 100


@dataclass
class Rounding:
    """Makes ratios and shares whole numbers of rows, and adds up how far it moved them."""

    misfit: float = 0

    def whole(self, rows: Any) -> int:
        rounded = max(round(float(rows)), 1)
        self.misfit += abs(rounded - float(rows))
        return rounded

    def counts(self, shares: Any, order: int) -> Any:
        exact = floats("weights", shares) / float(sum(shares)) * order
        counts = np.diff(np.floor(np.cumsum(exact) + 0.5).astype(int), prepend=0)
        self.misfit += abs(counts - exact).sum()
        return counts

    def law(self, law: Any, order: int) -> Law:
        """The nearest law that matrices of this order, and of its multiples, approach."""
        if hasattr(law, "_at_order"):
            return law._at_order(self, order)
        if isinstance(law, Discrete | Empirical):
            points, masses = law._atoms(FLOATS)
            return Discrete(points, self.counts(masses, order))
        if isinstance(law, Wachter):
            a, b = (Fraction(order, self.whole(order / ratio)) for ratio in (law.a, law.b))
            return replace(law, a=a, b=b)
        if isinstance(law, Companion):
            columns = self.whole(order * law.law.ratio)
            return self._gram(law.law, columns, order).companion()
        if isinstance(law, GramLaw):
            return self._gram(law, order, self.whole(order / law.ratio))
        if law._matrix_size(order).size != order and order % law._matrix_size(1).size:
            self.misfit += order
        return law

    def _gram(self, law: Any, columns: int, rows: int) -> GramLaw:
        if not isinstance(law, SampleCovariance):
            return replace(law, ratio=Fraction(columns, rows))
        population = self.law(law._population_law(FLOATS), columns)
        return type(law)(Fraction(columns, rows), population)


def matrix_size(law: Law, count: int) -> MatrixSize:
    """The least order with about `count` eigenvalues in the bulks that rounds the law least."""
    share = 1 - sum(law._atoms(FLOATS)[1])
    least = max(count, math.ceil(min(count / share, _CHEAP_ORDER) - 1e-9) if share > 1e-9 else 0)
    best = None
    for order in range(least, least + 2 * count):
        rounding = Rounding()
        try:
            rounded = rounding.law(law, order)
        except InputError:  # rounding took a rank below what the law needs, or moved a pole
            continue
        if best is None or rounding.misfit < best[0]:
            best = rounding.misfit, MatrixSize(rounded, order, "order")
        if rounding.misfit < 1e-9:
            break
    if best is None:
        raise InputError(f"no matrix of an order near {least} has this law's shares and ratios")
    return best[1]


def eigenvalues(law: Law, sampler: Sampler, order: int) -> Floats:
    """`order` of them in each row. A Gram law's own size is N, not its order."""
    if isinstance(law, Companion):
        largest = eigenvalues(law.law, sampler, round(order * law.law.ratio))[:, -order:]
        return np.pad(largest, ((0, 0), (order - largest.shape[1], 0)))
    if isinstance(law, SampleCovariance) and isinstance(law.population, Law):
        factors = MarchenkoPastur(law.ratio), law.population
        return sampler.free_product(*independent(factors, sampler, order))
    size = round(order / law.ratio) if isinstance(law, GramLaw) else order
    rows = law._sample_eigenvalues(sampler, size)
    if rows.shape[1] != order:
        raise InputError(
            f"{type(law).__name__} gave {rows.shape[1]} eigenvalues at size {size}; "
            f"as an operand it must give {order}"
        )
    return rows


def independent(laws: Any, sampler: Sampler, order: int) -> list[Floats]:
    return [eigenvalues(law, sampler.stream(i), order) for i, law in enumerate(laws)]
