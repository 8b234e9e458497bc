import numpy as np
import pytest
from scipy.special import expit

from rmt.estimators import fit_gp, fit_gp_continuous
from rmt.estimators.gp.adjustment import Adjustment
from rmt.estimators.gp.relevance import relevant_columns
from rmt.estimators.scaling import standardised
from rmt.simulation.models.semiparametric import binary_sample


def terms_of(X, treatment, outcome):
    return Adjustment(X, treatment, outcome).terms


def share_explained(terms, target):
    return np.corrcoef(terms @ np.linalg.lstsq(terms, target)[0], target)[0, 1] ** 2


@pytest.mark.parametrize("p", [10, 150])
def test_terms_of_either_model_are_found(p):
    rng = np.random.default_rng(p)
    X = rng.normal(size=(600, p))
    bend, product, line = abs(X[:, -1]), X[:, -1] * X[:, 2], X[:, 2]
    treatment = rng.random(600) < expit(2 * line)
    terms = terms_of(X, treatment, treatment + 3 * bend + product + rng.normal(size=600))
    assert terms.shape[1] < 8
    assert min(share_explained(terms, target) for target in (bend, product, line)) > 0.95


def test_a_pair_that_shows_in_neither_column_is_found():
    rng = np.random.default_rng(0)
    Z, treatment = standardised(rng.normal(size=(200, 300))).columns, rng.normal(size=200)
    outcome = 3 * Z[:, 7] * np.sin(2 * Z[:, 250]) + rng.normal(size=200)
    found = relevant_columns(Z, treatment, outcome)
    assert {7, 250} <= set(found)
    assert len(found) < 8


def test_dense_confounding_is_covered_with_more_covariates_than_rows():
    rng, z = np.random.default_rng(0), []
    for _ in range(30):
        X = rng.normal(size=(100, 200))
        s = 1.5 * X.sum(axis=1) / 200**0.5
        a = rng.logistic(size=100) < s
        y = a + s + rng.normal(size=100)
        z.append([(f.estimate - 1) / f.se for f in (fit_gp(X, a, y), fit_gp(X, a, y, "naive"))])
    default, planted = np.mean(np.abs(z) < 1.96, axis=0)
    assert default >= 0.9
    assert planted < 0.5


def test_idle_covariates_neither_bias_nor_widen_a_dose_effect():
    rng, errors, widths = np.random.default_rng(0), [], []
    for _ in range(15):
        X = rng.normal(size=(200, 20))
        g = X[:, 1] * np.sin(2 * X[:, 0])
        dose = g + rng.normal(size=200)
        y = dose + 3 * g + rng.normal(size=200)
        fit, unscreened = (fit_gp_continuous(X, dose, y, screen=screen) for screen in (True, False))
        errors.append([fit.estimate - 1, unscreened.estimate - 1])
        widths.append(fit.se)
    default, planted = np.mean(np.square(errors), axis=0) ** 0.5
    assert default < 1.5 * np.median(widths) < 0.15 < planted


def test_a_confounder_that_shows_only_in_three_columns_together_is_removed():
    rng, errors = np.random.default_rng(0), []
    for _ in range(4):
        X = rng.normal(size=(300, 30))
        g = np.sin(2 * X[:, [4, 11, 27]]).prod(axis=1) * 2.5 + X.sum(axis=1) / 30**0.5
        dose = g + rng.normal(size=300)
        y = dose + 2 * g + rng.normal(size=300)
        fits = (fit_gp_continuous(X, dose, y, screen=screen) for screen in (True, False))
        errors.append([(fit.estimate - 1) / fit.se for fit in fits])
    default, planted = np.abs(errors).T
    assert default.max() < 3 < planted.min()


def test_noise_alone_seldom_widens_a_dose_effect():
    rng, widths = np.random.default_rng(0), []
    for _ in range(20):
        X, (dose, noise) = rng.normal(size=(100, 8)), rng.normal(size=(2, 100))
        widths.append(fit_gp_continuous(X, dose, dose + noise).se)
    assert np.quantile(widths, 0.85) < 1.4 / 100**0.5


def test_the_default_fit_covers_where_a_linear_propensity_does_not():
    rng, z = np.random.default_rng(0), []
    for _ in range(40):
        X, a, y, effect, _ = binary_sample(rng, 250, 20, nonlinear=True, heterogeneous=False)
        linear = expit(4 * X @ np.linalg.lstsq(X - X.mean(axis=0), a)[0])
        fits = fit_gp(X, a, y), fit_gp(X, a, y, propensity=linear)
        z.append([(fit.estimate - effect) / fit.se for fit in fits])
    default, planted = np.mean(np.abs(z) < 1.96, axis=0)
    assert default > 0.87
    assert planted < 0.6


def test_units_and_signs_of_discrete_columns_change_nothing():
    X, a, y, *_ = binary_sample(np.random.default_rng(1), 150, 6, True, False)
    moved = (X + 30) * [1e3, -0.1, -7, -0.3, 1, 1e-5]
    assert fit_gp(moved, a, y).estimate == pytest.approx(fit_gp(X, a, y).estimate, rel=1e-4)
