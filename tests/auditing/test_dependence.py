import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import rmt
from rmt.auditing.dependence import dependent_grouping, dependent_numbers


def panel(seed, states=40, years=15, treated=20):
    """Serially correlated noise, and laws with no effect."""
    rng = np.random.default_rng(seed)
    state, year = np.divmod(np.arange(states * years), years)
    start = np.where(np.arange(states) < treated, rng.integers(4, years - 3, states), years)
    noise = lfilter([1], [1, -0.8], rng.normal(size=(states, years))).ravel()
    columns = {"state": state, "year": year, "law": 1 * (year >= start[state])}
    return pd.DataFrame(columns | {"x": rng.normal(size=len(year)), "y": noise})


@pytest.mark.parametrize("role", ["categorical", "controls"])
@pytest.mark.parametrize("treated", [4, 20])
def test_a_panel_is_clustered_on_its_units(role, treated):
    frame, options = panel(0, treated=treated), {role: ["state", "year"]}
    report = rmt.audit(frame, "law", "y", **options)
    assert (report.verdict, report.cluster, report.clusters) == ("report", "state", 40)
    assert "clustered by state" in report.conclusion
    given = rmt.audit(frame, "law", "y", cluster="state", **options)
    assert report.recommended.se == pytest.approx(given.recommended.se)


def test_a_panel_of_few_units_rejects_few_placebo_laws():
    panels = [panel(seed, states=8, years=30, treated=8) for seed in range(40)]
    found = [rmt.audit(f, "law", "y", controls=["state", "year"]).recommended for f in panels]
    assert sum(not fit.low < 0 < fit.high for fit in found) <= 5


def test_a_treatment_assigned_to_few_groups_gets_none():
    rng, site = np.random.default_rng(0), np.arange(400) // 100
    y = np.array([0, 2, 2, 0])[site] + rng.normal(size=400)
    frame = pd.DataFrame({"a": site % 2, "x": rng.normal(size=400), "y": y})
    report = rmt.audit(frame.assign(site=np.array(list("pqrs"))[site]), "a", "y", covariates=["x"])
    assert report.verdict == "none"
    assert "within site" in report.reason


def test_an_effect_that_differs_by_sex_or_region_is_no_dependence():
    rng = np.random.default_rng(0)
    (sex, a), region = rng.integers(2, size=(2, 2000)), rng.integers(4, size=2000)
    y = a * (3 * sex + region) + rng.normal(size=2000)
    frame = pd.DataFrame({"sex": sex, "region": region, "a": a, "y": y})
    report = rmt.audit(frame, "a", "y", categorical=["sex", "region"])
    assert (report.verdict, report.cluster) == ("report", None)


def test_independent_scores_are_seldom_clustered():
    rng, groups = np.random.default_rng(0), {"school": np.arange(600) % 30}
    found = [dependent_grouping(s, s, groups, []) for s in rng.standard_t(3, (500, 600))]
    assert found.count("school") < 25


@pytest.mark.parametrize("period", ["year", "survey_wave"])
def test_a_panel_is_found_whatever_its_units_are_called(period):
    frame = panel(0).rename(columns={"state": "gvkey", "year": period}).sample(500, random_state=0)
    frame = frame.assign(size=frame.gvkey * 7 % 41, age=np.random.default_rng(0).poisson(40, 500))
    report = rmt.audit(frame, "law", "y", covariates=["x", period])
    assert (report.cluster, report.clusters) == ("gvkey", 40)
    assert rmt.audit(frame.drop(columns=["gvkey", "size"]), "law", "y").cluster is None


@pytest.mark.parametrize("is_one_treated", [True, False])
def test_covariates_do_not_hide_that_one_unit_makes_the_comparison(is_one_treated):
    frame = panel(0)
    frame["law"] = 1 * ((frame.year > 7) & ((frame.state == 3) == is_one_treated))
    options = {"controls": ["state", "year"], "categorical": ["state", "year"], "cluster": "state"}
    report = rmt.audit(frame, "law", "y", **options)
    assert report.verdict == "none"
    assert "single cluster" in report.reason


def villages():
    rng = np.random.default_rng(0)
    village, age = rng.integers(60, size=900), rng.integers(18, 80, 900)
    y = rng.normal(size=60)[village] + rng.normal(size=900)
    a = rng.integers(2, size=60)[village]
    return pd.DataFrame({"a": a, "y": y, "age": age, "villnum": 3 * village + 100})


@pytest.mark.parametrize("options", [{}, {"covariates": ["age"]}])
def test_numbered_groups_are_found_without_a_name_or_a_period(options):
    report = rmt.audit(villages(), "a", "y", **options)
    assert (report.cluster, report.clusters) == ("villnum", 60)
    assert "clustered by villnum" in report.conclusion
    given = rmt.audit(villages(), "a", "y", cluster="villnum", covariates=report.covariate_names)
    assert report.recommended.se == pytest.approx(given.recommended.se)


def test_numbered_groups_are_found_in_an_array_and_yield_to_their_names():
    frame = villages()
    assert rmt.audit(frame.to_numpy(), 0, 1).clusters == 60
    assert rmt.audit(frame.assign(village=frame.villnum), "a", "y").cluster == "village"


def test_an_effect_that_changes_with_age_or_schooling_is_seldom_clustered():
    rng, found = np.random.default_rng(0), 0
    for _ in range(200):
        age, schooling, a = rng.integers([18, 0, 0], [80, 22, 2], (1000, 3)).T
        effect = (age - 48.5) / 20 + (schooling - 10.5) / 6
        scores = (a - 0.5) * ((a - 0.5) * effect + rng.normal(size=1000))
        found += bool(dependent_numbers(scores, a, {"age": age, "school": schooling}, None))
    assert found <= 8
