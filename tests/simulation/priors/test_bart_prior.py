import itertools

import numpy as np
import pytest
from scipy.special import ndtr
from scipy.stats import ks_2samp

import rmt
from rmt.simulation.priors import bart
from rmt.simulation.priors.forest import grow


def literal_tree(rng, X, cuts, power, depth=0):
    """One tree's values at the rows of X, by recursion; `cuts` holds each column's open cuts."""
    columns = [j for j, own in enumerate(cuts) if own]
    if not columns or rng.random() >= 0.95 / (1 + depth) ** power:
        return np.full(len(X), rng.standard_normal())
    j = columns[rng.integers(len(columns))]
    k = rng.integers(len(cuts[j]))
    left, right = (
        literal_tree(rng, X, [*cuts[:j], side, *cuts[j + 1 :]], power, depth + 1)
        for side in (cuts[j][:k], cuts[j][k + 1 :])
    )
    return np.where(X[:, j] > cuts[j][k], right, left)


def literal_biases(X, trees, power, reps, propensity=None):
    rng, cuts = np.random.default_rng(1), [sorted(set(column))[:-1] for column in X.T]

    def forest():
        return sum(literal_tree(rng, X, cuts, power) for _ in range(trees)) / trees**0.5

    def bias():
        beta, phi = forest() / 4, ndtr(1.5 * forest() - 0.5) if propensity is None else propensity
        return np.average(beta, weights=phi) - beta.mean()

    return np.array([bias() for _ in range(reps)])


def assert_same_law(ours, literal):
    assert ks_2samp(abs(ours).round(6), abs(literal).round(6), method="asymp").pvalue > 0.001
    assert abs(ours).mean() == pytest.approx(abs(literal).mean(), rel=0.12)


GRID = np.array(list(itertools.product([0, 1], [0, 1], [-3, 0, 1, 7.5])))


def test_draws_on_rows_match_recursive_trees_that_run_out_of_cuts():
    ours = rmt.draw_selection_bias("bart", GRID, trees=2, power=0.5, intercept=-0.5, reps=2000)
    assert_same_law(ours, literal_biases(GRID, 2, 0.5, 1500))


def test_a_given_propensity_matches_recursive_trees():
    propensity = ndtr(GRID[:, 0] * GRID[:, 2] - 1)
    ours = rmt.draw_selection_bias("bart", GRID, trees=2, propensity=propensity, reps=2000)
    assert_same_law(ours, literal_biases(GRID, 2, 2, 2000, propensity))


def test_draws_for_one_covariate_match_enumeration():
    ours = rmt.draw_selection_bias("bart", 1, trees=3, intercept=-0.5, reps=2000)
    assert_same_law(ours, literal_biases(np.arange(101.0)[:, None], 3, 2, 2000))


@pytest.mark.parametrize("p", [1, 50, 500])
def test_stumps_have_the_variance_of_theory_with_no_floor(p):
    # A weak probit is linear, and then Var Δ = (2/π) τβ² τφ² ∬ (centred kernel)².
    cut = np.arange(1, 101) / 101
    centred = 2 * 0.95 * (np.minimum.outer(cut, cut) - np.outer(cut, cut))
    expected = 2 / np.pi * 1e-4 / 16 * np.mean(centred**2) / p
    reps = 12_000 if p > 100 else 2500
    draws = rmt.draw_selection_bias("bart", p, trees=10, power=60, phi_variance=1e-4, reps=reps)
    error = np.std(draws**2) / reps**0.5
    assert abs(np.mean(draws**2) - expected) < 3.5 * error < 0.7 * expected


def test_sampled_points_give_each_forest_its_exact_sum():
    rng = np.random.default_rng(0)
    forests = grow(rng, 120, 20, np.full(2, 100), lambda depth: 0.95 / (1 + depth) ** 2)
    every = np.indices((101, 101), np.uint8).reshape(2, -1)
    ratios = []
    for outcome, treatment in zip(forests[::2], forests[1::2], strict=True):
        steps = treatment.steps(rng.normal(0, 0.3, 20 + len(treatment.cut)))

        def index(codes, rows, steps=steps, treatment=treatment):
            return steps @ treatment.right_branches(codes, rows)

        phi = ndtr(index(every, treatment.variable))
        contrast = (phi - phi.mean()) / phi.sum()
        exact = outcome.by_leaf(outcome.right_branches(every, outcome.variable) @ contrast)
        found = bart._over_independent_covariates(bart._Points(rng), outcome, treatment, index)
        ratios.append(found / (exact @ exact))
    assert np.mean(ratios) == pytest.approx(1, abs=0.04)
    assert np.std(ratios) < 0.15


def test_a_few_shared_covariates_are_not_lost_among_many():
    rng = np.random.default_rng(0)
    forests = grow(rng, 40, 200, np.full(20_000, 100), lambda depth: depth == 0)
    found, exact = [], []
    for outcome, treatment in zip(forests[::2], forests[1::2], strict=True):
        steps = rng.normal(0, 0.003, 200)

        def index(codes, rows, steps=steps, treatment=treatment):
            return steps @ (treatment.right_branches(codes, rows) - 0.5)

        s, t = (outcome.cut[:, None] + 1) / 101, (treatment.cut + 1) / 101
        same = outcome.variable[:, None] == treatment.variable
        exact.append(4 / np.pi * np.sum((same * (np.minimum(s, t) - s * t) @ steps) ** 2))
        found.append(
            bart._over_independent_covariates(bart._Points(rng), outcome, treatment, index)
        )
    assert sum(found) == pytest.approx(sum(exact), rel=0.1)
    assert np.median(abs(np.subtract(found, exact))) < 0.15 * np.median(exact)


def test_only_the_order_within_a_column_matters():
    X = np.random.default_rng(0).normal(size=(300, 2))
    warped = np.column_stack([np.exp(X), np.ones(300)])
    draws = [rmt.draw_selection_bias("bart", rows, trees=5, reps=20) for rows in (X, warped)]
    assert draws[0].any()
    assert np.array_equal(*draws)


def test_a_propensity_too_rare_to_integrate_is_refused():
    with pytest.raises(rmt.AccuracyError, match="phi_variance"):
        rmt.draw_selection_bias("bart", 20, trees=40, intercept=-100, reps=3)
