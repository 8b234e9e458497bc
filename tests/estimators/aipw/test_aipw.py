from itertools import permutations

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import norm
from sklearn.base import clone
from sklearn.linear_model import LinearRegression, LogisticRegression

from rmt import InputError
from rmt.estimators import (
    CrossFitAIPW,
    OverlapError,
    SeparationError,
    aipw_weights,
    aipw_weights_path,
    fit_aipw,
)
from rmt.estimators.aipw import cross_fitting


def data(n=500, p=8, seed=0, signal=1.0, spread=1.0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p))
    a = rng.random(n) < expit(signal * X[:, 0])
    return X, a, X[:, 0] + a * (1 + spread * X[:, 1]) + (1 + a / 2) * rng.normal(size=n)


def literal(X, a, y, fold, lam, intercept, clip=0):
    """Each split's AIPW, IPW and regression estimates, the rows' scores and the propensities."""
    folds = fold.max() + 1
    found, scores, used = [], np.zeros(len(y)), np.zeros((folds - 1, len(y)))
    for i, j, k in permutations(range(3)) if folds == 3 else [(0, 0, 1), (1, 1, 0)]:
        model = LogisticRegression(
            C=1 / lam if lam else 1e30, fit_intercept=intercept, solver="newton-cholesky", tol=1e-12
        ).fit(X[fold == i], a[fold == i])
        x, t, v = X[fold == k], a[fold == k], y[fold == k]
        e = used[(i - k - 1) % folds, fold == k] = model.predict_proba(x)[:, 1].clip(clip, 1 - clip)
        arms = [(fold == j) & (a == arm) for arm in (0, 1)]
        m0, m1 = (LinearRegression().fit(X[rows], y[rows]).predict(x) for rows in arms)
        score = m1 - m0 + t * (v - m1) / e - ~t * (v - m0) / (1 - e)
        scores[fold == k] += score / (folds - 1)
        found.append([score.mean(), np.mean(t * v / e - ~t * v / (1 - e)), np.mean(m1 - m0)])
    return np.transpose(found), scores, used


@pytest.mark.parametrize(
    ("lam", "folds", "intercept", "clip"),
    [(0, 3, True, 0), (0, 3, False, 0), (7, 3, False, 0), (7, 2, True, 0), (0, 3, True, 0.2)],
)
def test_against_scikit_learn(lam, folds, intercept, clip):
    X, a, y = data()
    X = (X + 0.3) * np.geomspace(0.2, 5, 8)
    fit = fit_aipw(X, a, y, lam, folds=folds, intercept=intercept, clip=clip)
    (splits, ipw, regression), scores, used = literal(X, a, y, fit.fold, lam, intercept, clip)
    assert fit.splits == pytest.approx(splits, abs=1e-7)
    assert fit.split_weights @ y == pytest.approx(splits, abs=1e-7)
    assert fit.propensities == pytest.approx(used, abs=1e-8)
    assert (fit.estimate, fit.ipw, fit.regression, fit.classical.se) == pytest.approx(
        (splits.mean(), ipw.mean(), regression.mean(), scores.std(ddof=1) / 500**0.5)
    )
    assert fit.clipped == np.isin(used, [clip, 1 - clip]).sum()
    assert bool(fit.clipped) == bool(clip)


def test_collinear_columns():
    X, a, y = data()
    levels, rare = np.eye(3)[np.arange(500) % 3], np.arange(500) < 2
    X = np.column_stack([X, levels, rare, X[:, 0]])
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    fit = fit_aipw(np.column_stack([X, np.full(500, 0.1)]), a, y, 3)
    assert fit.splits == pytest.approx(literal(X, a, y, fit.fold, 3, True)[0][0])
    full, reduced = (fit_aipw(X[:, :columns], a, y) for columns in (11, 10))
    assert (full.estimate, full.se) == pytest.approx((reduced.estimate, reduced.se))


def test_units_change_nothing():
    X, a, y = data()
    fit, moved = fit_aipw(X, a, y), fit_aipw((X + 1e4) * np.logspace(-8, 8, 8), a, 1e8 * (y + 1e4))
    assert (moved.estimate, moved.se) == pytest.approx((1e8 * fit.estimate, 1e8 * fit.se))
    assert fit_aipw(1e8 * X, a, y, "loo").lam == pytest.approx(1e16 * fit_aipw(X, a, y, "loo").lam)


def test_the_interval_covers_where_the_classical_one_fails():
    fits = [fit_aipw(*data(480, 30, seed, signal=3, spread=0.5), 300) for seed in range(250)]
    assert 0.92 <= np.mean([fit.low < 1 < fit.high for fit in fits]) <= 0.98
    assert 0.92 <= np.mean([fit.robust.low < 1 < fit.robust.high for fit in fits]) <= 0.98
    assert np.mean([fit.classical.low < 1 < fit.classical.high for fit in fits]) < 0.88
    assert np.mean([fit.noise for fit in fits], axis=0) == pytest.approx([1, 2.25], rel=0.03)


