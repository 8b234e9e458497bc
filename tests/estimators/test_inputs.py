from functools import partial

import numpy as np
import pandas as pd
import pytest

import rmt
from rmt import estimators as e

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(90, 2)), RNG.permutation(90), ["age", "income"])
A = (X.age + RNG.normal(size=90) > 0) * 1
Y = 2 * A + X.age + RNG.normal(size=90)


@pytest.mark.parametrize(
    "fit",
    [
        *(partial(fit, lam=1) for fit in (e.fit_naive, e.fit_zprior, e.fit_debiased, e.fit_aipw)),
        *(e.fit_gp, e.fit_gp_continuous, e.fit_spike_slab),
        lambda X, a, y: e.DirectPrior().fit(X, y, treatment=a),
        lambda X, a, y: e.CrossFitAIPW(1).fit(X, y, treatment=a),
        lambda X, a, y: e.ridge_coefficients(X, y, 1),
        lambda X, a, y: e.fit_logistic(X, y > 1),
    ],
)
def test_frames_whose_rows_disagree_are_refused(fit):
    fit(X, A, Y)
    with pytest.raises(rmt.InputError, match="and X have different indexes"):
        fit(X, A, Y.sort_index())


def test_a_column_of_text_is_named():
    with pytest.raises(rmt.InputError, match="column 'city' of X"):
        e.fit_gp(X.assign(city="Oslo"), A, Y)
