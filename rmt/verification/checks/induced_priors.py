"""Propositions 4 to 6, Section 2.3 and the exact ridge law, against draws of the selection bias."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from rmt.simulation import draw_selection_bias
from rmt.simulation.parallel.replication import generator, independent_seeds
from rmt.simulation.priors import PriorName
from rmt.simulation.priors.linear import supports
from rmt.simulation.priors.literal import gaussian_kernel, observed_gaps, squared_process_biases
from rmt.theory import (
    SelectionBiasPrior,
    gp_selection_bound,
    gp_selection_variance,
    kernel_selection_variance,
    selection_bias_factors,
    sparse_selection,
)
from rmt.verification.budget import Costly
from rmt.verification.checks.selection import unbiased
from rmt.verification.report import Check, Comparison, Formula

# A draw is one number here, and cheap.
REPS_FACTOR = 200
MAX_DRAWS = 2_000_000
MAX_LITERAL, MAX_SAMPLES = 80_000, 20_000
ROOT = np.triu(np.ones((3, 3)))
ROWS = np.sin(np.outer(np.arange(1, 21), [1, 2, 5])) @ ROOT
PROPENSITY = 1 / (1 + np.exp(1 - ROWS.sum(axis=1)))
ON_ROWS = "20 given rows"


def induced_prior_grid(reps: int) -> list[Check]:
    cheap = (ridge_check, sparse_check, factors_check, rows_check, bound_check)
    return [*(partial(check, reps) for check in cheap), Costly(partial(process_check, reps))]


def ridge_check(reps: int, seed: int, formula: Formula = SelectionBiasPrior) -> list[Comparison]:
    model = {"phi_variance": 0.25, "beta_variance": 2, "treatment_noise": 0.5, "a": 3}
    cases = [("P=10", 10, np.ones(10)), (ON_ROWS, ROWS, np.cov(ROWS.T, ddof=0))]
    found = []
    for (name, covariates, sigma), own in zip(cases, independent_seeds(seed, 2), strict=True):
        law, draws = formula(sigma, **model), _draws("ridge", covariates, reps, own, **model)
        found += [
            unbiased("ridge prior", f"{name}, variance", law.var(), draws**2),
            unbiased("ridge prior", f"{name}, cdf at 2", law.cdf(2), draws <= 2),
        ]
    return found


def sparse_check(reps: int, seed: int, formula: Formula = sparse_selection) -> list[Comparison]:
    p, size, label = 60, 5, "spike-and-slab prior"
    name, chance = f"P={p}, Q={size}", size / p
    model = {"phi_variance": 0.5, "beta_variance": 2, "treatment_noise": 3}
    law, rng = formula(p, chance, chance, **model), generator(seed)
    count = min(25 * reps, MAX_LITERAL)
    overlaps = (supports(rng, count, p, chance) & supports(rng, count, p, chance)).sum(axis=1)
    inclusions = {"phi_inclusion": chance, "beta_inclusion": chance}
    draws = _draws("spike-and-slab", p, reps, seed, **inclusions, **model)
    printed = unbiased(label, f"{name}, overlap as printed, Q/P", size / p, overlaps)
    return [
        unbiased(label, f"{name}, overlap", law.overlap, overlaps),
        replace(printed, judged=False),
        unbiased(label, f"{name}, chance of Δ = 0", law.zero_chance, draws == 0),
        unbiased(label, f"{name}, variance", law.variance, draws**2),
    ]


def factors_check(
    reps: int, seed: int, formula: Formula = selection_bias_factors
) -> list[Comparison]:
    outcome = 3 * ROWS[:, 1] ** 3
    _, outcome_sd, propensity_sd, correlation, mean = formula(outcome, PROPENSITY)
    gaps = observed_gaps(generator(seed), outcome, PROPENSITY, _count(reps))
    product = outcome_sd * propensity_sd * correlation / mean
    return [unbiased("selection factors", ON_ROWS, product, gaps)]


def rows_check(
    reps: int, seed: int, formula: Formula = kernel_selection_variance
) -> list[Comparison]:
    theory = formula(PROPENSITY, 3 * gaussian_kernel(ROWS, 2 * np.eye(3)))
    draws = _draws("gp", ROWS, reps, seed, propensity=PROPENSITY, bandwidth=2, beta_variance=3)
    return [unbiased("GP prior", ON_ROWS, theory, draws**2)]


def process_check(
    reps: int, seed: int, formula: Formula = gp_selection_variance
) -> list[Comparison]:
    found, (*seeds, last) = [], independent_seeds(seed, 4)
    for p, own in zip((1, 10, 50), seeds, strict=True):
        phi, model = np.full(p, p**-0.5), {"bandwidth": np.linspace(1, 3, p), "intercept": -1}
        draws = _draws("gp", p, reps, own, phi=phi, **model)
        found.append(unbiased("GP prior", f"P={p}", formula(phi, **model), draws**2))
    phi, bandwidth = np.array([1, 0.5, 0.5]), 3 * np.eye(3) + 1
    count = min(20 * reps, MAX_SAMPLES)
    squares = squared_process_biases(generator(last), phi, -0.5, bandwidth, ROOT, count)
    theory = formula(phi, bandwidth, ROOT.T @ ROOT, intercept=-0.5)
    return [*found, unbiased("GP prior", "P=3, sampled rows", theory, squares)]


def bound_check(reps: int, seed: int, formula: Formula = gp_selection_bound) -> list[Comparison]:
    """The bound's size, which at E φ = 1/2 is the kernel's mean Ω, and that draws keep under it."""
    pairs = generator(seed).standard_normal((_count(reps), 2, 3)) @ ROOT
    kernel = gaussian_kernel(pairs, 2 * np.eye(3))[:, 0, 1]
    found = [unbiased("GP bound", "P=3, its size", formula(3, 2, ROOT.T @ ROOT), kernel)]
    for p, own in zip((1, 10, 50), independent_seeds(seed, 3), strict=True):
        shares = _draws("gp", p, reps, own, phi=10 * p**-0.5) ** 2 / formula(p)
        share = unbiased("GP bound", f"P={p}, variance/bound, or 1 if that is more", 1, shares)
        # An inequality: only an excess over the bound counts.
        found.append(replace(share, simulated=max(share.simulated, 1.0)))
    return found


def _count(reps: int) -> int:
    return min(REPS_FACTOR * reps, MAX_DRAWS)


def _draws(prior: PriorName, covariates: Any, reps: int, seed: int, **settings: Any) -> Any:
    return draw_selection_bias(prior, covariates, reps=_count(reps), seed=seed, **settings)
