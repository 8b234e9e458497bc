import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.covariance import LedoitWolf
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import rmt

CLUSTERS = np.repeat([1.0, 4, 12], 20)


def draw(n, population=CLUSTERS, seed=0):
    return np.random.default_rng(seed).normal(size=(n, len(population))) * np.sqrt(population)


@pytest.mark.parametrize(("n", "power"), [(30, 1), (61, 1), (240, 1), (61, -1), (240, -1)])
def test_the_loss_is_near_the_oracles(n, power):
    truth, ratios = np.diag(CLUSTERS**power), []
    for X in (draw(n, seed=seed) for seed in range(5)):
        axes = np.linalg.eigh(np.cov(X.T))[1]
        least = np.linalg.norm(axes * (CLUSTERS**power @ axes**2) @ axes.T - truth)
        found = rmt.shrink_covariance(X, precision=power < 0)
        ratios.append(np.linalg.norm(found - truth) / least)
    # The inverse rests on the least eigenvalues, of which a square table says little.
    assert np.mean(ratios) < (1.25 if (n, power) == (61, -1) else 1.06)
    assert (found == found.T).all()
    assert np.linalg.eigvalsh(found)[0] > 0


def test_spikes_do_not_stop_the_noise_being_shrunk():
    population = np.append(np.ones(97), [20, 50, 100])
    X = draw(80, population)
    ours, linear = rmt.shrink_covariance(X), LedoitWolf().fit(X).covariance_
    assert np.linalg.eigvalsh(ours)[:97] == pytest.approx(1, abs=0.3)
    assert np.linalg.eigvalsh(linear)[:97] != pytest.approx(1, abs=0.3)


@pytest.mark.parametrize("unit", [1e-40, 1e40])
@pytest.mark.parametrize("n", [30, 200])
def test_units_and_means_change_nothing(n, unit):
    found = rmt.shrink_covariance((draw(n) + 1000) * unit) / unit**2
    assert found == pytest.approx(rmt.shrink_covariance(draw(n)), abs=1e-6)


@pytest.mark.parametrize("n", [30, 100, 400])
def test_duplicated_columns_stay_alike(n):
    X = np.tile(draw(n), 2)
    found, truth = rmt.shrink_covariance(X), np.tile(np.diag(CLUSTERS), (2, 2))
    assert np.linalg.norm(found - truth) < np.linalg.norm(np.cov(X.T) - truth)
    np.linalg.cholesky(found)
    np.linalg.cholesky(rmt.shrink_covariance(X, precision=True))
    if n > 60:
        assert found[0] == pytest.approx(found[60], abs=1e-4)


def test_a_frame_keeps_its_names():
    frame = pd.DataFrame(draw(20)[:, :3], columns=["a", "b", "c"])
    found = rmt.shrink_covariance(frame)
    assert list(found.index) == list(found.columns) == ["a", "b", "c"]
    assert list(rmt.NonlinearShrinkage().fit(frame).feature_names_in_) == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("X", "cause"),
    [
        ([[1, 2], [3, np.nan], [4, 1]], "column 1 .*missing"),
        ([[1, 2], [1, 3], [1, 1]], "column 0 .*constant"),
        ([[1, 2], [2, 3]], "too few rows"),
        (draw(50)[:, :3] * [1e-9, 1, 1e9], "standardise"),
        (np.arange(3.0)[:, None] + np.zeros(20_001), "P × P"),
    ],
)
def test_bad_input_names_its_cause(X, cause):
    with pytest.raises(rmt.InputError, match=cause):
        rmt.shrink_covariance(X)


def test_it_serves_a_discriminant_with_more_columns_than_rows():
    y = np.arange(2050) % 2
    X = draw(2050) + np.outer(y, np.sqrt(CLUSTERS) / 2)
    ours = LinearDiscriminantAnalysis(solver="lsqr", covariance_estimator=rmt.NonlinearShrinkage())
    plain = LinearDiscriminantAnalysis(solver="lsqr")
    scores = [clone(each).fit(X[:50], y[:50]).score(X[50:], y[50:]) for each in (ours, plain)]
    assert scores[0] > max(0.85, scores[1] + 0.1)
    fitted = rmt.NonlinearShrinkage().fit(X[:50])
    assert fitted.covariance_ @ fitted.precision_ == pytest.approx(np.eye(60), abs=1e-10)
    assert fitted.location_ == pytest.approx(X[:50].mean(axis=0))


def test_duplicates_in_unequal_units_keep_the_inverse_positive():
    X = np.tile(draw(80, np.geomspace(1, 1e11, 60)), 2)
    np.linalg.cholesky(rmt.shrink_covariance(X, precision=True))


@pytest.mark.parametrize(
    ("spikes", "share"),
    [([4, 5, 12, 30, 36, 50], 1.05), (np.geomspace(4, 60, 8), 0.85), ([20] * 8, 0.4)],
    ids=["irregular", "ladder", "equal"],
)
def test_spikes_are_pooled_only_where_that_gains(spikes, share):
    population, losses = np.append(np.ones(30), spikes), []
    for X in (draw(1000, population, seed) for seed in range(25)):
        sample, axes = np.linalg.eigh(np.cov(X.T))
        found = np.diag(axes.T @ rmt.shrink_covariance(X) @ axes)
        losses.append(((np.array([found, sample]) - population @ axes**2) ** 2)[:, 30:].sum(axis=1))
    ours, unshrunk = np.mean(losses, axis=0)
    assert ours < share * unshrunk
