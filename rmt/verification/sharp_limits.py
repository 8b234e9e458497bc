"""The estimators' limiting biases on a law, simulated finely enough to show an error of 0.5%."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rmt._common.checks import Floats, floats
from rmt.errors import InputError
from rmt.simulation.engines.pooled import balanced_bias, plain_fits, pooled_bias
from rmt.simulation.ensembles.band_models import IsotropicBands
from rmt.simulation.ensembles.designs import design_of
from rmt.simulation.ensembles.pooled_spectra import CONTROLS, Blocks
from rmt.simulation.parallel.replication import independent_seeds
from rmt.theory import Empirical, GramLaw, SampleCovariance
from rmt.verification.chain_limits import chain_limits, scales
from rmt.verification.extrapolation import SimulatedMean, average, extrapolate
from rmt.verification.sharp_setting import MIN_ALLOWANCE, Limits, Setting

RATIO_LIMIT = 1000
QUANTILES = 200
# For Σ = σ²I, a plain fit costs the columns that its penalty reaches, whatever N is.
ROWS, MAX_DEPTH = 10**15, 1000
ISOTROPIC_REPS = 16
HARD_EDGE = 0.05
# √(NP) of the smaller pooled matrices, and their least side.
POOLED_SIZE = 48
MIN_SIDE = 12
# A jackknife with controls needs this many replicates for its t interval to hold.
MIN_REPS = 40
# Matrices grow, and then replicates are added, until the rows reach their goal.
MAX_DOUBLINGS, MAX_ROUNDS = 1, 2
# The most that one round may cost, in first rounds. Doubling a matrix costs about five times.
BUDGET, DOUBLING_COST = 6, 5
# What rounding leaves of a fit with no noise, relative to the bias.
FIT_ROUNDING = 1e-7


def simulable(law: GramLaw) -> tuple[GramLaw, bool]:
    """The law to check, and whether it stands in for a continuous population, by its quantiles."""
    ratio = float(law.ratio)
    if not 1 / RATIO_LIMIT <= ratio <= RATIO_LIMIT:
        raise InputError(f"a check needs a ratio from 1/{RATIO_LIMIT} to {RATIO_LIMIT}")
    if isinstance(law, SampleCovariance) and law.weights is None:
        design: Any = law.design(max(2, round(QUANTILES / ratio)))
        return SampleCovariance(law.ratio, design.variances), True
    return law, False


def positive_levels(law: Any) -> tuple[Floats, Floats]:
    """A discrete population's positive variances, rising, and the columns per row of each."""
    population, weights = floats("population", law.population), floats("weights", law.weights)
    kept = (population > 0) & (weights > 0)
    variances, level = np.unique(population[kept], return_inverse=True)
    return variances, float(law.ratio) * np.bincount(level, weights[kept]) / weights.sum()


@dataclass(frozen=True)
class SharpLimits(Setting):
    """The estimators in `names`, in one model, on any law with a discrete population."""

    def on(self, law: Any, seed: int) -> Limits:
        if isinstance(law, Empirical):
            return self._fixed(law)
        variances, columns_per_row = positive_levels(law)
        if len(variances) == 0:
            return self._fixed(Empirical([0], 2))
        ratio = columns_per_row.sum()
        bands = IsotropicBands(ROWS, max(1, round(ratio * ROWS)), variances[0], self.least_penalty)
        if len(variances) == 1 and bands.depth <= MAX_DEPTH:
            return self._isotropic(bands, seed)
        found = chain_limits(self, variances, columns_per_row)
        reach, finest = scales(self, variances, columns_per_row)
        # Small matrices do worse still where the spectrum runs down to zero.
        reaches_zero = reach < finest and abs(columns_per_row.sum() - 1) < HARD_EDGE
        if self.shortfall(found) <= 1 or reaches_zero:
            return found
        pooled = self._pooled(variances[::-1], columns_per_row[::-1], seed)
        return min(found, pooled, key=self.shortfall)

    def _fixed(self, law: GramLaw) -> Limits:
        design: Any = design_of(law, law.n)
        positive, nullity = design.eigenvalues, law.n - len(design.eigenvalues)
        spectrum = np.append(positive, 0), np.append(np.ones(len(positive)), nullity)
        found = balanced_bias(self.model, spectrum, self.penalties, self.names, not nullity)
        means = {
            name: SimulatedMean(bias, np.zeros_like(bias), FIT_ROUNDING * abs(bias), self.reps)
            for name, bias in found.items()
        }
        return Limits("one balanced fit", means)

    def _isotropic(self, bands: IsotropicBands, seed: int) -> Limits:
        fits = plain_fits(self.model, bands, self.penalties, ISOTROPIC_REPS, seed)
        means = {}
        for name in self.names:
            mean = average(fits[name].conditional_bias)
            means[name] = replace(mean, allowance=FIT_ROUNDING * self.size(mean.mean))
        return Limits(f"N={bands.n:g}", means)

    def _pooled(self, variances: Floats, columns_per_row: Floats, seed: int) -> Limits:
        """Each round draws afresh, at a size and a count that the one before it chose."""
        first, doublings, effort = _first_size(variances, columns_per_row), 0, 1.0
        for own in independent_seeds(seed, MAX_ROUNDS):
            n = first * 2**doublings
            small, large = (
                self._one_size(Blocks(rows, variances, columns_per_row), times * effort, part)
                for rows, times, part in zip(
                    (n, 2 * n), (2, 1), independent_seeds(own, 2), strict=True
                )
            )
            means = {name: self._limit(small[name], large[name]) for name in self.names}
            noise, gap = self.shares_of_goal(means)
            if (noise + gap).max() <= 1:
                break
            before = doublings, effort
            # Replicates are the cheaper cure for noise. Only larger matrices close a real gap.
            while doublings < MAX_DOUBLINGS and ((gap - noise / 3).max() > 0.3):
                doublings, noise, gap = doublings + 1, noise / 2, gap / 4
            lasting = (gap - noise / 7).clip(0, 0.5)
            wanted = effort * (noise / (0.8 - lasting)).max() ** 2
            effort = min(wanted, BUDGET / DOUBLING_COST**doublings)
            if (doublings, effort) <= before:
                break
        return Limits(f"pooled matrices, N={n} and {2 * n}", means)

    def _limit(self, small: SimulatedMean, large: SimulatedMean) -> SimulatedMean:
        """Doubling N quarters a gap in 1/N². The wider allowance also covers one in 1/N."""
        limit = extrapolate(small, large)
        least = MIN_ALLOWANCE * self.size(limit.mean)
        return replace(limit, allowance=abs(large.mean - small.mean) + least)

    def _one_size(self, blocks: Blocks, effort: float, seed: int) -> dict[str, SimulatedMean]:
        reps = max(MIN_REPS, round(effort * self.reps / 2 / (len(blocks.strata) - 1)))
        found = pooled_bias(self.model, blocks, self.penalties, self.names, reps, seed)
        return {
            name: SimulatedMean(bias, error, np.zeros_like(bias), reps - CONTROLS)
            for name, (bias, error) in found.items()
        }


def _first_size(variances: Floats, columns_per_row: Floats) -> int:
    """Of the sizes near the cheapest, the first that needs the fewest strata."""
    ratio = columns_per_row.sum()
    least = math.ceil(max(POOLED_SIZE / math.sqrt(ratio), MIN_SIDE / min(ratio, 1)))
    sizes = range(least, least + min(least // 2, 50) + 1)
    return min(sizes, key=lambda n: len(Blocks(n, variances, columns_per_row).strata))
