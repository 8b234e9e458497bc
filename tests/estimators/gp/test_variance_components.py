import numpy as np
import pytest
from scipy.linalg import null_space
from scipy.spatial.distance import cdist
from scipy.special import expit, softmax
from scipy.stats import multivariate_normal

from rmt.estimators.gp.component import Component
from rmt.estimators.gp.posterior import GPData, GPPosterior
from rmt.estimators.gp.treatment import Process, TreatmentModel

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


def test_strengths_and_fits_are_the_literal_posteriors():
    component = Component.of_slopes(Z)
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


def test_the_treatments_nodes_average_to_the_posterior_on_a_grid():
    dose = Z.mean(axis=1) * 2 + 2 * np.sin(2 * Z[:, 0]) + np.random.default_rng(1).normal(size=N)
    Q, heights, parts = null_space(H.T), [], []
    steps = np.linspace(-3, 3, 9)
    for z in np.stack(np.meshgrid(*[steps] * 4), axis=-1).reshape(-1, 4):
        slopes, ratio, rate = np.exp(z[:3] * [1.8, 1.8, 1])
        process = ratio * np.exp(-((rate * DISTANCES) ** expit(1.7 + 1.3 * z[3])))
        V = Q.T @ (np.eye(N) + slopes * K + process) @ Q
        solved = Q @ np.linalg.solve(V, Q.T @ dose)
        heights.append(-(np.linalg.slogdet(V)[1] + (N - 2) * np.log(dose @ solved) + z @ z) / 2)
        parts.append(process @ solved / np.linalg.norm(process @ solved))
    nodes, log_weights = TreatmentModel(dose, list(H.T), K, [Process(DISTANCES, 1)]).nodes(Y)
    found = softmax(log_weights) @ [node[1] / np.linalg.norm(node[1]) for node in nodes]
    expected, unweighted = softmax(heights) @ parts, np.mean(parts, axis=0)
    assert np.linalg.norm(found - expected) < 0.05 < np.linalg.norm(unweighted - expected)
