from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from rmt.errors import InputError
from rmt.figures.gp_comparisons import draw_kernel_comparison, draw_manifold_curves
from rmt.figures.selection import column, where
from rmt.simulation.models.semiparametric import binary_sample, process_draws
from rmt.verification.studies import gp_tables
from rmt.verification.studies.gp_curves import kernel_comparison, manifold_curves
from rmt.verification.studies.metrics import Estimates, empirical_se, rmse
from rmt.verification.studies.reproduction import compare


def test_process_draws_have_the_kernel():
    X = np.array([[0.0], [2], [0.3], [0], [1]])
    covariance = np.cov(process_draws(np.random.default_rng(0), X, 50_000))
    assert covariance == pytest.approx(np.exp(-cdist(X, X, "sqeuclidean")), abs=0.02)


def test_binary_sample_is_equation_4():
    X, a, y, effect, e = binary_sample(np.random.default_rng(0), 20_000, 5, True, True)
    g = np.select([X[:, 3] == k for k in (1, 2, 3)], [2, -1, -4], np.nan)
    noise = y - (-6 + g + 6 * abs(X[:, 2] - 1)) - a * (1 + 2 * X[:, 1] * X[:, 4])
    found = noise.mean(), noise.std(), effect, e.min(), e.max(), np.mean((a - e) * e)
    assert found == pytest.approx((0, 1, 1, 0.1, 0.9, 0), abs=0.02)


def test_empirical_se_and_its_error():
    errors = np.random.default_rng(0).normal(5, 2, 20_000)
    value, error = empirical_se(Estimates.normal(errors, errors), 0 * errors)
    assert value == pytest.approx(errors.std(ddof=1))
    assert error == pytest.approx(2 / 40_000**0.5, rel=0.05)


def test_a_published_row_agrees_and_another_does_not():
    sop, naive = gp_tables.AS_WRITTEN[2], gp_tables.AS_WRITTEN[0]
    study = replace(gp_tables.TABLE_S3, methods=[sop, naive._replace(fit=sop.fit)], block=60)
    rows = compare(study, 60).rows
    assert {cell.verdict for cell in rows if cell.method == "SOP"} == {"agrees"}
    assert {c.verdict for c in rows if (c.method, c.metric) == ("Naive", "rmse")} == {"differs"}


def test_figure_4_shows_the_tables_numbers():
    table, runs = kernel_comparison([5], n=50, reps=2), gp_tables.binary_study(50, 5).run(2)
    for row in where(table, metric="rmse"):
        run = runs["Nonlinear/Heterogeneous", row["method"], "as written"]
        assert row["value"] == pytest.approx(rmse(*run).value)
    assert len(draw_kernel_comparison(table).axes) == 4


def test_figure_7s_naive_prior_is_biased_off_the_curve():
    table = manifold_curves([2**-7, 2**-3], [10], n=150, reps=24)
    naive, direct = (
        column(where(table, metric="bias", method=name), "value") for name in ("Naive", "Direct")
    )
    assert naive[1] > 0.25 > 0.15 > naive[0]
    assert abs(direct).max() < 0.1
    assert len(draw_manifold_curves(table).axes) == 4


@pytest.mark.parametrize(
    "settings",
    [{"covariates": [2.5]}, {"noise_sds": [0]}, {"n": 10**6}, {"hyperparameters": "guessed"}],
)
def test_bad_settings(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        manifold_curves(**settings)
