import numpy as np
import pytest
from scipy import stats

from rmt.simulation import wigner_largest, wishart_largest
from rmt.simulation.ensembles.edge_draws import EdgeModel


@pytest.mark.parametrize("beta", [1, 4])
def test_the_draws_have_the_law_of_single_draws(beta):
    pairs = [
        (EdgeModel.wigner(60, beta), wigner_largest(60, beta, reps=1500)),
        (EdgeModel.singular(60, 120, beta), np.sqrt(wishart_largest(60, 120, beta, reps=1500))),
    ]
    for model, single in pairs:
        largest, *controls = model.draws(8000, 1).T
        assert stats.ks_2samp(largest, single).pvalue > 1e-3
        assert stats.ttest_1samp(controls, 0, axis=1).pvalue.min() > 1e-4
