import numpy as np
import pytest
import sympy

import rmt
from rmt.errors import InputError
from rmt.experimenting import checking
from rmt.experimenting.literal import convenient_n, literal
from rmt.symbolic import bias_formula

QUICK = {"reps": 200, "jobs": 1}
EXACT = "formula against the derived limit"


def mean_square(xp, rng, N, sd=1):
    return xp.mean(rng.normal(0, sd, N) ** 2)


def second_moment(xp, rng, N, P, s=1):
    X = rng.standard_normal((N, P)) * xp.sqrt(s)
    return xp.trace(X.T @ X @ X.T @ X) / (P * N**2)


def wishart(xp, rng, N, P):
    X = rng.standard_normal((N, P))
    return X.T @ X / N


def verdicts(report):
    return {row.formula: row.verdict for row in report.rows}


def test_a_limit_its_sd_and_its_normal_law_agree():
    report = rmt.Experiment(mean_square, {"N": 1}).verify(reps=20_000, jobs=1)
    assert verdicts(report) == dict.fromkeys(["limit", "√n·sd", "normal law's 95%"], "agrees")
    assert [row.theory for row in report.rows] == pytest.approx([1, 2**0.5, 0.95])


@pytest.mark.parametrize(
    ("method", "factor", "row"),
    [("limit", 1.05, "limit"), ("sd", 1.3, "√n·sd"), ("sd", 0, "n·variance")],
)
def test_a_planted_fault_in_the_derivation_differs(monkeypatch, method, factor, row):
    right = getattr(rmt.Experiment, method)
    monkeypatch.setattr(rmt.Experiment, method, lambda *given: factor * right(*given))
    assert verdicts(rmt.Experiment(mean_square, {"N": 1}).verify(jobs=1))[row] == "differs"


def test_a_blunt_check_says_what_could_hide():
    report = rmt.Experiment(mean_square, {"N": 1}).verify(n=8, **QUICK)
    assert set(verdicts(report).values()) == {"inconclusive"}
    assert not report.passed
    assert "Errors that could hide" in report.summary()


def test_sizes_and_shares_that_are_never_whole_raise_no_alarm_on_a_bare_trace():
    s = rmt.Profile("P", [1, 30], [0.877, 0.123])
    report = rmt.Experiment(second_moment, {"N": 1, "P": 0.371}, s=s).verify(n=80, reps=800)
    assert verdicts(report).keys() == {"limit", "n·variance"}
    assert "differs" not in verdicts(report).values()


@pytest.mark.parametrize("strength", [0.03, 0.1, 0.3, 1])
def test_a_ratio_without_moments_raises_no_alarm(strength):
    def ratio(xp, rng, N):
        z, noise = rng.standard_normal((N,)), rng.standard_normal(N)
        treatment = strength * z + noise
        return z @ (treatment + noise) / (z @ treatment)

    experiment = rmt.Experiment(ratio, {"N": 1})
    for seed in range(5):
        report = experiment.verify(seed=seed, **QUICK)
        assert "differs" not in verdicts(report).values()
    if strength != 0.3:
        assert ("tails are heavy" in report.summary()) == (strength < 1)


def test_a_profile_with_rare_large_values_asks_for_a_larger_n():
    experiment = rmt.Experiment(mean_square, {"N": 1}, sd=rmt.Profile("N", [1, 300], [9999, 1]))
    report = experiment.verify(**QUICK)
    assert set(verdicts(report).values()) == {"inconclusive"}
    assert "too rare" in report.summary()


@pytest.mark.parametrize("error", [0, 1e-4])
def test_every_form_of_a_formula_is_held_to_the_derived_limit(error):
    experiment = rmt.Experiment(mean_square, {"N": 1}, sd=[1, 2])
    for formula in ([1, 4 + error], lambda sd: sd**2 + error, sympy.Symbol("sd") ** 2 + error):
        report = experiment.verify(formula, n=400, **QUICK)
        assert verdicts(report)[EXACT] == ("differs" if error else "agrees")
        assert verdicts(report)["formula"] != "differs"


def test_the_papers_formula_fits_its_own_estimator_only():
    s = [1, 3, 10]
    experiment = rmt.Experiment(
        rmt.experiments.naive, {"N": 1, "P": 2}, eta=0.4, s=rmt.Profile("P", s)
    )
    law = rmt.SampleCovariance(2, s)
    assert experiment.verify(bias_formula("naive", law), n=40, **QUICK).passed
    wrong = experiment.verify(bias_formula("zprior", law), n=40, **QUICK)
    assert set(verdicts(wrong).values()) == {"differs"}


@pytest.mark.parametrize(("values", "lam"), [([1, 3], [0.5, 2]), (range(1, 50), 1)])
def test_a_derived_formula_can_be_handed_back(values, lam):
    s = rmt.Profile("P", values)
    experiment = rmt.Experiment(rmt.experiments.naive, {"N": 2, "P": 1}, lam=lam, s=s)
    assert verdicts(experiment.verify(experiment.formula(), n=8, **QUICK))[EXACT] == "agrees"


