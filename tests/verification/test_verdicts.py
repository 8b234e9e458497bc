import math

import numpy as np
import pytest
from scipy import stats

from rmt.verification.extrapolation import SimulatedMean, average, extrapolate
from rmt.verification.report import Comparison, judge


def comparison(theory=1.0, simulated=1.0, **rest):
    return Comparison("f", "s", theory, simulated, **rest)


def test_tolerance_is_the_bonferroni_t_interval_plus_the_allowance():
    noisy = comparison(standard_error=0.1, degrees_of_freedom=49, allowance=0.02)
    others = [comparison(allowance=1e-12), comparison(standard_error=1, judged=False)]
    report = judge([noisy] * 10 + others, 0.01)
    assert report.rows[0].tolerance == pytest.approx(0.1 * stats.t.isf(0.0005, 49) + 0.02)


def test_false_alarms_on_normal_means_come_at_the_stated_rate():
    rng = np.random.default_rng(0)
    alarms = 0
    for _ in range(1000):
        estimate = average(rng.standard_normal((10, 5)))
        comparisons = [
            comparison(0, mean, standard_error=error, degrees_of_freedom=9)
            for mean, error in zip(estimate.mean, estimate.standard_error, strict=True)
        ]
        alarms += not judge(comparisons, 0.1).passed
    assert 65 <= alarms <= 130


@pytest.mark.parametrize(("gap", "verdict"), [(5e-13, "agrees"), (2e-12, "differs")])
def test_an_exact_identity_is_judged_by_its_allowance(gap, verdict):
    assert judge([comparison(1, 1 + gap, allowance=1e-12)], 0.01).rows[0].verdict == verdict


@pytest.mark.parametrize("field", ["theory", "simulated", "standard_error", "allowance"])
@pytest.mark.parametrize("value", [math.nan, math.inf])
def test_a_value_that_is_not_finite_never_agrees(field, value):
    assert not judge([comparison(**{field: value})], 0.01).passed


def test_information_cannot_fail_and_is_counted_apart():
    report = judge([comparison(), comparison(1, 9, judged=False)], 0.01)
    assert report.passed
    assert report.tally() == [{"formula": "f", "agrees": 1, "differs": 0, "information": 1}]
    assert "1 of 1" in report.summary()


def limit_of(small, large):
    return extrapolate(*(SimulatedMean(np.array(mean), 3.0, 0.0, 9) for mean in (small, large)))


def test_extrapolation_removes_a_gap_in_one_over_n():
    limit = limit_of(2 + 7 / 100, 2 + 7 / 400)
    assert limit.mean == pytest.approx(2)
    assert limit.standard_error == pytest.approx(math.sqrt(4**2 + 1**2))


@pytest.mark.parametrize(("power", "covered"), [(0.4, False), (0.51, True), (2, True), (9, True)])
def test_allowance_covers_any_gap_that_at_least_halves(power, covered):
    limit = limit_of(2 + 1, 2 + 4.0**-power)
    assert (abs(limit.mean - 2) <= limit.allowance) == covered
