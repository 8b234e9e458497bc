from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.linalg import helmert
from scipy.stats import ks_2samp

import rmt
from rmt._common.variants import VARIANTS
from rmt.estimators import Adjustment, likelihood_penalty
from rmt.estimators.ridge.effects import fit_effect
from rmt.estimators.ridge.rotation import Rotated
from rmt.figures.catalogue import FIGURES
from rmt.figures.selection import column, where
from rmt.simulation.models.rotated import dense_data, factor_data
from rmt.simulation.parallel.workers import workers
from rmt.verification.studies import metrics
from rmt.verification.studies.reproduction import compare
from rmt.verification.studies.study import Method, Study

NORMAL_MEAN = Study(
    title="A normal mean",
    settings={"shifted": 0.5},
    draw=lambda mean, rng, count: SimpleNamespace(
        x=rng.normal(mean, 1, count), truth=np.zeros(count)
    ),
    methods=[Method("Mean", "", lambda data: metrics.Estimates.normal(data.x, data.truth + 1))],
    metrics=[metrics.coverage, metrics.width, metrics.average_se, metrics.rmse, metrics.bias],
    published={"shifted": {"Mean": (0.92, 3.92, None, 1.12, 0.50)}},
    block=200,
)


def literal_data(rng, count, n, p):
    """Table 1's model as the paper states it, at γ = 2 and ω = −1."""
    X = rng.normal(size=(count, n, p))
    signal = X.sum(axis=2) / p**0.5
    A = signal + rng.normal(size=(count, n))
    Y = 2 * A - signal + np.vecdot(X, rng.normal(size=(count, 1, p))) / p**0.5
    Y += rng.normal(size=(count, n))
    centred = helmert(n) @ X
    x, vectors = np.linalg.eigh(centred @ centred.mT / n)
    mean, *rotated = (np.vecdot(vectors.mT, (v @ helmert(n).T)[:, None]) for v in (signal, A, Y))
    return X, A, Y, Rotated(x, *rotated, signal=mean, truth=np.full(count, 2.0))


@pytest.mark.parametrize("estimator", ["naive", "oracle", "zprior", "debiased", "debiased_oracle"])
def test_a_rotated_fit_is_the_fit_on_arrays(estimator):
    (X,), (A,), (Y,), data = literal_data(np.random.default_rng(0), 1, 60, 70)
    one, signal = np.ones(60), X.sum(axis=1) / 70**0.5
    mu = likelihood_penalty(X, A, one)
    centred = X - X.mean(axis=0)
    fitted = centred @ np.linalg.solve(centred.T @ centred + 60 * mu * np.eye(70), centred.T @ A)
    clever = signal if "oracle" in estimator else fitted
    free = {"naive": [A], "oracle": [A, clever], "zprior": [A, clever]}.get(estimator, [A - clever])
    lam = likelihood_penalty(X, Y, np.column_stack([one, *free]), None)
    if estimator == "debiased_oracle":
        expected = Adjustment(X, A - signal).fit("naive", Y, lam)
    else:
        expected = Adjustment(X, A).fit(estimator, Y, lam, lam_treatment=mu, phi=[70**-0.5] * 70)
    fit = fit_effect(data, VARIANTS[estimator], noise_variance=1)
    assert fit.lam[0] == pytest.approx(lam)
    assert fit.coefficients[0, 0] == pytest.approx(expected.estimate)
    assert fit.posterior_sd[0, 0] == pytest.approx(expected.posterior_sd * fit.noise[0] ** 0.5)


@pytest.mark.parametrize(("p", "same"), [(12, True), (14, False)])
def test_the_shortcut_has_the_law_of_the_literal_data(p, same):
    def statistics(data):
        weights = 1 / (1 + data.eigenvalues)
        vectors = data.signal, data.treatment, data.outcome
        forms = [np.vecdot(a * weights, b) for i, a in enumerate(vectors) for b in vectors[i:]]
        return [*forms, data.eigenvalues[:, 0], data.eigenvalues[:, -1]]

    rng, ones = np.random.default_rng(0), np.ones(3000)
    literal, short = literal_data(rng, 3000, 6, 12)[-1], dense_data(rng, 6, p, 2 * ones, -ones)
    assert (ks_2samp(statistics(literal), statistics(short), axis=1).pvalue.min() > 1e-3) == same


def test_the_factor_signal_has_the_variance_of_the_expected_factors():
    rng = np.random.default_rng(0)
    loadings = rng.normal(size=(2000, 12, 3))
    covariance = loadings @ loadings.mT + 9 * np.eye(12)
    expected = (loadings.mT @ np.linalg.solve(covariance, loadings)).sum(axis=(1, 2)).mean()
    assert np.mean(factor_data(rng, 1000, 15, 12, 3, 3).signal ** 2) == pytest.approx(
        expected, 0.05
    )


def test_right_cells_agree_and_a_wrong_one_is_flagged():
    verdicts = [cell.verdict for cell in compare(NORMAL_MEAN, 2000).rows]
    assert verdicts == ["agrees", "agrees", "", "agrees", "agrees"]
    wrong = replace(NORMAL_MEAN, published={"shifted": {"Mean": (0.8, 3.93, 1.01, 1.4, 0.2)}})
    assert {cell.verdict for cell in compare(wrong, 2000).rows} == {"differs"}


@pytest.mark.parametrize("metric", [metrics.coverage, metrics.rmse, metrics.bias])
def test_the_monte_carlo_error_is_the_spread_between_runs(metric):
    runs = np.random.default_rng(0).normal(1, 1, (1000, 200))
    values, errors = np.transpose([metric(metrics.Estimates.normal(x, 1), 0) for x in runs])
    assert errors.mean() == pytest.approx(values.std(), rel=0.07)


def test_workers_change_no_number():
    with workers(jobs=2):
        shared = compare(NORMAL_MEAN, 500)
    assert shared.rows == compare(NORMAL_MEAN, 500).rows


def test_table_1_comes_out_with_the_true_phi_and_not_with_the_plug_in():
    table = rmt.reproduce("table1", reps=75).table()
    assert set(column_of(where(table, variant="true φ"), "verdict")) == {"agrees"}
    plug_in = where(table, method="Direct", variant="plug-in", metric="width")
    assert column_of(plug_in, "verdict") == ["differs"] * 4
    for variant in ("true φ", "plug-in at η", ""):
        rows = where(table, variant=variant)
        gap = np.abs(column(rows, "ours") - column(rows, "theory"))
        assert (gap < 4 * column(rows, "monte_carlo_error") + 0.03 * column(rows, "theory")).all()


def column_of(table, name):
    return [row[name] for row in table]


def test_figure_6_shows_naive_ridge_failing_only_in_noisy_covariates():
    table = FIGURES["6"].study(noise_sds=[0, 4], reps=25)
    naive, direct = (column(where(table, variant=name), "rmse") for name in ("", "true φ"))
    assert naive[0] < 0.12
    assert naive[1] > 2 * direct[1]
    (axes,) = FIGURES["6"].draw(table).axes
    assert list(axes.containers[0][0].get_ydata()) == pytest.approx(naive)
