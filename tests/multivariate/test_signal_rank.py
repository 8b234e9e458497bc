import numpy as np
import pytest

from rmt.multivariate.signal_rank import rank_chances


def squares(n, p, seed):
    return np.linalg.svd(np.random.default_rng(seed).normal(size=(n, p)), compute_uv=False) ** 2


@pytest.mark.parametrize("shape", [(2, 2), (9, 5), (40, 40), (30, 200)])
def test_the_chances_sum_to_one(shape):
    for seed in range(20):
        chances = rank_chances(squares(*shape, seed), *shape)
        assert chances.min() >= 0
        assert chances.sum() == pytest.approx(1)


@pytest.mark.parametrize("shape", [(9, 5), (40, 40), (30, 200)])
def test_white_noise_mostly_has_no_rank(shape):
    assert np.mean([rank_chances(squares(*shape, seed), *shape)[0] for seed in range(50)]) > 0.8


def test_a_growing_component_is_taken_in_by_degrees():
    noise = squares(19, 11, 0)
    tops = noise[0] * np.geomspace(1, 5, 100)
    kept = np.array([1 - rank_chances(np.append(top, noise), 20, 12)[0] for top in tops])
    assert kept[[0, -1]] == pytest.approx([0, 1])
    assert 0 <= np.diff(kept).min() <= np.diff(kept).max() < 0.15
