"""The prior that a model's own priors put on the selection bias Δ: theory/induced-priors.md."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from rmt._common.checks import Floats, one_of
from rmt.errors import InputError
from rmt.simulation.parallel.replication import replicate
from rmt.simulation.priors.bart import sum_of_trees
from rmt.simulation.priors.linear import ridge, spike_and_slab
from rmt.simulation.priors.population import CovariatePopulation, PriorSampler
from rmt.simulation.priors.process import gaussian_process

PRIORS: dict[str, Callable[..., PriorSampler]] = {
    "ridge": ridge,
    "spike-and-slab": spike_and_slab,
    "gp": gaussian_process,
    "bart": sum_of_trees,
}


def hyperparameters(prior: str) -> list[str]:
    return list(inspect.signature(PRIORS[one_of("prior", prior, PRIORS)]).parameters)[1:]


def draw_selection_bias(
    prior: str, covariates: Any, *, reps: int = 1000, seed: int = 0, **settings: Any
) -> Floats:
    """`reps` draws of Δ under the prior "ridge", "spike-and-slab", "gp" or "bart".

    `covariates` is a number of independent standard normal covariates, or a matrix whose rows are
    the population. docs/selection-bias.md lists each prior's `settings`.
    """
    taken = hyperparameters(prior)
    if unknown := [name for name in settings if name not in taken]:
        raise InputError(f"the {prior} prior takes {', '.join(taken)}, not {', '.join(unknown)}")
    sampler = PRIORS[prior](CovariatePopulation(covariates), **settings)
    return np.concatenate(replicate(sampler.draw, reps, block=sampler.block, seed=seed))
