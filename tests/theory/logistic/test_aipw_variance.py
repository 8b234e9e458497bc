import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.integrate import quad
from scipy.optimize import brentq, minimize_scalar
from scipy.special import expit, ndtr, roots_hermitenorm

import rmt

# κ, γ, λ, f, classical f, α, σ, ν, from a separate implementation.
REFERENCE = [
    (0.01, 10, 0, 2.8928204, 2.648721, 1.0328757, 0.3999561, 0.1548773),
    (0.02, 5, 0, 2.5899540, 2.284025, 1.0664414, 0.5689800, 0.3035863),
    (0.04, 2, 0, 2.9435147, 2.083287, 1.1420424, 0.8605032, 0.6484700),
    (0.07, 0, 0, 14.1365461, 2.000000, 1.2885965, 1.3328392, 1.3795366),
    (0.07, 1, 0, 17.6764435, 2.035620, 1.2917724, 1.3484856, 1.4088121),
    (0.05, 10, 0.3, 3.9584003, 13.182494, 0.1204488, 0.1528273, 0.1320913),
    (0.07, 1, 0.01, 4.3191472, 2.035620, 1.0051953, 1.0103914, 1.0506342),
    (0.07, 1, 0.1, 2.3673726, 2.035620, 0.4323057, 0.4084371, 0.4054245),
    (0.07, 1, 1, 2.3966234, 2.035620, 0.0745195, 0.0694296, 0.0647021),
    (0.07, 4, 0.05, 2.9756390, 2.750673, 0.5215605, 0.5618575, 0.6150728),
    (0.1, 3, 0.1, 3.2211875, 2.568312, 0.3669367, 0.4652739, 0.5986230),
    (0.14, 5, 0.2, 8.7799718, 6.754603, 0.1731698, 0.3319072, 0.5199393),
]
# E₁, E₂, Q₁, Q₂, C₁, C₂ at the same settings.
TERMS = [
    (3.3197101, 3.0652815, 0.2575983, -0.1736503, -0.2629833, -0.0786662),
    (3.3399006, 2.8848671, 0.5956907, -0.3910809, -0.5228438, -0.1018909),
    (4.7221517, 3.2805326, 2.2646853, -1.1838140, -1.4579922, -0.1402709),
    (20.3883966, 5.8852757, 23.8177166, -6.0171037, -7.7029188, -0.1976778),
    (24.8701888, 6.5615207, 28.3798156, -6.2546164, -8.6631308, -0.4388800),
    (1.7779016, 1.7685316, 1.9166799, 1.3775600, 0.2404069, 0.2976568),
    (6.2973638, 3.6546351, 6.2069735, -2.8922602, -2.3445689, 0.0303600),
    (2.2730633, 2.1662443, 1.0547178, -0.6882276, -0.1692182, 0.1336919),
    (2.0026828, 2.0002656, 0.7810209, -0.0588466, -0.0000746, 0.0341366),
    (2.5050244, 2.2452730, 1.5175882, -0.7835941, -0.1068088, 0.3403021),
    (2.2368896, 2.0974967, 2.4748578, -0.9298017, -0.0455112, 0.3269775),
    (1.8897204, 1.8389611, 10.1852295, 2.4296071, 0.1898393, 0.4183735),
]
FACTORS = [
    ((0.02, 5, 0), (11.806774, 8.654601, -1.173243, -3.137063, -0.305673)),
    ((0.07, 1, 0), (159.750013, 19.684562, -18.763849, -51.978785, -1.316640)),
    ((0.1, 3, 0.1), (14.135242, 6.292490, -2.789405, -0.273067, 0.980933)),
    ((0.14, 5, 0.2), (36.224850, 5.516883, 7.288821, 1.139036, 1.255120)),
]


def printed(expected, places):
    return pytest.approx(expected, rel=0, abs=0.5 * 10.0**-places)


def normal_mean(function):
    def integrand(z):
        return function(z) * np.exp(-z * z / 2) / np.sqrt(2 * np.pi)

    return quad(integrand, -12, 12, points=[-1, 0, 1], epsabs=1e-13, epsrel=1e-13, limit=200)[0]


