from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from scipy.stats import t

import rmt
from rmt.auditing.tables.sample import prepare
from rmt.auditing.weighting import weighted_estimate


def data(kind, n=300):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, 4))
    if kind != "normal":
        X = np.column_stack([np.eye(3)[np.arange(n) % 3], np.arange(n) % 2])
    if kind == "rare":
        X = np.column_stack([X, np.arange(n) == 7, rng.integers(5, size=n)])
    a = rng.random(n) < expit(X[:, 0])
    if kind == "balanced":
        a = rng.permutation(n) < n / 2
    return X, a.astype(float), X[:, 0] + 2 * a + rng.normal(size=n)


@pytest.mark.parametrize("kind", ["normal", "cells", "rare", "balanced"])
def test_units_signs_and_order_change_nothing(kind):
    X, a, y = data(kind)
    rng, p = np.random.default_rng(1), X.shape[1]
    rows, scales = rng.permutation(len(X)), 10 ** rng.uniform(-8, 8, p) * (-1) ** np.arange(p)
    moved = np.column_stack([(X + 100) * scales, X[:, 0], 0 * a])[rows, ::-1]
    found = rmt.audit(X, a, y).estimates["aipw"]
    changed = rmt.audit(moved, 7 - 2 * a[rows], 5 - 6 * y[rows]).estimates["aipw"]
    assert (changed.estimate, changed.se) == pytest.approx((3 * found.estimate, 3 * found.se))
    assert abs(found.estimate - 2) < 3 * found.se < 0.6


def test_it_averages_a_varying_effect_and_reports_clipping():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(4000, 2))
    a = rng.random(4000) < expit(1.5 * X[:, 0] - 2)
    report = rmt.audit(X, a, a * (1 + 2 * X[:, 0]) + rng.normal(size=4000))
    found = report.estimates["aipw"]
    assert abs(found.estimate - 1) < 3 * found.se < report.estimates["ols"].low - 1
    assert any("It clipped" in note and "classical" in note for note in report.notes)
    assert "cross-fit AIPW" in str(report)
    assert "cross-fit AIPW" in report.html()


def test_small_arms_get_a_note():
    report = rmt.audit(*data("normal", 70))
    assert "aipw" not in report.estimates
    assert any("needs 42 rows in each arm" in note for note in report.notes)


def estimate(X, a, y, **design):
    return weighted_estimate(replace(prepare(X, a, y), **design), y, [], 0)


@pytest.mark.parametrize("by_cluster", [True, False])
def test_the_clustered_interval_covers(by_cluster):
    cluster, fits, plain = np.arange(600) // 20, [], []
    for seed in range(100):
        rng = np.random.default_rng(seed)
        X, shocks = rng.normal(size=(600, 3)), rng.normal(size=(2, 30))[:, cluster]
        a = 1.0 * (cluster < 12 if by_cluster else rng.random(600) < expit(X[:, 0]))
        y = X[:, 0] + shocks[0] + a * (1 + shocks[1]) + rng.normal(size=600)
        fits.append(estimate(X, a, y, cluster=cluster))
        plain.append(estimate(X, a, y))
    assert np.mean([fit.low < 1 < fit.high for fit in fits]) >= 0.91
    assert np.mean([fit.se for fit in fits]) < 1.3 * np.std([fit.estimate for fit in fits])
    assert np.mean([fit.low < 1 < fit.high for fit in plain]) < 0.8
    assert not np.ptp(fits[0].fold.reshape(30, 20), axis=1).any()


def test_controls_and_fixed_effects_are_adjusted_for_without_a_penalty():
    rng = np.random.default_rng(0)
    X, z, site = rng.normal(size=(1500, 40)), rng.normal(size=(1500, 1)), np.arange(1500) % 3
    a = 1.0 * (rng.random(1500) < expit(0.5 * (z[:, 0] + site - 1)))
    y = a + 3 * (z[:, 0] + site) + rng.normal(size=1500)
    fit = estimate(X, a, y, controls=z, fixed_effects={"site": site})
    assert abs(fit.estimate - 1) < 3 * fit.se < 0.25
    # The idle covariates get a heavy penalty, which would flatten the control's slope too.
    assert fit.lam > 500
    assert np.polyfit(z[:, 0], logit(fit.propensities[0]), 1)[0] == pytest.approx(0.5, abs=0.15)


@pytest.mark.parametrize(
    ("design", "reason"),
    [
        ({"weights": np.arange(1.0, 301)}, "sampling weights"),
        ({"cluster": np.arange(300) % 4}, "6 clusters in each arm"),
        ({"cluster": np.maximum(np.arange(300) - 270, 0)}, "rows in one arm of one fold"),
        ({"cluster": np.arange(300) % 9, "fixed_effects": {"f": np.arange(300) % 9}}, "level of f"),
    ],
)
def test_designs_that_it_cannot_honour(design, reason):
    with pytest.raises(rmt.InputError, match=reason):
        estimate(*data("normal"), **design)


