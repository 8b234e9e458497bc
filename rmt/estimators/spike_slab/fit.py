"""Spike-and-slab regression with the naive, shared and direct priors (Linero, section 4.2)."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, get_args

import numpy as np

from rmt._common.checks import Floats, floats_in, one_float, one_of, whole_number
from rmt._common.domains import Domain, between
from rmt._common.types import Real, RealArray, Reals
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

SparsePrior = Literal["naive", "shared", "direct"]
PRIORS: tuple[SparsePrior, ...] = get_args(SparsePrior)
EXPECTED_SIZE = 5
DRAWS, DRAW_BUDGET = 4096, 2**19
MIN_DRAWS, MAX_DRAWS = 2048, 2**23
_SLAB = between(1e-3, 1e3)
_INCLUSION = Domain("above 0 (at least 1e-100) and at most 1", between(1e-100, 1).holds)


@dataclass(frozen=True, eq=False)
class SpikeSlabFit(Estimate):
    """The posterior of the effect γ and of the slopes β, from `fit_spike_slab`.

    Attributes
    ----------
    estimate, se : float
        The posterior mean and standard deviation of γ.
    low, high : float
        The 2.5% and 97.5% quantiles of the draws.
    draws : ndarray
        Draws of γ, a row for each of the 16 chains.
    inclusion, coefficients : ndarray
        Pr(β_j ≠ 0) and E(β_j), for each column of X. Under the direct prior, β is what the extra
        column leaves.
    diagnostics : Diagnostics
        The outcome model's.
    treatment_inclusion : ndarray or None
        Pr(φ_j ≠ 0), if a treatment model was fitted.
    treatment_diagnostics : Diagnostics or None
        That model's.

    Examples
    --------
    >>> import numpy as np
    >>> from rmt.estimators import fit_spike_slab
    >>> rng = np.random.default_rng(0)
    >>> X = rng.standard_normal((100, 4))
    >>> a = X[:, 0] + rng.standard_normal(100)
    >>> y = a + 2 * X[:, 1] + rng.standard_normal(100)
    >>> np.flatnonzero(fit_spike_slab(X, a, y).treatment_inclusion > 0.9)
    array([0])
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
        """Whether every fitted model passes its `Diagnostics`."""
        return all(d.converged for d in (self.diagnostics, self.treatment_diagnostics) if d)


class SpikeSlab:
    """Covariates and a treatment, whose model is sampled once for any outcomes and priors.

    Parameters
    ----------
    X, treatment : array
        As in `fit_spike_slab`.
    prior_inclusion : float or array, optional
        As in `fit_spike_slab`.
    slab : float, optional
        As in `fit_spike_slab`.
    intercept : bool
        As in `fit_spike_slab`.
    draws, max_draws, seed : int
        As in `fit_spike_slab`.

    Examples
    --------
    >>> import numpy as np
    >>> from rmt.estimators import SpikeSlab
    >>> rng = np.random.default_rng(0)
    >>> X = rng.standard_normal((100, 4))
    >>> a = X[:, 0] + rng.standard_normal(100)
    >>> y = a + 2 * X[:, 1] + rng.standard_normal(100)
    >>> model = SpikeSlab(X, a)
    >>> [model.attempt(prior, y).converged for prior in ("shared", "direct")]
    [True, True]
    """

    @aligned
    def __init__(
        self,
        X: RealArray,
        treatment: RealArray,
        *,
        prior_inclusion: Reals | None = None,
        slab: Real | None = None,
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

    def attempt(
        self, prior: SparsePrior, outcome: RealArray, phi: RealArray | None = None
    ) -> SpikeSlabFit:
        """The last run, even where `fit_spike_slab` would raise: check its `converged`.

        Parameters
        ----------
        prior : {"naive", "shared", "direct"}
            As in `fit_spike_slab`.
        outcome, phi : array
            As in `fit_spike_slab`.

        Returns
        -------
        SpikeSlabFit

        Examples
        --------
        >>> import numpy as np
        >>> from rmt.estimators import SpikeSlab
        >>> rng = np.random.default_rng(0)
        >>> X = rng.standard_normal((100, 4))
        >>> a = X[:, 0] + rng.standard_normal(100)
        >>> y = a + 2 * X[:, 1] + rng.standard_normal(100)
        >>> SpikeSlab(X, a).attempt("naive", y).converged
        True
        """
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
    X: RealArray,
    treatment: RealArray,
    outcome: RealArray,
    prior: SparsePrior = "direct",
    *,
    prior_inclusion: Reals | None = None,
    slab: Real | None = None,
    phi: RealArray | None = None,
    intercept: bool = True,
    draws: int = DRAWS,
    max_draws: int | None = None,
    seed: int = 0,
) -> SpikeSlabFit:
    """The posterior of γ in Y = γA + Xβ + ε, when few covariates matter.

    Each β_j is zero, or is drawn from a normal slab (Linero, section 4.2). The intercept and γ have
    flat priors, and the noise variance σ² has the prior 1/σ². The treatment model A = Xφ + ν has
    the same priors, and is fitted first. No result depends on the units of X, A or Y.

    Parameters
    ----------
    X : array of shape (N, P)
        The covariates: at least 8 rows, and at most 50,000 columns and 50 million entries.
    treatment, outcome : array of shape (N,)
        A and Y.
    prior : {"direct", "shared", "naive"}
        "direct" adds the column X·E(φ | A), with a flat prior. "shared" always includes the
        covariates with Pr(φ_j ≠ 0 | A) > 1/2. "naive" ignores the treatment model.
    prior_inclusion : float or array of shape (P,), optional
        The prior Pr(β_j ≠ 0); 1 forces a column in. By default 5/P, and at most 1/2.
    slab : float, optional
        The slab's standard deviation for β_j · sd(X_j)/σ, from 0.001 to 1000. By default it is
        learnt: 1/slab² has a χ²₁ prior, on a fine grid.
    phi : array of shape (P,), optional
        Known coefficients of A on X, in the place of the treatment model.
    intercept : bool
        Without one, root mean squares replace standard deviations.
    draws : int
        The length of the first run, over all chains. At least 2048.
    max_draws : int, optional
        The run doubles until it converges, up to this length. By default 2¹⁹, or `draws` if more.
    seed : int
        One seed gives one result.

    Returns
    -------
    SpikeSlabFit

    Raises
    ------
    AccuracyError
        If a model fails its `Diagnostics` at `max_draws`, or holds more than 300 covariates.

    Examples
    --------
    >>> import numpy as np
    >>> from rmt.estimators import fit_spike_slab
    >>> rng = np.random.default_rng(0)
    >>> X = rng.standard_normal((100, 4))
    >>> a = X[:, 0] + rng.standard_normal(100)
    >>> y = a + 2 * X[:, 1] + rng.standard_normal(100)
    >>> fit = fit_spike_slab(X, a, y)
    >>> fit.low < 1 < fit.high
    True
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


def _checked_inclusion(value: Reals | None, p: int) -> Floats:
    if value is None:
        return np.full(p, min(EXPECTED_SIZE / p, 0.5))
    prior = floats_in("prior_inclusion", value, _INCLUSION)
    if prior.shape not in ((), (p,)):
        raise InputError(f"prior_inclusion must be one number or {p}, not of shape {prior.shape}")
    return np.broadcast_to(prior, p)