@pytest.mark.parametrize(("row", "terms"), list(zip(REFERENCE, TERMS, strict=True)))
def test_reference_values(row, terms):
    kappa, gamma, lam, f, classical, *state = row
    limit = rmt.aipw_variance(kappa, gamma, lam)
    assert limit.f == printed(f, 7)
    assert limit.f_classical == printed(classical, 6)
    fold = rmt.logistic_state_evolution(3 * kappa, gamma * kappa**0.5, 3 * lam)
    assert [fold.alpha, fold.sigma, fold.nu] == printed(state, 7)
    e1, e2, q1, q2, c1, c2 = terms
    found = np.divide(limit.factors, [3, 3, 3, 6, 3])
    assert found[1:] == printed([e2, q2, c1, c2], 7)
    assert found[0] == pytest.approx(e1 + q1, rel=0, abs=1e-7)


@pytest.mark.parametrize(("setting", "factors"), FACTORS)
def test_reference_covariances(setting, factors):
    assert rmt.aipw_variance(*setting).factors == printed(factors, 6)


def test_reference_totals():
    model = {"noise": (1, 2.25), "signal": (4, 9), "correlation": 0.2}
    totals = rmt.aipw_variance([0.02, 0.1], [5, 3], [0, 0.1], **model).total
    assert totals == printed([8.6294, 11.5289], 4)


def test_the_state_evolution_of_sur_and_candes():
    states = np.transpose(rmt.logistic_state_evolution([0.1, 0.2], 5**0.5).sur_candes)
    assert states[0] == printed([1.1677817, 3.3465643, 0.9604942], 7)
    assert states[1] == printed([1.4993501, 4.7435532, 3.0269262], 7)
    assert states[1] == pytest.approx([1.50, 4.75, 3.03], abs=0.01)


def test_reference_boundaries():
    expected = [0.5, 0.4816125, 0.4389391, 0.3449301, 0.3255886, 0.2725216, 0.1850519]
    assert rmt.mle_boundary([0, 0.5, 1, 2, 5**0.5, 3, 5]) == printed(expected, 7)
    expected = [1 / 6, 0.1625750, 0.1530468, 0.1223425, 0.0906295]
    assert rmt.mle_boundary(gamma=[0, 1, 2, 5, 10]) == printed(expected, 7)


@pytest.mark.parametrize("s", [0.3, 1, 4, 20])
def test_the_boundary_against_adaptive_quadrature(s):
    def psi(a):
        return (1 + a * a) * ndtr(-a) - a * np.exp(-a * a / 2) / np.sqrt(2 * np.pi)

    least = minimize_scalar(lambda t: normal_mean(lambda z: 2 * expit(s * z) * psi(t * z)))
    assert rmt.mle_boundary(s) == pytest.approx(least.fun, rel=1e-11)


@pytest.mark.parametrize(
    ("kappa", "gamma", "lam"), [(0.07, 1, 0), (0.03, 9, 0), (0.15, 4, 0.03), (0.05, 0, 2)]
)
def test_against_gauss_hermite_with_both_arms_and_no_identities(kappa, gamma, lam):
    s, delta = gamma * kappa**0.5, 3 * kappa
    state = rmt.logistic_state_evolution(delta, s, 3 * lam)
    sigma, nu = state.sigma, state.nu
    z, weights = roots_hermitenorm(150)
    weights /= weights.sum()
    g, w = z[:, None], z[None, :]
    q, chance = state.alpha * s * g + sigma * w, expit(s * g)

    def mean(values):
        return weights @ (values + 0 * q) @ weights

    def residual(label):
        low, high = q - nu, q + nu
        for _ in range(55):
            t = (low + high) / 2
            is_past = t - nu * (label - expit(t)) > q
            low, high = np.where(is_past, low, t), np.where(is_past, t, high)
        return label - expit(t)

    treated, control = residual(1), residual(0)
    score = chance * treated + (1 - chance) * control
    square = chance * treated**2 + (1 - chance) * control**2
    assert mean(score * g) == pytest.approx(3 * lam * state.alpha * s, abs=1e-10)
    assert mean(score * w) == pytest.approx(sigma * (3 * lam - delta / nu), abs=1e-10)
    assert nu**2 * mean(square) == pytest.approx(delta * sigma**2, rel=1e-10)

    h = 1 + np.exp(-q)
    other_h = (h @ weights)[:, None]
    gram = np.array([[mean(chance * g ** (i + j)) for j in (0, 1)] for i in (0, 1)])
    b = np.array([mean(chance * h), mean(chance * h * g)])
    v = np.array([1, 0]) - b
    own = mean((1 - chance * h) * w)
    trained = nu / sigma * mean(chance * (1 - other_h) * treated + (1 - chance) * control)
    u, cross = v @ np.linalg.solve(gram, v), v @ np.linalg.solve(gram, b)
    rest = delta * mean(chance * (1 - h) ** 2 + 1 - chance)
    expected = [
        3 * mean(chance * h**2) + 3 * (u + 2 * own**2 + 2 * rest) / (1 - 6 * kappa),
        3 * mean(chance * h * other_h),
        3 * (u + 4 * own * trained) / (1 - 6 * kappa),
        6 * (cross - 2 * own**2),
        3 * (cross - 2 * own * trained),
    ]
    assert rmt.aipw_variance(kappa, gamma, lam).factors == pytest.approx(expected, rel=1e-9)


