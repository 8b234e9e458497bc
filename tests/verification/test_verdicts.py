import math

import numpy as np
import pytest
from scipy import stats

from rmt.verification.budget import Costly, settle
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
            comparison(0, mean, standard_error=error, degrees_of_freedom=9, unit=1e4)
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
    assert report.tally() == [
        {"formula": "f", "agrees": 1, "differs": 0, "inconclusive": 0, "information": 1}
    ]
    assert "1 of 1" in report.summary()


def test_a_row_that_could_not_see_five_percent_never_agrees():
    sharp, blunt = (comparison(standard_error=error) for error in (0.001, 0.1))
    alone, beside = judge([blunt], 0.01), judge([blunt, sharp], 0.01)
    assert [row.verdict for row in beside.rows] == ["inconclusive", "agrees"]
    assert (alone.passed, beside.passed, beside.conclusive) == (False, True, False)
    assert alone.summary().startswith("INCONCLUSIVE: 0 of 1")
    assert "1 could not see an error of 5%" in beside.summary()
    assert judge([comparison(1, 9, standard_error=0.1)], 0.01).rows[0].verdict == "differs"


def test_an_error_near_zero_is_a_share_of_a_tenth_of_the_unit():
    rows = judge([comparison(0, 0, allowance=0.004, unit=unit) for unit in (0, 2)], 0.01).rows
    assert [row.verdict for row in rows] == ["inconclusive", "agrees"]
    assert [row.detectable_error for row in rows] == [None, pytest.approx(0.02)]


def test_the_detectable_error_is_rejected_19_times_in_20():
    (row,) = judge([comparison(standard_error=0.002)], 0.01).rows
    means = np.random.default_rng(0).normal(1, 0.002, 2000)
    wrong = [comparison(1 + row.detectable_error, mean, standard_error=0.002) for mean in means]
    assert 1865 <= sum(not judge([item], 0.01).passed for item in wrong) <= 1935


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


@pytest.mark.parametrize(("spare", "verdict"), [(True, "inconclusive"), (False, "agrees")])
def test_a_costly_check_runs_again_only_on_request(spare, verdict):
    def checks_at(reps):
        def check(seed):
            return [Comparison("f", "", 1, 1, 0.2 / reps**0.5)]

        return [check, Costly(check)]

    report = settle(checks_at, 100, 1600, 0, 0.001, False, spare)
    assert [row.verdict for row in report.rows] == ["agrees", verdict]
