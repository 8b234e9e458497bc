import mpmath
import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.integrate import quad
from scipy.stats import norm

import rmt
from rmt._common.variants import VARIANTS
from rmt.theory.ridge.effect_risk import risk_formulas

FIELDS = ("bias", "sd", "rmse", "posterior_sd", "coverage")
MODEL = {"omega": 0.3, "gamma": -0.2, "eta_outcome": 2, "treatment_noise": 3, "outcome_noise": 0.5}


def sandwich(x, mass, n, estimator, lam, mu, eta):
    """The delta method on (e, Xφ, Xb + ε) as three normal coordinates a direction."""
    omega, gamma, eta_outcome, noise_a, noise_y = MODEL.values()
    sds = np.sqrt([noise_a + 0 * x, noise_a * x / eta, noise_y * (1 + x / eta_outcome)])
    e, signal, rest = np.eye(3)[:, :, None] * sds
    a, h, t = e + signal, x / (x + mu), lam / (x + lam)
    columns = {
        "naive": [a],
        "zprior": [a, h * a],
        "debiased": [(1 - h) * a],
        "oracle": [a, signal],
        "debiased_oracle": [e],
    }[estimator]
    z, y = np.array(columns), gamma * a + omega * signal + rest
    inverse = np.linalg.inv(np.einsum("ick,jck,k->ij", z, z, t * mass))
    coefficients = inverse @ np.einsum("ick,ck,k->i", z, y, t * mass)
    u, w = np.tensordot(inverse[0], z, 1), y - np.tensordot(coefficients, z, 1)
    variance = (t * t * mass) @ ((u * u).sum(0) * (w * w).sum(0) + (u * w).sum(0) ** 2) / n
    return coefficients[0] - gamma, variance**0.5, (noise_y * inverse[0, 0] / n) ** 0.5


def white_nodes(ratio):
    angles = np.pi * np.arange(1, 400) / 400
    x = 1 + ratio + 2 * ratio**0.5 * np.cos(angles)
    return np.append(x, 0), np.append(ratio * np.sin(angles) ** 2 / 200 / x, max(1 - ratio, 0))


SPECTRA = {
    "tall": (rmt.MarchenkoPastur(0.3), *white_nodes(0.3)),
    "wide": (rmt.MarchenkoPastur(4), *white_nodes(4)),
    "given": (rmt.Empirical([1, 2, 9] * 20, 100), np.array([0, 1, 2, 9]), [0.4, 0.2, 0.2, 0.2]),
}


@pytest.mark.parametrize("name", SPECTRA)
@pytest.mark.parametrize("estimator", VARIANTS)
@pytest.mark.parametrize(("lam", "mu"), [(0.05, None), (3, None), (3, 0.4)])
def test_against_a_plain_sandwich(name, estimator, lam, mu):
    law, x, mass = SPECTRA[name]
    mu = mu if estimator in ("zprior", "debiased") else None
    found = risk_formulas(law, estimator, 100, lam, 0.7, lam_treatment=mu, **MODEL)
    bias, sd, posterior_sd = sandwich(x, np.array(mass), 100, estimator, lam, mu or lam, 0.7)
    assert (found.sd, found.posterior_sd) == pytest.approx((sd, posterior_sd), rel=1e-9)
    assert found.bias == pytest.approx(bias, abs=0.003 if estimator == "naive" else 1e-10)
    reach = norm.ppf(0.975) * posterior_sd
    assert found.coverage == pytest.approx(np.diff(norm(found.bias, sd).cdf([-reach, reach]))[0])
    assert found.rmse == pytest.approx(np.hypot(found.bias, sd))


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.sampled_from([0.01, 0.999, 1.001, 2, 100]),
    st.lists(st.floats(-3, 3), min_size=1, max_size=3),
    st.sampled_from(list(VARIANTS)[1:]),
    st.floats(-12, 12).map(lambda power: 10**power) | st.sampled_from([0.0, np.inf]),
    st.floats(-3, 3),
)
def test_floats_keep_nine_digits(ratio, sizes, estimator, lam, eta):
    law = rmt.SampleCovariance(ratio, 10 ** np.array(sizes))
    found = risk_formulas(law, estimator, 1000, lam, 10**eta, **MODEL)
    with mpmath.workdps(120):
        exact = risk_formulas(law, estimator, 1000, mpmath.mpf(lam), 10**eta, **MODEL)
    assert found.coverage == pytest.approx(float(exact.coverage), abs=1e-9)
    for name in ("sd", "rmse", "posterior_sd", "directions"):
        assert getattr(found, name) == pytest.approx(float(getattr(exact, name)), rel=1e-9)


@pytest.mark.parametrize("estimator", ["naive", "debiased", "oracle"])
def test_symbols_give_the_same_numbers(estimator):
    r, lam = sympy.symbols("r lambda", positive=True)
    exact = rmt.risk(rmt.MarchenkoPastur(r), estimator, 40, lam, 3)
    found = risk_formulas(rmt.MarchenkoPastur(2), estimator, 40, 1, 3)
    for name in FIELDS[1::2] if estimator == "naive" else FIELDS:
        value = sympy.S(getattr(exact, name)).subs({r: 2, lam: 1})
        assert float(value) == pytest.approx(getattr(found, name), rel=1e-12)


def test_no_penalty_is_least_squares():
    for estimator in VARIANTS:
        found = rmt.risk(rmt.MarchenkoPastur(0.4), estimator, 1000, 0, 1, outcome_noise=4)
        expected = (0, 2 / 600**0.5, 2 / 600**0.5, 2 / 600**0.5, 0.95, 600, False)
        assert tuple(vars(found).values()) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("lam", [1e-3, 1, 100, np.inf])
def test_finite_sample_bias_against_quadrature(lam):
    x, eta = np.array([0, 0, 0.01, 0.02, 3, 400]), 0.5
    t = 1 / (1 + x / lam)
    w, b = t * (1 + x / eta), t * x / eta

    def integrand(u):
        factors = 1 + 2 * np.exp(u) * w
        return np.exp(u) * np.prod(factors**-0.5) * (b / factors).sum()

    expected = quad(integrand, -50, 50, points=range(-10, 11, 2), epsrel=1e-12, epsabs=0)[0]
    law = rmt.Empirical(x[2:], n=6)
    for penalty in (lam, mpmath.mpf(lam)):
        bias = risk_formulas(law, "naive", 6, penalty, eta).bias
        assert float(bias) == pytest.approx(expected, rel=1e-9)


def test_finite_sample_bias_as_an_integral():
    law = rmt.Empirical([1, 30], n=3)
    exact = risk_formulas(law, "naive", 3, sympy.Integer(2), 1).bias
    assert float(exact.evalf(11)) == pytest.approx(risk_formulas(law, "naive", 3, 2, 1).bias, 1e-9)


@pytest.mark.parametrize("law", [rmt.MarchenkoPastur(1), rmt.LatentFactor(0.5, 0.05, n=200)])
def test_a_curve_is_its_points(law):
    lam = np.geomspace(1e-4, 1e4, 400)
    curve = risk_formulas(law, "naive", 200, lam, 0.5).bias
    points = risk_formulas(law, "naive", 200, lam[::7], 0.5).bias
    assert curve[::7] == pytest.approx(points, rel=1e-9)