def test_few_covariates_give_the_classical_variance():
    limit = rmt.aipw_variance(1e-12, 1.5e6)
    f = 1 + np.exp(1.5**2 / 2)
    assert (limit.f, limit.f_classical) == pytest.approx((f, f), rel=1e-9)
    assert limit.factors == pytest.approx([3 * f, 3 * f, 0, 0, 0], abs=1e-7)


@pytest.mark.parametrize("lam", [1e12, 1e100, 1e308, np.inf])
def test_a_large_penalty_gives_constant_weights(lam):
    e = normal_mean(lambda z: z * expit(5 * 0.1**0.5 * z))
    expected = 2 + (0.3 + 8 * e**2 / (1 - 4 * e**2)) / 0.4
    assert rmt.aipw_variance(0.1, 5, lam).f == pytest.approx(expected, rel=1e-11)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.floats(1e-6, 0.166), st.floats(0, 15), st.floats(1e-3, 100), st.floats(-1, 1))
def test_the_covariances_are_those_of_six_splits(kappa, gamma, lam, correlation):
    v = rmt.aipw_variance(kappa, gamma, lam, noise=(1, 3), signal=(2, 5), correlation=correlation)
    swaps = v.within_pair + v.same_outcome + v.same_propensity
    assert (v.single + swaps + 2 * v.cyclic) / 6 == pytest.approx(v.total, rel=1e-11)
    assert 0 < v.total <= v.single
    # The variance of the splits' sum with alternating signs.
    assert v.single - swaps + 2 * v.cyclic > 0


def test_arrays_broadcast_and_agree_with_single_points():
    kappa, lam = np.array([[0.01], [0.11]]), np.array([0, 0.1, np.inf])
    noise = np.array([1, 2]).reshape(2, 1, 1)
    limit = rmt.aipw_variance(kappa, 2, lam, noise=(noise, 1))
    assert limit.f.shape == limit.usable.shape == limit.factors.cyclic.shape == (2, 2, 3)
    for i, j, k in np.ndindex(2, 2, 3):
        one = rmt.aipw_variance(kappa[j, 0], 2, lam[k], noise=(i + 1, 1))
        assert limit.total[i, j, k] == pytest.approx(one.total, rel=1e-10)
    assert rmt.aipw_variance([], 1).f.shape == (0,)


def test_usable():
    limit = rmt.aipw_variance(0.07, 1, n=[10_000, 30_000])
    assert limit.least_n == pytest.approx(np.exp(4 * limit.omega**2))
    assert limit.usable.tolist() == [False, True]
    assert rmt.aipw_variance(0.04, 1).usable is True
    assert rmt.aipw_variance(0.1, 1).usable is False
    assert rmt.aipw_variance(0.1666, 1, np.inf).usable is False


