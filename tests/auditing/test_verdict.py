import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import rmt
from rmt._common.output import as_json
from rmt.estimators import fit_aipw, fit_direct


def table(n=200, p=4, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(n, p))).add_prefix("x")
    a = 1.0 * (frame.x0 + rng.normal(size=n) > 0)
    return frame.assign(a=a, y=5 + 2 * a + frame.x0 + rng.normal(size=n))


@pytest.mark.parametrize(
    ("change", "options", "named"),
    [
        (lambda t: t.assign(twin=3 - t.a), {}, "twin"),
        (lambda t: table(60, 200).assign(twin=lambda t: t.a), {}, "twin"),
        (lambda t: t.assign(a=t.x1 - t.x2), {}, "x2"),
        (lambda t: t.assign(leak=t.y - t.a), {}, "leak"),
        (lambda t: t.assign(wage=np.exp(t.y)), {}, "wage"),
        (lambda t: t.assign(rank=-(4 * t.y).round()), {}, "rank"),
        (lambda t: t.assign(score=t.y, y=1 * (t.y > 6)), {}, "score"),
        (lambda t: t.assign(a=t.a.mask(t.index < 4, -1)), {}, "-1"),
        (lambda t: t.assign(y=(1 + (t.y > 6)).mask(t.index < 4, 8)), {}, "holds 8"),
        (lambda t: t.assign(y=3 * t.a + 1), {}, "y is an exact multiple of a"),
        (lambda t: t.assign(y=t.y.mask(t.index < 3, -99)), {}, "-99"),
        (lambda t: t.assign(site=t.index % 3), {"cluster": "site"}, "site"),
        (lambda t: t.assign(arm=t.a.map("arm {}".format)), {"controls": ["x1", "arm"]}, "for arm"),
        (lambda t: t.assign(a=1.0 * (t.index == 7)), {}, "single row"),
    ],
)
def test_a_degenerate_fit_or_a_suspect_table_gets_none_and_its_cause(change, options, named):
    report = rmt.audit(change(table()), "a", "y", **options)
    assert (report.verdict, report.recommended, report.estimates) == ("none", None, {})
    assert named in report.reason.replace("−", "-")
    assert report.reason in report.conclusion
    assert json.loads(as_json(report.to_dict()))["verdict"] == "none"
    assert str(report).startswith("Verdict: none")


