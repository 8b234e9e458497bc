import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import LinearRegression, Ridge

from rmt import InputError
from rmt.estimators import fit_debiased, fit_naive, fit_zprior, ridge_coefficients

FITS = [fit_naive, fit_zprior, fit_debiased]
SHAPES = [(30, 8), (12, 12), (10, 25)]
SMALL_X, SMALL_Y = [[1, 0], [0, 1], [1, 1], [2, 1]], [3, 1, 4, 2]


def data(n, p, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(0.5, 1, (n, p))
    treatment = X.mean(axis=1) + rng.normal(size=n)
    return X, treatment, 2 * treatment + X[:, 0] + rng.normal(size=n)


def penalised_solve(X, free, outcome, lam, intercept):
    """The first free column's coefficient and posterior sd, from the normal equations."""
    columns = np.column_stack([*free, *[np.ones(len(X))] * intercept, X])
    penalty = np.zeros(columns.shape[1])
    penalty[-X.shape[1] :] = len(X) * lam
    covariance = np.linalg.inv(columns.T @ columns + np.diag(penalty))
    return (covariance @ columns.T @ outcome)[0], np.sqrt(covariance[0, 0])


def test_penalty_is_n_times_lam():
    coefficients = ridge_coefficients(SMALL_X, SMALL_Y, 0.5, intercept=False)
    assert coefficients == pytest.approx([34 / 31, 23 / 31])


def test_treatment_is_not_penalised():
    fit = fit_naive(SMALL_X, [1, 0, 1, 0], SMALL_Y, 0.5, intercept=False)
    assert fit.estimate == pytest.approx(63 / 23)


@pytest.mark.parametrize("shape", SHAPES)
def test_ridge_coefficients_match_scikit_learn(shape):
    X, _, y = data(*shape)
    expected = [Ridge(alpha=len(X) * lam).fit(X, y).coef_ for lam in (0.1, 3)]
    np.testing.assert_allclose(ridge_coefficients(X, y, [0.1, 3]), expected, rtol=1e-9)


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(
    n=st.integers(5, 20),
    p=st.integers(2, 30),
    lam=st.floats(0.01, 100),
    lam_treatment=st.none() | st.floats(0.01, 100),
    intercept=st.booleans(),
)
def test_fits_match_a_penalised_solve(n, p, lam, lam_treatment, intercept):
    X, a, y = data(n, p)
    phi = np.linspace(-1, 2, p)
    fitted = Ridge(n * (lam_treatment or lam), fit_intercept=intercept).fit(X, a).predict(X)
    for fit, options, free in [
        (fit_naive, {}, [a]),
        (fit_zprior, {"lam_treatment": lam_treatment}, [a, fitted]),
        (fit_zprior, {"phi": phi}, [a, X @ phi]),
        (fit_debiased, {"lam_treatment": lam_treatment}, [a - fitted]),
    ]:
        result = fit(X, a, y, lam, intercept=intercept, **options)
        expected = penalised_solve(X, free, y, lam, intercept)
        assert (result.estimate, result.posterior_sd) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("fit", FITS)
def test_a_list_of_penalties_gives_each_fit(fit):
    arrays, lams = data(10, 25), [0.1, 2, np.inf]
    assert fit(*arrays, lams).estimate == pytest.approx([fit(*arrays, x).estimate for x in lams])


@pytest.mark.parametrize("shape", [(9, 4), (6, 9)])
@pytest.mark.parametrize("lam", [1e-14, 1e-8, 1e8, 1e14])
def test_extreme_penalties_keep_their_digits(shape, lam):
    X, a, y = data(*shape)
    with mpmath.workdps(120):
        x, treatment, outcome = map(mpmath.matrix, (X, a, y))
        M = lam * (x * x.T / len(X) + lam * mpmath.eye(len(X))) ** -1
        columns = mpmath.matrix([list(treatment), list(treatment - M * treatment)]).T
        expected = ((columns.T * M * columns) ** -1 * columns.T * M * outcome)[0]
    estimate = fit_zprior(X, a, y, lam, intercept=False).estimate
    assert estimate == pytest.approx(float(expected), rel=1e-11)


@pytest.mark.parametrize("fit", FITS)
def test_no_penalty_is_least_squares_even_with_a_duplicated_column(fit):
    X, a, y = data(30, 8)
    expected = LinearRegression().fit(np.column_stack([a, X]), y).coef_[0]
    assert fit(np.column_stack([X, X[:, 0]]), a, y, 0).estimate == pytest.approx(expected)


def test_infinite_penalty_drops_the_covariates():
    X, a, y = data(10, 25)
    centred = X - X.mean(axis=0)
    clever = np.column_stack([a, centred @ centred.T @ a])
    assert fit_naive(X, a, y, np.inf).estimate == pytest.approx(np.polyfit(a, y, 1)[0])
    assert fit_zprior(X, a, y, np.inf).estimate == pytest.approx(
        LinearRegression().fit(clever, y).coef_[0]
    )


def test_interpolation_has_a_naive_limit_but_no_plug_in_one():
    arrays = data(10, 25)
    limit = fit_naive(*arrays, 0)
    assert limit.estimate == pytest.approx(fit_naive(*arrays, 1e-10).estimate)
    assert limit.posterior_sd == np.inf
    assert fit_zprior(*arrays, 0, lam_treatment=1).estimate == pytest.approx(
        fit_zprior(*arrays, 1e-10, lam_treatment=1).estimate
    )
    for fit in (fit_zprior, fit_debiased):
        with pytest.raises(InputError, match="no limit"):
            fit(*arrays, 0)


@pytest.mark.parametrize("fit", FITS)
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("unit", [1e-8, 1e8])
def test_origins_and_units_do_not_matter(fit, shape, unit):
    X, a, y = data(*shape)
    moved = fit((X + 1e4) * unit, (a - 7) / unit, y + 100, unit**2)
    assert moved.estimate / unit == pytest.approx(fit(X, a, y, 1).estimate, rel=1e-9)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"lam": -1}, "lam must be zero or positive"),
        ({"lam": np.nan}, "lam must be zero or positive"),
        ({"lam": []}, "non-empty"),
        ({"lam": 1e-300}, "too small"),
        ({"lam_treatment": [1, 2]}, "as long as lam"),
        ({"X": np.ones(4)}, "X must be a matrix"),
        ({"X": np.ones((4, 0))}, "X must be a non-empty"),
        ({"X": np.full((4, 2), 1e200)}, "rescale"),
        ({"X": np.eye(4)}, "not identified"),
        ({"outcome": [1, 2, 3]}, "outcome has 3 rows"),
        ({"outcome": [1, 2, 3, np.nan]}, "outcome must be finite"),
        ({"treatment": [0.1] * 4}, "treatment does not vary"),
        ({"phi": [1, 2, 3]}, "phi has 3 entries"),
        ({"phi": [1, 2], "lam_treatment": 1}, "not both"),
        ({"phi": [1, 0], "treatment": [1, 0, 1, 2]}, "not identified"),
    ],
)
def test_bad_input_is_named(change, message):
    arguments = {"X": SMALL_X, "treatment": [1, 0, 1, 0], "outcome": SMALL_Y, "lam": 1}
    with pytest.raises(InputError, match=message):
        fit_zprior(**arguments | change)


@pytest.mark.parametrize(
    ("fit", "lam"), [(fit_naive, None), (fit_naive, [1, 2]), (fit_zprior, 1), (fit_debiased, 1)]
)
def test_the_interval_reaches_zero_at_one_less_the_p_value(fit, lam):
    a, y, *columns = np.random.default_rng(0).normal(size=(8, 40))
    X = np.transpose(columns)
    found = fit(X, a, y, lam, level=1 - np.ravel(fit(X, a, y, lam).p_value)[0])
    assert np.minimum(abs(found.low), abs(found.high)).ravel()[0] < 1e-9
