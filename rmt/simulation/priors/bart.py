"""Δ = Cov(β, φ)/E φ, where β and Φ⁻¹(φ) have independent BART priors.

Given β's trees and φ, Δ is normal. Its variance is a leaf's times Σ Cov(1_leaf, φ)²/(E φ)².
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import log_ndtr, ndtr

from rmt._common.checks import Floats, one_float, whole_number
from rmt._common.domains import PROBABILITY
from rmt.errors import AccuracyError
from rmt.simulation.limits import NON_NEGATIVE, PARAMETER, VARIANCE
from rmt.simulation.priors.forest import Codes, Forest, Integers, grow
from rmt.simulation.priors.population import CovariatePopulation, PriorSampler, refuse_beside

CUTS = 100
MAX_TREES = 2000
PROBIT_VARIANCE = 9 / 4
BLOCK = 50
# Points are taken this many at a time, so that the masks stay in the cache.
CHUNK = 512
POINTS_A_VARIABLE = 32
MAX_POINTS = 2**19
MAX_CODES = 250_000_000
MIN_EFFECTIVE_POINTS = 100

# Takes the points' codes, and the row of them that each split reads.
Index = Callable[[Codes, Integers], Floats]


def sum_of_trees(
    population: CovariatePopulation,
    trees: int = 200,
    base: float = 0.95,
    power: float = 2,
    beta_variance: float = 1 / 16,
    phi_variance: float | None = None,
    intercept: float | None = None,
    propensity: Any = None,
) -> PriorSampler:
    """A node at depth d splits with chance base/(1 + d)^power. Variances are of a whole forest."""
    trees, base = whole_number("trees", trees, 1, MAX_TREES), one_float("base", base, PROBABILITY)
    power, given = one_float("power", power, NON_NEGATIVE), None
    if propensity is not None:
        refuse_beside("propensity", phi_variance=phi_variance, intercept=intercept)
        given = population.contrast(propensity)
    phi_variance = PROBIT_VARIANCE if phi_variance is None else phi_variance
    beta_sd = math.sqrt(one_float("beta_variance", beta_variance, VARIANCE) / trees)
    phi_sd = math.sqrt(one_float("phi_variance", phi_variance, VARIANCE) / trees)
    offset = one_float("intercept", 0 if intercept is None else intercept, PARAMETER)
    codes = None if population.rows is None else _coded(population.rows)
    cuts = np.broadcast_to(CUTS, population.p) if codes is None else codes.max(axis=1)

    def probit_index(rng: np.random.Generator, forest: Forest) -> Index:
        leaves = phi_sd * rng.standard_normal(trees + len(forest.cut))
        constant, steps = offset + leaves[:trees].sum(), forest.steps(leaves).astype(np.float32)

        def index(codes: Codes, rows: Integers) -> Floats:
            parts = [steps @ forest.right_branches(codes[:, part], rows) for part in _chunks(codes)]
            return constant + np.concatenate(parts, dtype=float)

        return index

    def draw(rng: np.random.Generator, count: int) -> Floats:
        forests = grow(rng, 2 * count, trees, cuts, lambda depth: base * (1 + depth) ** -power)
        points, squares = _Points(rng), []
        for outcome, treatment in zip(forests[:count], forests[count:], strict=True):
            index = probit_index(rng, treatment)
            if codes is None:
                squares.append(_over_independent_covariates(points, outcome, treatment, index))
                continue
            weights = given
            if weights is None:
                weights = population.contrast(_relative(index(codes, treatment.variable)))
            sums = outcome.by_leaf(_split_sums(outcome, codes, outcome.variable, weights))
            squares.append(float(sums @ sums))
        return beta_sd * np.sqrt(squares) * rng.standard_normal(count)

    return PriorSampler(draw, BLOCK)


class _Points:
    """Independent points, which a block of draws shares and enlarges on demand."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng, self._codes = rng, np.empty((0, 0), np.uint8)

    def take(self, variables: int, n: int) -> Codes:
        if variables > len(self._codes) or n > self._codes.shape[1]:
            shape = (variables + variables // 8, n + n // 8)
            self._codes = self._rng.integers(CUTS + 1, size=shape, dtype=np.uint8)
        return self._codes[:variables, :n]


def _over_independent_covariates(
    points: _Points, outcome: Forest, treatment: Forest, index: Index
) -> float:
    """Σ Cov(1_leaf, φ)²/(E φ)², without the floor of order 1/n that n points would add.

    Each square is the product of estimates from two halves of the points.
    """
    variables = np.concatenate([treatment.variable, outcome.variable])
    used, rows = np.unique(variables, return_inverse=True)
    treatment_rows, outcome_rows = np.split(rows, [len(treatment.variable)])
    in_treatment = np.bincount(treatment_rows, minlength=len(used)) > 0
    # The other branches are independent of φ, and would add nothing but noise.
    related = outcome.at_or_below(in_treatment[outcome_rows])
    if not related.any():
        return 0
    shared = in_treatment & (np.bincount(outcome_rows, minlength=len(used)) > 0)
    readings, noisy = [treatment_rows], in_treatment.sum()
    if 4 * shared.sum() < noisy:
        # With the shared covariates drawn again, φ is independent of every leaf. Subtracting that
        # copy keeps each covariance, and takes away the noise of all the other covariates.
        again = np.where(shared, len(used) + shared.cumsum() - 1, np.arange(len(used)))
        readings, noisy = [treatment_rows, again[treatment_rows]], 2 * shared.sum()
    n = 2 * CHUNK * math.ceil(POINTS_A_VARIABLE * noisy / (2 * CHUNK))
    height = max(len(used), readings[-1].max() + 1)
    codes, (propensity, *copies) = _enough_points(points, height, n, index, readings)
    n, gaps = len(propensity), propensity - sum(copies)
    halves = []
    for half in (slice(0, n // 2), slice(n // 2, n)):
        weights = (gaps[half] - gaps[half].mean()) / (n // 2 - 1) / propensity.mean()
        halves.append(
            outcome.by_leaf(related * _split_sums(outcome, codes[:, half], outcome_rows, weights))
        )
    return max(float(halves[0] @ halves[1]), 0)


def _enough_points(
    points: _Points, variables: int, n: int, index: Index, readings: list[Integers]
) -> tuple[Codes, Floats]:
    """At least n points, and the propensity on each reading of them."""
    while True:
        codes = points.take(variables, n)
        values = _relative(np.array([index(codes, rows) for rows in readings]))
        if (values.sum(axis=1) ** 2 > MIN_EFFECTIVE_POINTS * (values**2).sum(axis=1)).all():
            return codes, values
        if (n := 4 * n) > MAX_POINTS or n * variables > MAX_CODES:
            raise AccuracyError(
                "a drawn propensity sits on too few covariate values to integrate over; "
                "try a smaller phi_variance, a larger intercept or a matrix of covariates"
            )


def _relative(index: Floats) -> Floats:
    """Φ(index) up to a factor, which Δ ignores."""
    return ndtr(index) if index.max() > -5 else np.exp(log_ndtr(index) - log_ndtr(index.max()))


def _chunks(codes: Codes) -> list[slice]:
    return [slice(start, start + CHUNK) for start in range(0, codes.shape[1], CHUNK)]


def _split_sums(forest: Forest, codes: Codes, rows: Integers, weights: Floats) -> Floats:
    single, total = weights.astype(np.float32), np.zeros(len(rows))
    for part in _chunks(codes):
        total += forest.right_branches(codes[:, part], rows) @ single[part]
    return total


def _coded(rows: Floats) -> Codes:
    """Each column that varies, cut between its values, or at its quantiles if it has many."""
    columns = []
    for column in rows.T:
        values = np.unique(column)
        if len(values) > CUTS + 1:
            levels = np.arange(1, CUTS + 1) / (CUTS + 1)
            values = np.unique([*np.quantile(column, levels, method="lower"), *values[-1:]])
            # A column that is nearly always at its largest value still gets a cut.
            values = values if len(values) > 1 else np.unique(column)[-2:]
        if len(values) > 1:
            columns.append(np.searchsorted(values[:-1], column).astype(np.uint8))
    return np.array(columns)
