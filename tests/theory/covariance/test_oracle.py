import numpy as np
import pytest

from rmt.theory.covariance.oracle import expected_oracle


@pytest.mark.parametrize("power", [1, -1])
@pytest.mark.parametrize("n", [40, 240])
def test_it_is_the_mean_along_simulated_eigenvectors(n, power):
    points, counts = np.array([1.0, 4, 30, 1e4]), np.array([30, 28, 1, 1])
    population, generator = np.repeat(points, counts), np.random.default_rng(0)
    X = generator.normal(size=(300, n, 60)) * np.sqrt(population)
    simulated = (population**power @ np.linalg.eigh(X.swapaxes(1, 2) @ X)[1] ** 2).mean(axis=0)
    if null := max(60 - n, 0):
        simulated[:null] = simulated[:null].mean()
    found = expected_oracle(points, counts, n, power)
    assert np.median(abs(found / simulated - 1)) < 0.015
    assert found[-2:] == pytest.approx(simulated[-2:], rel=0.08)
