import numpy as np
import pytest
from scipy.optimize import minimize_scalar

import rmt
from rmt.estimators import fit_zprior

FACTORS = rmt.LatentFactor(0.5, 0.05, n=200)


def test_general_noise_against_literal_fits():
    rng, n, p, errors = np.random.default_rng(0), 120, 30, []
    for _ in range(1200):
        X, (phi, b) = rng.normal(size=(n, p)), rng.normal(size=(2, p)) / p**0.5
        treatment = X @ phi + 0.5 * rng.normal(size=n)
        outcome = X @ (2 * phi + 3 * b) + 2 * rng.normal(size=n)
        errors.append(fit_zprior(X, treatment, outcome, 1, intercept=False).estimate)
    model = {"eta": 0.25 * 0.25, "omega": 2, "eta_outcome": 0.25 * 4 / 9}
    noise = {"treatment_noise": 0.25, "outcome_noise": 4}
    found = rmt.risk(rmt.MarchenkoPastur(0.25), "zprior", n, 1, **model, **noise)
    assert found.sd == pytest.approx(np.std(errors), rel=0.07)
    assert found.bias == pytest.approx(np.mean(errors), abs=0.06)


def test_few_directions_are_simulated_and_marked():
    lam = np.array([0.1, 100])
    found = rmt.risk(FACTORS, "zprior", 200, lam, 0.5, 1.5)
    rough = rmt.risk(FACTORS, "zprior", 200, lam, 0.5, 1.5, method="formula")
    sd = rmt.simulate(FACTORS, 200, lam, 0.5, 1.5, reps=2000, seed=5)["zprior"].error.std(axis=0)
    assert found.simulated.tolist() == [False, True]
    assert found.sd == pytest.approx(sd, rel=0.1)
    assert rough.sd[1] < 0.85 * sd[1]


def test_simulated_curves_broadcast_and_keep_their_units():
    law, lam = rmt.SampleCovariance(1, 1 / np.arange(1, 121) ** 2), np.geomspace(50, 500, 30)
    model = {"omega": [[1], [3]], "outcome_noise": [[1], [9]], "reps": 200}
    found = rmt.risk(law, "zprior", 120, lam, 1e-3, **model)
    assert found.simulated.all()
    assert found.sd[1] == pytest.approx(3 * found.sd[0])


def test_finite_sample_bias_where_factors_dominate():
    assert rmt.naive_bias(FACTORS, 100, 0.5) == pytest.approx(0.72, abs=0.005)
    fits = rmt.simulate(FACTORS, 200, 100, 0.5, reps=3000)["naive"]
    found = rmt.risk(FACTORS, "naive", 200, 100, 0.5, method="formula")
    assert found.bias == pytest.approx(fits.conditional_bias.mean(), abs=0.012)


def test_best_penalty():
    law = rmt.MarchenkoPastur(2)
    search = minimize_scalar(
        lambda lam: rmt.risk(law, "zprior", 500, lam, 0.4).rmse, bracket=(0.3, 0.5), tol=1e-9
    )
    assert rmt.best_penalty(law, "zprior", 500, 0.4) == pytest.approx(search.x, rel=1e-5)
    assert rmt.best_penalty(law, "naive", 500, 0.4) == 0
    # Gauss–Markov: with the true φ, the best weights are the outcome's own.
    assert rmt.best_penalty(law, "oracle", 500, 0.4, eta_outcome=3) == pytest.approx(3, rel=1e-5)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"estimator": "ols"}, "estimator"),
        ({"n": 1}, "n must"),
        ({"law": FACTORS}, "built for n = 200"),
        ({"lam_treatment": 1}, "fits no treatment model"),
        ({"outcome_noise": 0}, "outcome_noise"),
        ({"law": rmt.MarchenkoPastur(1), "lam": 0}, "without bound"),
        ({"law": rmt.MarchenkoPastur(1), "lam": 1e-20, "n": 10**7}, "method='formula'"),
    ],
)
def test_refusals(changes, cause):
    call = {"law": rmt.MarchenkoPastur(2), "estimator": "naive", "n": 500, "lam": 1, "eta": 1}
    with pytest.raises(rmt.InputError, match=cause):
        rmt.risk(**call | changes)


def test_an_unknown_keyword_is_refused():
    with pytest.raises(TypeError, match="keyword argument 'noise'"):
        rmt.risk(rmt.MarchenkoPastur(2), "naive", 500, 1, 1, noise=1)


@pytest.mark.parametrize("estimator", ["naive", "zprior", "oracle", "debiased"])
def test_a_curve_over_omega_is_that_of_separate_simulations(estimator, monkeypatch):
    simulate, calls, omegas = rmt.simulation.simulate, [], [-3, 0, 0.5]
    monkeypatch.setattr(
        rmt.simulation, "simulate", lambda *a, **k: calls.append(k) or simulate(*a, **k)
    )
    law = rmt.MarchenkoPastur(0.5)
    found = rmt.risk(law, estimator, 30, 1, 0.5, omegas, gamma=2, outcome_noise=4, reps=200)
    assert len(calls) == (3 if estimator == "debiased" else 1)
    for omega, sd, coverage in zip(omegas, found.sd, found.coverage, strict=True):
        fits = simulate(law, 30, 1, 0.5, omega / 2, gamma=1, reps=200)[estimator]
        assert (sd, coverage) == pytest.approx((2 * fits.error.std(ddof=1), fits.coverage[0]))
