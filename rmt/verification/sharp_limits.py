"""The estimators' limiting biases on a law, simulated finely enough to show an error of 0.5%."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from rmt._common.checks import Floats, floats
from rmt._common.design import FixedDesign
from rmt.errors import InputError
from rmt.estimators.ridge.penalties import Penalties
from rmt.simulation.engines.pooled import balanced_bias, isotropic_fits, lanczos_biases, pooled_bias
from rmt.simulation.ensembles.band_models import IsotropicBands
from rmt.simulation.ensembles.designs import design_of
from rmt.simulation.ensembles.lanczos_spectra import ROWS, LanczosSpectrum
from rmt.simulation.ensembles.pooled_spectra import CONTROLS, Blocks
from rmt.simulation.models.random_effects import Model
from rmt.simulation.parallel.replication import independent_seeds
from rmt.theory import Empirical, GramLaw, SampleCovariance
from rmt.verification.extrapolation import GROWTH, SimulatedMean, average, extrapolate
from rmt.verification.report import NEAR_ZERO

RATIO_LIMIT = 1000
QUANTILES = 200
# For Σ = σ²I, a fit costs the columns that its penalty reaches, whatever N is.
# At r = 1 this penalty, times σ², reaches 10,000 of them.
DEEPEST_PENALTY = 1.6e-5
ISOTROPIC_REPS = 16
# At 10¹⁵ rows a fit is normal and has almost no noise, so a wide t interval costs nothing.
LANCZOS_REPS = 4
LANCZOS_COST_PER_REP = 1.5e7
STEP_GROWTH = 1.5
HARD_EDGE = 0.05
TINY = np.finfo(float).tiny
# √(NP) of the smaller pooled matrices, and their least side.
POOLED_SIZE = 48
MIN_SIDE = 12
# A jackknife with controls needs this many replicates for its t interval to hold.
MIN_REPS = 40
# Matrices grow, and then replicates are added, until the allowance and this many standard errors
# are within the goal: 4.5 for the tolerance in a long report, and 2.5 so that a miss is rare.
GOAL, MARGIN = 0.005, 7
MAX_DOUBLINGS, MAX_ROUNDS = 2, 3
# The most that one round may cost, in first rounds. Doubling a matrix costs about five times.
BUDGET, DOUBLING_COST = 30, 5
# Gaps of opposite signs can cancel in the step between two sizes, so this share is always allowed.
MIN_ALLOWANCE = 0.0002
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


class Limits(NamedTuple):
    method: str
    means: dict[str, SimulatedMean]


@dataclass(frozen=True)
class SharpLimits:
    """The estimators in `names`, in one model, on any law with a discrete population."""

    names: Sequence[str]
    penalties: Penalties
    eta: float
    omega: float
    reps: int

    def on(self, law: Any, seed: int) -> Limits:
        if isinstance(law, Empirical):
            return self._fixed(law)
        population, weights = floats("population", law.population), floats("weights", law.weights)
        kept = (population > 0) & (weights > 0)
        variances, level = np.unique(population[kept], return_inverse=True)
        columns_per_row = float(law.ratio) * np.bincount(level, weights[kept]) / weights.sum()
        if len(variances) == 0:
            return self._fixed(Empirical([0], 2))
        if len(variances) == 1:
            return self._isotropic(variances[0], columns_per_row[0], seed)
        spectrum = LanczosSpectrum.reaching(variances, columns_per_row, self._least_penalty)
        return self._lanczos(spectrum, seed) or self._pooled(
            variances[::-1], columns_per_row[::-1], seed
        )

    @property
    def _model(self) -> Model:
        # The engines below take the covariates apart from the model.
        return Model(FixedDesign(2, 1, np.ones(1)), 2, self.eta, self.omega, 1, "gaussian")

    @property
    def _least_penalty(self) -> float:
        return float(min(self.penalties.outcome.min(), self.penalties.treatment.min()))

    def _lanczos(self, full: LanczosSpectrum, seed: int) -> Limits | None:
        """Runs of more and more steps, until two agree. None if that would cost too much."""
        affordable = int(full.steps * (LANCZOS_COST_PER_REP * self.reps / full.cost) ** (1 / 3))
        last = min(affordable, round(STEP_GROWTH * full.steps))
        steps = [round(last / STEP_GROWTH**k) for k in range(8, -1, -1)]
        # Far short of the steps that the worst spectrum needs, two runs can agree and be wrong.
        steps = [count for count in steps if count >= max(full.steps / 12, 8)]
        # A long, wide population gains nothing by stopping early, and its pooled fits are cheap.
        if len(steps) < 2 or (affordable < full.steps and len(full.variances) > full.levels):
            return None
        seeds = independent_seeds(seed, len(steps))
        fit = partial(lanczos_biases, self._model, penalties=self.penalties, names=self.names)
        shortest = replace(full, steps=steps[0], levels=full.levels - 1)
        before = fit(shortest, reps=LANCZOS_REPS, seed=seeds[0])
        noise = {name: draws.std(axis=0, ddof=1) for name, draws in before.items()}
        earlier = 0.0
        for count, own in zip(steps[1:], seeds[1:], strict=True):
            found = fit(replace(full, steps=count), reps=1, seed=own)
            sizes = {name: self._size(found[name][0]) for name in found}
            changes = {name: abs(found[name][0] - before[name][0]) for name in found}
            largest = max((changes[name] / (sizes[name] + TINY)).max() for name in found)
            # Twice the change covers a gap in 1/steps. Changes that fall fast leave less to come.
            to_come = 2 * min(1, 2 * largest / earlier) if earlier else 2
            means = {
                name: SimulatedMean(
                    bias,
                    noise[name],
                    to_come * changes[name] + MIN_ALLOWANCE * sizes[name],
                    LANCZOS_REPS,
                )
                for name, (bias,) in found.items()
            }
            # The first change also holds that of the levels, so it says nothing of the rate.
            before, earlier = (
                found,
                largest if count > steps[1] or len(full.variances) < full.levels else 0.0,
            )
            share = self._shares_of_goal(means).sum(axis=0).max()
            if share <= (0.8 if count == last else 0.4):
                break
        # Small matrices do worse still where the spectrum runs down to zero.
        if share > 0.8 and abs(full.columns_per_row.sum() - 1) > HARD_EDGE:
            return None
        return Limits(f"balanced fit, N={ROWS:g}", means)

    def _fixed(self, law: GramLaw) -> Limits:
        design: Any = design_of(law, law.n)
        found = balanced_bias(self._model, design.eigenvalues, law.n, self.penalties, self.names)
        means = {
            name: SimulatedMean(bias, np.zeros_like(bias), FIT_ROUNDING * abs(bias), self.reps)
            for name, bias in found.items()
        }
        return Limits("one balanced fit", means)

    def _isotropic(self, variance: float, ratio: float, seed: int) -> Limits:
        """Plain fits, along a band that is cut at two depths where a penalty reaches past them."""
        n, runs = int(ROWS), []
        for deeper, own in zip((1, GROWTH), independent_seeds(seed, 2), strict=True):
            reach = max(self._least_penalty, variance * DEEPEST_PENALTY / deeper**2)
            bands = IsotropicBands(n, max(1, round(ratio * n)), variance, reach)
            runs.append(isotropic_fits(self._model, bands, self.penalties, ISOTROPIC_REPS, own))
        means = {}
        for name in self.names:
            limit = extrapolate(*(average(fits[name].conditional_bias) for fits in runs))
            rounding = FIT_ROUNDING * self._size(limit.mean)
            means[name] = replace(limit, allowance=limit.allowance + rounding)
        return Limits(f"N={n:g}", means)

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
            noise, gap = self._shares_of_goal(means)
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
        least = MIN_ALLOWANCE * self._size(limit.mean)
        return replace(limit, allowance=abs(large.mean - small.mean) + least)

    def _size(self, bias: Floats) -> Floats:
        return np.maximum(abs(bias), NEAR_ZERO * abs(self.omega))

    def _one_size(self, blocks: Blocks, effort: float, seed: int) -> dict[str, SimulatedMean]:
        reps = max(MIN_REPS, round(effort * self.reps / 2 / (len(blocks.strata) - 1)))
        found = pooled_bias(self._model, blocks, self.penalties, self.names, reps, seed)
        return {
            name: SimulatedMean(bias, error, np.zeros_like(bias), reps - CONTROLS)
            for name, (bias, error) in found.items()
        }

    def _shares_of_goal(self, means: dict[str, SimulatedMean]) -> Floats:
        """Of each row's noise and of its allowance. No formula has a say in how much is drawn."""
        bias, error, allowance = np.hstack(
            [[mean.mean, mean.standard_error, mean.allowance] for mean in means.values()]
        )
        goal = GOAL * self._size(bias) if self.omega else 1
        return np.array([MARGIN * error, allowance]) / goal


def _first_size(variances: Floats, columns_per_row: Floats) -> int:
    """Of the sizes near the cheapest, the first that needs the fewest strata."""
    ratio = columns_per_row.sum()
    least = math.ceil(max(POOLED_SIZE / math.sqrt(ratio), MIN_SIDE / min(ratio, 1)))
    sizes = range(least, least + min(least // 2, 50) + 1)
    return min(sizes, key=lambda n: len(Blocks(n, variances, columns_per_row).strata))
