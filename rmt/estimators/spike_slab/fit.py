"""Spike-and-slab regression with the naive, shared and direct priors (Linero, section 4.2)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from rmt._common.checks import Floats, floats_in, one_float, one_of, whole_number
from rmt._common.domains import Domain, between
from rmt.errors import AccuracyError, InputError
from rmt.estimators.inputs import aligned, checked_data
from rmt.estimators.results import Estimate
from rmt.estimators.spike_slab.posterior import (
    MAX_INCLUSION_ERROR,
    MAX_RHAT,
    MAX_START_SIZE,
    MIN_ESS,
    Diagnostics,
    PosteriorSummary,
    sample,
    starting_subsets,
)
from rmt.estimators.spike_slab.regression import Standardised
from rmt.estimators.spike_slab.sampler import MIN_RIDGE, Chains
from rmt.estimators.spike_slab.sweep import SubsetRegression

PRIORS = ("naive", "shared", "direct")
EXPECTED_SIZE = 5
DRAWS, DRAW_BUDGET = 4096, 2**19
MIN_DRAWS, MAX_DRAWS = 2048, 2**23
_SLAB = between(1e-3, 1e3)
_INCLUSION = Domain("above 0 (at least 1e-100) and at most 1", between(1e-100, 1).holds)


@dataclass(frozen=True, eq=False)
class SpikeSlabFit(Estimate):
    """The effect's posterior mean, standard deviation and central 95% interval.

    `draws` has a row for each chain. `inclusion` and `coefficients` are posterior means, one for
    each column of X. The last two fields are the treatment model's, where one was fitted.
    """

    draws: Floats
    inclusion: Floats
    coefficients: Floats
    diagnostics: Diagnostics
    treatment_inclusion: Floats | None
    treatment_diagnostics: Diagnostics | None

    # Arrays have no one answer to ==, and `Estimate`'s would ignore them.
    __eq__, __hash__ = object.__eq__, object.__hash__

    @property
    def converged(self) -> bool:
        return all(d.converged for d in (self.diagnostics, self.treatment_diagnostics) if d)


class SpikeSlab:
    """Covariates and a treatment, whose model is sampled once for any outcomes and priors."""

    @aligned
    def __init__(
        self,
        X: ArrayLike,
        treatment: ArrayLike,
        *,
        prior_inclusion: ArrayLike | None = None,
        slab: float | None = None,
        intercept: bool = True,
        draws: int = DRAWS,
        max_draws: int | None = None,
        seed: int = 0,
    ):
        self._data = data = Standardised(X, treatment, intercept)
        self._prior = _checked_inclusion(prior_inclusion, data.X.shape[1])
        self._slab = None if slab is None else one_float("slab", slab, _SLAB)
        self._draws = whole_number("draws", draws, MIN_DRAWS, MAX_DRAWS)
        most = max(DRAW_BUDGET, self._draws) if max_draws is None else max_draws
        self._max_draws = whole_number("max_draws", most, self._draws, MAX_DRAWS)
        self._seed = whole_number("seed", seed)

    def attempt(self, prior: str, outcome: ArrayLike, phi: ArrayLike | None = None) -> SpikeSlabFit:
        """The last run, converged or not."""
        data, stream = self._data, 1 + PRIORS.index(one_of("prior", prior, PRIORS))
        outcome = checked_data("outcome", outcome, 1, len(data.X))
        inclusion, control, first = self._prior, None, None
        if phi is not None:
            if prior == "naive":
                raise InputError("the naive prior does not use phi; choose shared or direct")
            slopes = data.standard_slopes(phi)
            selected = slopes != 0
        elif prior != "naive":
            first = self._treatment_model
            slopes, selected = first.coefficients, first.inclusion > 0.5
        if prior == "shared":
            inclusion = np.where(selected, 1, inclusion)
        if prior == "direct":
            control = data.X @ slopes
        model, effect_unit, slope_units = data.outcome_model(outcome, control, inclusion)
        found = self._sample(model, stream)
        draws = found.draws * effect_unit
        low, high = np.quantile(draws, [0.025, 0.975]).tolist()
        return SpikeSlabFit(
            *(found.mean * effect_unit, found.sd * effect_unit, low, high),
            draws=draws,
            inclusion=found.inclusion,
            coefficients=found.coefficients * slope_units,
            diagnostics=found.diagnostics,
            treatment_inclusion=first.inclusion if first else None,
            treatment_diagnostics=first.diagnostics if first else None,
        )

    @cached_property
    def _treatment_model(self) -> PosteriorSummary:
        return self._sample(self._data.treatment_model(self._prior), 0)

    @cached_property
    def _candidates(self) -> list[int]:
        # Chains from the empty subset can miss confounders that matter only all together.
        return self._data.matching_pursuit(MAX_START_SIZE)

    def _sample(self, model: SubsetRegression, stream: int) -> PosteriorSummary:
        rng = np.random.default_rng([stream, self._seed])
        ridge = max(1 / (len(self._data.X) * (self._slab or 1) ** 2), MIN_RIDGE)
        starts = starting_subsets(model, self._candidates, rng)
        chains = Chains(model, starts, ridge, self._slab is None, rng)
        return sample(chains, model.degrees, self._draws, self._max_draws, rng)


@aligned
def fit_spike_slab(
    X: ArrayLike,
    treatment: ArrayLike,
    outcome: ArrayLike,
    prior: str = "direct",
    *,
    prior_inclusion: ArrayLike | None = None,
    slab: float | None = None,
    phi: ArrayLike | None = None,
    intercept: bool = True,
    draws: int = DRAWS,
    max_draws: int | None = None,
    seed: int = 0,
) -> SpikeSlabFit:
    """The γ of Y = γA + Xβ + ε for a sparse β, or an AccuracyError if the chains disagree.

    "shared" always includes the covariates that the treatment's own model selects, "direct" adds
    its fitted values as a column, and "naive" does neither. A known `phi` replaces that model.
    `prior_inclusion` is by default 5/P, and at most 1/2. `slab` is the prior standard deviation
    of β_j × sd(X_j) / sd(ε), by default learnt. The run doubles from `draws` up to `max_draws`.
    """
    fit = SpikeSlab(
        X,
        treatment,
        prior_inclusion=prior_inclusion,
        slab=slab,
        intercept=intercept,
        draws=draws,
        max_draws=max_draws,
        seed=seed,
    ).attempt(prior, outcome, phi)
    for name, found in ("treatment", fit.treatment_diagnostics), ("outcome", fit.diagnostics):
        if found and not found.converged:
            raise AccuracyError(
                f"the {name} model's chains have not converged: R-hat is {found.rhat:.3f} (at most "
                f"{MAX_RHAT}), the effective sample size {found.ess:.0f} (at least {MIN_ESS})"
                f" and the error of an inclusion probability {found.inclusion_error:.3f} (at most "
                f"{MAX_INCLUSION_ERROR}); raise max_draws, drop nearly equal columns of X, or "
                "lower prior_inclusion"
            )
    return fit


def _checked_inclusion(value: ArrayLike | None, p: int) -> Floats:
    if value is None:
        return np.full(p, min(EXPECTED_SIZE / p, 0.5))
    prior = floats_in("prior_inclusion", value, _INCLUSION)
    if prior.shape not in ((), (p,)):
        raise InputError(f"prior_inclusion must be one number or {p}, not of shape {prior.shape}")
    return np.broadcast_to(prior, p)