@pytest.mark.parametrize("setting", [(0.2, 5**0.5, 0), (2, 1, 0.1), (0.1, 0, 0)])
def test_the_path_ends_at_the_fixed_point(setting):
    path = rmt.logistic_state_path(*setting, iterations=150)
    limit = rmt.logistic_state_evolution(*setting)
    assert np.array(path.sur_candes)[:, -1] == pytest.approx(limit.sur_candes, rel=1e-9)
    assert path.omega[0] == 0


@pytest.mark.parametrize("s", [0, 2])
def test_the_state_evolution_diverges_at_the_boundary(s):
    ratios = rmt.mle_boundary(s) * (1 - np.array([1e-2, 1e-3]))
    omega = rmt.logistic_state_evolution(ratios, s).omega
    assert omega[1] > 3 * omega[0] > 30
    # A pole of first order would give 10.
    assert omega[1] < 5.2 * omega[0]
    with pytest.raises(rmt.InputError, match="all but separates"):
        rmt.logistic_state_evolution(rmt.mle_boundary(s) * (1 - 1e-12), s)


@pytest.mark.parametrize("ratio", [0.495, 0.4995])
def test_the_state_beside_the_boundary_solves_its_equations(ratio):
    state = rmt.logistic_state_evolution(ratio, 0)
    # Integrating over the fitted logit t, not the left-out one q, needs no root.
    t, step = np.linspace(-12, 12, 2_000_001, retstep=True)
    t, step = t * state.sigma, step * state.sigma
    residual = (1 - np.tanh(t / 2)) / 2
    pull = state.nu * residual * (1 - residual)
    q = (t - state.nu * residual) / state.sigma
    mass = np.exp(-(q**2) / 2) / (np.sqrt(2 * np.pi) * state.sigma) * step
    assert mass @ pull == pytest.approx(ratio, rel=1e-10)
    assert mass @ ((1 + pull) * (state.nu * residual / state.sigma) ** 2) == pytest.approx(
        ratio, rel=1e-10
    )


@pytest.mark.parametrize(("kappa", "gamma"), [(0.07, 1), (0.16, 8), (0.01, 10), (0.02, 0)])
def test_no_penalty_beats_the_best(kappa, gamma):
    best = rmt.best_aipw_penalty(kappa, gamma)
    f = rmt.aipw_variance(kappa, gamma, [best, *np.geomspace(0.001, 1e4, 60), np.inf]).f
    assert f.argmin() == 0

    def slope(lam):
        return np.diff(rmt.aipw_variance(kappa, gamma, [lam * 0.9999, lam * 1.0001]).f)[0]

    assert best == pytest.approx(brentq(slope, best / 2, best * 2, rtol=1e-7), rel=1e-5)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: rmt.aipw_variance(1 / 6, 1, 1), "below 1/6"),
        (lambda: rmt.aipw_variance(0, 1), "positive"),
        (lambda: rmt.aipw_variance([0.01, 0.14], 5), "0.14.*separable"),
        (lambda: rmt.aipw_variance(0.1625, 1), "ω is past"),
        (lambda: rmt.aipw_variance(0.1, np.nan), "gamma"),
        (lambda: rmt.aipw_variance(0.1, 100), "from 0 to 20"),
        (lambda: rmt.aipw_variance(0.1, 1, -1), "lam"),
        (lambda: rmt.aipw_variance(0.1, 1, noise=1), "pair"),
        (lambda: rmt.aipw_variance(0.1, 1, signal=(1, -1)), "signal"),
        (lambda: rmt.aipw_variance(0.1, 1, correlation=2), "correlation"),
        (lambda: rmt.aipw_variance([0.1, 0.05], [1, 2, 3]), "broadcast"),
        (lambda: rmt.logistic_state_evolution(0.77, 0), "below 0.5,"),
        (lambda: rmt.logistic_state_evolution(0.62, 8, 1e-12), "all but separates"),
        (lambda: rmt.logistic_state_path(0.9, 1, iterations=500), "all but separates"),
        (lambda: rmt.mle_boundary(1, gamma=1), "either"),
    ],
)
def test_refusals_name_the_condition(call, cause):
    with pytest.raises(rmt.InputError, match=cause):
        call()