def test_the_robust_error_follows_unequal_noise():
    X, a, _ = data(3000, 3, signal=0.8)
    sd = np.exp(0.7 * X[:, 0] * (1 - 2 * a))
    rng = np.random.default_rng(1)
    fits = [fit_aipw(X, a, sd * rng.normal(size=3000)) for _ in range(60)]
    exact = np.sum((fits[0].split_weights.mean(axis=0) * sd) ** 2)
    assert np.mean([fit.robust.se**2 for fit in fits]) == pytest.approx(exact, rel=0.2)
    assert np.mean([fit.constant.se**2 for fit in fits]) < 0.5 * exact
    assert np.mean([fit.se**2 for fit in fits]) == pytest.approx(exact, rel=0.2)


def test_noisy_slopes_do_not_inflate_the_effect_variance():
    # The variance of one fold's fitted effects would average about 6.5.
    found = [fit_aipw(*data(480, 30, seed, 0, 2), 300).effect_variance for seed in range(60)]
    assert np.mean(found) == pytest.approx(4, abs=0.3)


def test_paths_seeds_and_the_class():
    X, a, y = data()
    for lam, found in zip([9, "loo", 0], aipw_weights_path(X, a, [9, "loo", 0]), strict=True):
        fitted = clone(CrossFitAIPW(lam)).fit(X, y, treatment=a)
        assert (found.split_weights @ y).mean() == pytest.approx(fitted.effect_)
    assert (np.diff(aipw_weights(X, a, seed=None).fold) >= 0).all()
    assert fit_aipw(X, a, y, seed=1).se == fit_aipw(X, a, y, seed=1).se != fit_aipw(X, a, y).se


def test_every_seed_shares_a_rare_arm_evenly():
    X, _, y = data(3000, 50)
    a = np.argsort(np.argsort(X[:, 0] + np.random.default_rng(1).logistic(size=3000))) >= 2820
    for seed in range(30):
        assert np.bincount(fit_aipw(X, a, y, seed=seed).fold[a]).tolist() == [60, 60, 60]


def test_repeats_average_the_deals_and_keep_the_exact_variance():
    X, a, _ = data(300, 25)
    noises = np.random.default_rng(1).normal(size=(40, 300))
    fits = [fit_aipw(X, a, y, 10, repeats=4) for y in noises]
    single, weights = fit_aipw(X, a, noises[0], 10), fits[0].split_weights.mean(axis=0)
    assert fits[0].splits[:6] == pytest.approx(single.splits)
    assert [fit.estimate for fit in fits] == pytest.approx(noises @ weights)
    assert np.mean([fit.constant.se**2 for fit in fits]) == pytest.approx(weights @ weights, 0.08)
    assert weights @ weights < 0.85 * np.sum(single.split_weights.mean(axis=0) ** 2)


def test_standardise_and_level():
    X, a, y = data()
    fit = CrossFitAIPW(30, standardise=True, level=0.5).fit(
        X * np.logspace(-3, 3, 8), y, treatment=a
    )
    plain = fit_aipw(X / X.std(axis=0), a, y, 30)
    assert fit.effect_ == pytest.approx(plain.estimate)
    assert plain.p_value == pytest.approx(2 * norm.sf(plain.estimate / plain.se), rel=1e-6, abs=0)
    assert np.ptp(fit.interval_) == pytest.approx(2 * 0.6744898 * plain.se)


def test_a_sample_of_rows_chooses_nearly_the_same_penalty(monkeypatch):
    X, a, _ = data(30_000, 10)
    sampled = aipw_weights(X, a, "loo").lam
    monkeypatch.setattr(cross_fitting, "_LOO_ROWS", 30_000)
    assert sampled == pytest.approx(aipw_weights(X, a, "loo").lam, rel=0.1)


def test_separation_says_what_to_try():
    X, _, y = data()
    with pytest.raises(SeparationError, match="loo"):
        fit_aipw(X, X[:, 0] > 0, y)
    with pytest.raises(OverlapError):
        fit_aipw(X, X[:, 0] > 0, y, "loo")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"X": np.ones((500, 90))}, "fewer covariates"),
        ({"X": np.full((500, 2), np.nan)}, "finite"),
        ({"X": np.ones(500)}, "matrix"),
        ({"treatment": np.arange(500) % 3}, "0 and 1"),
        ({"outcome": [1, 2]}, "rows"),
        ({"lam": -1}, "lam"),
        ({"lam": "cv"}, "lam"),
        ({"folds": 4}, "folds"),
        ({"clip": 0.5}, "clip"),
        ({"seed": -1}, "seed"),
        ({"repeats": 0}, "repeats"),
        ({"repeats": 2, "seed": None}, "give a seed"),
        ({"level": 95}, "level"),
        ({"standardise": "no"}, "standardise"),
    ],
)
def test_refusals(change, cause):
    with pytest.raises(InputError, match=cause):
        fit_aipw(**dict(zip(("X", "treatment", "outcome"), data(), strict=True)) | change)
