import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.linalg import hadamard
from scipy.special import ndtr
from scipy.stats import ks_2samp

import rmt
from rmt.simulation.priors import PRIORS

draw = rmt.draw_selection_bias
ROWS = np.random.default_rng(0).normal(size=(9, 4)) @ np.triu(np.ones((4, 4))) + 3


def standard_normals(reps=5):
    return draw("gp", 1, reps=reps) / rmt.gp_selection_variance([1]) ** 0.5


@pytest.mark.parametrize("covariates", [4, ROWS, ROWS[:3]], ids=["count", "tall", "wide"])
@pytest.mark.parametrize("phi", [None, [1, 0, -2, 0.5]])
def test_sparse_draws_match_drawn_coefficients(covariates, phi):
    rng, reps = np.random.default_rng(1), 20_000
    drawn, b = rng.normal(size=(2, reps, 4)) * (rng.random((2, reps, 4)) < [[[0.6]], [[0.3]]])
    own = {"phi_inclusion": 0.6, "phi_variance": 4} if phi is None else {"phi": phi}
    phi = 2 * drawn if phi is None else np.array(phi)
    sigma = np.eye(4) if np.isscalar(covariates) else np.cov(covariates.T, ddof=0)
    literal = rmt.selection_bias(phi, 3 * b + 0.4 * phi, sigma, a=-2, treatment_noise=0.5)
    model = {"beta_inclusion": 0.3, "beta_variance": 9, "omega": 0.4, "treatment_noise": 0.5}
    ours = draw("spike-and-slab", covariates, reps=reps, a=-2, **model, **own)
    assert ks_2samp(ours.round(9), literal.round(9), method="asymp").pvalue > 0.001


def test_ridge_with_a_fixed_phi_is_normal():
    draws = draw("ridge", hadamard(4)[:, 1:], phi=[1, 2, 2], reps=40_000)
    assert draws.std() == pytest.approx(0.3, rel=0.015)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.integers(1, 60), st.floats(-3, 6), st.floats(-4, 1.5), st.floats(-9, 9))
def test_the_process_has_the_closed_form_spread(p, log_bandwidth, log_slope, intercept):
    phi = 10**log_slope * np.cos(np.arange(p)) / p**0.5
    model = {"bandwidth": 10**log_bandwidth * np.linspace(1, 5, p), "intercept": intercept}
    spread = rmt.gp_selection_variance(phi, **model) ** 0.5
    draws = draw("gp", p, phi=phi, reps=5, **model)
    assert draws == pytest.approx(spread * standard_normals(), rel=1e-8, abs=0)


@pytest.mark.parametrize("scale", [1e-4, 1, 1e8])
def test_the_process_on_rows_has_the_spread_of_its_kernel(scale):
    X = np.random.default_rng(0).integers(9, size=(700, 2)) * scale
    kernel = np.expm1(-((X[:, None] - X) ** 2).sum(axis=-1) / 6)
    phi = ndtr(0.3 + (X - X.mean(axis=0)) @ [0.2, -0.1] / scale)
    weights = phi / phi.sum() - 1 / 700
    draws = draw("gp", X, bandwidth=3, phi=np.array([0.2, -0.1]) / scale, intercept=0.3, reps=5)
    expected = (weights @ kernel @ weights) ** 0.5 * standard_normals()
    assert draws == pytest.approx(expected, rel=1e-9, abs=0)


@pytest.mark.parametrize("prior", PRIORS)
@pytest.mark.parametrize("covariates", [3, ROWS], ids=["count", "rows"])
def test_the_seed_decides_the_draws(prior, covariates):
    first, again, other = (draw(prior, covariates, reps=7, seed=seed) for seed in (1, 1, 2))
    assert first.shape == (7,)
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize(
    ("prior", "model"),
    [
        ("bart", {"base": 0}),
        ("bart", {"propensity": np.full(9, 0.25)}),
        ("gp", {"phi": 0}),
        ("spike-and-slab", {"beta_inclusion": 0}),
    ],
)
def test_no_confounding_gives_no_bias(prior, model):
    assert not draw(prior, ROWS, reps=3, **model).any()


@pytest.mark.parametrize(
    ("prior", "covariates", "model", "cause"),
    [
        ("lasso", 3, {}, "prior must be one of"),
        ("ridge", 0, {}, "at least 1"),
        ("ridge", 2.5, {}, "whole number"),
        ("ridge", 10**9, {}, "limit"),
        ("ridge", None, {}, "real number"),
        ("ridge", [1, 2], {}, "matrix"),
        ("ridge", [[1, np.nan], [0, 1]], {}, "finite"),
        ("ridge", [[]], {}, "entries"),
        ("ridge", [[1, 2], [1, 2]], {}, "different rows"),
        ("ridge", 3, {"trees": 5}, "not trees"),
        ("ridge", 3, {"reps": 0}, "reps"),
        ("ridge", 3, {"treatment_noise": 0}, "positive"),
        ("ridge", 3, {"phi": [1, 2]}, "each of the 3"),
        ("ridge", 3, {"phi": 1, "phi_variance": 2}, "does not apply"),
        ("spike-and-slab", 3, {"phi_inclusion": 2}, "between 0 and 1"),
        ("gp", 3, {"bandwidth": [1, 0, 1]}, "positive"),
        ("gp", 3, {"intercept": -1e30}, "mean propensity"),
        ("gp", 3, {"intercept": [1, 2]}, "one number"),
        ("gp", 3, {"propensity": [0.5]}, "needs a matrix"),
        ("gp", ROWS, {"propensity": [0.5]}, "1 values for 9 rows"),
        ("gp", ROWS, {"intercept": -1e30}, "intercept"),
        ("bart", ROWS, {"propensity": np.zeros(9)}, "not be 0 in every row"),
        ("bart", 3, {"intercept": np.ones(2)}, "one number"),
        ("bart", 3, {"power": -1}, "power"),
        ("bart", 30, {"power": 0}, "splits"),
    ],
)
def test_bad_input_is_refused(prior, covariates, model, cause):
    with pytest.raises(rmt.InputError, match=cause):
        draw(prior, covariates, **model)


@pytest.mark.parametrize(("p", "model"), [(5000, {}), (1, {"phi": 1e9})])
def test_a_process_out_of_range_says_so(p, model):
    with pytest.raises(rmt.AccuracyError, match="bandwidth"):
        draw("gp", p, **model)
