import mpmath
import numpy as np
import pytest
import sympy
from scipy import integrate, special, stats

import rmt


def test_the_selection_bias_in_three_arithmetics():
    sigma, s = [[2, 1], [1, 3]], sympy.Symbol("s", positive=True)
    assert rmt.selection_bias([1, 2], [[3, -1], [0, 0]], sigma) == pytest.approx([5 / 19, 0])
    assert rmt.selection_bias([1, 2], [3, -1], sigma, a=2, treatment_noise=s) == 10 / (s + 18)
    assert rmt.selection_bias([mpmath.mpf(1), 2], [3, -1], [2, 1]) == mpmath.mpf(4) / 7


def test_proposition_three():
    law = rmt.SampleCovariance(2, [1, 3, 8])
    assert rmt.selection_bias_limit(law, 2 / 3, 0.5, a=2) == pytest.approx(12 / 13)


@pytest.mark.parametrize("p", [1, 2, 3, 50, 10**6])
def test_without_noise_the_prior_is_students(p):
    prior = rmt.SelectionBiasPrior(np.full(p, 3.0), 4, 9, treatment_noise=0, a=-2)
    student = stats.t(p, scale=3 / np.sqrt(p))
    x = np.array([0, 1e-4, 0.3, 2, 25]) / np.sqrt(p)
    assert prior.sf(x) == pytest.approx(student.sf(x), rel=1e-10, abs=0)
    assert prior.cdf(x) == pytest.approx(student.cdf(x), rel=1e-10, abs=0)
    assert prior.pdf(x) == pytest.approx(student.pdf(x), rel=1e-9, abs=0)
    assert prior.var() == pytest.approx(9 / (p - 2) if p > 2 else np.inf, rel=1e-10)
    q = np.array([1e-30, 0.2, 0.5, 0.9])
    assert student.cdf(prior.ppf(q)) == pytest.approx(q, rel=1e-9, abs=0)
    assert prior.normal_limit(keep_noise=False).var() == pytest.approx(9 / p)


@pytest.mark.parametrize("p", [1, 2, 7])
@pytest.mark.parametrize("noise", [1e-6, 1, 1e4])
def test_with_noise_it_is_a_mixture_of_normals(p, noise):
    prior = rmt.SelectionBiasPrior(np.ones(p), treatment_noise=noise)
    length = np.exp(np.arange(-45, 4, 0.005))
    weights, sd = 0.005 * length * stats.chi(p).pdf(length), length / (noise + length**2)
    assert prior.var() == pytest.approx(weights @ sd**2, rel=1e-10)
    for x in prior.std() * np.array([1e-6, 0.5, 8]):
        assert prior.sf(x) == pytest.approx(weights @ special.ndtr(-x / sd), rel=1e-10, abs=0)
        assert prior.pdf(x) == pytest.approx(weights @ stats.norm.pdf(x, 0, sd), rel=1e-10, abs=0)


@pytest.mark.parametrize("seed", range(3))
def test_any_eigenvalues_give_one_consistent_law(seed):
    prior = rmt.SelectionBiasPrior(np.exp(3 * np.random.default_rng(seed).normal(size=40)), 0.01)
    x = prior.ppf([0.6, 0.95])
    assert integrate.fixed_quad(prior.pdf, *x, n=30)[0] == pytest.approx(0.35, rel=1e-9)
    draws = prior.rvs(40_000, seed)
    assert (draws[:, None] <= x).mean(axis=0) == pytest.approx([0.6, 0.95], abs=0.01)
    assert draws.var() == pytest.approx(prior.var(), rel=0.05)


def test_the_priors_ends():
    prior = rmt.SelectionBiasPrior([1, 0])
    assert prior.pdf([0, 1e9, np.inf]).tolist() == [np.inf, 0, 0]
    assert prior.ppf([0, 1]).tolist() == [-np.inf, np.inf]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: rmt.selection_bias([1, 2], [1]), "one coefficient"),
        (lambda: rmt.selection_bias([1, 2], [1, 2], [1, 2, 3]), "2 covariates"),
        (lambda: rmt.selection_bias([1, 2], [1, 2], [[1, 2], [2, 1]]), "covariance has the neg"),
        (lambda: rmt.SelectionBiasPrior([0, 0]), "always 0"),
        (lambda: rmt.SelectionBiasPrior([1], phi_variance=0), "phi_variance"),
        (lambda: rmt.SelectionBiasPrior([1]).cdf(mpmath.mpf(1)), "float64 only"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(rmt.InputError, match=cause):
        call()


def test_draws_are_new_unless_seeded():
    prior = rmt.SelectionBiasPrior([1, 2, 3], 1, 1)
    assert not np.array_equal(prior.rvs(2), prior.rvs(2))
    assert np.array_equal(prior.rvs(2, 7), prior.rvs(2, np.random.default_rng(7)))
