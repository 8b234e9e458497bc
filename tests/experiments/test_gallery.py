"""The gallery's limits, against formulas and fits that share no code with it."""

import numpy as np
import pytest
from reference_experiments import REFERENCES, SHIFT, H

import rmt
from rmt import experiments as gallery

LAM = np.array([0.01, 0.4, 7])
BOTH_SIDES = pytest.mark.parametrize("ratio", [0.4, 2.5])


def experiment(name, **settings):
    return rmt.Experiment(getattr(gallery, name), gallery.SIZES[name]).replace(**settings)


def close(expected):
    return pytest.approx(expected, rel=1e-9, abs=1e-12)


def test_every_function_has_its_sizes():
    assert {*gallery.SIZES, "SIZES"} == set(gallery.__all__)


@BOTH_SIDES
@pytest.mark.parametrize(
    ("name", "formula"), [("naive", rmt.naive_bias), ("zprior", rmt.zprior_bias)]
)
def test_the_papers_biases(name, formula, ratio):
    limit = experiment(name, P=ratio, lam=LAM, eta=0.7, omega=-1.5, s=H).limit()
    assert limit == close(formula(rmt.SampleCovariance(ratio, H.values), LAM, 0.7, -1.5))


@BOTH_SIDES
def test_the_debiased_fit_has_the_typed_in_bias_and_sd(ratio):
    model = {"lam": LAM, "eta": 0.7, "omega": -1.5, "gamma": 0.6}
    law = rmt.SampleCovariance(ratio, H.values)
    expected = rmt.risk(law, "debiased", n=1000, method="formula", **model)
    fit = experiment("debiased", P=ratio, s=H, **model)
    assert (fit.limit(), fit.sd(1000)) == (close(expected.bias), close(expected.sd))


@BOTH_SIDES
@pytest.mark.parametrize("folds", [2, 3, 10])
def test_dml_has_its_closed_form_for_white_covariates(ratio, folds):
    eta, omega, kept = 0.7, -1.5, 1 - 1 / folds
    law, lam = rmt.MarchenkoPastur(ratio / kept), LAM / kept
    missed = ratio / eta * lam**2 * law.psi(2, 0, lam)
    overfitted = ratio / kept * law.psi(2, 1, lam)
    limit = experiment("dml", P=ratio, lam=LAM, eta=eta, omega=omega, folds=folds).limit()
    assert limit == close(omega * missed / (1 + missed + overfitted))


@pytest.mark.parametrize("folds", [1, 0, -2])
def test_dml_needs_two_folds(folds):
    with pytest.raises(rmt.InputError, match="folds must be 2 or more"):
        experiment("dml", folds=folds).limit()


@pytest.mark.parametrize(
    ("name", "settings", "reference"),
    [
        ("dml", {"lam": 0.5, "s": H}, "five folds"),
        ("ridge_risk", {"lam": 0.3} | SHIFT, "shift"),
        ("random_features", {"lam": 0.1, "noise": 0.25}, "features"),
    ],
)
def test_reference_values(name, settings, reference):
    fit = experiment(name, **settings)
    assert (fit.limit(), fit.sd(1)) == close(REFERENCES[reference][-2:])


def test_ridgeless_risk_has_the_double_descent_formula():
    ratio, signal, noise = np.array([0.1, 0.99, 1.01, 10]), 5, 0.7
    above = signal * (1 - 1 / ratio) + noise / (ratio - 1)
    expected = np.where(ratio < 1, noise * ratio / (1 - ratio), above)
    assert experiment("ridgeless_risk", P=ratio, signal=signal, noise=noise).limit() == close(
        expected
    )


@BOTH_SIDES
def test_ridgeless_risk_is_the_end_of_ridges_under_shift(ratio):
    ridge = experiment("ridge_risk", P=ratio, lam=1e-6, **SHIFT).limit()
    assert experiment("ridgeless_risk", P=ratio, **SHIFT).limit() == pytest.approx(ridge, rel=1e-4)


def test_ridgeless_risk_has_no_limit_at_the_threshold():
    with pytest.raises(rmt.RmtError, match="singular"):
        experiment("ridgeless_risk", P=1).limit()


def test_least_squares_has_the_inverse_wisharts_mean():
    expected = 0.7 * 0.4 / (1 - 0.4) * np.mean(1 / H.values)
    assert experiment("least_squares", P=0.4, s=H, noise=0.7).limit() == close(expected)


def test_two_stage_least_squares_has_bekkers_bias():
    ratio, strength, rho = np.array([0.01, 0.3, 0.9]), 0.2, -0.6
    fit = experiment("two_stage_least_squares", P=ratio, strength=strength, rho=rho)
    assert fit.limit() == close(rho * ratio / (strength + ratio))


@BOTH_SIDES
def test_ridge_and_gcv_have_the_typed_in_risks(ratio):
    signal, noise = 3, 0.7
    typed_in = rmt.SampleCovariance(ratio, H.values), LAM, ratio * noise / signal, noise
    model = {"P": ratio, "lam": LAM, "s": H, "signal": signal, "noise": noise}
    prediction = rmt.prediction_risk(*typed_in)
    assert experiment("ridge_risk", **model).limit() == close(rmt.estimation_risk(*typed_in))
    assert experiment("ridge_risk", t=H, **model).limit() + noise == close(prediction)
    assert experiment("gcv", **model).limit() == dict.fromkeys(["gcv", "risk"], close(prediction))


@BOTH_SIDES
def test_generalised_ridge_is_ridge_on_rescaled_covariates(ratio):
    d = np.array([4, 0.5, 2])
    law = rmt.SampleCovariance(ratio, H.values / d)
    profiles = {"s": H, "d": rmt.Profile("P", d), "signal": rmt.Profile("P", 1 / d)}
    limit = experiment("generalised_ridge", P=ratio, lam=LAM, **profiles).limit()
    assert limit + 1 == close(rmt.prediction_risk(law, LAM, eta=ratio))


def test_the_penalised_treatment_is_one_ridge_fit_on_all_columns():
    N, P, lam, gamma = 30, 50, 0.3, 2
    X, A, Y = gallery.treatment.confounded(np, np.random.default_rng(0), N, P, 1, 1, 1, 1)
    design = np.column_stack([A, X])
    fit = np.linalg.solve(design.T @ design + N * lam * np.eye(P + 1), design.T @ (Y + gamma * A))
    error = gallery.penalised_treatment(np, np.random.default_rng(0), N, P, lam, gamma=gamma)
    assert error == close(fit[0] - gamma)


@BOTH_SIDES
def test_the_separable_covariance_of_independent_rows_is_a_sample_covariance(ratio):
    law = experiment("separable_covariance", P=ratio, s=H).law()
    z = np.array([-1, 0.5 + 0.1j, 8 + 2j])
    assert law.stieltjes(z) == close(rmt.SampleCovariance(ratio, H.values).stieltjes(z))
