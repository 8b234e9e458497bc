from dataclasses import replace
from functools import partial

import pytest

import rmt
from rmt.verification.checks import penalties, selection
from rmt.verification.report import judge


def rejected(check):
    return {row.formula for row in judge(check(0), 0.001).rows if row.verdict == "differs"}


def test_the_grids_pass():
    for check in penalties.penalty_grid(50) + selection.selection_grid(50):
        assert not rejected(check)


def test_risks_that_assume_the_best_penalty_are_rejected():
    def at_best(risk):
        return lambda law, lam, eta: risk(law, lam, lam)

    faults = at_best(rmt.prediction_risk), at_best(rmt.estimation_risk)
    check = penalties.ridge_check(rmt.MarchenkoPastur(0.5), "", 50, *faults)
    assert rejected(check) == {"prediction risk", "estimation risk"}


@pytest.mark.parametrize("estimator", penalties.VARIANTS)
def test_a_likelihood_limit_two_percent_high_is_rejected(estimator):
    def high(*arguments, **options):
        limit = rmt.likelihood_limit(*arguments, **options)
        return replace(limit, lam=1.02 * limit.lam, noise=1.02 * limit.noise)

    check = penalties.likelihood_check(estimator, False, 200, high)
    assert rejected(check) == {"selected penalty", "estimated noise"}


@pytest.mark.parametrize(
    ("check", "fault"),
    [
        (
            selection.slope_check,
            lambda phi, beta, _, **noise: rmt.selection_bias(phi, beta, **noise),
        ),
        (selection.prior_check, partial(rmt.SelectionBiasPrior, treatment_noise=0)),
        (selection.normal_check, partial(rmt.SelectionBiasPrior, treatment_noise=0)),
        (selection.limit_check, lambda law, eta, omega: rmt.naive_bias(law, 100, eta, omega)),
    ],
)
def test_selection_faults_are_rejected(check, fault):
    assert rejected(partial(check, 200, formula=fault))
