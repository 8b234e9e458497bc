import numpy as np
import pytest
from scipy.special import expit

import rmt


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
    report = rmt.audit(*data("normal", 80))
    assert "aipw" not in report.estimates
    assert any("needs 56 rows in each arm" in note for note in report.notes)
