from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import rmt
from rmt._common.plotting import render
from rmt.figures.catalogue import FIGURES
from rmt.figures.selection import column, where
from rmt.simulation.models.aipw import COVARIATES, controlled_factors
from rmt.verification.checks import aipw
from rmt.verification.report import judge

remembered_factors = cache(controlled_factors)


def classical(*arguments):
    right = rmt.aipw_variance(*arguments)
    return replace(right, f=right.f_classical)


def independent_pairs(*arguments):
    right = rmt.aipw_variance(*arguments)
    return replace(right, factors=right.factors._replace(cyclic=0))


def five_percent_high(*arguments):
    right = rmt.aipw_variance(*arguments)
    factors = right.factors._make(1.05 * factor for factor in right.factors)
    return replace(right, f=1.05 * right.f, factors=factors)


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        (rmt.aipw_variance, set()),
        (classical, {"f"}),
        (independent_pairs, {"cyclic"}),
        (five_percent_high, {"f", *rmt.aipw_variance(0.02, 1).factors._fields}),
    ],
)
def test_only_planted_faults_are_rejected(formula, expected, monkeypatch):
    monkeypatch.setattr(aipw, "controlled_factors", remembered_factors)
    rows = judge(aipw.aipw_grid(200, formula)[1](0), 0.001).rows
    assert {row.setting.split(",")[0] for row in rows if row.verdict == "differs"} == expected


def test_genotypes_are_standardised_counts():
    X = COVARIATES["genotype"](np.random.default_rng(0), (20_000, 3))
    assert np.cov(X.T) == pytest.approx(np.eye(3), abs=0.03)
    assert X.mean(axis=0) == pytest.approx(0, abs=0.03)
    assert len(np.unique(X[:, 0])) == 3


def test_the_histogram_has_the_corrected_variance():
    figure = FIGURES["aipw-histogram"]
    table = figure.study(kappa=0.04, gamma=2, n=1500, reps=40)
    assert table[0]["simulated"] == pytest.approx(table[0]["corrected"], rel=0.2)
    assert table[0]["simulated"] > 1.25 * table[0]["classical"]
    assert render(lambda: figure.draw(table), [".png"])[0].startswith(b"\x89PNG")


@pytest.mark.parametrize("name", ["aipw-variance", "aipw-splits", "aipw-penalty"])
def test_simulated_points_follow_the_limit(name):
    table = FIGURES[name].study(n=1500, reps=2)
    points = where(table, kind="simulated", quantity="f")
    limits = rmt.aipw_variance(column(points, "kappa"), points[0]["gamma"], column(points, "lam")).f
    assert np.median(column(points, "value") / limits) == pytest.approx(1, abs=0.06)
    assert FIGURES[name].draw(table).axes[0].get_legend()


def test_the_study_reports_both_intervals():
    result = rmt.reproduce("aipw", reps=2)
    errors = {(c.setting, c.method): c for c in result.rows if c.metric == "average_se"}
    cell = errors["κ=0.02, MLE, n=3000", "Corrected"]
    assert cell.ours == pytest.approx(cell.theory, rel=0.1)
    assert errors["κ=0.02, MLE, n=3000", "Classical"].theory is None
    assert "agree with the paper" not in result.markdown()
