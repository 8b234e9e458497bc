import numpy as np
import pytest
from scipy.linalg import null_space
from scipy.optimize import minimize
from scipy.stats import multivariate_normal

from rmt import InputError
from rmt.estimators import likelihood_penalty


def data(n, p, noise_sd=1.0):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(n, p)) * np.geomspace(0.3, 3, p)
    return X, X @ rng.normal(size=p) / p**0.5 + noise_sd * rng.normal(size=n)


@pytest.mark.parametrize("shape", [(40, 10), (40, 50)])
@pytest.mark.parametrize("noise_variance", [1.0, 0.4, None])
@pytest.mark.parametrize("free", [0, 2])
def test_maximises_the_density_of_the_contrasts(shape, noise_variance, free):
    X, y = data(*shape)
    n = len(X)
    unpenalised = np.vander(np.linspace(0, 1, n), free) if free else None
    contrasts = null_space(unpenalised.T).T if free else np.eye(n)

    def deviance(logs):
        lam, noise = np.exp(logs[0]), noise_variance or np.exp(logs[1])
        covariance = noise * contrasts @ (np.eye(n) + X @ X.T / (n * lam)) @ contrasts.T
        return -multivariate_normal.logpdf(contrasts @ y, cov=covariance)

    expected = np.exp(minimize(deviance, [0, 0]).x[0])
    assert likelihood_penalty(X, y, unpenalised, noise_variance) == pytest.approx(expected, 1e-3)


def test_a_maximum_at_either_end_is_zero_or_infinity():
    X, y = data(40, 10, noise_sd=0)
    assert likelihood_penalty(X, y, noise_variance=None) == 0
    assert likelihood_penalty(X, null_space(X.T)[:, 0]) == np.inf


def test_the_penalty_follows_the_units_of_x():
    X, y = data(40, 10)
    assert likelihood_penalty(X * 1e8, y * 1e-8, noise_variance=1e-16) == pytest.approx(
        1e16 * likelihood_penalty(X, y)
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"noise_variance": 0}, "noise_variance must be positive"),
        ({"noise_variance": 1e-300}, "too small"),
        ({"unpenalised": np.ones(2)}, "unpenalised has 2 rows"),
        ({"unpenalised": np.eye(3)}, "nothing to fit"),
        ({"X": np.zeros((3, 2))}, "X is zero"),
        ({"X": np.eye(3), "noise_variance": None}, "single eigenvalue"),
        ({"response": np.zeros(3), "noise_variance": None}, "response is zero"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(InputError, match=message):
        likelihood_penalty(**{"X": np.diag([1, 2, 3]), "response": [1, 2, 4]} | change)
