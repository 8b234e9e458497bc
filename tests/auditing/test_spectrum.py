import json
import pickle

import numpy as np
import pytest

import rmt
from rmt._common.white_edge import CRITICAL_VALUE, LEVEL, white_edge
from rmt.auditing.spectrum import fit_spectrum
from rmt.multivariate.matrix import checked_matrix


def fit_table(X, standardise=True):
    X = (X - X.mean(axis=0)) / (X.std(axis=0) if standardise else 1)
    values = np.linalg.svd(X, compute_uv=False)
    rows = len(X) - 1
    return fit_spectrum(checked_matrix(X, 2), values[values > 1e-9 * values[0]] ** 2 / rows, rows)


def noise(n, p, seed=0):
    return np.random.default_rng(seed).standard_normal((n, p))


def test_the_critical_value_is_tracy_and_widoms():
    assert rmt.TracyWidom(1).isf(LEVEL) == pytest.approx(CRITICAL_VALUE, abs=1e-9)


@pytest.mark.parametrize(("n", "p"), [(100, 40), (30, 300)])
def test_the_edge_is_the_largest_eigenvalues(n, p):
    top = rmt.largest_eigenvalue(rmt.MarchenkoPastur(p / n), n)
    assert white_edge(n, p) == pytest.approx((n * top.loc, n * top.scale))


def test_centring_costs_a_rank():
    fit = fit_table(noise(10, 20))
    assert (fit.rank, fit.law.ratio) == (9, 20 / 9)
    assert fit.empirical.atoms()[0] == pytest.approx(11 / 20)


def test_the_bulk_is_fitted_at_the_residual_shape():
    levels = []
    for seed in range(20):
        X = noise(101, 110, seed) + noise(101, 5, seed + 100) @ noise(5, 110, seed + 200)
        fit = fit_table(X, standardise=False)
        assert (fit.factors, fit.bulk.ratio, fit.bulk_fits) == (5, 105 / 95, True)
        levels.append(fit.noise)
    # The mean of the other eigenvalues is 0.95.
    assert np.mean(levels) == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize(("n", "p"), [(60, 30), (25, 200), (200, 4)])
def test_noise_seldom_shows_a_factor_or_a_misfit(n, p):
    fits = [fit_table(noise(n, p, seed)) for seed in range(100)]
    assert sum(fit.factors > 0 for fit in fits) <= 3
    assert sum(not fit.bulk_fits for fit in fits) <= 3


@pytest.mark.parametrize(("n", "p"), [(1000, 100), (200, 200), (100, 500)])
def test_a_smooth_spectrum_is_not_called_factors_plus_noise(n, p):
    assert not fit_table(noise(n, p).cumsum(axis=1)).bulk_fits
    assert not fit_table(noise(n, p) + np.roll(noise(n, p), 1, axis=1)).bulk_fits


def test_repeated_columns_or_rows_are_no_factors():
    assert fit_table(np.tile(noise(200, 30), 2)).factors == 0
    wide = fit_table(np.vstack([noise(50, 2000), noise(50, 2000)[:1]]))
    assert wide.factors <= 1
    assert wide.noise == pytest.approx(1, abs=0.05)


def test_more_rows_lower_the_bias():
    fit = fit_table(noise(200, 100))
    assert fit.with_rows(4000).ratio == 100 / 4000
    more = rmt.risk(fit.with_rows(4000), "naive", 4000, lam=0.1, eta=1, method="formula")
    white = rmt.risk(rmt.MarchenkoPastur(100 / 4000), "naive", 4000, 0.1, 1, method="formula")
    assert more.bias == pytest.approx(white.bias, rel=0.03)
    assert abs(more.bias) < abs(rmt.risk(fit.law, "naive", 199, 0.1, 1, method="formula").bias)


def test_any_table_is_fitted():
    generator = np.random.default_rng(0)
    for _ in range(100):
        rows, columns, rank = (int(10 ** generator.uniform(0, 2)) for _ in range(3))
        sizes = 10 ** generator.uniform(-generator.choice([0, 1, 8]), 0, rank)
        X = generator.normal(size=(rows + 1, rank)) * sizes @ generator.normal(size=(rank, columns))
        fit = fit_table(X)
        assert fit.population.mean() == pytest.approx((rows + 1) / rows)
        assert fit.population.weights.sum() == columns
        assert fit.factors <= fit.rank
        json.dumps(fit.to_dict(), allow_nan=False)


@pytest.mark.parametrize("controls", [None, noise(300, 2, 5)])
def test_the_audit_counts_the_factors_of_standardised_columns(controls):
    X = noise(300, 5) @ noise(5, 60, 1) + noise(300, 60, 2)
    report = rmt.audit(X, *noise(2, 300, 3), controls=controls)
    X[:] = 0
    assert (report.spectrum.factors, report.spectrum.bulk_fits) == (5, True)


def test_a_pickled_report_holds_the_spectrum_and_not_the_covariates():
    X = noise(2000, 30)
    saved = pickle.dumps(rmt.audit(X, *noise(2, 2000, 3)))
    assert len(saved) < X.nbytes / 4
    assert pickle.loads(saved).spectrum.noise == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("shape", [(300, 40), (60, 59), (60, 60), (60, 61), (40, 30_000)])
@pytest.mark.parametrize("kind", ["noise", "factors", "repeats", "controls", "nearly absorbed"])
def test_the_audits_decomposition_gives_the_spectrum_that_a_new_one_would(shape, kind):
    n, p = shape
    X, control = noise(n, p, 1), noise(n, 1, 4)
    if kind != "noise":
        X += noise(n, 2) @ noise(2, p, 2) + control
    if kind == "repeats":
        X[:, -2:] = X[:, :2]
    if kind == "nearly absorbed":
        X[:, 0] = control[:, 0] + 1e-6 * X[:, 0]
    free = np.hstack([np.ones((n, 1)), control])[:, : 1 + (kind in ("controls", "nearly absorbed"))]
    found = rmt.audit(X, *noise(2, n, 3), controls=free[:, 1:] if free.shape[1] > 1 else None)
    Z = (X / X.std(axis=0))[:, : found.covariates]
    Z -= free @ np.linalg.lstsq(free, Z)[0]
    fit = found.spectrum
    anew = fit_spectrum(checked_matrix(Z), fit.empirical.eigenvalues[-fit.rank :], fit.empirical.n)
    assert (fit.factors, fit.bulk_fits) == (anew.factors, anew.bulk_fits)
    assert fit.residual == pytest.approx(anew.residual, rel=1e-6)
