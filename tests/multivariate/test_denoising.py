import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest

import rmt
from rmt.multivariate.signal_fit import shrinkage
from rmt.verification.checks.denoising import denoising_check


def noise(kind, n, p, rng):
    Z = rng.normal(size=(n, p))
    if kind == "columns":
        Z *= np.exp(rng.uniform(-1, 1, p))
    if kind == "rows":
        Z *= np.sqrt(4 / rng.chisquare(4, (n, 1)))
    if kind == "correlated":
        Z = Z @ np.linalg.cholesky(0.5 ** abs(np.subtract.outer(range(p), range(p)))).T
    if kind in ("AR(0.8)", "serial rows"):
        Z = Z.T if kind == "serial rows" else Z
        lags = abs(np.subtract.outer(range(Z.shape[1]), range(Z.shape[1])))
        Z = Z @ np.linalg.cholesky(0.8**lags).T
        Z = Z.T if kind == "serial rows" else Z
    if kind.endswith("blocks"):
        Z += rng.normal(size=(n, p))[:, np.arange(p) // 4]
    if kind.startswith("shuffled"):
        Z = rng.permutation(Z, axis=1)
    return Z / Z.std()


def draw(strengths, n, p, kind="white", seed=0):
    rng = np.random.default_rng([seed, n, p])
    left, right = (np.linalg.qr(rng.normal(size=(m, len(strengths))))[0] for m in (n, p))
    signal = left * strengths @ right.T * (n * p) ** 0.25 + rng.normal(size=p)
    return signal + noise(kind, n, p, rng), signal


def truncated(X, rank):
    U, s, Vt = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    return U[:, :rank] * s[:rank] @ Vt[:rank] + X.mean(axis=0)


def error_ratio(strengths, n, p, kind, reps):
    errors = [
        [np.sum((Y - signal) ** 2) for Y in (rmt.denoise(X), truncated(X, len(strengths)))]
        for X, signal in (draw(strengths, n, p, kind, seed) for seed in range(reps))
    ]
    return np.divide(*np.sum(errors, axis=0))


@pytest.mark.parametrize("kind", ["white", "columns", "rows", "correlated"])
@pytest.mark.parametrize("shape", [(70, 70), (300, 40), (30, 300)])
@pytest.mark.parametrize("strengths", [[1.2], [2, 1.5], [6, 5], [30, 20]])
def test_it_beats_truncation_at_the_true_rank(kind, shape, strengths):
    assert error_ratio(strengths, *shape, kind, reps=4) < 1


@pytest.mark.parametrize("strengths", [[1.2], [4, 3], [30, 20]])
def test_it_beats_truncation_on_a_small_matrix(strengths):
    assert error_ratio(strengths, 20, 12, "white", reps=400) < 1


@pytest.mark.parametrize("kind", ["AR(0.8)", "serial rows", "blocks", "shuffled blocks"])
@pytest.mark.parametrize("strengths", [[4, 3], [30, 20]])
def test_correlated_noise_is_whitened_and_not_kept(kind, strengths):
    assert error_ratio(strengths, 120, 60, kind, reps=3) < 0.95


def test_correlated_noise_in_a_small_matrix():
    assert error_ratio([30, 20], 20, 12, "AR(0.8)", reps=30) < 1


@pytest.mark.parametrize("shape", [(20, 12), (60, 40), (30, 300)])
@pytest.mark.parametrize("strengths", [[4, 3], [30, 20]])
def test_a_smooth_signal_is_not_taken_for_correlated_noise(shape, strengths):
    (n, p), rng = shape, np.random.default_rng(0)
    curves = np.linalg.qr(np.vander(np.arange(p), 2, increasing=True))[0]
    errors = np.zeros(2)
    for _ in range(8):
        signal = np.linalg.qr(rng.normal(size=(n, 2)))[0] * strengths @ curves.T * (n * p) ** 0.25
        X = signal + rng.normal(size=shape)
        errors += [np.sum((Y - signal) ** 2) for Y in (rmt.denoise(X), truncated(X, 2))]
    assert errors[0] < 1.02 * errors[1]


def test_repeated_columns_change_nothing():
    X, _ = draw([4, 3], 60, 20)
    copies = [3, *range(20), 0, 0, 7]
    assert rmt.denoise(X[:, copies]) == pytest.approx(rmt.denoise(X)[:, copies])
    assert rmt.denoise(X[:, [0, 0]]) == pytest.approx(X[:, [0, 0]])


def test_a_wide_matrix_needs_no_square_of_its_columns():
    X, _ = draw([5, 3], 20, 4000, "columns")
    tracemalloc.start()
    rmt.denoise(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30 * X.nbytes


def test_strengths_that_fade_into_the_noise():
    assert error_ratio(np.geomspace(20, 0.5, 15), 200, 100, "white", reps=2) < 0.9


@pytest.mark.parametrize("kind", ["white", "columns", "rows", "correlated"])
def test_pure_noise_gives_the_means(kind):
    X, _ = draw([], 120, 60, kind)
    assert rmt.denoise(X) == pytest.approx(np.tile(X.mean(axis=0), (120, 1)))


def test_white_noise_gives_the_closed_form():
    """Gavish and Donoho's √((y² − β − 1)² − 4β)/y."""
    ratio, y = 0.25, np.array([1.7, 2, 5])
    rest = rmt.MarchenkoPastur(ratio).ppf((np.arange(500) + 0.5) / 500)
    expected = np.sqrt((y**2 - ratio - 1) ** 2 - 4 * ratio) / y
    assert y * shrinkage(y**2, rest, 2000, 500) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("unit", [1e-40, 1e40])
def test_one_unit_for_all_columns_changes_nothing(unit):
    X, _ = draw([5, 3], 80, 30, "rows")
    assert rmt.denoise(X * unit) / unit == pytest.approx(rmt.denoise(X))


@pytest.mark.parametrize("scaled", [1, 3, 40])
def test_each_column_may_have_its_own_unit(scaled):
    X, signal = draw([5, 3], 200, 40)
    units = np.ones(40)
    units[:scaled] = np.geomspace(1e8, 1e-8, scaled)
    found = rmt.denoise(X * units) / units
    assert np.sum((found - signal) ** 2) < np.sum((truncated(X, 2) - signal) ** 2)
    assert found.mean(axis=0) == pytest.approx(X.mean(axis=0))


def test_many_weak_components():
    assert error_ratio(np.linspace(2.2, 1.3, 10), 200, 100, "white", reps=3) < 0.8


def test_very_faint_noise_is_still_removed():
    X, signal = draw([1e9, 1e8], 60, 30)
    assert np.sum((rmt.denoise(X) - signal) ** 2) < 0.15 * np.sum((X - signal) ** 2)


def test_a_signal_without_noise_is_kept():
    _, signal = draw([3, 1e-3], 50, 20)
    assert rmt.denoise(signal) == pytest.approx(signal)


def test_a_given_rank_is_kept():
    X, _ = draw([9, 7, 5], 60, 30)
    for rank in (0, 2, 5):
        assert np.linalg.matrix_rank(rmt.denoise(X, rank) - X.mean(axis=0), 1e-9) == rank
    with pytest.raises(rmt.InputError, match="rank must be below 30"):
        rmt.denoise(X, 30)


def test_frames_keep_their_labels():
    X, _ = draw([5], 30, 4)
    frame = pd.DataFrame(X, index=range(100, 130), columns=list("abcd"))
    expected = pd.DataFrame(rmt.denoise(X), frame.index, frame.columns)
    pd.testing.assert_frame_equal(rmt.denoise(frame), expected)
    assert rmt.denoise(pl.DataFrame(X, list("abcd"))).columns == list("abcd")
    with pytest.raises(rmt.InputError, match=r"'c'.*missing"):
        rmt.denoise(frame.assign(c=np.nan))


@pytest.mark.parametrize(("formula", "agrees"), [(rmt.denoise, True), (truncated, False)])
def test_the_check_rejects_unshrunken_singular_values(formula, agrees):
    (row,) = denoising_check(100, formula)(0)
    tolerance = 5 * row.standard_error + row.allowance
    assert (abs(row.simulated - row.theory) < tolerance) == agrees
    assert tolerance < 0.045