def smooth(seed, share=0.0, n=200, p=400):
    """Eigenvalues 1/j. A confounder of this strength lies in the lower half of the sample's."""
    rng = np.random.default_rng(seed)
    rotation = np.linalg.qr(rng.normal(size=(p, p))).Q
    X = rng.normal(size=(n, p)) / np.sqrt(np.arange(1, p + 1)) @ rotation
    Z = (X - X.mean(axis=0)) / X.std(axis=0)
    low = np.linalg.eigh(Z @ Z.T)[1][:, 1 : n // 2 + 1]
    z, u, e = rng.normal(size=(3, n))
    z, u, e = (
        low @ (z @ low),
        *(v - (1 - (1 - share) ** 0.5) * low @ (v @ low) for v in (u, e)),
    )
    a = share**0.5 * z + u
    # Given a, the confounder keeps 1 − share of its variance.
    return X, a, a + (share / (1 - share)) ** 0.5 * z + e


def test_a_smooth_spectrum_is_conditional_and_never_calls_the_bias_small():
    X, a, y = smooth(0)
    report = rmt.audit(X, a, y, lam=1e-3)
    assert report.verdict == rmt.audit(X, a).verdict == "conditional"
    assert f"{report.overturning_share:.0%}" in report.conclusion
    assert "too little" not in report.conclusion
    assert report.recommended.estimate == fit_direct(X, a, y).estimate


@pytest.mark.parametrize("share", [0.25, 0.6])
def test_the_overturning_share_is_that_of_a_planted_confounder(share):
    found = []
    for seed in range(10):
        X, a, y = smooth(seed, share)
        fit = fit_direct(X, a, y)
        # Move the interval's near end to the estimate's error, which the confounder made.
        moved = y - (fit.low - (fit.estimate - 1)) * a
        found.append(rmt.audit(X, a, moved).overturning_share)
    assert np.mean(found) == pytest.approx(share, abs=0.07)


def test_a_design_gets_the_verdict_that_it_allows():
    design = table().drop(columns="y")
    assert rmt.audit(design, "a").verdict == "report"
    assert "twin" in rmt.audit(design.assign(twin=design.a), "a").reason


def test_the_report_says_what_was_used(tmp_path):
    frame = table().assign(a=lambda t: t.a.map({0: "usual", 1: "new"}), one=1)
    frame.to_csv(tmp_path / "trial.csv", index=False)
    report = rmt.audit(tmp_path / "trial.csv", "a", "y", treated="new", level=0.9)
    assert "new against usual" in report.conclusion
    assert "90% interval" in report.conclusion
    assert report.covariate_names == ["x0", "x1", "x2", "x3"]
    assert report.source.endswith("trial.csv")
    assert report.recommended.low < 2 < report.recommended.high


def test_repeated_rows_are_named_and_change_nothing():
    frame = table(100, 200)
    report = rmt.audit(pd.concat([frame, frame.iloc[[4, 9]]], ignore_index=True), "a", "y")
    assert report.recommended.se == pytest.approx(rmt.audit(frame, "a", "y").recommended.se)
    assert any("101 repeats 5, 102 repeats 10" in note for note in report.notes)


def test_a_group_apart_and_a_trend_among_the_controls_are_no_leaks():
    frame = table().assign(far=lambda t: 1 * (t.index < 50), y=lambda t: t.y + 30 * t.far)
    assert rmt.audit(frame, "a", "y").verdict == "report"
    frame = table().assign(day=np.arange(200) / 7, y=lambda t: t.y + 200 * t.day)
    assert rmt.audit(frame, "a", "y", controls="day").verdict == "report"


def test_the_conclusion_says_which_level_of_the_outcome_counts():
    report = rmt.audit(table().assign(y=lambda t: np.where(t.y > 6, "alive", "dead")), "a", "y")
    assert "y (1 for dead, 0 for alive) of -0." in report.conclusion


def test_a_design_audit_gives_the_share_explained_in_this_table():
    frame = table(3000, 1).drop(columns="y")
    assert f"about {frame.a.corr(frame.x0) ** 2:.0%} of" in rmt.audit(frame, "a").conclusion


@pytest.mark.parametrize(
    "levels", [("Control group", "Active group"), ("placebo_arm", "drug_arm"), ("pre", "post")]
)
def test_the_untreated_level_is_known_by_its_word(levels):
    frame = table().assign(a=lambda t: np.array(levels)[t.a.astype(int)])
    assert rmt.audit(frame, "a", "y").contrast == f"{levels[1]} against {levels[0]}"


def test_subtotals_and_a_block_of_summaries_are_named():
    frame = table()
    with pytest.raises(rmt.errors.InputError, match="row 81 holds the totals"):
        rmt.audit(pd.concat([frame[:80], frame[:80].agg(["sum"]), frame[80:]]), "a", "y")
    with pytest.raises(rmt.errors.InputError, match="row 201 holds the means"):
        rmt.audit(pd.concat([frame, frame.agg(["mean", "std", "min", "max"])]), "a", "y")


def test_an_arrow_table_keeps_its_names():
    frame = table()
    assert rmt.audit(pa.table(frame), "a", "y").conclusion == rmt.audit(frame, "a", "y").conclusion


@pytest.mark.parametrize("fit", [fit_direct, fit_aipw])
def test_a_fit_on_arrays_takes_no_categories_as_numbers(fit):
    frame = table()
    X, arms = frame[["x0"]], pd.Series(pd.Categorical(frame.index % 3))
    backwards = frame.a.astype(pd.CategoricalDtype([1.0, 0.0], ordered=True))
    for covariates, treatment in (X, arms), (X, backwards), (X.assign(site=arms), frame.a):
        with pytest.raises(rmt.errors.InputError, match="holds categories"):
            fit(covariates, treatment, frame.y)
    assert fit(X, frame.a.astype("category"), frame.y).se == fit(X, frame.a, frame.y).se


def test_a_simulation_is_headed_by_its_own_level():
    assert "80% coverage" in str(rmt.audit(table(), "a", "y", level=0.8, reps=5))
