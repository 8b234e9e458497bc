import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.signal import lfilter

import rmt
from rmt.multivariate import equalising


def factors(rng, n, p, k):
    return rng.normal(size=(n, k)) @ rng.normal(size=(k, p))


def white(rng, n, p, k=0, sd=1):
    return factors(rng, n, p, k) + sd * rng.normal(size=(n, p))


def autoregressive(rng, n, p, rho):
    return lfilter([(1 - rho**2) ** 0.5], [1, -rho], rng.normal(size=(n, p)))


def heavy_rows(rng, X):
    return X * (4 / rng.chisquare(4, (len(X), 1))) ** 0.5


def counts(draw, reps, level=0.01):
    return [rmt.count_factors(draw(np.random.default_rng(k)), level).count for k in range(reps)]


KINDS = {
    "tall": lambda rng: white(rng, 500, 100, 3),
    "wide": lambda rng: white(rng, 40, 2000, 3),
    "little noise": lambda rng: white(rng, 50, 200, 3, sd=1e-4),
    "no noise": lambda rng: white(rng, 50, 30, 3, sd=0),
    "few columns": lambda rng: white(rng, 300, 16, 3),
    "heavy rows": lambda rng: heavy_rows(rng, white(rng, 400, 60, 3)),
    "heavy rows of noise": lambda rng: (
        factors(rng, 60, 400, 3) + heavy_rows(rng, white(rng, 60, 400))
    ),
    "correlated noise": lambda rng: factors(rng, 200, 100, 3) + autoregressive(rng, 200, 100, 0.5),
}


@pytest.mark.parametrize("kind", KINDS)
def test_three_factors_are_counted(kind):
    assert counts(KINDS[kind], 20).count(3) >= 19


@pytest.mark.parametrize("shape", [(80, 30), (20, 100)])
def test_noise_shows_a_factor_near_the_stated_level(shape):
    assert 4 <= 300 - counts(lambda rng: white(rng, *shape), 300, level=0.1).count(0) <= 36


def test_a_few_skewed_columns_are_no_factor():
    assert counts(lambda rng: rng.exponential(size=(5000, 8)), 10) == [0] * 10


@pytest.mark.parametrize("rho", [0.5, 0.9, 0.999])
def test_a_smooth_spectrum_gets_a_reason_and_no_count(rho):
    found = rmt.count_factors(autoregressive(np.random.default_rng(0), 300, 100, rho))
    assert (found.count, found.is_white) == (None, False)
    assert "no clear gap" in found.reason
    assert found.components[0].p_value > found.level


@pytest.mark.parametrize("shape", [(200, 50), (50, 200)])
def test_units_and_means_change_nothing(shape):
    rng = np.random.default_rng(0)
    X, units = white(rng, *shape, 2), 10 ** rng.uniform(-40, 40, shape[1])
    plain, scaled = rmt.count_factors(X), rmt.count_factors((X + 100) * units)
    for one, other in zip(plain.table(), scaled.table(), strict=True):
        assert one == pytest.approx(other, abs=1e-3)
    noises = [np.array([*fit.noise_by_column.values()]) for fit in (plain, scaled)]
    np.testing.assert_allclose(noises[0] * units**2, noises[1], rtol=1e-4)
    assert [part.p_value < 0.01 for part in plain.components] == [True, True, False]


def test_strength_and_overlap_hold_in_correlated_noise():
    rng, p, found, overlaps = np.random.default_rng(0), 150, [], []
    direction = rng.choice([-1, 1], p) / p**0.5
    sigma = 0.4 ** abs(np.subtract.outer(range(p), range(p))) + 6 * np.outer(direction, direction)
    values, vectors = np.linalg.eigh(sigma)
    for _ in range(20):
        X = rng.normal(size=(150, p)) * values**0.5 @ vectors.T
        fit = rmt.count_factors(X)
        found += [(part.strength * fit.noise, part.overlap) for part in fit.components[:-1]]
        overlaps.append((np.linalg.eigh(np.cov(X.T))[1][:, -1] @ vectors[:, -1]) ** 2)
    assert np.mean(found, axis=0) == pytest.approx([values[-1], np.mean(overlaps)], rel=0.07)


