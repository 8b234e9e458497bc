import itertools

import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import ndtr
from scipy.stats import binom

import rmt

SIGMA, BANDWIDTH = np.array([[1, 0.4], [0.4, 0.7]]), np.array([[2, -0.5], [-0.5, 1]])


def normal_grid():
    """A Gauss rule for N(0, SIGMA), with the kernel between its nodes."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(36)
    X = np.array(list(itertools.product(nodes, nodes))) @ np.linalg.cholesky(SIGMA).T
    gaps = X[:, None] - X
    kernel = np.exp(-(gaps @ np.linalg.inv(BANDWIDTH) * gaps).sum(axis=-1) / 2)
    return X, np.outer(weights, weights).ravel() / (2 * np.pi), kernel


def test_the_closed_forms_are_the_double_integrals():
    X, mass, kernel = normal_grid()
    for intercept in (0, -3, 1.5):
        phi = ndtr(intercept + X @ [0.8, -0.5])
        weights = mass * (phi / (mass @ phi) - 1)
        found = rmt.gp_selection_variance(
            [0.8, -0.5], BANDWIDTH, SIGMA, intercept=intercept, beta_variance=3
        )
        assert found == pytest.approx(3 * weights @ kernel @ weights, rel=1e-9, abs=0)
    printed = rmt.gp_selection_bound(2, BANDWIDTH, SIGMA, mean_propensity=0.2, form="printed")
    assert printed == pytest.approx(100 * mass @ kernel @ mass, rel=1e-9)


def test_the_kernel_variance_is_the_karhunen_loeve_sum():
    x = np.linspace(0, 2, 30)
    kernel, phi = np.exp(-abs(x[:, None] - x)), ndtr(x**2 - 1)
    values, vectors = np.linalg.eigh(kernel / 30)
    functions = vectors * 30**0.5
    covariances = (phi - phi.mean()) @ functions / 30
    expected = values @ covariances**2 / phi.mean() ** 2
    assert rmt.kernel_selection_variance(phi, kernel) == pytest.approx(expected, rel=1e-12)
    # The paper's proof takes the centred eigenfunctions to be orthogonal.
    assert abs(np.cov(functions[:, -1], functions[:, -3], ddof=0)[0, 1]) > 0.01


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.integers(1, 40), st.floats(-2, 4), st.floats(-3, 3), st.floats(-4, 4))
def test_the_bounds_hold_in_order(p, log_bandwidth, log_slope, intercept):
    phi, sigma, h = np.full(p, 10**log_slope), np.linspace(0.1, 3, p), 10**log_bandwidth
    mean = ndtr(intercept / (1 + phi**2 @ sigma) ** 0.5)
    chain = [rmt.gp_selection_variance(phi, h, sigma, intercept=intercept)] + [
        rmt.gp_selection_bound(p, h, sigma, mean_propensity=mean, form=form)
        for form in ("sharp", "printed", "exponential")
    ]
    assert all(0 < low <= high * (1 + 1e-12) for low, high in itertools.pairwise(chain))


def test_the_exponential_bound_uses_the_determinants():
    ratio = (np.linalg.det(SIGMA) / np.linalg.det(BANDWIDTH)) ** 0.5
    bound = rmt.gp_selection_bound(2, BANDWIDTH, SIGMA, form="exponential")
    assert bound == pytest.approx(16 / (1 + 2 * ratio), rel=1e-12)


def test_a_bandwidth_of_p_meets_case_a_as_printed_but_decays_as_one_over_p():
    p = 100_000
    variance = rmt.gp_selection_variance(np.full(p, p**-0.5), bandwidth=p)
    assert p * variance == pytest.approx(1 / (np.pi * np.e), rel=1e-4)


def test_the_factors_multiply_to_the_gap_in_means():
    beta, phi = np.array([3, -1, 4, 1.5]), np.array([0.9, 0.1, 0.5, 0])
    gap = np.average(beta, weights=phi) - beta.mean()
    expected = (gap, beta.std(), phi.std(), np.corrcoef(beta, phi)[0, 1], phi.mean())
    assert rmt.selection_bias_factors(beta, phi) == pytest.approx(expected, rel=1e-13)
    assert rmt.selection_bias_factors(beta[:3], [0.1] * 3).correlation == 0


@pytest.mark.parametrize(("p", "noise"), [(1, 2), (3, 1e-8), (3, 1e8), (10**9, 2)])
def test_the_sparse_variance_is_a_mixture_over_the_support(p, noise):
    chance = 0.01 / p if p > 3 else 0.6

    def given_support(size):
        def weighted(s):
            return s ** (size / 2) * mpmath.exp(-s / 2) / (noise + s / 2) ** 2 / 2

        total = mpmath.quad(
            lambda s: weighted(s) * (1 + noise) ** 2, [0, 1e-8, 1e-5, 0.01, 1, 9, 200]
        )
        return total / (1 + noise) ** 2 / 2 ** (size / 2) / mpmath.gamma(size / 2)

    mixture = sum(binom.pmf(k, p, chance) * given_support(k) for k in range(1, min(p, 5) + 1))
    model = {"phi_variance": 0.5, "beta_variance": 3, "treatment_noise": noise}
    found = rmt.sparse_selection(p, chance, 0.25, **model)
    expected = (p * chance / 4, binom.pmf(0, p, chance / 4), 0.75 * float(mixture))
    assert found == pytest.approx(expected, rel=1e-9, abs=0)


@pytest.mark.parametrize("noise", [1e-30, 1, 1e30])
def test_full_slabs_are_the_ridge_prior(noise):
    ridge = rmt.SelectionBiasPrior([1] * 5, treatment_noise=noise).var()
    found = rmt.sparse_selection(5, 1, 1, treatment_noise=noise)
    assert found == pytest.approx((5, 0, ridge), rel=1e-10, abs=0)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: rmt.selection_bias_factors([1, 2], [0.5]), "2 values"),
        (lambda: rmt.selection_bias_factors([], []), "positive value"),
        (lambda: rmt.selection_bias_factors([1, 2], [0.5, 2]), "between 0 and 1"),
        (lambda: rmt.kernel_selection_variance([0.1, 0.5], [[1, 2], [2, 1]]), "negative"),
        (lambda: rmt.kernel_selection_variance([0.1, 0.5], np.eye(3)), "shape"),
        (lambda: rmt.gp_selection_variance([]), "length"),
        (lambda: rmt.gp_selection_variance([1, 1], 0), "positive definite"),
        (lambda: rmt.gp_selection_variance([1, 1], np.ones((2, 2))), "positive definite"),
        (lambda: rmt.gp_selection_variance([1, 1], 1, [1, -1]), "covariance"),
        (lambda: rmt.gp_selection_variance([1], intercept=-99), "mean propensity"),
        (lambda: rmt.gp_selection_bound(2, [1, 2, 3]), "2 covariates"),
        (lambda: rmt.gp_selection_bound(2, mean_propensity=0), "from 1e-30 to 1, not 0"),
        (lambda: rmt.gp_selection_bound(5000), "below 1e-304"),
        (lambda: rmt.sparse_selection(5, np.nan, 1), "phi_inclusion .* not nan"),
    ],
)
def test_bad_input_is_refused(call, cause):
    with pytest.raises(rmt.RmtError, match=cause):
        call()
