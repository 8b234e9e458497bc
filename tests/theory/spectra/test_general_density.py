import math

import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.integrate import quad

import rmt
from rmt import InputError, SampleCovariance

mp = mpmath.mp.clone()
mp.dps = 70


def polynomial_terms(points, power):
    """Π (w − s)^power over all points, and over all but each one, highest power first."""

    def product(roots):
        result = np.array([mp.mpf(1)])
        for root in list(roots) * power:
            result = np.convolve(result, [1, -mp.mpf(root)])
        return result

    return product(points), [product(np.delete(points, i)) for i in range(len(points))]


def roots(coefficients):
    return mp.polyroots(list(coefficients), maxsteps=2000, extraprec=300)


def edges_from_polynomial(ratio, points):
    mass, s = mp.mpf(ratio) / len(points), [mp.mpf(point) for point in points]
    whole, others = polynomial_terms(points, 2)
    slope = whole - sum(
        np.append([0, 0], part) * (mass * a**2) for a, part in zip(s, others, strict=True)
    )
    real = [w.real for w in roots(slope) if abs(w.imag) < 1e-50]
    return sorted(float(w + mass * w * sum(a / (w - a) for a in s)) for w in real)


def density_from_polynomial(ratio, points, x):
    mass = mp.mpf(ratio) / len(points)
    whole, others = polynomial_terms(points, 1)
    pull = sum(
        np.concatenate([[0], part, [0]]) * (mass * a)
        for a, part in zip(points, others, strict=True)
    )
    w = max(roots(np.convolve(whole, [1, -mp.mpf(x)]) + pull), key=lambda w: w.imag)
    return float(w.imag / abs(w) ** 2 / mp.pi / ratio)


# The two bulks of H = (1, s) meet at this ratio.
MEETING = 2 * 4**2 / (1 + 5 ** (2 / 3)) ** 3
CASES = [
    *((ratio, [1.0, 3.0, 10.0]) for ratio in (0.001, 0.1, 1 - 1e-9, 1, 1000)),
    *((ratio, [1e-6, 1.0, 1e6]) for ratio in (0.001, 1, 1.5, 3, 1000)),
    *((MEETING * nudge, [1.0, 5.0]) for nudge in (1 - 1e-6, 1 + 1e-9)),
]


@pytest.mark.parametrize(("ratio", "points"), CASES, ids=str)
def test_edges_and_density_against_polynomial_roots(ratio, points):
    law = SampleCovariance(ratio, points)
    expected = edges_from_polynomial(ratio, points)
    assert np.ravel(law.bulks()) == pytest.approx(expected, rel=1e-12, abs=1e-60)
    for low, high in law.bulks():
        x = np.array([low * (1 + 1e-6) + 1e-12 * high, 0.7 * low + 0.3 * high, high * (1 - 1e-6)])
        expected = [density_from_polynomial(ratio, points, point) for point in x]
        assert law.pdf(x) == pytest.approx(expected, abs=1e-10 * max(expected))


def test_three_bulks():
    law = SampleCovariance(0.1, [1, 3, 10])
    edges = [0.60156, 1.28782, 1.95333, 4.05754, 6.87787, 14.15521]
    assert np.ravel(law.bulks()) == pytest.approx(edges, abs=5e-6)
    assert law.pdf([1, 5.5]).tolist() == [pytest.approx(0.55761035, abs=5e-9), 0]
    assert law.cdf([1.5, 5.5]) == pytest.approx([1 / 3, 2 / 3], abs=1e-14)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.floats(-3, 3), st.floats(0.1, 6), st.sampled_from([2, 5, 200]), st.integers(0, 999))
def test_the_solver_and_the_edges_agree(log_ratio, span, count, seed):
    rng = np.random.default_rng(seed)
    law = SampleCovariance(10**log_ratio, 10 ** rng.uniform(-span, span, count))
    edges = np.ravel(law.bulks())
    x = rng.choice(edges, 100) * (1 + rng.choice([-1, 1], 100) * 10 ** rng.uniform(-10, -1, 100))
    assert ((law.pdf(x) > 0) == (np.searchsorted(edges, x) % 2 == 1)).all()
    # Each bulk holds a whole number of the population's eigenvalues.
    held = law.cdf(edges[1::2]) * count
    assert held == pytest.approx(held.round(), abs=1e-10 * count)


