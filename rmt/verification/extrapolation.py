"""The limit of a simulated mean, from two sample sizes."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rmt._common.checks import Floats
from rmt.simulation.engines.controls import controlled_means, jackknife
from rmt.verification.report import Comparison

GROWTH = 4


@dataclass(frozen=True)
class SimulatedMean:
    mean: Floats
    standard_error: Floats
    allowance: Floats
    reps: int

    def compare(
        self,
        formula: str,
        settings: Any,
        theory: Any,
        allowance: Any = 0,
        judged: bool = True,
        unit: Any = 0.0,
    ) -> list[Comparison]:
        """One comparison for each mean. `allowance` adds to the extrapolation's."""
        theory, allowance = np.asarray(theory, float), self.allowance + allowance
        # reps − 1 is the fewest degrees of freedom that Welch's approximation can give.
        columns = np.broadcast_arrays(
            settings, theory, self.mean, self.standard_error, self.reps - 1, allowance, judged, unit
        )
        rows = zip(*(a.ravel().tolist() for a in columns), strict=True)
        return [Comparison(formula, *row) for row in rows]


def average(draws: Floats) -> SimulatedMean:
    """The mean over replicates, which are the rows."""
    mean, error = draws.mean(axis=0), draws.std(axis=0, ddof=1) / np.sqrt(len(draws))
    return SimulatedMean(mean, error, np.zeros_like(mean), len(draws))


def sd_terms(draws: Floats) -> Floats:
    """Terms whose mean is the replicates' standard deviation, and has its standard error."""
    sd = draws.std(axis=0, ddof=1)
    return (sd + (draws - draws.mean(axis=0)) ** 2 / sd) / 2


def controlled_average(draws: Floats, controls: Floats) -> SimulatedMean:
    """`average`, less the noise shared with the columns of `controls`, whose means are 0."""
    whole, error = jackknife(controlled_means(draws, controls))
    return SimulatedMean(whole, error, np.zeros_like(whole), len(draws) - controls.shape[1])


def extrapolate(small: SimulatedMean, large: SimulatedMean) -> SimulatedMean:
    """Remove the 1/N term from independent means at sizes N and GROWTH · N.

    The gap need not be exactly a/N. If it at least halves between the sizes, the limit is within
    one step of the larger sample's mean, and the allowance reaches that far.
    """
    step = large.mean - small.mean
    weight = 1 / (GROWTH - 1)
    return SimulatedMean(
        mean=large.mean + weight * step,
        standard_error=np.hypot((1 + weight) * large.standard_error, weight * small.standard_error),
        allowance=(1 - weight) * np.abs(step),
        reps=min(small.reps, large.reps),
    )
