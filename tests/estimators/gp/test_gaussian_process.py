import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.interpolate import CubicSpline
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_normal

from rmt.errors import AccuracyError
from rmt.estimators.gp import search
from rmt.estimators.gp.posterior import GPData, GPPosterior, squared_distances
from rmt.estimators.gp.search import maximise_likelihood
from rmt.estimators.gp.splines import natural_splines


def regression(seed, n=40, p=2, k=2, frequency=2, sd=0.3):
    rng = np.random.default_rng(seed)
    X, H = rng.normal(size=(n, p)), rng.normal(size=(n, k))
    y = H.sum(axis=1) + X[:, 0] + np.sin(frequency * X[:, -1]) + sd * rng.normal(size=n)
    return GPData(cdist(X, X, "sqeuclidean"), H, y)


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.integers(0, 99), st.integers(0, 4), st.floats(-4, 6), st.floats(-4, 2))
def test_likelihood_and_gradient(seed, k, log_ratio, log_rate):
    data, place = regression(seed, k=k), np.array([log_ratio, log_rate])
    fit = GPPosterior(data, *np.exp(place))

    def literal(noise):
        M = np.eye(40) + fit.ratio * np.exp(-fit.rate * data.distances)
        return multivariate_normal(cov=100 * data.basis @ data.basis.T + noise * M).logpdf(data.y)

    assert fit.log_likelihood == pytest.approx(literal(fit.noise), abs=1e-7)
    assert fit.log_likelihood > max(literal(0.999 * fit.noise), literal(1.001 * fit.noise))
    differences = [
        GPPosterior(data, *np.exp(place + h)).log_likelihood
        - GPPosterior(data, *np.exp(place - h)).log_likelihood
        for h in 1e-4 * np.eye(2)
    ]
    assert fit.score_and_information()[0] == pytest.approx(np.array(differences) / 2e-4, abs=1e-5)


@pytest.mark.parametrize(
    ("p", "frequency", "sd"), [(1, 12, 0.1), (1, 1, 1e-3), (2, 2, 0.3), (5, 1, 3), (30, 1, 1)]
)
def test_no_start_beats_the_search(p, frequency, sd):
    data = regression(p, 50, p, 2, frequency, sd)

    def loss(place):
        return -GPPosterior(data, *np.exp(place)).log_likelihood

    starts = [(3, -4), (0, -1), (3, 3)]
    best = min(minimize(loss, x, bounds=[(-12, 18), (-12, 8)]).fun for x in starts)
    assert maximise_likelihood(data).log_likelihood > -best - 1e-3


def test_the_search_backs_away_from_a_singular_kernel(monkeypatch):
    data, refused = regression(1, sd=1e-3), []
    ceiling = maximise_likelihood(data).ratio / 100

    def fragile(data, ratio, rate):
        if ratio > ceiling:
            refused.append(ratio)
            raise AccuracyError("singular")
        return GPPosterior(data, ratio, rate)

    monkeypatch.setattr(search, "GPPosterior", fragile)
    assert ceiling / 10 < maximise_likelihood(data).ratio <= ceiling
    assert refused


def test_equal_rows_are_at_no_distance():
    X = np.tile(np.random.default_rng(0).normal(1e6, 1, (10, 37)), (2, 1))
    assert squared_distances(X) == pytest.approx(cdist(X, X, "sqeuclidean"), rel=1e-12, abs=0)


def test_the_splines_span_the_natural_splines():
    x = np.random.default_rng(0).beta(0.5, 0.5, 200)
    cardinal = CubicSpline(np.quantile(x, np.linspace(0, 1, 10)), np.eye(10), bc_type="natural")(x)
    basis = natural_splines(x, 10)
    assert basis.shape == (200, 10)
    assert basis @ np.linalg.lstsq(basis, cardinal)[0] == pytest.approx(cardinal, abs=1e-5)
    assert natural_splines(np.full(9, 0.3), 10).shape == (9, 0)
    assert abs(natural_splines(np.repeat([0.1, 0.1 + 1e-8, 0.9], 9), 10)).max() <= 1
