import numpy as np
import pytest
from scipy.linalg import null_space
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_normal

from rmt.estimators.gp.component import Component
from rmt.estimators.gp.posterior import GPData, GPPosterior

N = 30
RNG = np.random.default_rng(0)
Z = RNG.normal(size=(N, 8))
H = np.column_stack([np.ones(N), RNG.normal(size=N)])
Y = Z.mean(axis=1) * 3 + RNG.normal(size=N) * np.exp(H[:, 1])
K, DISTANCES = Z @ Z.T / 8, cdist(Z[:, :2], Z[:, :2], "sqeuclidean")
DATA = GPData(DISTANCES, H, Y, K)


@pytest.mark.parametrize("ratio", [0, 2])
def test_likelihood_and_sandwich_with_a_background_are_the_literal_ones(ratio):
    fit, covariances = GPPosterior(DATA, ratio, 0.4, 0.7), Z[:, 0] / 10
    V = 100 * H @ H.T + 0.7 * (np.eye(N) + K + ratio * np.exp(-0.4 * DISTANCES))
    assert fit.log_likelihood == pytest.approx(multivariate_normal(cov=V).logpdf(Y))
    inverse = np.linalg.inv(V)
    weights = inverse @ (100 * H[:, 1] + 0.7 * ratio * covariances)
    contrast = np.array([0.0, 1.0])
    assert fit.functional(contrast, covariances)[0] == pytest.approx(weights @ Y)
    variances = 0.7 * (inverse @ Y) ** 2 / inverse.diagonal()
    assert fit.excess_variance(contrast, covariances) == pytest.approx(
        weights**2 @ (variances - 0.7)
    )


def test_score_with_a_background_is_the_likelihoods_slope():
    def height(logs):
        return GPPosterior(DATA, *np.exp(logs)).log_likelihood

    slopes = [(height(step) - height(-step)) / 2e-5 for step in 1e-5 * np.eye(2)]
    assert GPPosterior(DATA, 1, 1).score_and_information()[0] == pytest.approx(slopes, rel=1e-5)


@pytest.mark.parametrize("component", [Component.of_slopes(Z), Component.of_kernel(K.copy())])
def test_strengths_and_fits_are_the_literal_posteriors(component):
    Q, shares, heights = null_space(H.T), (np.arange(1000) + 0.5) / 1000, []
    for share in shares:
        V = Q.T @ (np.eye(N) + share / (1 - share) * K) @ Q
        form = Y @ Q @ np.linalg.solve(V, Q.T @ Y)
        heights.append(np.linalg.det(V) ** -0.5 * form ** (1 - N / 2))
    expected = np.interp([0.1, 0.3, 0.5, 0.7, 0.9], np.cumsum(heights) / sum(heights), shares)
    strengths = component.strengths(Y, list(H.T))
    assert strengths / (1 + strengths) == pytest.approx(expected, abs=0.005)
    for t, fit in zip(strengths, component.fits(Y, list(H.T)), strict=True):
        V = Q.T @ (np.eye(N) + t * K) @ Q
        assert fit == pytest.approx(t * K @ Q @ np.linalg.solve(V, Q.T @ Y))
