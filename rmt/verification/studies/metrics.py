"""What a study keeps from each replicate, and the summaries that its table can show."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rmt._common.checks import Floats
from rmt._common.variants import NORMAL_QUANTILE
from rmt.verification.extrapolation import average


class Estimates(NamedTuple):
    """A method's estimate, standard error and 95% interval, one entry for each replicate."""

    estimate: Floats
    se: Floats
    low: Floats
    high: Floats

    @classmethod
    def normal(cls, estimate: Floats, se: Floats) -> "Estimates":
        return cls(estimate, se, estimate - NORMAL_QUANTILE * se, estimate + NORMAL_QUANTILE * se)


class Summary(NamedTuple):
    value: float
    monte_carlo_error: float


# A metric summarises the estimates, given each replicate's true value.
Metric = Callable[[Estimates, Floats], Summary]


def coverage(fits: Estimates, truth: Floats) -> Summary:
    covered = (fits.low <= truth) & (truth <= fits.high)
    # Agresti and Coull's share, so that a coverage of 0 or 1 does not pass for certain.
    share = (covered.sum() + 2) / (len(covered) + 4)
    return Summary(float(covered.mean()), float(np.sqrt(share * (1 - share) / len(covered))))


def width(fits: Estimates, truth: Floats) -> Summary:
    return _mean(fits.high - fits.low)


def average_se(fits: Estimates, truth: Floats) -> Summary:
    return _mean(fits.se)


def bias(fits: Estimates, truth: Floats) -> Summary:
    return _mean(fits.estimate - truth)


def rmse(fits: Estimates, truth: Floats) -> Summary:
    square, error = _mean((fits.estimate - truth) ** 2)
    return Summary(square**0.5, error and error / (2 * square**0.5))


def empirical_se(fits: Estimates, truth: Floats) -> Summary:
    """The standard deviation of the errors."""
    errors = fits.estimate - truth
    variance, error = _mean((errors - errors.mean()) ** 2 * len(errors) / (len(errors) - 1))
    return Summary(variance**0.5, error and error / (2 * variance**0.5))


def _mean(values: Floats) -> Summary:
    found = average(values)
    return Summary(float(found.mean), float(found.standard_error))
