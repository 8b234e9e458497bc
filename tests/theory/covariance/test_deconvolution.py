import numpy as np
import pytest

import rmt

POPULATIONS = {
    "identity": np.ones,
    "1-3-10": lambda p: np.array([1.0, 3, 10])[np.arange(p) * 3 // p],
    "ar1": lambda p: 0.64 / (1.36 + 1.2 * np.cos(np.pi * (np.arange(p) + 0.5) / p)),
}


def sample(population, n, seed=0):
    generator, p = np.random.default_rng(seed), len(population)
    if n < p:
        X = generator.standard_normal((n, p)) * np.sqrt(population)
        return rmt.Empirical(np.append(np.zeros(p - n), np.linalg.eigvalsh(X @ X.T / n)), n)
    # Bartlett's triangle has the Gram matrix of n rows.
    X = np.triu(generator.standard_normal((p, p)), 1)
    X = (X + np.diag(np.sqrt(generator.chisquare(n - np.arange(p))))) * np.sqrt(population)
    return rmt.Empirical(np.linalg.eigvalsh(X.T @ X / n), n)


def estimate(law):
    population = rmt.estimate_population(law)
    return np.repeat(population.points, population.weights.astype(int))


def error(values, population):
    return abs(values - population).mean() / population.mean()


@pytest.mark.parametrize(
    ("name", "n", "p", "most"),
    [
        ("identity", 100_000, 200, 0.01),
        ("identity", 200, 200, 0.1),
        ("identity", 40, 10_000, 0.15),
        ("1-3-10", 100_000, 200, 0.01),
        ("1-3-10", 400, 200, 0.1),
        ("1-3-10", 100, 500, 0.45),
        ("1-3-10", 40, 10_000, 0.6),
        ("ar1", 200, 200, 0.2),
        ("ar1", 100, 500, 0.45),
        ("ar1", 40, 10_000, 0.75),
    ],
)
def test_it_beats_the_sample_eigenvalues(name, n, p, most):
    population = POPULATIONS[name](p)
    laws = [sample(population, n, seed) for seed in range(4)]
    ours = np.mean([error(estimate(law), population) for law in laws])
    assert ours < most < np.mean([error(law.eigenvalues, population) for law in laws])


@pytest.mark.parametrize("population", [POPULATIONS["ar1"](200), np.arange(200.0, 0, -1) ** -2])
def test_little_is_lost_where_the_sample_eigenvalues_are_already_right(population):
    assert error(estimate(sample(population, 100_000)), population) < 0.02


@pytest.mark.parametrize(("n", "p"), [(100_000, 200), (400, 200), (100, 2000)])
def test_spikes_are_recovered(n, p):
    spikes = np.array([4, 15, 80]) * (1 + np.sqrt(p / n))
    population = np.append(np.ones(p - 3), spikes)
    found = np.mean([estimate(sample(population, n, seed)) for seed in range(8)], axis=0)
    assert found[-3:] == pytest.approx(spikes, rel=0.15)
    assert np.median(found) == pytest.approx(1, abs=0.05)


def test_units_and_rounding_change_nothing():
    law = sample(POPULATIONS["1-3-10"](150), 100)
    for unit in (1e-8, 1e8):
        jitter = 1 + 1e-13 * np.random.default_rng(1).standard_normal(150)
        moved = rmt.Empirical(law.eigenvalues * unit * jitter, 100)
        assert estimate(moved) / unit == pytest.approx(estimate(law), rel=1e-6)


def test_collinear_columns_stay_at_zero():
    assert estimate(rmt.Empirical([0, 0, 3], 50)) == pytest.approx([0, 0, 3], rel=1e-12)
    assert rmt.estimate_population(rmt.Empirical([0, 0], 5)).atoms() == {0: 1}


def test_a_limit_law_is_refused():
    with pytest.raises(rmt.InputError, match="Empirical"):
        rmt.estimate_population(rmt.MarchenkoPastur(1))


@pytest.mark.parametrize("kind", [np.float64, np.float32])
@pytest.mark.parametrize("n", [99, 100])
def test_rounding_in_centred_data_counts_as_zero(kind, n):
    X = (100 + np.random.default_rng(0).normal(size=(100, 400))).astype(kind)
    X -= X.mean(axis=0)
    for law in rmt.Empirical.from_data(X), rmt.Empirical(np.linalg.eigvalsh(X.T @ X / n), n):
        assert estimate(law) == pytest.approx(1, abs=0.25)


def test_negative_rounding_is_accepted_and_a_negative_eigenvalue_is_not():
    values = np.linalg.eigvalsh(np.cov(np.random.default_rng(0).normal(size=(150, 60))))
    assert np.count_nonzero(rmt.Empirical(values, 59).eigenvalues) == 59
    for wrong, n in (values - 0.01, 59), (values, 58):
        with pytest.raises(rmt.InputError, match="eigenvalues"):
            rmt.Empirical(wrong, n)


def test_noise_has_no_false_zeros():
    assert min(estimate(sample(np.ones(400), 200, seed))[0] for seed in range(20)) > 0.5


@pytest.mark.parametrize("n", [50, 400])
def test_a_vast_spike_leaves_the_noise_alone(n):
    found = estimate(sample(np.append(np.ones(99), 1e8), n))
    assert found[:-1] == pytest.approx(1, abs=0.25)


@pytest.mark.parametrize("p", [2, 3, 5, 9])
def test_rounding_in_a_white_sample_is_not_amplified(p):
    rng = np.random.default_rng(p)
    for _ in range(10):
        x = np.linalg.eigvalsh(np.corrcoef(rng.normal(size=(p, 72))))
        one, other = (
            rmt.estimate_population(rmt.Empirical(y, 71))
            for y in (x, x * (1 + 1e-15 * rng.normal(size=p)))
        )
        np.testing.assert_allclose(one.points, other.points, rtol=1e-8)


def test_a_very_wide_population_has_few_distinct_points():
    rng, p = np.random.default_rng(0), 20_000
    X = rng.normal(size=(50, p)) * np.linspace(1, 2, p)
    law = rmt.Empirical(np.append(np.zeros(p - 50), np.linalg.eigvalsh(X @ X.T / 50)), 50)
    found = rmt.estimate_population(law)
    assert len(found.points) < p / 4
    assert (found.weights.sum(), found.mean()) == pytest.approx((p, law.mean()))