def test_indicators_of_the_clusters_cannot_be_cross_fitted():
    (X, a, y), cluster = data("normal", 600), np.arange(600) % 12
    with pytest.raises(rmt.InputError, match="tell the clusters apart"):
        estimate(np.hstack([X, np.eye(12)[cluster]]), a, y, cluster=cluster)
    assert estimate(np.hstack([X, np.eye(2)[cluster % 2]]), a, y, cluster=cluster).se < 0.3


def test_it_adjusts_for_a_curved_outcome_under_thin_overlap():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(4000, 3))
    a = rng.random(4000) < expit(X[:, 0] + X[:, 0] ** 2 / 2 - 1)
    y = a + X[:, 0] ** 2 + rng.normal(size=4000)
    report, linear = rmt.audit(X, a, y), estimate(X, a, y)
    found = report.estimates["aipw"]
    assert abs(found.estimate - 1) < 3 * found.se < linear.low - 1
    assert any("AIPW include nonlinear terms: x0²" in note for note in report.notes)
    row = report.to_frame().query("recommended").iloc[0]
    assert row.method == report.method == "least squares with nonlinear terms"
    assert row.nonlinear_terms.split("; ") == report.nonlinear_terms
    assert "x0²" in report.nonlinear_terms


def test_the_row_keeps_its_t_law_at_any_level_under_automatic_clusters():
    rng, site = np.random.default_rng(0), np.arange(800) // 50
    x, a = rng.normal(size=800), 1.0 * (site % 2)
    y = x + a + rng.normal(size=16)[site] + rng.normal(size=800)
    table = pd.DataFrame({"x": x, "a": a, "y": y, "site": [f"s{k}" for k in site]})
    report = rmt.audit(table, "a", "y", covariates=["x"], level=0.8)
    found = report.estimates["aipw"]
    assert report.cluster == "site"
    assert found.se > 3 * estimate(x[:, None], a, y).se
    # Sixteen clusters of nearly equal weight, less one for each arm.
    assert (found.high - found.estimate) / found.se == pytest.approx(t.isf(0.1, 14), rel=0.02)
    at_p = rmt.audit(table, "a", "y", covariates=["x"], level=1 - found.p_value).estimates["aipw"]
    assert min(abs(at_p.low), abs(at_p.high)) < 1e-6


@pytest.mark.parametrize("is_whole", [True, False])
def test_a_control_that_separates_the_arms_is_named(is_whole):
    X, a, y = data("normal", 600)
    control = (2 * a - 1) * abs(X[:, 1] + 5) if is_whole else a * (X[:, 1] > 1)
    with np.errstate(over="raise"), pytest.raises(rmt.InputError, match="controls separate"):
        estimate(X, a, y, controls=control[:, None])


def test_one_large_fold_chooses_about_the_penalty_that_all_would(monkeypatch):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(33_000, 20))
    a = 1.0 * (rng.random(33_000) < expit(X @ rng.normal(0, 0.1, 20)))
    y = a + X[:, 0] + rng.normal(size=33_000)
    by_one = estimate(X, a, y)
    monkeypatch.setattr("rmt.estimators.aipw.cross_fitting._LARGE_FOLD", 100)
    by_all = estimate(X, a, y)
    assert 0 < abs(np.log(by_one.lam / by_all.lam)) < 0.5
    assert abs(by_one.estimate - by_all.estimate) < 0.02 * by_all.se


def test_nonlinear_terms_do_not_hide_a_lack_of_overlap():
    for seed in range(20):
        rng = np.random.default_rng([seed, 4])
        X = rng.normal(size=(1000, 5))
        a = rng.random(1000) < expit(4 * X[:, 0])
        assert "aipw" not in rmt.audit(X, a, X[:, 0] + rng.normal(size=1000)).estimates


@pytest.mark.parametrize("rows", [900, 33_000])
def test_overlap_is_judged_on_the_propensities_of_a_fit_without_the_terms(rows, monkeypatch):
    rng, judged = np.random.default_rng(0), []
    X = rng.normal(size=(rows, 4))
    a = 1.0 * (rng.random(rows) < expit(X[:, 0] + X[:, 1] ** 2 / 2 - 0.5))
    monkeypatch.setattr("rmt.auditing.weighting.require_overlap", lambda _, x: judged.append(x))
    for terms in None, X**2:
        weighted_estimate(prepare(X, a, X[:, 2] + a), X[:, 2], [], 0, terms=terms)
    alone, without, with_terms = judged
    assert abs(without - alone).max() < 0.02
    assert abs(with_terms - alone).max() > 1
