"""The literal engine: draw each data set and fit it with the array estimators."""

import numpy as np

from rmt._common.variants import Variant
from rmt.estimators import Adjustment
from rmt.estimators.ridge.penalties import Penalties
from rmt.simulation.engines.results import Replicates, Simulation
from rmt.simulation.models.random_effects import Data, Model, draw


def literal_replicates(
    model: Model, penalties: Penalties, rng: np.random.Generator, count: int
) -> Simulation:
    return Simulation.joined([_fit_all(model, penalties, draw(model, rng)) for _ in range(count)])


def _fit_all(model: Model, penalties: Penalties, data: Data) -> Simulation:
    adjustment = Adjustment(data.X, data.treatment, intercept=False)
    expected_outcome = model.gamma * data.treatment + model.omega * (data.X @ data.phi)

    def fit(variant: Variant) -> Replicates:
        observed, expected = (
            adjustment.fit(
                variant.name,
                outcome,
                penalties.outcome,
                lam_treatment=penalties.treatment,
                phi=data.phi,
            )
            for outcome in (data.outcome, expected_outcome)
        )
        error, bias = observed.estimate - model.gamma, expected.estimate - model.gamma
        return Replicates(*np.atleast_2d(error, bias, observed.posterior_sd))

    return Simulation.of(fit)
