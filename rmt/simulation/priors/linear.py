"""Δ(a) = a φᵀΣβ/(σ_a² + φᵀΣφ) under ridge and spike-and-slab priors."""

from typing import Any

import numpy as np

from rmt._common.checks import Floats, one_float
from rmt._common.domains import PROBABILITY
from rmt.simulation.limits import PARAMETER, VARIANCE
from rmt.simulation.priors.population import (
    LARGE_BLOCK,
    CovariatePopulation,
    PriorSampler,
    refuse_beside,
)

EXPECTED_SUPPORT = 5
BLOCK_ENTRIES = 500_000


def ridge(
    population: CovariatePopulation,
    phi_variance: float | None = None,
    beta_variance: float = 1,
    treatment_noise: float = 1,
    a: float = 1,
    omega: float = 0,
    phi: Any = None,
) -> PriorSampler:
    phi_inclusion = 1 if phi is None else None
    return spike_and_slab(
        population, phi_inclusion, 1, phi_variance, beta_variance, treatment_noise, a, omega, phi
    )


def spike_and_slab(
    population: CovariatePopulation,
    phi_inclusion: float | None = None,
    beta_inclusion: float | None = None,
    phi_variance: float | None = None,
    beta_variance: float = 1,
    treatment_noise: float = 1,
    a: float = 1,
    omega: float = 0,
    phi: Any = None,
) -> PriorSampler:
    """β = ωφ + b, where φ and b have independent entries; a given `phi` takes its prior's place."""
    p = population.p
    if phi is not None:
        refuse_beside("phi", phi_inclusion=phi_inclusion, phi_variance=phi_variance)
        phi = population.per_covariate("phi", phi)
    in_phi, in_beta = (
        min(1, EXPECTED_SUPPORT / p) if value is None else one_float(name, value, PROBABILITY)
        for name, value in (("phi_inclusion", phi_inclusion), ("beta_inclusion", beta_inclusion))
    )
    phi_sd = one_float("phi_variance", 1 if phi_variance is None else phi_variance, VARIANCE) ** 0.5
    beta_sd = one_float("beta_variance", beta_variance, VARIANCE) ** 0.5
    noise = one_float("treatment_noise", treatment_noise, VARIANCE)
    a, omega = one_float("a", a, PARAMETER), one_float("omega", omega, PARAMETER)
    root = None if population.rows is None else _covariance_root(population.rows)

    def bias(rng: np.random.Generator, reach: Floats, explained: Floats) -> Floats:
        """Given φ and b's support, φᵀΣb is normal; `reach` is ‖Σφ‖² over that support."""
        shared = beta_sd * np.sqrt(reach) * rng.standard_normal(len(reach))
        return a * (shared + omega * explained) / (noise + explained)

    def from_counts(rng: np.random.Generator, count: int) -> Floats:
        support = rng.binomial(p, in_phi, count)
        overlap = rng.binomial(support, in_beta)
        inside, outside = rng.gamma(np.array([overlap, support - overlap]) / 2, 2 * phi_sd**2)
        return bias(rng, inside, inside + outside)

    def from_coefficients(rng: np.random.Generator, count: int) -> Floats:
        if phi is None:
            drawn = phi_sd * rng.standard_normal((count, p)) * supports(rng, count, p, in_phi)
        else:
            drawn = phi[None]
        scores = drawn if root is None else drawn @ root.T
        pulled = scores if root is None else scores @ root
        reach = (pulled**2 * supports(rng, count, p, in_beta)).sum(axis=1)
        return bias(rng, reach, (scores**2).sum(axis=1))

    if root is None and phi is None:
        return PriorSampler(from_counts, LARGE_BLOCK)
    return PriorSampler(from_coefficients, max(1, BLOCK_ENTRIES // p))


def supports(rng: np.random.Generator, count: int, p: int, inclusion: float) -> Any:
    return np.ones((count, 1), bool) if inclusion == 1 else rng.random((count, p)) < inclusion


def _covariance_root(rows: Floats) -> Floats:
    """R with RᵀR = Σ, and no more rows than columns."""
    root: Any = (rows - rows.mean(axis=0)) / np.sqrt(len(rows))
    if len(rows) > rows.shape[1]:
        root = np.linalg.qr(root, mode="r")
    return root
