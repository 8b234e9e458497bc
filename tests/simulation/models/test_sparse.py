import numpy as np
import pytest

from rmt.simulation.models.sparse import SparseModel


@pytest.mark.parametrize(("shared", "omega"), [(False, 0), (True, 0), (False, -1), (True, -1)])
def test_coefficients_follow_their_scheme(shared, omega):
    data = SparseModel(shared, omega, n=2, p=50_000, inclusion=0.2).draw(np.random.default_rng(0))
    own, selected = data.beta - omega * data.phi, data.phi != 0
    shares = [selected.mean(), np.mean(own[selected] != 0), np.mean(own[~selected] != 0)]
    assert shares == pytest.approx([0.2, 1 if shared else 0.2, 0.2], abs=0.015)
    both = selected & (own != 0)
    assert np.cov(data.phi[both], own[both]) == pytest.approx(np.eye(2), abs=0.1)


def test_noises_are_independent_of_each_other_and_the_covariates():
    data = SparseModel(True, -1, n=20_000, p=4, inclusion=1, gamma=2).draw(np.random.default_rng(0))
    nu = data.treatment - data.X @ data.phi
    epsilon = data.outcome - 2 * data.treatment - data.X @ data.beta
    assert np.cov([*data.X.T, nu, epsilon]) == pytest.approx(np.eye(6), abs=0.04)
