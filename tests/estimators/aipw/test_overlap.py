import numpy as np
import pytest
from scipy.special import expit

import rmt
from rmt.estimators import CrossFitAIPW, OverlapError, fit_aipw


def data(n, p, signal, offset=0):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, p))
    a = rng.random(n) < expit(signal * X[:, 0] + offset)
    return X, a, X[:, 0] + a + rng.normal(size=n)


@pytest.mark.parametrize(("lam", "clip"), [(0, None), ("loo", 0.01), (1e9, None), (1, 0.2)])
@pytest.mark.parametrize("offset", [0, -6])
def test_no_penalty_or_clipping_hides_a_lack_of_overlap(lam, clip, offset):
    X, a, y = data(1500, 5, 6, offset)
    with pytest.raises(OverlapError, match="all but decide"):
        CrossFitAIPW(lam, clip=clip).fit(X, y, treatment=a)


def test_the_audit_gives_the_reason_and_no_number():
    report = rmt.audit(*data(1500, 5, 6))
    assert "aipw" not in report.estimates
    assert "do not overlap" in str(report)


@pytest.mark.parametrize("is_reference", [False, True])
def test_a_category_that_is_never_treated(is_reference):
    X, a, y = data(1500, 3, 1)
    sites = np.eye(12)[np.arange(1500) % 12]
    with pytest.raises(OverlapError, match=r"8% of the rows .* no treated row"):
        fit_aipw(np.hstack([X, sites[:, is_reference:]]), a & (sites[:, 0] == 0), y, "loo")


def test_a_rare_treatment_is_neither_refused_nor_clipped():
    X, a, y = data(20_000, 3, 0.5, -5.3)
    report = rmt.audit(X, a, y)
    assert a.mean() < 0.007
    assert abs(report.estimates["aipw"].estimate - 1) < 3 * report.estimates["aipw"].se < 0.4
    assert "No propensity was clipped" in " ".join(report.notes)


def test_overfitted_propensities_are_no_lack_of_overlap():
    fit = fit_aipw(*data(900, 100, 0.5), clip=0.01)
    assert fit.clipped > 0.1 * fit.propensities.size
