import json

import numpy as np
import pytest

import rmt
from rmt._common.output import as_json


def data(n, p, seed=0):
    rng = np.random.default_rng(seed)
    X, (phi, b) = rng.normal(size=(n, p)), rng.normal(size=(2, p)) / p**0.5
    treatment = X @ phi + rng.normal(size=n)
    return X, treatment, 0.5 * treatment + X @ (phi + b) + rng.normal(size=n)


def numbers(report, unit=1):
    ends = [end / unit for found in report.estimates.values() for end in (found.low, found.high)]
    curve = [row["rmse"] / unit for row in report.by_penalty]
    return [*ends, *curve, report.naive_bias / unit, report.signal.eta, report.spectrum.noise]


@pytest.mark.parametrize("shape", [(150, 30), (120, 300)])
@pytest.mark.parametrize("lam", [None, 1])
def test_units_and_order_change_nothing(shape, lam):
    X, a, y = data(*shape)
    rng = np.random.default_rng(1)
    rows, columns = rng.permutation(shape[0]), rng.permutation(shape[1])
    moved = (X + rng.normal(size=shape[1]) * 1e3) * 10 ** rng.uniform(-8, 8, shape[1])
    changed = rmt.audit(moved[rows][:, columns], 1e-8 * (a[rows] + 7), 1e8 * (y[rows] + 100), lam)
    assert numbers(changed, 1e16) == pytest.approx(numbers(rmt.audit(X, a, y, lam)), rel=1e-6)


@pytest.mark.parametrize("shape", [(150, 30), (120, 300)])
def test_constant_and_duplicate_columns_are_dropped_and_reported(shape):
    X, a, y = data(*shape)
    report = rmt.audit(np.column_stack([X, np.full(len(X), 0.1), 5 - 2 * X[:, 3], 0 * a]), a, y)
    assert numbers(report) == pytest.approx(numbers(rmt.audit(X, a, y)), rel=1e-7)
    assert [why[:6] for why in report.dropped_columns.values()] == ["consta", "consta", "a copy"]
    assert (report.covariates, report.rank) == (shape[1], min(shape[1], shape[0] - 1))


def test_the_predicted_bias_is_the_naive_estimates():
    reports = [rmt.audit(*data(400, 200, seed), lam=2) for seed in range(8)]
    errors = [report.estimates["naive"].estimate - 0.5 for report in reports]
    assert np.mean([report.naive_bias for report in reports]) == pytest.approx(
        np.mean(errors), abs=0.06
    )
    assert all("misleads" in report.conclusion for report in reports)


def test_unidentified_effects_are_wide_and_explained():
    X, a, y = data(60, 6000)
    report = rmt.audit(X, a, y)
    assert "ols" not in report.estimates
    assert report.recommended.high - report.recommended.low > 2
    assert "cannot tell how much" in report.conclusion
    X, _, y = data(100, 5)
    report = rmt.audit(X, X[:, 0] - X[:, 1] + 1e-4 * np.sin(np.arange(100)), y)
    assert report.recommended.se > 100
    assert "leaves little to compare" in report.conclusion


def test_the_design_stage_needs_no_outcome():
    X, a, _ = data(300, 150)
    report = rmt.audit(X, a, lam=1)
    assert (report.estimates, report.recommended, report.signal.omega) == ({}, None, None)
    expected = rmt.naive_bias(rmt.MarchenkoPastur(0.5), 1, report.signal.eta)
    assert report.bias_per_omega == pytest.approx(expected, rel=0.02)


@pytest.mark.parametrize("shape", [(5, 1), (6, 5), (10, 20), (30, 28)])
@pytest.mark.parametrize("lam", [None, 0, np.inf])
def test_small_tables_and_extreme_penalties(shape, lam):
    X, a, y = data(*shape)
    report = rmt.audit(X, a > np.median(a), y, lam, reps=2)
    assert json.loads(as_json(report.to_dict()))["recommended"]["se"] > 0
    assert report.rank == min(shape[1], shape[0] - 1)
    assert any("binary" in note for note in report.notes)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda X, a, y: (X, 0 * a, y), "treatment"),
        (lambda X, a, y: (X * 0, a, y), "constant"),
        (lambda X, a, y: (X * 1e-200, a, y), "units"),
        (lambda X, a, y: (X[:3], a[:3], y[:3]), "rows"),
        (lambda X, a, y: (X, a, y, -1), "lam"),
    ],
)
def test_refusals(change, cause):
    with pytest.raises(rmt.InputError, match=cause):
        rmt.audit(*change(*data(30, 4)))
