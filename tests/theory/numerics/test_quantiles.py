"""Quantiles in mpmath, down to levels below the cdf's own rounding error."""

import mpmath
import pytest

import rmt

LAW = rmt.SampleCovariance(0.1, [1, 3, 10])


def test_a_far_quantile_keeps_every_digit():
    with mpmath.workdps(30):
        x = LAW.ppf(mpmath.mpf("1e-20"))
    with mpmath.workdps(80):
        below, above = (LAW.cdf(x * (1 + side * mpmath.mpf("1e-29"))) for side in (-1, 1))
    assert below < mpmath.mpf("1e-20") < above


@pytest.mark.parametrize("q", ["1e-80", "1e-100"])
def test_a_level_that_the_cdf_cannot_resolve_is_refused(q):
    with mpmath.workdps(60), pytest.raises(rmt.AccuracyError, match="precision"):
        LAW.ppf(mpmath.mpf(q))
