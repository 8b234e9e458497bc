"""Propositions 1 to 3, against simulated rows and draws from the priors."""

from functools import partial
from typing import Any

import numpy as np

from rmt._common.checks import Floats
from rmt.simulation.parallel.replication import generator
from rmt.simulation.priors.literal import prior_slopes, repeated_prior_slopes, sampled_slopes
from rmt.theory import SampleCovariance
from rmt.theory.selection.bias import selection_bias, selection_bias_limit
from rmt.theory.selection.ridge_prior import SelectionBiasPrior
from rmt.verification.extrapolation import average
from rmt.verification.limits import Statistic, TwoSizes
from rmt.verification.report import Check, Comparison, Formula

LEVELS = np.array([1.0, 3, 10])
NAME = "Σ with eigenvalues 1, 3, 10"
# A replicate is one number here, and cheap.
REPS_FACTOR, MAX_DRAWS = 1000, 2_000_000
SIGNAL = 0.25


def selection_grid(reps: int) -> list[Check]:
    return [partial(check, reps) for check in (slope_check, prior_check, limit_check, normal_check)]


def slope_check(reps: int, seed: int, formula: Formula = selection_bias) -> list[Comparison]:
    phi, beta = np.array([[1, -0.5, 0.25], [0.5, 1, 2]])
    root = np.triu(np.ones((3, 3)))
    theory = formula(phi, beta, root.T @ root, treatment_noise=2)
    slopes = sampled_slopes(generator(seed), phi, beta, root, 2, reps)
    return [unbiased("selection bias", "three correlated covariates", theory, slopes)]


def prior_check(reps: int, seed: int, formula: Formula = SelectionBiasPrior) -> list[Comparison]:
    prior = formula(LEVELS, SIGNAL, SIGNAL)
    slopes = prior_slopes(generator(seed), LEVELS, SIGNAL, 0, _count(reps))
    pairs: dict[str, Any] = {f"cdf at {x}": (prior.cdf(x), slopes <= x) for x in (-0.7, 0.1, 0.4)}
    pairs["variance"] = prior.var(), slopes**2
    return [
        unbiased("selection prior", f"{NAME}, P=3, {where}", *pair) for where, pair in pairs.items()
    ]


def normal_check(reps: int, seed: int, formula: Formula = SelectionBiasPrior) -> list[Comparison]:
    p = 600
    prior = formula(np.repeat(LEVELS, p // 3), SIGNAL / p, SIGNAL / p)
    theory = p * prior.normal_limit().var()
    statistic = Statistic("selection prior", "P × normal limit's variance", theory, np.square)
    return _growing(statistic, p, 0, 0.5, reps, seed)


def limit_check(reps: int, seed: int, formula: Formula = selection_bias_limit) -> list[Comparison]:
    theory = formula(SampleCovariance(2, LEVELS), 2 / SIGNAL, 1.5)
    statistic = Statistic("selection limit", "ω=1.5", theory, np.asarray)
    return _growing(statistic, 600, 1.5, 0, reps // 20, seed)


def _growing(
    statistic: Statistic, p: int, omega: float, power: float, reps: int, seed: int
) -> list[Comparison]:
    """P^power · Δ at two numbers of covariates, which share a fixed signal."""

    def draw(p: int, reps: int, seed: int) -> Floats:
        slopes = repeated_prior_slopes(generator(seed), LEVELS, p // 3, SIGNAL / p, omega, reps)
        return slopes * float(p**power)

    return TwoSizes(NAME, draw, p, _count(reps), size_name="P").check([statistic])(seed)


def _count(reps: int) -> int:
    return min(REPS_FACTOR * reps, MAX_DRAWS)


def unbiased(formula: str, setting: str, theory: float, draws: Floats) -> Comparison:
    # The mean of true and false is a probability.
    return average(draws).compare(formula, setting, theory, unit=float(draws.dtype == bool))[0]