def test_the_law_gives_the_bias_of_the_true_one():
    law = rmt.count_factors(3 * white(np.random.default_rng(0), 201, 100)).law
    expected = rmt.naive_bias(rmt.MarchenkoPastur(0.5, 9), 5, 1)
    assert rmt.naive_bias(law, 5, 1) == pytest.approx(expected, rel=0.02)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_frame_keeps_its_names(frame):
    columns = dict(zip("abcdef", white(np.random.default_rng(0), 6, 50), strict=True))
    assert list(rmt.count_factors(frame(columns)).noise_by_column) == list("abcdef")
    for spoilt, cause in (
        ([1.0] * 50, "is constant"),
        ([None, *[1.0, 2.0] * 24, 3.0], "has missing"),
    ):
        with pytest.raises(rmt.InputError, match=f"column 'c' of X {cause}"):
            rmt.count_factors(frame(columns | {"c": spoilt}))
    with pytest.raises(rmt.InputError, match="too few rows"):
        rmt.count_factors(frame(columns)[:3])


def test_any_small_table_gets_an_answer():
    rng = np.random.default_rng(0)
    for _ in range(300):
        n, p = rng.integers(4, 14), rng.integers(2, 14)
        X = rng.integers(0, rng.choice([2, 3, 100]), (n, p)) * 1.0
        X[0], X[1] = 0, 1
        found = rmt.count_factors(X)
        assert found.noise >= 0
        assert all(0 <= part.p_value <= 1 for part in found.components)


@pytest.mark.parametrize("shape", [(40, 30_001), (30_001, 8)])
def test_many_blocks_give_one_answer_in_any_layout_and_units(shape):
    rng, (n, p) = np.random.default_rng(0), shape
    X = rng.normal(size=(n, 1)) * rng.uniform(1, 2, p) + rng.normal(size=shape)
    units = 10 ** rng.uniform(-55, 55, p)
    first, second = rmt.count_factors(X), rmt.count_factors(np.asfortranarray(X * units))
    assert first.count == second.count == 1
    assert first.noise == pytest.approx(1, abs=0.05)
    noises = [np.array([*found.noise_by_column.values()]) for found in (first, second)]
    assert np.allclose(noises[1] / units**2, noises[0], rtol=1e-6)


@pytest.mark.parametrize("shape", [(3000, 40), (40, 3000)])
@pytest.mark.parametrize("spread", [0, 1])
def test_the_shortcuts_for_large_tables_keep_the_noise(shape, spread, monkeypatch):
    rng = np.random.default_rng(0)
    scales = np.exp(spread * rng.normal(size=(shape[0], 1)))
    X = factors(rng, *shape, 3) + scales * rng.normal(size=shape)
    monkeypatch.setattr(equalising, "_LARGE_PRODUCT", 0)
    quick = rmt.count_factors(X)
    noises = quick.noise_by_column
    monkeypatch.setattr(equalising, "_GRAM_RANGE", np.inf)
    plain = rmt.count_factors(X)
    assert quick.count == plain.count
    assert noises == pytest.approx(plain.noise_by_column, rel=1e-4)


SLIGHT_DEPARTURES = {
    "skewed": lambda rng: rng.lognormal(size=(150, 30)),
    "across columns": lambda rng: autoregressive(rng, 150, 50, 0.12),
    "down rows": lambda rng: autoregressive(rng, 200, 40, 0.1).T,
    "along the long side": lambda rng: autoregressive(rng, 40, 200, 0.2),
}


@pytest.mark.parametrize("kind", SLIGHT_DEPARTURES)
def test_the_level_holds_in_a_small_table_that_is_not_quite_white(kind):
    assert sum(map(bool, counts(SLIGHT_DEPARTURES[kind], 600))) <= 9


def test_a_factor_of_one_sign_is_not_taken_for_correlated_neighbours():
    rng, signs, found = np.random.default_rng(0), np.array([1, 1, -1, -1] * 2), []
    for X in 0.35 * rng.normal(size=(100, 200, 1)) + rng.normal(size=(100, 200, 8)):
        found.append([bool(rmt.count_factors(Y).count) for Y in (X, X * signs)])
    alike, mixed = np.sum(found, axis=0)
    assert alike >= mixed - 3 > 50
