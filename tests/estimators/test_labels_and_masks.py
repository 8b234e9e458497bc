import numpy as np
import pandas as pd
import pytest

import rmt
from rmt import estimators
from rmt.errors import InputError

RNG = np.random.default_rng(0)
X, PHI, Y = RNG.normal(size=(40, 4)), RNG.normal(size=4), RNG.normal(size=40)
A = X @ PHI + RNG.normal(size=40)
MASKED_X, MASKED_Y = np.ma.masked_equal(X, X[3, 1]), np.ma.masked_equal(Y, Y[3])
POSITIVE = np.ma.masked_equal([1.0, 2, 999], 999)


@pytest.mark.parametrize(
    "call",
    [
        lambda: estimators.DirectPrior().fit(X, MASKED_Y, treatment=A),
        lambda: estimators.fit_naive(list(MASKED_X), A, Y),
        lambda: estimators.fit_aipw(MASKED_X, A > 0, Y),
        lambda: estimators.fit_gp(X, np.ma.array(A > 0, mask=MASKED_Y.mask), Y),
        lambda: estimators.fit_gp_continuous(X, A, list(MASKED_Y)),
        lambda: rmt.Discrete(POSITIVE),
        lambda: rmt.Discrete([1, 2, 3], POSITIVE),
        lambda: rmt.SampleCovariance(0.5, POSITIVE),
        lambda: rmt.MarchenkoPastur(0.5).pdf(POSITIVE),
        lambda: rmt.MarchenkoPastur(0.5).stieltjes(POSITIVE * 1j),
        lambda: rmt.naive_bias(rmt.MarchenkoPastur(0.5), POSITIVE, 1),
    ],
)
def test_a_masked_entry_is_missing(call):
    with pytest.raises(InputError, match="masked"):
        call()


def test_an_empty_mask_changes_nothing():
    masked = estimators.fit_naive(np.ma.array(X, mask=False), A, Y, 1.0)
    assert masked.estimate == estimators.fit_naive(X, A, Y, 1.0).estimate


@pytest.mark.parametrize("columns", [list("pqrs"), range(4)])
def test_phi_is_matched_by_label_or_refused(columns):
    frame, phi = pd.DataFrame(X, columns=columns), pd.Series(PHI, columns)[::-1]
    options = {"lam": 1.0}
    expected = estimators.fit_zprior(X, A, Y, phi=PHI, **options).estimate
    assert estimators.fit_zprior(X, A, Y, phi=PHI[::-1], **options).estimate != expected
    assert estimators.fit_zprior(frame, A, Y, phi=phi, **options).estimate == pytest.approx(
        expected
    )
    with pytest.raises(InputError, match="phi has labels"):
        estimators.fit_zprior(X, A, Y, phi=phi, **options)


@pytest.mark.parametrize(
    "call",
    [
        rmt.selection_bias,
        rmt.selection_bias_factors,
        rmt.Discrete,
        lambda first, second: rmt.SampleCovariance(0.5, first, second),
        lambda first, second: rmt.gp_selection_variance(first, covariance=second),
        lambda first, second: rmt.kernel_selection_variance(
            first, pd.DataFrame(np.diag(second), second.index, second.index)
        ),
    ],
)
def test_the_theory_refuses_series_in_different_orders(call):
    values = pd.Series([0.1, 0.5, 0.7], list("pqr"))
    with pytest.raises(InputError, match="different indexes"):
        call(values, values[::-1])