def test_a_function_that_cannot_be_traced_is_still_checked():
    def untraced(xp, rng, N):
        x = rng.standard_normal(N)
        return {"size": np.abs(x).mean(), "covers": abs(x.sum()) < 1.96 * N**0.5}

    experiment = rmt.Experiment(untraced, {"N": 1})
    right = experiment.verify({"size": (2 / np.pi) ** 0.5, "covers": 0.95}, reps=3200)
    assert right.passed
    assert "No limit was derived" in right.summary()
    wrong = experiment.verify(lambda: {"size": 0.76, "covers": 1}, reps=3200)
    assert set(verdicts(wrong).values()) == {"differs"}
    with pytest.raises(InputError, match="line"):
        experiment.verify()


def test_a_matrix_is_checked_against_a_law():
    experiment = rmt.Experiment(wishart, {"N": 1, "P": 0.5})
    report = experiment.verify(n=80)
    assert report.passed
    assert report.plot().axes[0].get_ylabel() == "Density"
    assert experiment.verify(rmt.MarchenkoPastur(0.5), n=80).passed
    assert not experiment.verify(lambda P: rmt.MarchenkoPastur(1.2 * P), n=80).passed


def test_a_long_curve_is_simulated_at_a_few_points_and_drawn_whole():
    sd = np.geomspace(0.1, 10, 60)
    report = rmt.Experiment(mean_square, {"N": 1}, sd=sd).verify(points=3, **QUICK)
    assert "3 of the 60 points" in report.summary()
    figure = report.plot()
    curve, dots = figure.axes[0].lines[:2]
    assert curve.get_ydata() == pytest.approx(sd**2)
    assert list(dots.get_ydata()) == [r.simulated for r in report.rows if r.formula == "limit"]
    assert figure._repr_png_().startswith(b"\x89PNG")


def test_n_makes_sizes_shares_and_folds_whole():
    given = {"s": rmt.Profile("P", [1, 3, 10]), "folds": 7}
    experiment = rmt.Experiment(rmt.experiments.dml, {"N": 1, "P": 0.5}, **given)
    assert convenient_n(literal(experiment._arguments)) % 42 == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"formula": [1, 2]}, "shape"),
        ({"formula": "sd**2"}, "real number"),
        ({"formula": np.nan}, "finite"),
        ({"formula": {"a": 1}}, "no dict"),
        ({"formula": lambda lam: 1}, "may take N, sd by name"),
        ({"formula": sympy.Symbol("q")}, "symbol q"),
        ({"reps": checking.MIN_REPS - 1}, "at least"),
        ({"n": 2}, "at least 8"),
        ({"false_alarm_rate": 2}, "between 0 and 1"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        rmt.Experiment(mean_square, {"N": 1}).verify(**options)


def test_the_normal_law_has_the_limit_and_the_sd():
    law = rmt.Experiment(mean_square, {"N": 1}, sd=[1, 2]).normal(200)
    assert np.array([law.mean(), law.std()]) == pytest.approx(np.array([[1, 4], [0.1, 0.4]]))


def test_no_normal_law_without_a_fluctuation_or_past_a_dropped_shift():
    with pytest.raises(InputError, match="bare trace"):
        rmt.Experiment(second_moment, {"N": 1, "P": 1}).normal(100)
    shifted = rmt.Experiment(lambda xp, rng, N: mean_square(xp, rng, N) + 5 / xp.sqrt(N), {"N": 1})
    with pytest.raises(InputError, match=r"N\^-0.5"):
        shifted.normal(100)
    assert "differs" not in verdicts(shifted.verify(**QUICK)).values()


def test_rows_of_the_fluctuations_alone_make_no_pass():
    centred = rmt.Experiment(lambda xp, rng, N: xp.mean(rng.normal(0.1, 1, N)), {"N": 1})
    report = centred.verify(reps=3200, max_reps=3200, jobs=1)
    assert verdicts(report)["normal law's 95%"] == "agrees"
    assert verdicts(report)["limit"] == "inconclusive"
    assert not report.passed
    assert report.summary().startswith("INCONCLUSIVE")


@pytest.mark.parametrize(("factor", "verdict"), [(1, "agrees"), (1.05, "differs")])
def test_antithetic_pairs_let_a_noisy_limit_see_five_percent(monkeypatch, factor, verdict):
    def slope(xp, rng, N):
        x = rng.standard_normal(N)
        return x @ (x + rng.normal(0, 8, N)) / N

    monkeypatch.setattr(rmt.Experiment, "limit", lambda _: factor)
    # Independent replicates would need some ten times the first run.
    monkeypatch.setattr(checking, "BUDGET", 2)
    found = verdicts(rmt.Experiment(slope, {"N": 1}).verify(jobs=1))
    assert found["limit"] == verdict
    assert found["√n·sd"] != "differs"


def test_a_limit_that_is_still_far_off_is_run_at_a_larger_n():
    slow = rmt.Experiment(lambda xp, rng, N: mean_square(xp, rng, N) + 4 / N, {"N": 1})
    (row,) = (row for row in slow.verify(jobs=1).rows if row.formula == "limit")
    assert row.verdict == "agrees"
    assert row.setting != "n=40 and 160"
