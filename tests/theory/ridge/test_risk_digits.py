"""`risk` in floats keeps nine digits on extreme populations."""

import math

import mpmath
import numpy as np
import pytest

import rmt


def assert_nine_digits(law, estimator, n, lam, eta, **model):
    found = rmt.risk(law, estimator, n, lam, eta, method="formula", **model)
    with mpmath.workdps(80):
        wanted = rmt.risk(law, estimator, n, mpmath.mpf(lam), eta, method="formula", **model)
    assert found.bias == pytest.approx(float(wanted.bias), rel=0, abs=1e-9 * found.rmse)
    for name in ("sd", "posterior_sd", "directions"):
        assert getattr(found, name) == pytest.approx(float(getattr(wanted, name)), rel=1e-9, abs=0)


def test_a_light_huge_eigenvalue():
    law = rmt.SampleCovariance(2, [1, 1e12], [1, 1e-12])
    found = rmt.risk(law, "debiased", 10**12, 1e12, 1, method="formula")
    assert found.sd == pytest.approx(0.1982028, abs=5e-8)


@pytest.mark.parametrize(
    ("law", "estimator", "lam", "eta"),
    [
        (rmt.MarchenkoPastur(1 - 3e-8, 6e4), "zprior", 1e-13, 1e-10),
        (rmt.SampleCovariance(1, [8e7, 0.016], [1, 8e-6]), "debiased", 1e-14, 6e-4),
        (rmt.SampleCovariance(0.5, [1e-11, 20], [1, 1e-5]), "debiased_oracle", 3e-4, 2e-11),
        (rmt.Empirical([2e-5, 1, 1, 1, 2e11, 2e11, 2e11], 12), "zprior", math.inf, 2e-11),
    ],
)
def test_averages_that_cancel(law, estimator, lam, eta):
    assert_nine_digits(law, estimator, 12, lam, eta)


@pytest.mark.parametrize("estimator", ["zprior", "debiased", "oracle", "debiased_oracle"])
def test_random_extremes(estimator):
    rng = np.random.default_rng(0)
    for _ in range(15):
        *population, lam, eta, eta_outcome = 10 ** rng.uniform(-12, 12, 5)
        ratio = rng.choice([10 ** rng.uniform(-6, 6), 1 + 10 ** rng.uniform(-12, -1)])
        law = rmt.SampleCovariance(ratio, population, [1, 10 ** rng.uniform(-12, 0)])
        assert_nine_digits(law, estimator, 100, lam, eta, eta_outcome=eta_outcome)
