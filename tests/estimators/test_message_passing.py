import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

import rmt
from rmt.estimators.message_passing import message_passing_fit, message_passing_path


def sample(rows, columns, logit_sd, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((rows, columns))
    return x, rng.random(rows) < expit(logit_sd * x[:, 0])


@pytest.mark.parametrize(("columns", "lam"), [(60, 0), (60, 0.02), (500, 0.3)])
def test_it_reaches_scikit_learns_fit(columns, lam):
    x, y = sample(400, columns, 1.5)
    strength = 1 / (len(y) * lam) if lam else np.inf
    peer = LogisticRegression(C=strength, fit_intercept=False, solver="newton-cholesky", tol=1e-13)
    assert message_passing_fit(x, y, lam) == pytest.approx(peer.fit(x, y).coef_[0], abs=1e-8)


@pytest.mark.parametrize("lam", [0, 0.05])
def test_every_step_follows_the_state_evolution(lam):
    states = []
    for seed in range(12):
        b, nu = message_passing_path(*sample(2000, 300, 1.5, seed), lam, iterations=8)
        states.append([b[:, 0] / 1.5, np.linalg.norm(b[:, 1:], axis=1), nu])
    path = rmt.logistic_state_path(0.15, 1.5, lam, iterations=8)
    expected = np.array([path.alpha, path.sigma, path.nu])
    assert np.mean(states, axis=0) == pytest.approx(expected, rel=0.05)
    # The steps differ by more than that tolerance, so a path that is out of step would fail.
    assert np.mean(states, axis=0)[:, 2:] != pytest.approx(expected[:, 1:-1], rel=0.05)


def test_separable_data_are_refused():
    with pytest.raises(rmt.InputError, match="separable"):
        message_passing_fit(*sample(100, 70, 1))


def test_a_design_that_it_cannot_fit_is_refused():
    x, y = sample(100, 10, 1)
    with pytest.raises(rmt.AccuracyError, match="standardise"):
        message_passing_fit(x + 30, y)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (([[1], [2]], [0, 2]), "0 and 1"),
        (([[1], [2]], [0]), "y has 1 rows"),
        (([[1], [np.nan]], [0, 1]), "finite"),
        (([[1], [2]], [0, 1], -1), "lam"),
    ],
)
def test_bad_input(arguments, cause):
    with pytest.raises(rmt.InputError, match=cause):
        message_passing_path(*arguments)
