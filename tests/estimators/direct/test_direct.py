import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from rmt import InputError
from rmt.estimators import fit_direct, fit_least_squares
from rmt.estimators.ridge.effects import Effects
from rmt.estimators.ridge.rotation import rotate


def white(rng, n, p):
    return rng.normal(size=(n, p))


def factors(rng, n, p):
    return white(rng, n, 3) @ white(rng, 3, p) / 3**0.5 + white(rng, n, p)


def heavy(rng, n, p):
    return white(rng, n, p) * np.sqrt(3 / rng.chisquare(5, (n, 1)))


def serial(rng, n, p):
    return lfilter([1], [1, -0.4], white(rng, n, p))


def study(n, p, seed=0, draw=white):
    rng = np.random.default_rng(seed)
    X = draw(rng, n, p)
    shared, own = (X @ white(rng, p, 2)).T / p**0.5
    a = shared + rng.normal(size=n)
    return X, a, a + shared + own + rng.normal(size=n)


def noisy_arm(rng):
    X, a = white(rng, 100, 150), 1.0 * (np.arange(100) < 12)
    return X, a, a + (1 + 4 * a) * rng.normal(size=100)


def factor_confounding(rng):
    X = factors(rng, 100, 200)
    f = 10 * np.linalg.svd(X, full_matrices=False)[0][:, 0]
    a = f + X @ rng.normal(size=200) / 30 + rng.normal(size=100)
    return X, a, a + 2 * f + rng.normal(size=100)


@pytest.mark.parametrize("draw", [noisy_arm, factor_confounding])
def test_it_covers_where_the_prior_alone_does_not(draw):
    rng, covered = np.random.default_rng(0), []
    for _ in range(80):
        arrays = draw(rng)
        fits = fit_direct(*arrays), Effects(rotate(*arrays).data).direct()
        covered.append([fit.low < 1 < fit.high for fit in fits])
    robust, plain = np.mean(covered, axis=0)
    assert robust >= 0.9
    assert plain < 0.85


@pytest.mark.parametrize("p", [170, 400])
@pytest.mark.parametrize("draw", [white, factors, heavy, serial])
def test_only_a_smooth_spectrum_is_exposed(draw, p):
    exposed = [fit_direct(*study(200, p, seed, draw)).is_exposed for seed in range(4)]
    assert exposed == [draw is serial] * 4


