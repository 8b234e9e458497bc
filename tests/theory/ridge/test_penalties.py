import mpmath
import numpy as np
import pytest
import sympy
from scipy.optimize import minimize

import rmt

GENERAL = rmt.SampleCovariance(2, [0, 1, 3, 10])


def test_published_optimal_prediction_risks():
    found = [rmt.prediction_risk(rmt.MarchenkoPastur(r), r, r) for r in (0.5, 1, 2)]
    assert found == pytest.approx([1.4142135624, 1.6180339887, 1.7807764064], abs=1e-10)
    exact = rmt.prediction_risk(rmt.MarchenkoPastur(1), sympy.Integer(1), 1)
    assert sympy.simplify(exact - (1 + sympy.sqrt(5)) / 2) == 0


@pytest.mark.parametrize("law", [*map(rmt.MarchenkoPastur, (0.5, 1, 2)), GENERAL])
@pytest.mark.parametrize("lam", [1e-12, 0.3, 1e12])
def test_risks_keep_twelve_digits_of_the_transform_formulas(law, lam):
    with mpmath.workdps(80):
        z = mpmath.mpf(lam)
        v, dv = (law.companion().stieltjes(-z, derivative=k) for k in (0, 1))
        m, dm = (law.stieltjes(-z, derivative=k) for k in (0, 1))
        prediction = 3 * (1 + (z / 0.7 - 1) * (1 - z * dv / v)) / (z * v)
        estimation = 3 * law.ratio * (m + (z / 0.7 - 1) * z * dm)
        assert abs(rmt.prediction_risk(law, z, 0.7, 3) / prediction - 1) < 1e-40
    assert rmt.prediction_risk(law, lam, 0.7, 3) == pytest.approx(float(prediction), rel=1e-12)
    assert rmt.estimation_risk(law, lam, 0.7, 3) == pytest.approx(float(estimation), rel=1e-12)


@pytest.mark.parametrize(("ratio", "unpenalised"), [(0.5, 1), (1, np.inf), (2, 1.5)])
@pytest.mark.parametrize("number", [float, mpmath.mpf])
def test_risks_at_both_ends(ratio, unpenalised, number):
    law, ends = rmt.MarchenkoPastur(ratio), [number(0), number("inf")]
    expected = np.array([unpenalised, ratio / 2])
    assert rmt.estimation_risk(law, ends, 2).astype(float) == pytest.approx(expected)
    assert rmt.prediction_risk(law, ends, 2).astype(float) == pytest.approx(expected + 1)


@pytest.mark.parametrize("shape", [(9, 4), (4, 9)])
def test_estimation_risk_of_one_matrix(shape):
    X, (n, p) = np.random.default_rng(0).normal(size=shape), shape
    law, lams = rmt.Empirical.from_data(X), [0, 0.3, 4]
    fits = [np.linalg.pinv(X.T @ X + n * lam * np.eye(p), 1e-12) @ X.T for lam in lams]
    expected = [((S @ X - np.eye(p)) ** 2).sum() / (n * 0.7) + (S**2).sum() for S in fits]
    assert rmt.estimation_risk(law, lams, 0.7) == pytest.approx(expected, rel=1e-11)
    with pytest.raises(rmt.InputError, match="covariance of new rows"):
        rmt.prediction_risk(law, 1, 1)


def expected_deviance(x, estimator, lam, noise, slopes, mu, gamma, omega):
    """From the residual's loadings on Xφ, the two noises and Xb; σ_a² = 2, σ_y² = 3."""
    h = x / (x + mu)
    extra = slopes[1] * h if estimator == "zprior" else 0
    left = gamma - slopes[0] * (1 - h if estimator == "debiased" else 1) - extra
    variance = (left + omega) ** 2 * 2 * x / 0.8 + 2 * left**2 + 3 * (1 + x / 1.5)
    model = noise * (1 + x / lam)
    return np.mean(np.log(model) + variance / model)


@pytest.mark.parametrize("estimator", ["naive", "zprior", "debiased"])
@pytest.mark.parametrize("known", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_no_search_beats_the_selected_penalty(estimator, known, seed):
    rng = np.random.default_rng(seed)
    x = np.exp(rng.normal(size=6)) * (np.arange(6) >= seed)
    mu, (gamma, omega) = rng.uniform(0.3, 3), 2 * rng.normal(size=2)
    limit = rmt.likelihood_limit(
        rmt.Empirical(x, 6), estimator, 0.8, omega, gamma=gamma, eta_outcome=1.5,
        lam_treatment=None if estimator == "naive" else mu,
        treatment_noise=2, outcome_noise=3, known_noise=known,
    )  # fmt: skip

    def deviance(p):
        noise = 3 if known else np.exp(p[1])
        return expected_deviance(x, estimator, np.exp(p[0]), noise, p[2:], mu, gamma, omega)

    searches = [minimize(deviance, [s, 1, gamma, 0], tol=1e-9) for s in (-2, 2)]
    lam, noise = np.exp(min(searches, key=lambda found: found.fun).x[:2])
    assert (limit.lam, limit.noise) == pytest.approx((lam, 3 if known else noise), 1e-3, 1e-3)


def test_both_boundaries_are_found():
    law = rmt.Empirical([1, 2], 2)
    limit = rmt.likelihood_limit(law, "debiased", 1, 0, gamma=30)
    assert (limit.lam, limit.noise) == (0, 0)
    # Here the misfit is largest at the zero eigenvalue. Its mean square is that of least squares.
    law = rmt.Empirical([0] + [1] * 9, 10)
    limit = rmt.likelihood_limit(law, "debiased", 1e12, 0, gamma=13, lam_treatment=1)
    assert (limit.lam, limit.noise) == pytest.approx((np.inf, 1 + 169 * (1 - 0.55**2 / 0.325)))


@pytest.mark.parametrize("ratio", [0.5, 1, 5])
def test_the_selected_penalty_keeps_nine_digits(ratio):
    law = rmt.MarchenkoPastur(ratio)
    found, precise = (rmt.likelihood_limit(law, "zprior", eta) for eta in (2, mpmath.mpf(2)))
    assert found.lam == pytest.approx(float(precise.lam), rel=1e-9)
    assert found.noise == pytest.approx(float(precise.noise), rel=1e-9)
    etas = np.geomspace(1e-3, 1e3, 7)
    assert rmt.likelihood_limit(law, "naive", etas, 0).lam == pytest.approx(etas, rel=1e-9)


def test_the_true_propensity_has_closed_forms():
    eta, omega = sympy.symbols("eta omega", positive=True)
    lam = rmt.likelihood_limit(rmt.MarchenkoPastur(2), "debiased_oracle", eta, omega).lam
    assert sympy.simplify(lam - eta / (1 + (1 + omega) ** 2)) == 0


@pytest.mark.parametrize(
    ("law", "options", "cause"),
    [
        (rmt.Empirical([0, 0], 2), {}, "X is zero"),
        (rmt.Empirical([1, 1], 2), {}, "known_noise"),
        (GENERAL, {"lam_treatment": 1}, "does not apply"),
        (GENERAL, {"omega": sympy.Integer(1)}, "no closed form"),
        (rmt.MarchenkoPastur(5), {"eta_outcome": 1e-12}, "too flat"),
    ],
)
def test_refusals_name_their_cause(law, options, cause):
    with pytest.raises(rmt.RmtError, match=cause):
        rmt.likelihood_limit(law, "naive", 1, **options)
