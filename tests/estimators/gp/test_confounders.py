import numpy as np
import pytest
from scipy.special import expit

from rmt.estimators import fit_gp
from rmt.estimators.gp.confounders import confounding_terms
from rmt.estimators.scaling import standardised
from rmt.simulation.models.semiparametric import binary_sample


def terms_of(X, treatment, outcome):
    return confounding_terms(standardised(X).columns, treatment, outcome)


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


@pytest.mark.parametrize(("n", "p"), [(200, 30), (100, 120)])
def test_all_covariates_join_only_if_many_affect_the_outcome(n, p):
    rng, joined = np.random.default_rng(n), []
    for _ in range(30):
        X, treatment, noise = rng.normal(size=(n, p)), rng.random(n) < 0.5, rng.normal(size=n)
        outcomes = noise, noise + 2 * X.sum(axis=1) / p**0.5
        joined.append([terms_of(X, treatment, y).shape[1] >= p for y in outcomes])
    without_signal, with_signal = np.mean(joined, axis=0)
    assert without_signal < 0.2
    assert with_signal > 0.8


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
