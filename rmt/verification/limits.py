"""Statistics of sampled matrices at two sizes, against their limits in theory."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from rmt._common.checks import Floats
from rmt.simulation.parallel.replication import independent_seeds
from rmt.verification.extrapolation import (
    GROWTH,
    SimulatedMean,
    average,
    controlled_average,
    extrapolate,
)
from rmt.verification.report import Check, Comparison

ROUNDING = 1e-12


@dataclass(frozen=True)
class Statistic:
    """`measure` takes the draws, a row a replicate, and gives a number for each replicate.

    `unit` is that of a `Comparison`, for a value that can be near zero.
    """

    formula: str
    where: str
    theory: float
    measure: Callable[[Floats], Floats]
    unit: float = 0.0


def cdf_statistic(formula: str, x: float, theory: float) -> Statistic:
    return Statistic(formula, f"cdf at {x:.4g}", theory, lambda draws: (draws <= x).mean(axis=1), 1)


def by_column(cases: Sequence[tuple[str, str, float]], unit: float = 0.0) -> list[Statistic]:
    """The draws' columns in turn, each with its (formula, where, theory)."""
    return [
        Statistic(*case, partial(np.take, indices=i, axis=1), unit) for i, case in enumerate(cases)
    ]


@dataclass(frozen=True)
class TwoSizes:
    """Draws at `size` and at `growth` times that, over which every gap must at least halve.

    The last `controls` columns of a draw are control variates.
    """

    name: str
    draw: Callable[[int, int, int], Floats]
    size: int
    reps: int
    growth: int = GROWTH
    size_name: str = "N"
    controls: int = 0

    def check(self, statistics: Sequence[Statistic]) -> Check:
        return lambda seed: self.compare(statistics, self.sample(seed))

    def sample(self, seed: int) -> list[Floats]:
        sizes = (self.size, self.growth * self.size)
        seeds = independent_seeds(seed, 2)
        return [self.draw(size, self.reps, own) for size, own in zip(sizes, seeds, strict=True)]

    def compare(self, statistics: Sequence[Statistic], samples: list[Floats]) -> list[Comparison]:
        setting = f"{self.name}, {self.size_name}={self.size} and {self.growth * self.size}"
        comparisons = []
        for statistic in statistics:
            limit = extrapolate(*(self._mean(statistic, draws) for draws in samples))
            where, rounding = f"{setting}, {statistic.where}", ROUNDING * abs(limit.mean)
            comparisons += limit.compare(
                statistic.formula, where, statistic.theory, rounding, unit=statistic.unit
            )
        return comparisons

    def _mean(self, statistic: Statistic, draws: Floats) -> SimulatedMean:
        if not self.controls:
            return average(statistic.measure(draws))
        values, controls = np.hsplit(draws, [draws.shape[1] - self.controls])
        return controlled_average(statistic.measure(values), controls)
