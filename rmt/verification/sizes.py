"""Two sample sizes with exactly the same law, as large as is cheap."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from rmt._common.checks import floats
from rmt.errors import InputError
from rmt.theory import Empirical, GramLaw, SampleCovariance
from rmt.verification.extrapolation import GROWTH

# √(NP) of the smaller sample, by the way it is simulated.
LINEAR_TIME_SIZE = 6000
FIXED_SPECTRUM_SIZE = 8000
DECOMPOSITION_SIZE = 100

MIN_SIDE = 20
# Within the number that the simulation handles in linear time.
MAX_SPIKES = 40
RATIO_LIMIT = 1000


@dataclass(frozen=True)
class Ladder:
    """Samples of the law `small` at n rows, and of `large` at GROWTH · n, approach `limit`."""

    limit: GramLaw
    n: int
    small: GramLaw
    large: GramLaw
    rounded: bool = False

    @classmethod
    def of(cls, law: GramLaw, n: int, rounded: bool = False) -> "Ladder":
        return cls(law, n, law, law, rounded)


def ladder_for(law: GramLaw) -> Ladder:
    """Every eigenvalue keeps its share as N grows, so a few factors become many."""
    if not 1 / RATIO_LIMIT <= float(law.ratio) <= RATIO_LIMIT:
        raise InputError(f"a check needs a ratio from 1/{RATIO_LIMIT} to {RATIO_LIMIT}")
    if isinstance(law, Empirical):
        return _repeated_spectrum(law)
    if isinstance(law, SampleCovariance) and law.weights is None:
        return _whole_columns(law, _rows(DECOMPOSITION_SIZE, float(law.ratio)))
    return _repeated_population(law)


def _repeated_spectrum(law: Empirical) -> Ladder:
    copies = math.ceil(_rows(FIXED_SPECTRUM_SIZE, float(law.ratio)) / law.n)
    small, large = (
        Empirical(np.tile(law.eigenvalues, times), times * law.n)
        for times in (copies, GROWTH * copies)
    )
    return Ladder(law, copies * law.n, small, large)


def _repeated_population(law: Any) -> Ladder:
    ratio, population = float(law.ratio), floats("population", law.population)
    weights = floats("weights", law.weights)
    columns_per_row = ratio * weights / weights.sum()
    bulk = population.min(where=population > 0, initial=np.inf)
    spikes_per_row = columns_per_row[population > bulk].sum()
    n = _rows(LINEAR_TIME_SIZE, ratio)
    if GROWTH * n * spikes_per_row > MAX_SPIKES:
        few_spikes = math.floor(MAX_SPIKES / (GROWTH * spikes_per_row) + 1e-9)
        n = max(few_spikes, _rows(DECOMPOSITION_SIZE, ratio))

    whole_sizes = np.arange(1, n + 1)
    for share in np.unique(columns_per_row):
        columns = share * whole_sizes
        whole_sizes = whole_sizes[np.isclose(columns, columns.round(), rtol=1e-12, atol=0)]
    same_law = SampleCovariance(law.ratio, law.population, law.weights)
    if whole_sizes.size:
        return Ladder(law, int(whole_sizes[-1]), same_law, same_law)
    return _whole_columns(same_law, n)


def _whole_columns(law: GramLaw, n: int) -> Ladder:
    design: Any = law.design(n)
    return Ladder.of(SampleCovariance(Fraction(design.p, n), design.variances), n, rounded=True)


def _rows(size: int, ratio: float) -> int:
    return math.ceil(max(size / math.sqrt(ratio), MIN_SIDE / min(ratio, 1)))