@pytest.mark.parametrize("ratio", [0.001, 1, 1000])
def test_ten_thousand_eigenvalues(ratio):
    population = np.random.default_rng(0).uniform(1, 3, 10_000)
    law = SampleCovariance(ratio, population)
    assert law.expect(lambda x: x * x) == pytest.approx(
        np.mean(population**2) + ratio * population.mean() ** 2, rel=1e-11
    )


def test_mpmath_precision():
    with mpmath.workdps(40):
        law = SampleCovariance(mpmath.mpf(1) / 8, [1, 3, 10])
        low, high = law.bulks()[0]
        z = mpmath.mpc(1, -0.5)
        m = law.stieltjes(z)
        fixed_point = sum(1 / (s * (1 - law.ratio - law.ratio * z * m) - z) for s in (1, 3, 10)) / 3
        assert abs(m - fixed_point) < 1e-39
        assert m.imag < 0
        assert abs(law.cdf(high) - mpmath.mpf(1) / 3) < 1e-38
        assert law.pdf(high + 1e-30) == 0 < law.pdf(high - 1e-30)
        assert abs(mpmath.quad(law.pdf, [0.9, 1]) - law.cdf(1) + law.cdf(0.9)) < 1e-38
        assert abs(law.cdf(law.ppf(0.25)) - 0.25) < 1e-38
        assert isinstance(law.stieltjes(5.5), mpmath.mpf)
        assert law.pdf(low - 1) == 0


@pytest.mark.parametrize(
    "population",
    [stats.gamma(3), stats.lognorm(0.5), stats.beta(3, 3, loc=1), stats.arcsine(1, 1)],
    ids=lambda population: population.dist.name,
)
@pytest.mark.parametrize("ratio", [0.01, 2])
def test_continuous_population(ratio, population):
    law = SampleCovariance(ratio, population)
    for z in (-0.5, population.median() * (1 + 0.1j)):
        m = law.stieltjes(z)

        def term(q, z=z, m=m):
            return 1 / (population.ppf(q) * (1 - ratio - ratio * z * m) - z)

        assert quad(term, 0, 1, complex_func=True, limit=200)[0] == pytest.approx(m, rel=1e-7)
    second = population.moment(2) + ratio * population.mean() ** 2
    assert law.moment(2) == pytest.approx(second, rel=1e-12)
    assert law.expect(lambda x: x * x) == pytest.approx(second, rel=1e-9)
    assert (law.support()[1] == math.inf) == (population.support()[1] == math.inf)


def test_a_covariance_matrix_stands_for_its_eigenvalues():
    lags = abs(np.subtract.outer(range(40), range(40)))
    for matrix, eigenvalues in (
        ((-0.9) ** lags, rmt.ar1(-0.9, 40)),
        (np.where(lags, 0.3, 1), rmt.equicorrelated(0.3, 40)),
        (np.ones((40, 40)).tolist(), rmt.equicorrelated(1, 40)),
    ):
        found = SampleCovariance(2, matrix).population
        assert found[::-1] == pytest.approx(eigenvalues, rel=1e-12, abs=0)


def test_power_law_decay():
    assert rmt.power_law(1, 3) == pytest.approx(np.array([6, 3, 2]) * 3 / 11)


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: SampleCovariance(1, [[1, 2], [0, 1]]), "symmetric"),
        (lambda: SampleCovariance(1, [[1, 2], [2, 1]]), "negative eigenvalue"),
        (lambda: SampleCovariance(1, stats.norm()), "support"),
        (lambda: SampleCovariance(1, stats.poisson(2)), "continuous"),
        (lambda: SampleCovariance(1, stats.gamma), "parameters"),
        (lambda: SampleCovariance(1, stats.uniform(), [1]), "weights"),
        (lambda: SampleCovariance(1, stats.uniform()).pdf(mpmath.mpf(1)), "float64"),
        (lambda: rmt.ar1(1, 10), "rho"),
        (lambda: rmt.equicorrelated(-0.5, 10), "rho"),
        (lambda: rmt.power_law(-1, 10), "exponent"),
    ],
)
def test_bad_input_names_its_cause(build, cause):
    with pytest.raises(InputError, match=cause):
        build()


def test_a_moment_that_does_not_exist_is_refused():
    with pytest.raises(rmt.AccuracyError, match="too heavy"):
        SampleCovariance(1, stats.pareto(6)).moment(7)
