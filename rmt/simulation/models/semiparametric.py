"""The nonlinear data models of Linero's sections 4.3 and 5.2."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack
from scipy.special import ndtr

from rmt._common.checks import Floats
from rmt.estimators.gp.posterior import gaussian_kernel, squared_distances


class EffectData(NamedTuple):
    """`effect` is the treatment's, averaged over these rows."""

    X: Floats
    treatment: Floats
    outcome: Floats
    effect: float
    propensity: Floats | None = None


class EffectDataSets(list[EffectData]):
    @property
    def truth(self) -> Floats:
        return np.array([sample.effect for sample in self])


def binary_sample(
    rng: np.random.Generator, n: int, p: int, nonlinear: bool, heterogeneous: bool
) -> EffectData:
    """Equation (4), which adapts a model of Hahn, Murray and Carvalho. It needs p ≥ 5."""
    X = rng.standard_normal((n, p))
    X[:, 1], X[:, 3] = rng.integers(0, 2, n), rng.integers(1, 4, n)
    x1, x2, x3, x4, x5 = X.T[:5]
    mu = 5 - 3 * x4 + (6 * abs(x3 - 1) - 6 if nonlinear else 1 + x1 * x3)
    tau = 1 + 2 * x2 * x5 if heterogeneous else np.full(n, 3.0)
    propensity = 0.8 * ndtr(3 * mu / mu.std(ddof=1) - x1 / 2) + 0.1
    treatment = (rng.random(n) < propensity).astype(float)
    outcome = mu + treatment * tau + rng.standard_normal(n)
    return EffectData(X, treatment, outcome, float(tau.mean()), propensity)


def manifold_sample(rng: np.random.Generator, n: int, p: int, noise_sd: float) -> EffectData:
    """Covariates near a random curve, and a continuous treatment whose effect is 1."""
    X = process_draws(rng, rng.standard_normal((n, 1)), p) + noise_sd * rng.standard_normal((n, p))
    X /= X.std(axis=0, ddof=1)
    confounder, prognosis = process_draws(rng, X, 2).T
    treatment = confounder + rng.standard_normal(n)
    return EffectData(
        X, treatment, prognosis + confounder + treatment + rng.standard_normal(n), 1.0
    )


def process_draws(rng: np.random.Generator, X: Floats, count: int) -> Floats:
    """Columns of independent Gaussian processes at X's rows, with kernel exp(−‖x − x′‖²)."""
    # Pivoting takes a singular kernel as it is, and stops at its rank.
    kernel = gaussian_kernel(squared_distances(X))
    factor, pivots, rank, _ = lapack.dpstrf(kernel.T, tol=1e-10, lower=True, overwrite_a=True)
    # As many numbers whatever the rank, so that rounding cannot shift the random stream.
    draws = np.tril(factor[:, :rank]) @ rng.standard_normal((len(X), count))[:rank]
    return draws[np.argsort(pivots)]
