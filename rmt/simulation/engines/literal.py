"""The literal engine: draw each data set and fit it with the array estimators."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from rmt._common.checks import Floats
from rmt._common.variants import Variant
from rmt.estimators import Adjustment
from rmt.estimators.ridge.given_penalty import Fit
from rmt.estimators.ridge.penalties import Penalties
from rmt.simulation.engines.results import Replicates, Simulation
from rmt.simulation.models.random_effects import Data, Model, draw


def literal_replicates(
    model: Model, penalties: Penalties, rng: np.random.Generator, count: int
) -> Simulation:
    return Simulation.joined([_fit_all(model, penalties, draw(model, rng)) for _ in range(count)])


def literal_errors(
    model: Model, penalties: Penalties, names: Sequence[str], rng: np.random.Generator
) -> Floats:
    """The errors alone, of these estimators in one data set."""
    data = draw(model, rng)
    fit = _fitter(data, penalties)
    return np.array([fit(name, data.outcome).estimate for name in names]) - model.gamma


def _fitter(data: Data, penalties: Penalties) -> Callable[[Any, Floats], Fit]:
    shared = Adjustment(data.X, data.treatment, intercept=False)
    return partial(
        shared.fit, lam=penalties.outcome, lam_treatment=penalties.treatment, phi=data.phi
    )


def _fit_all(model: Model, penalties: Penalties, data: Data) -> Simulation:
    fit_outcome = _fitter(data, penalties)
    expected_outcome = model.gamma * data.treatment + model.omega * (data.X @ data.phi)

    def fit(variant: Variant) -> Replicates:
        observed, expected = (
            fit_outcome(variant.name, outcome) for outcome in (data.outcome, expected_outcome)
        )
        error, bias = observed.estimate - model.gamma, expected.estimate - model.gamma
        return Replicates(*np.atleast_2d(error, bias, observed.posterior_sd))

    return Simulation.of(fit)
