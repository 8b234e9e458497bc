import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.linalg import null_space
from scipy.optimize import minimize
from scipy.stats import multivariate_normal

from rmt import InputError
from rmt.estimators.ridge.reml import fit_reml


def problem(seed, n, p, free):
    rng = np.random.default_rng(seed)
    X, U = rng.normal(size=(n, p)) * np.geomspace(0.3, 3, p), rng.normal(size=(n, free))
    y = U.sum(axis=1) + X @ rng.normal(size=p) / p**0.5 + rng.normal(size=n)
    x, vectors = np.linalg.eigh(X @ X.T / n)
    return X, U, y, np.where(x > 1e-10, x, 0), np.column_stack([U, y]).T @ vectors


@pytest.mark.parametrize("p", [10, 50])
@pytest.mark.parametrize("noise_variance", [0.7, None])
@pytest.mark.parametrize("free", [1, 3])
def test_matches_the_density_of_the_contrasts_and_least_squares(p, noise_variance, free):
    X, U, y, x, columns = problem(1, 40, p, free)
    contrasts = null_space(U.T).T

    def covariance(logs):
        noise = noise_variance or np.exp(logs[1])
        return noise * (np.eye(40) + X @ X.T / (40 * np.exp(logs[0])))

    def deviance(logs):
        reduced = contrasts @ covariance(logs) @ contrasts.T
        return -multivariate_normal.logpdf(contrasts @ y, cov=reduced)

    logs = minimize(deviance, [0, 0]).x
    weighted = np.linalg.solve(covariance(logs), U).T
    posterior = np.linalg.inv(weighted @ U)
    expected = [
        np.exp(logs[0]),
        noise_variance or np.exp(logs[1]),
        posterior @ weighted @ y,
        posterior.diagonal() ** 0.5,
    ]
    fit = fit_reml(x[None], columns[None], noise_variance=noise_variance)
    for ours, theirs in zip(fit, expected, strict=True):
        assert ours[0] == pytest.approx(theirs, rel=1e-3)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.integers(2, 30), st.integers(0, 3))
def test_a_batch_finds_each_global_maximum_even_at_an_end(seed, p, free):
    problems = [problem(seed + i, 12, p, free) for i in range(4)]
    x, columns = (np.stack([item[k] for item in problems]) for k in (3, 4))
    lam = fit_reml(x, columns).lam.clip(1e-9, 1e9)
    for (X, U, y, *_), found in zip(problems, lam, strict=True):
        contrasts = null_space(U.T).T if free else np.eye(12)
        vectors, singular, _ = np.linalg.svd(contrasts @ X)
        spectrum = np.pad(singular**2 / 12, (0, len(vectors) - len(singular)))
        spread = 1 + spectrum / np.append(found, np.geomspace(1e-7, 1e7, 300))[:, None]
        squares = ((contrasts @ y @ vectors) ** 2 / spread).sum(axis=1)
        deviance = np.log(spread).sum(axis=1) + len(spectrum) * np.log(squares)
        assert deviance[0] < deviance.min() + 1e-6


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ([[1, 2, 3], [2, 4, 6], [1, 0, 0]], "collinear"),
        ([[1, 2, 3], [2, 4, 6]], "no noise"),
        ([*np.eye(3), [1, 2, 3]], "nothing to fit"),
    ],
)
def test_an_unidentified_fit_is_refused(columns, message):
    with pytest.raises(InputError, match=message):
        fit_reml(np.array([[1.0, 2, 3]]), np.array([columns], dtype=float))
