import numpy as np

import rmt
from rmt.verification.checks.shrinkage import shrinkage_grid
from rmt.verification.report import judge


def verdicts(**planted):
    (check,) = shrinkage_grid(200, **planted)
    return [row.verdict for row in judge(check(0), 1e-6).rows]


def test_the_estimates_agree_with_the_truth():
    assert verdicts() == ["agrees"] * 4


def test_the_sample_covariance_and_its_spectrum_are_rejected():
    found = verdicts(shrink=lambda X: np.cov(X.T), estimate=lambda x: rmt.Discrete(x.eigenvalues))
    assert found == ["differs"] * 4
