import numpy as np
import pytest
from scipy.optimize import linprog
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from rmt.estimators import SeparationError, fit_logistic, logistic_path


def data(n, p, seed=0, signal=2):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p))
    return X, rng.random(n) < expit(signal * X[:, 0] + 0.5)


@pytest.mark.parametrize("unit", [1e-4, 30, 2e4])
@pytest.mark.parametrize("column", [0, 1])
def test_leave_one_out_finds_the_deepest_dip_among_mixed_units(unit, column):
    X, a = data(600, 4)
    X[:, column] *= unit
    least = min(fit.loo_loss for fit in logistic_path(X, a, np.geomspace(1e13, 1e-10, 70)))
    assert fit_logistic(X, a, "loo").loo_loss < least + 1e-4


@pytest.mark.parametrize("intercept", [True, False])
def test_leave_one_out_against_refitting(intercept):
    X, a = data(80, 12)
    model = LogisticRegression(C=0.5, fit_intercept=intercept, solver="newton-cholesky", tol=1e-10)
    fit = fit_logistic(X, a, 2, intercept=intercept)
    assert fit.coefficients == pytest.approx(model.fit(X, a).coef_[0], abs=1e-7)
    assert fit.intercept == pytest.approx(np.ravel(model.intercept_)[0], abs=1e-7)
    inside = np.logaddexp(0, (1 - 2 * a) * model.decision_function(X)).mean()
    logits = [
        model.fit(np.delete(X, i, 0), np.delete(a, i)).decision_function(X[[i]])[0]
        for i in range(80)
    ]
    assert fit.loo_loss == pytest.approx(np.logaddexp(0, (1 - 2 * a) * logits).mean(), rel=0.01)
    assert inside < 0.85 * fit.loo_loss


@pytest.mark.parametrize(("n", "p", "signal"), [(300, 30, 2), (300, 30, 0), (60, 90, 5)])
def test_the_chosen_penalty_is_the_paths_best(n, p, signal):
    X, a = data(n, p, signal=signal)
    least = min(fit.loo_loss for fit in logistic_path(X, a, np.geomspace(1e5, 0.3, 30)))
    assert fit_logistic(X, a, "loo").loo_loss == pytest.approx(least, rel=2e-3)


def test_separation_agrees_with_a_linear_programme():
    verdicts = []
    for seed in range(80):
        X, a = data(50, 2 + seed % 16, seed)
        if seed % 2:
            X[:, 1] = np.arange(50) < 3
        signed = (2 * a - 1)[:, None] * np.column_stack([np.ones(50), X])
        best = linprog(-signed.sum(axis=0), -signed, np.zeros(50), bounds=(-1, 1))
        verdicts.append(best.fun < -1e-6)
        if verdicts[-1]:
            with pytest.raises(SeparationError):
                fit_logistic(X, a)
        for lam in [1e-6] + [0] * (not verdicts[-1]):
            fit = fit_logistic(X, a, lam)
            score = (a - expit(X @ fit.coefficients + fit.intercept)) @ X
            assert score == pytest.approx(lam * fit.coefficients, abs=1e-6)
    assert 10 < sum(verdicts) < 60
