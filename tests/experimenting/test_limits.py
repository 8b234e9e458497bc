import mpmath
import numpy as np
import pytest
from reference_experiments import REFERENCES, H, naive, zprior

import rmt


@pytest.mark.parametrize("name", REFERENCES)
def test_the_limit_and_its_standard_deviation(name):
    function, sizes, parameters, limit, sd = REFERENCES[name]
    experiment = rmt.Experiment(function, sizes, **parameters)
    assert experiment.limit() == pytest.approx(limit, rel=1e-11)
    assert experiment.sd(n=400) == pytest.approx(sd / 20, rel=1e-9)


@pytest.mark.parametrize(
    ("function", "formula"), [(naive, rmt.naive_bias), (zprior, rmt.zprior_bias)]
)
@pytest.mark.parametrize("ratio", [0.01, 0.5, 1, 2, 50])
def test_floats_keep_ten_digits_at_every_penalty(function, formula, ratio):
    lam = np.append(np.geomspace(1e-6, 1e6, 13), 0.4)
    found = rmt.Experiment(function, {"N": 1, "P": ratio}, lam=lam, eta=0.4, s=H).limit()
    expected = formula(rmt.SampleCovariance(ratio, H.values), lam, 0.4)
    np.testing.assert_allclose(found, expected, rtol=1e-10)


def test_an_mpmath_number_gives_the_working_precision():
    with mpmath.workdps(60):
        lam, eta = mpmath.mpf(1) / 3, mpmath.mpf(2) / 5
        found = rmt.Experiment(zprior, {"N": 1, "P": 2}, lam=lam, eta=eta, s=H).limit()
        expected = rmt.zprior_bias(rmt.SampleCovariance(2, [1, 3, 10]), lam, eta)
        assert abs(found / expected - 1) < 1e-58


def test_a_deep_cancellation_is_not_taken_for_zero():
    def quotient(xp, rng, N, lam):
        return (1 + lam - xp.exp(lam**2)) / lam

    assert rmt.Experiment(quotient, {"N": 1}, lam=1e-150).limit() == pytest.approx(1, rel=1e-10)
