"""The prior that a model's own priors put on the selection bias Δ: theory/induced-priors.md."""

import inspect
from collections.abc import Callable
from typing import Literal

import numpy as np

from rmt._common.checks import Floats, one_of
from rmt._common.types import RealArray, Reals
from rmt.errors import InputError
from rmt.simulation.parallel.replication import replicate
from rmt.simulation.priors.bart import sum_of_trees
from rmt.simulation.priors.linear import ridge, spike_and_slab
from rmt.simulation.priors.population import CovariatePopulation, PriorSampler
from rmt.simulation.priors.process import gaussian_process

PriorName = Literal["ridge", "spike-and-slab", "gp", "bart"]
PRIORS: dict[PriorName, Callable[..., PriorSampler]] = {
    "ridge": ridge,
    "spike-and-slab": spike_and_slab,
    "gp": gaussian_process,
    "bart": sum_of_trees,
}


def hyperparameters(prior: PriorName) -> list[str]:
    return list(inspect.signature(PRIORS[one_of("prior", prior, PRIORS)]).parameters)[1:]


def draw_selection_bias(
    prior: PriorName,
    covariates: int | RealArray,
    *,
    reps: int = 1000,
    seed: int = 0,
    phi_variance: float | None = None,
    beta_variance: float | None = None,
    treatment_noise: float | None = None,
    a: float | None = None,
    omega: float | None = None,
    phi: Reals | None = None,
    phi_inclusion: float | None = None,
    beta_inclusion: float | None = None,
    bandwidth: Reals | None = None,
    intercept: float | None = None,
    propensity: RealArray | None = None,
    trees: int | None = None,
    base: float | None = None,
    power: float | None = None,
) -> Floats:
    """Draws of the selection bias Δ from the prior that a model's own priors imply.

    Under "ridge" and "spike-and-slab", Δ = aφᵀΣβ/(σ_a² + φᵀΣφ) (Linero, Proposition 1). Under "gp"
    and "bart" the treatment is binary with propensity φ(x), and Δ = Cov(β, φ)/E φ.

    A setting left at None takes its prior's default, which is our own choice. One that the prior
    does not take is refused. The linear priors are "ridge" and "spike-and-slab".

    Parameters
    ----------
    prior : {"ridge", "spike-and-slab", "gp", "bart"}
        "gp" is a Gaussian process, and "bart" is Bayesian additive regression trees.
    covariates : int or array of shape (N, P)
        A number of independent standard normal covariates, or a matrix whose rows are the
        population. Its columns are centred but not rescaled.
    reps, seed : int
        The number of draws, and the seed that fixes them.
    phi_variance : float, optional
        Of each coefficient or slab under the linear priors (1), or of Φ⁻¹(φ(x)) under "bart" (9/4).
    beta_variance : float, optional
        Of each coefficient or slab (1), or of β(x) under "gp" (1) and "bart" (1/16).
    treatment_noise, a : float, optional
        Linear priors: σ_a², and the treatment's level. Both default to 1.
    omega : float, optional
        Linear priors: centres β on ωφ, which keeps Δ from vanishing. It defaults to 0.
    phi : float or array of length P, optional
        Fixed coefficients of the treatment. The linear priors draw them otherwise. Under "gp" the
        propensity is Φ(intercept + xᵀφ), and they default to 1/√P.
    phi_inclusion, beta_inclusion : float, optional
        "spike-and-slab": the chance that a coefficient is not 0. It defaults to 5/P, at most 1.
    bandwidth : float or array of length P, optional
        "gp": H's diagonal in the kernel exp(−(x − x′)ᵀH⁻¹(x − x′)/2). It defaults to 1.
    intercept : float, optional
        "gp" and "bart": of the propensity, on the probit scale. It defaults to 0.
    propensity : array of length N, optional
        "gp" and "bart": your own, one for each row of the matrix.
    trees : int, optional
        "bart": in each of β and Φ⁻¹(φ). It defaults to 200.
    base, power : float, optional
        "bart": a node at depth d splits with chance base/(1 + d)^power. They default to 0.95 and 2.

    Returns
    -------
    array of length `reps`

    Examples
    --------
    >>> import rmt
    >>> [f"{rmt.draw_selection_bias('ridge', p, reps=200).std():.1g}" for p in (1, 50)]
    ['0.4', '0.1']
    """
    options = {
        "phi_variance": phi_variance,
        "beta_variance": beta_variance,
        "treatment_noise": treatment_noise,
        "a": a,
        "omega": omega,
        "phi": phi,
        "phi_inclusion": phi_inclusion,
        "beta_inclusion": beta_inclusion,
        "bandwidth": bandwidth,
        "intercept": intercept,
        "propensity": propensity,
        "trees": trees,
        "base": base,
        "power": power,
    }
    settings = {name: value for name, value in options.items() if value is not None}
    taken = hyperparameters(prior)
    if unknown := [name for name in settings if name not in taken]:
        raise InputError(f"the {prior} prior takes {', '.join(taken)}, not {', '.join(unknown)}")
    sampler = PRIORS[prior](CovariatePopulation(covariates), **settings)
    return np.concatenate(replicate(sampler.draw, reps, block=sampler.block, seed=seed))
