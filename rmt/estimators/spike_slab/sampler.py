"""A collapsed Gibbs sampler of subsets, in continuous time.

Every indicator is updated at rate 1, so a unit of time is one sweep. Nearly all updates change
nothing, and a chain skips straight to the next one that does.
"""

from typing import NamedTuple

import numpy as np

from rmt._common.checks import Floats
from rmt.estimators.spike_slab.sweep import (
    BLANK,
    EFFECT,
    RESPONSE,
    Indices,
    SubsetRegression,
    Subsets,
    Swept,
)

DRAWS_PER_BATCH = 32
MIN_RIDGE = 1e-10
_MAX_LOG_RIDGE, _LOG_RIDGE_STEP = 6, 0.25
_MAX_MODES = 32
_DISTINCT_MODE = 0.8


class Batch(NamedTuple):
    """A row for each chain: averages over time, then the state at evenly spaced times.

    Given that state, the effect has the mean `centre` and the variance `spread` × the noise's.
    """

    flip_rate: Floats
    inclusion: Floats
    coefficients: Floats
    rss: Floats
    centre: Floats
    spread: Floats


class Chains:
    """`ridge` is fixed, or with `learns_slab` the scale of its prior: ridge × χ²₁, on a grid."""

    def __init__(
        self,
        model: SubsetRegression,
        starts: Subsets,
        ridge: float,
        learns_slab: bool,
        rng: np.random.Generator,
    ):
        self._model, self._rng, self._subsets = model, rng, starts | model.forced
        self._ridge = np.full(len(starts), ridge)
        self._ridge_scale = ridge if learns_slab else None
        self.modes: list[Floats] = []

    def advance(self, sweeps: float, swaps: int = 0) -> Batch:
        if self._ridge_scale is not None:
            self._draw_ridge(self._ridge_scale)
        model, subsets, count = self._model, self._subsets, len(self._subsets)
        state, left = Swept(model, subsets, self._ridge), np.full(count, sweeps)
        for _ in range(swaps):
            self._swap(state)
        flips, (inclusion, coefficients) = np.zeros(count), np.zeros((2, *subsets.shape))
        history = []
        while True:
            rates = state.flip_probabilities()
            cumulative = rates.cumsum(axis=1)
            total = cumulative[:, -1] + 1e-300
            stay = np.minimum(self._rng.standard_exponential(count) / total, left)
            left = left - stay
            flips += stay * total
            inclusion += abs(subsets - rates) * stay[:, None]
            coefficients += state.response * (subsets * stay[:, None])
            rss, hidden = state.diagonal[:, RESPONSE], state.diagonal[:, EFFECT]
            history.append(np.array([left, rss, state.response[:, EFFECT], 1 - hidden]))
            if not left.any():
                break
            chosen = (cumulative > (self._rng.random(count) * total)[:, None]).argmax(axis=1)
            state.flip(np.where(left > 0, chosen, BLANK))

        lefts, *values = np.stack(history, axis=-1)
        times = np.linspace(sweeps, 0, DRAWS_PER_BATCH + 1)[1:, None]
        steps = (lefts[:, None] > times).sum(axis=-1)
        return Batch(
            flips / sweeps,
            inclusion / sweeps,
            coefficients / sweeps,
            *(np.take_along_axis(value, steps, axis=1) for value in values),
        )

    def _swap(self, state: Swept) -> None:
        """Drop a random column and draw its successor, which lets rivals replace one another."""
        optional = self._subsets & ~self._model.forced
        able = optional.any(axis=1)
        dropped = (optional * self._rng.random(optional.shape)).argmax(axis=1)
        state.flip(np.where(able, dropped, BLANK))
        state.flip(np.where(able, self._choose(state.log_odds_of_entry()), BLANK))

    def _choose(self, log_weights: Floats) -> Indices:
        return (log_weights + self._rng.gumbel(size=log_weights.shape)).argmax(axis=1)

    def _draw_ridge(self, scale: float) -> None:
        logs = np.arange(np.log(MIN_RIDGE / scale), _MAX_LOG_RIDGE, _LOG_RIDGE_STEP)
        ridges = scale * np.exp(logs)
        heights = self._model.log_likelihoods(self._subsets, ridges) + (logs - np.exp(logs)) / 2
        self._ridge = ridges[self._choose(heights)]

    def note_modes(self, inclusion: Floats) -> None:
        """Remember each chain's inclusion probabilities, if they contradict all those noted."""
        for row in inclusion:
            is_new = all(abs(row - mode).max() > _DISTINCT_MODE for mode in self.modes)
            if is_new and len(self.modes) < _MAX_MODES:
                self.modes.append(row)

    def jump(self, tries: int) -> None:
        """Metropolis moves between modes that single flips do not connect.

        A move flips all the columns in which the nearest mode differs from another one. It is its
        own inverse, provided that the other mode is then the nearest.
        """
        if len(self.modes) < 2:
            return
        modes, subsets, count = np.array(self.modes) > 0.5, self._subsets, len(self._subsets)
        signs, sizes = 2.0 * modes.T, modes.sum(axis=1)
        height = self._model.log_posterior(subsets, self._ridge)
        for _ in range(tries):
            source = (sizes - subsets @ signs).argmin(axis=1)
            target = (source + self._rng.integers(1, len(modes), count)) % len(modes)
            proposal = subsets ^ modes[source] ^ modes[target]
            proposed = self._model.log_posterior(proposal, self._ridge)
            accepted = (sizes - proposal @ signs).argmin(axis=1) == target
            accepted &= height - proposed < self._rng.standard_exponential(count)
            subsets[accepted], height[accepted] = proposal[accepted], proposed[accepted]
