from dataclasses import replace
from types import SimpleNamespace

import rmt
from rmt.verification.budget import settle
from rmt.verification.checks.factors import factor_check


def judged(count):
    return settle(lambda reps: [factor_check(reps, count)], 200, 200, 0, 0.001, False, False)


def test_the_estimates_agree_with_the_planted_factor():
    report = judged(rmt.count_factors)
    assert report.passed
    assert report.conclusive


def test_a_strength_that_is_not_debiased_is_rejected():
    def biased(X, level):
        fit = rmt.count_factors(X, level)
        first = replace(fit.components[0], strength=fit.components[0].eigenvalue)
        return SimpleNamespace(count=fit.count, noise=fit.noise, components=[first])

    (row,) = [row for row in judged(biased).rows if row.verdict == "differs"]
    assert row.setting.endswith("strength")
