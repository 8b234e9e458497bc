import numpy as np
import pytest

from rmt.multivariate.whitening import Residuals, Whitener


def fitted(noise, may_reorder=False):
    n, p = noise.shape
    residuals = Residuals.of(noise, np.empty((n, 0)), np.empty((p, 0)), Whitener(np.ones(p)))
    return residuals.whitener(n, 1, may_reorder)


@pytest.mark.parametrize("seed", range(5))
def test_any_partial_correlations_give_these_variances_and_this_determinant(seed):
    rng = np.random.default_rng(seed)
    variances, partials = rng.uniform(0.1, 9, 9), [rng.uniform(-0.9, 0.9, m) for m in (8, 7, 6)]
    whitener = Whitener(variances, tuple(partials), rng.permutation(9))
    root = whitener(np.eye(9))
    covariance = np.linalg.inv(root @ root.T)
    assert np.diag(covariance) == pytest.approx(variances)
    assert whitener.cost(1e12) / 1e12 == pytest.approx(np.linalg.slogdet(covariance)[1])


@pytest.mark.parametrize("is_shuffled", [False, True])
def test_it_whitens_blocks_of_unequal_columns(is_shuffled):
    rng, block = np.random.default_rng(0), np.arange(24) // 3
    block = rng.permutation(block) if is_shuffled else block
    root = np.linalg.cholesky(np.eye(24) + np.equal.outer(block, block)).T * rng.uniform(1, 5, 24)
    white = fitted(rng.normal(size=(4000, 24)) @ root, is_shuffled)(root)
    assert np.linalg.cond(white) < 1.15


def test_white_noise_is_left_alone():
    assert fitted(np.random.default_rng(0).normal(size=(100, 40)), may_reorder=True).is_white