@pytest.mark.parametrize("p", [8, 90, 300])
def test_units_and_order_change_nothing(p):
    (X, a, y), rng = study(120, p, draw=factors), np.random.default_rng(1)
    a, y = a + 3 * X[:, 0] + X[:, 1] ** 2, y + 8 * X[:, 0] + 4 * X[:, 1] ** 2
    by_row = {"cluster": np.arange(120) // 3, "weights": rng.uniform(1, 2, 120)}
    by_row |= {"controls": rng.normal(size=120), "fixed_effects": np.arange(120) % 4}
    rows, units = rng.permutation(120), rng.choice([-1e4, 1e-3, 2], p)
    moved = ((X + 5) * units)[rows][:, rng.permutation(p)], 10 * a[rows], 3 - 100 * y[rows]
    fit, other = (
        fit_direct(X, a, y, **by_row),
        fit_direct(*moved, **{k: 2 * v[rows] for k, v in by_row.items()}),
    )
    assert (other.low, other.high) == pytest.approx((-10 * fit.high, -10 * fit.low), rel=1e-6)
    assert other.scores == pytest.approx(-10 * fit.scores[rows], abs=1e-6)


@pytest.mark.parametrize("p", [5, 200])
def test_the_p_value_is_the_level_at_which_the_interval_reaches_zero(p):
    X, a, y = study(100, p)
    found = fit_direct(X, a, y - 0.8 * a)
    edge = fit_direct(X, a, y - 0.8 * a, level=1 - found.p_value)
    assert min(abs(edge.low), abs(edge.high)) < 1e-8
    assert edge.se == pytest.approx(found.se)


@pytest.mark.parametrize(("n", "p"), [(1000, 6), (25_000, 40), (300, 400)])
def test_a_curved_confounder_is_adjusted_for(n, p):
    X, a, y = study(n, p)
    assert not fit_direct(X, a, y).nonlinear_terms
    bend = X[:, 4] ** 2
    found = fit_direct(pd.DataFrame(X).add_prefix("x"), a + bend, y + 3 * bend)
    assert "x4²" in found.nonlinear_terms
    assert abs(found.estimate - 1) < 3 * found.se < -found.nonlinear_shift


@pytest.mark.parametrize(
    "draw", [lambda rng: rng.integers(2, size=400), lambda rng: rng.random(400)]
)
def test_a_difference_in_differences_keeps_its_additive_form(draw):
    rng = np.random.default_rng(0)
    X = np.column_stack([draw(rng), rng.integers(2, size=400), rng.normal(size=400)])
    a = X[:, 0] * X[:, 1]
    y = a + X.sum(axis=1) + rng.normal(size=400)
    assert fit_direct(X, a, y).estimate == fit_least_squares(X, a, y).estimate
    with pytest.raises(InputError, match="exact function of column 2 of X²"):
        fit_direct(X, X[:, 2] ** 2, y)


def test_a_dominant_column_is_not_penalised():
    X, a, y = study(150, 600)
    assert fit_direct(X, a + 2 * X[:, 7], y + 5 * X[:, 7]).screened == [7]


@pytest.mark.parametrize(("p", "copies"), [(400, 2), (150, 2), (10, 200)])
def test_copied_rows_are_left_out_and_named(p, copies):
    arrays, rows = study(200, p), np.r_[:200, :copies]
    found = fit_direct(*(v[rows] for v in arrays))
    assert found.repeated_rows == {200 + i: i for i in range(copies)}
    assert found.high == pytest.approx(fit_direct(*arrays).high)


def test_rows_that_differ_only_in_the_outcome_do_not_spoil_a_wide_fit():
    X, a, y = study(200, 400)
    rows, expected = np.r_[:200, :2], fit_direct(X, a, y)
    found = fit_direct(X[rows], a[rows], np.append(y, y[:2] + 0.01))
    assert (found.low, found.high) == pytest.approx((expected.low, expected.high), abs=0.1)


def test_ties_of_discrete_data_stay():
    table = np.random.default_rng(0).integers(2, size=(500, 5))
    found = fit_direct(table[:, 2:], table[:, 0], table[:, 1])
    expected = np.linalg.lstsq(np.column_stack([np.delete(table, 1, 1), np.ones(500)]), table[:, 1])
    assert not found.repeated_rows
    assert found.estimate == pytest.approx(expected[0][0])


@pytest.mark.parametrize("p", [10, 80, 300])
def test_a_column_that_determines_the_treatment_or_the_outcome_is_named(p):
    X, a, y = study(100, p)
    for name, column in ("treatment", 2 - a), ("outcome", y / 3), ("treatment", a - 0.2 * X[:, 0]):
        with pytest.raises(InputError, match=f"determine the {name} exactly.*column {p} of X"):
            fit_direct(np.column_stack([X, column]), a, y)


@pytest.mark.parametrize("p", [10, 300])
def test_a_treatment_set_by_a_threshold_is_refused(p):
    X, _, y = study(100, p)
    for a in X[:, 3] > 0.5, np.exp(-X[:, 3]):
        with pytest.raises(InputError, match="monotone function of column 3"):
            fit_direct(X, a, y)


@pytest.mark.parametrize("p", [5, 100])
def test_one_treated_row_is_refused(p):
    X, _, y = study(60, p)
    with pytest.raises(InputError, match="single row"):
        fit_direct(X, np.arange(60) == 0, y)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"cluster": [None] + ["a", "b", "c"] * 13}, "missing label"),
        ({"cluster": np.r_[np.nan, :39]}, "missing label"),
        ({"cluster": np.zeros(40)}, "single cluster"),
        ({"fixed_effects": [1, 2]}, "each of 40 rows"),
        ({"fixed_effects": np.arange(40)}, "determine the treatment"),
        ({"weights": np.arange(40) - 1}, "zero or positive"),
        ({"level": 95}, "between 0 and 1"),
    ],
)
@pytest.mark.parametrize("fit", [fit_direct, fit_least_squares])
def test_bad_options_are_named(fit, options, cause):
    with pytest.raises(InputError, match=cause):
        fit(*study(40, 3), **options)


def test_a_product_of_indicators_may_not_single_out_two_rows():
    row = np.arange(200)
    for seed in range(10):
        x, a, noise = np.random.default_rng(seed).normal(size=(3, 200))
        X = np.column_stack([x, row < 20, (row >= 18) & (row < 40)])
        fit = fit_direct(X, a, a + noise + 15 * X[:, 1] * X[:, 2])
        assert "column 1 of X × column 2 of X" not in fit.nonlinear_terms
