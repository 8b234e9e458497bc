"""The Cholesky route and the decomposition, against least squares on the augmented matrix."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rmt.estimators import Adjustment, fit_debiased, fit_naive, fit_zprior, ridge_coefficients

SPOILS = {
    "plain": lambda X: X,
    "large means": lambda X: X + 1e3,
    "mixed units": lambda X: X * np.geomspace(1, 1e3, X.shape[1]),
    "strong factor": lambda X: X + 300 * X[:, :1],
    "duplicate": lambda X: np.column_stack([X, X[:, 0]]),
    "constant": lambda X: np.column_stack([X, np.full(len(X), 0.1)]),
}


def data(n, p, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p))
    treatment = X[:, 1] + rng.normal(size=n)
    return X, treatment, treatment + X[:, 1] + rng.normal(size=n)


def augmented(X, free, y, lam, intercept):
    """The coefficients of the free columns and then of X."""
    columns = np.column_stack([*free, X])
    if intercept:
        columns, y = columns - columns.mean(axis=0), y - y.mean()
    penalty = np.sqrt(len(X) * lam) * np.eye(columns.shape[1])[len(free) :]
    q, r = np.linalg.qr(np.vstack([columns, penalty]))
    return np.linalg.solve(r, y @ q[: len(y)])


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    shape=st.sampled_from([(90, 30), (30, 70), (40, 39), (40, 40)]),
    spoil=st.sampled_from(list(SPOILS)),
    lam=st.sampled_from([1e-3, 0.1, 10]),
    lam_treatment=st.sampled_from([None, 0.5]),
    intercept=st.booleans(),
)
def test_one_penalty_and_a_shared_decomposition_match_least_squares(
    shape, spoil, lam, lam_treatment, intercept
):
    X, a, y = data(*shape)
    X, phi = SPOILS[spoil](X), np.zeros(SPOILS[spoil](X).shape[1])
    phi[1:3] = 1
    slopes = augmented(X, [], y, lam, intercept)
    for found in (ridge_coefficients(X, y, [lam] * k, intercept=intercept)[0] for k in (1, 9)):
        assert abs(found - slopes).max() < 1e-9 * abs(slopes).max()
    fitted = X @ augmented(X, [], a, lam_treatment or lam, intercept)
    for name, fit, options, free in [
        ("naive", fit_naive, {}, [a]),
        ("zprior", fit_zprior, {"lam_treatment": lam_treatment}, [a, fitted]),
        ("oracle", fit_zprior, {"phi": phi}, [a, X @ phi]),
        ("debiased", fit_debiased, {"lam_treatment": lam_treatment}, [a - fitted]),
    ]:
        once = fit(X, a, y, lam, intercept=intercept, **options)
        shared = Adjustment(X, a, intercept=intercept).fit(name, y, lam, **options)
        assert vars(once) == pytest.approx(vars(shared), rel=1e-9)
        assert once.estimate == pytest.approx(augmented(X, free, y, lam, intercept)[0], rel=1e-6)


@pytest.mark.parametrize("shape", [(200, 40), (40, 200)])
@pytest.mark.parametrize("unit", [1e-30, 1, 1e30])
def test_one_penalty_reaches_double_precision(shape, unit):
    X, _, y = data(*shape)
    expected = augmented(X, [], y, 0.1, True)
    found = ridge_coefficients(unit * X, y, 0.1 * unit**2) * unit
    assert abs(found - expected).max() < 1e-13 * abs(expected).max()


@pytest.mark.parametrize("shape", [(400, 260), (260, 400)])
def test_a_heavy_penalty_reaches_double_precision(shape):
    X, a, y = data(*shape)
    expected = augmented(X, [], y, 5, True)
    assert abs(ridge_coefficients(X + 1, y, 5) - expected).max() < 1e-13 * abs(expected).max()
    fitted = X @ augmented(X, [], a, 5, True)
    expected = augmented(X, [a, fitted], y, 5, True)[0]
    assert fit_zprior(X + 1, a, y, 5).estimate == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("seed", range(10))
def test_a_singular_problem_is_left_to_the_decomposition(seed):
    X, _, y = data(120, 30, seed)
    X = SPOILS["duplicate"](X)
    assert ridge_coefficients(X, y, 0, intercept=False) == pytest.approx(np.linalg.pinv(X) @ y)


def test_a_large_true_signal_keeps_its_digits():
    X, a, y = data(60, 8)
    X, phi = X * np.geomspace(1e-2, 1e4, 8), np.ones(8)
    once, path = (fit_zprior(X, a, y, lam, phi=phi).estimate for lam in (1e-9, [1e-9, 1]))
    assert once == pytest.approx(path[0], rel=1e-11)
