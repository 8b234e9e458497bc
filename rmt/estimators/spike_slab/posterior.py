"""One spike-and-slab regression: start the chains apart, and run them until they agree."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rmt._common.checks import Floats
from rmt.estimators.convergence import effective_sample_size, split_rhat
from rmt.estimators.spike_slab.sampler import DRAWS_PER_BATCH, Batch, Chains
from rmt.estimators.spike_slab.sweep import RESPONSE, SubsetRegression, Subsets

CHAINS = 16
MAX_RHAT, MIN_ESS, MAX_INCLUSION_ERROR = 1.01, 1000, 0.03
MAX_START_SIZE = 24
_BURN_IN_SWEEPS = 3.0
_FLIPS_PER_BATCH, _MAX_BATCH_SWEEPS = 12, 50
_MAX_JUMPS, _SWAPS = 4, 6


@dataclass(frozen=True)
class Diagnostics:
    """Three checks that the chains of a spike-and-slab model agree.

    Attributes
    ----------
    rhat : float
        The largest split R-hat of γ and of log σ², for location and spread. At most 1.01 passes.
    ess : float
        The smaller effective sample size of γ and of log σ². At least 1000 passes.
    inclusion_error : float
        The largest Monte Carlo standard error of an inclusion probability. At most 0.03 passes.

    Examples
    --------
    >>> from rmt.estimators import Diagnostics
    >>> Diagnostics(rhat=1.002, ess=600, inclusion_error=0.01).converged
    False
    """

    rhat: float
    ess: float
    inclusion_error: float

    @property
    def converged(self) -> bool:
        """Whether all three checks pass."""
        precise = self.ess >= MIN_ESS and self.inclusion_error <= MAX_INCLUSION_ERROR
        return precise and self.rhat <= MAX_RHAT


class PosteriorSummary(NamedTuple):
    """In the units of the `SubsetRegression`. `mean`, `sd` and `draws` are the effect's."""

    mean: float
    sd: float
    draws: Floats
    inclusion: Floats
    coefficients: Floats
    diagnostics: Diagnostics


def starting_subsets(
    model: SubsetRegression, candidates: list[int], rng: np.random.Generator
) -> Subsets:
    """Empty subsets, random ones, and ones that begin the list of `candidates`."""
    starts = np.zeros((CHAINS, model.width), bool)
    p, quarter = model.width + RESPONSE, CHAINS // 4
    for start in starts[:quarter]:
        start[rng.choice(p, min(p, MAX_START_SIZE, model.degrees // 2), replace=False)] = True
    for i, start in enumerate(starts[2 * quarter :], 1):
        start[candidates[: -(-i * len(candidates) // (2 * quarter))]] = True
    return starts


def sample(
    chains: Chains, degrees: int, draws: int, max_draws: int, rng: np.random.Generator
) -> PosteriorSummary:
    """A run that has not converged becomes the warm-up of one twice as long, up to `max_draws`."""
    for _ in range(2):
        run = chains.advance(_BURN_IN_SWEEPS)
    per_batch = CHAINS * DRAWS_PER_BATCH
    batches, swaps = -(-draws // per_batch), 0
    while True:
        sweeps = 1 / max(run.flip_rate.mean() / _FLIPS_PER_BATCH, 1 / _MAX_BATCH_SWEEPS)
        chains.note_modes(run.inclusion)
        chains.jump(4 * len(chains.modes))
        run = _run(chains, batches, sweeps, swaps)
        posterior = _summary(run, degrees, rng)
        batches *= 2
        if posterior.diagnostics.converged or batches * per_batch > max_draws:
            return posterior
        if posterior.diagnostics.inclusion_error > MAX_INCLUSION_ERROR:
            swaps = _SWAPS


def _run(chains: Chains, batches: int, sweeps: float, swaps: int) -> Batch:
    sums, states = [np.zeros(())] * 3, []
    for _ in range(batches):
        chains.jump(min(len(chains.modes) - 1, _MAX_JUMPS))
        batch = chains.advance(sweeps, swaps)
        sums = [total + part for total, part in zip(sums, batch[:3], strict=True)]
        states.append(batch[3:])
    return Batch(*(total / batches for total in sums), *np.concatenate(states, -1))


def _summary(run: Batch, degrees: int, rng: np.random.Generator) -> PosteriorSummary:
    noise = run.rss / rng.chisquare(degrees, run.rss.shape)
    draws = run.centre + np.sqrt(noise * run.spread) * rng.standard_normal(noise.shape)
    watched = draws, np.log(noise)
    diagnostics = Diagnostics(
        max(map(split_rhat, watched)),
        min(map(effective_sample_size, watched)),
        float(run.inclusion.std(axis=0, ddof=1).max() / CHAINS**0.5),
    )
    # Averages of exact conditional moments are more precise than the moments of the draws.
    variance = run.centre.var() + np.mean(run.rss * run.spread) / (degrees - 2)
    inclusion, coefficients = (x.mean(axis=0)[:RESPONSE] for x in (run.inclusion, run.coefficients))
    mean, sd = float(run.centre.mean()), float(np.sqrt(variance))
    return PosteriorSummary(mean, sd, draws, inclusion.clip(0, 1), coefficients, diagnostics)
