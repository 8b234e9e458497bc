from functools import partial

import numpy as np
import pytest

import rmt
from rmt.verification.checks import induced_priors as checks
from rmt.verification.report import judge


def rejected(check):
    return [row.setting for row in judge(check(0), 0.001).rows if row.verdict == "differs"]


def test_the_grid_passes():
    assert not [row for check in checks.induced_prior_grid(50) for row in rejected(check)]


def sparse_with(**faults):
    def formula(*arguments, **model):
        law = rmt.sparse_selection(*arguments, **model)
        return law._replace(**{name: fault(law) for name, fault in faults.items()})

    return formula


def unit_norms(*arguments):
    return rmt.selection_bias_factors(*arguments)._replace(outcome_sd=1, propensity_sd=1)


def uncentred(propensity, kernel):
    return propensity @ kernel @ propensity / propensity.sum() ** 2


def without_noise(sigma, **model):
    return rmt.SelectionBiasPrior(sigma, **model | {"treatment_noise": 0})


def diagonal_covariance(phi, bandwidth, covariance=1, **model):
    covariance = np.diag(covariance) if np.ndim(covariance) == 2 else covariance
    return rmt.gp_selection_variance(phi, bandwidth, covariance, **model)


@pytest.mark.parametrize(
    ("check", "fault", "where"),
    [
        (checks.ridge_check, without_noise, "P=10, variance"),
        (checks.sparse_check, sparse_with(overlap=lambda law: 5 / 60), "overlap"),
        (checks.sparse_check, sparse_with(zero_chance=lambda law: 1 - law.overlap), "chance"),
        (checks.sparse_check, sparse_with(variance=lambda law: 1.2 * law.variance), "variance"),
        (checks.factors_check, unit_norms, "rows"),
        (checks.rows_check, uncentred, "rows"),
        (checks.process_check, lambda *a, **k: 1.05 * rmt.gp_selection_variance(*a, **k), "P=50"),
        (checks.process_check, diagonal_covariance, "sampled rows"),
        (checks.bound_check, lambda *a: rmt.gp_selection_bound(*a) ** 2, "P=50"),
        (checks.bound_check, lambda *a: 1.05 * rmt.gp_selection_bound(*a), "size"),
    ],
)
def test_faults_are_rejected(check, fault, where):
    assert any(where in setting for setting in rejected(partial(check, 200, formula=fault)))
