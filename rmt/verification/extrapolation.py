"""The limit of a simulated mean, from two sample sizes."""

from dataclasses import dataclass

import numpy as np

from rmt._common.checks import Floats

GROWTH = 4


@dataclass(frozen=True)
class Estimate:
    mean: Floats
    standard_error: Floats
    allowance: Floats


def average(draws: Floats) -> Estimate:
    """The mean over replicates, which are the rows."""
    mean = draws.mean(axis=0)
    return Estimate(mean, draws.std(axis=0, ddof=1) / np.sqrt(len(draws)), np.zeros_like(mean))


def extrapolate(small: Estimate, large: Estimate) -> Estimate:
    """Remove the 1/N term from independent means at sizes N and GROWTH · N.

    The gap need not be exactly a/N. If it at least halves between the sizes, the limit is within
    one step of the larger sample's mean, and the allowance reaches that far.
    """
    step = large.mean - small.mean
    weight = 1 / (GROWTH - 1)
    return Estimate(
        mean=large.mean + weight * step,
        standard_error=np.hypot((1 + weight) * large.standard_error, weight * small.standard_error),
        allowance=(1 - weight) * np.abs(step),
    )
