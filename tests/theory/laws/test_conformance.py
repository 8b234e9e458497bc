"""One suite that every law passes. A law joins it with a function of its scale."""

import numpy as np
import pytest
from scipy import stats
from scipy.integrate import quad

import rmt
from tests import reference_matrices as matrices


def derived(function, sizes, **parameters):
    return lambda c: rmt.Experiment(function, sizes, c=c, **parameters).law()


SAMPLE = np.random.default_rng(0).normal(size=(8, 12))
LAWS = {
    "MP(0.3)": lambda c: rmt.MarchenkoPastur(0.3, c),
    "MP(1)": lambda c: rmt.MarchenkoPastur(1, c),
    "MP(4)": lambda c: rmt.MarchenkoPastur(4, c),
    "MP companion": lambda c: rmt.MarchenkoPastur(0.3, c).companion(),
    "three bulks": lambda c: rmt.SampleCovariance(0.1, [c, 3 * c, 10 * c]),
    "hard edge": lambda c: rmt.SampleCovariance(1, [c, 3 * c, 10 * c]),
    "null space": lambda c: rmt.SampleCovariance(3, [0, c, 40 * c], [1, 2, 0.1]),
    "general companion": lambda c: rmt.SampleCovariance(0.5, [c, 20 * c]).companion(),
    "AR(1)": lambda c: rmt.SampleCovariance(2, c * rmt.ar1(0.7, 200)),
    "uniform population": lambda c: rmt.SampleCovariance(0.4, stats.uniform(c, 2 * c)),
    "factors": lambda c: rmt.LatentFactor(2, c**0.5 / 2, loadings=c**0.5 * SAMPLE.T[:, :2]),
    "empirical": lambda c: rmt.Empirical.from_data(c**0.5 * SAMPLE),
    "Wigner": lambda c: rmt.Wigner(2 * c**2),
    "Wachter": lambda c: rmt.Wachter(0.3, 0.6),
    "Wachter with atoms": lambda c: rmt.Wachter(1.5, 1.2),
    "discrete": lambda c: rmt.Discrete([-c, 2 * c], [1, 3]),
    "sum": lambda c: rmt.free_sum(rmt.Wigner(c**2), rmt.Discrete([-3 * c, 3 * c, 4 * c])),
    "sum with an atom": lambda c: rmt.free_sum(
        rmt.MarchenkoPastur(4, c), rmt.Discrete([c, 2 * c], [5, 1])
    ),
    "product": lambda c: rmt.free_product(rmt.Discrete([1, 2]), rmt.shift(rmt.Wigner(c**2), c)),
    "compression": lambda c: rmt.compress(rmt.Discrete([-c, 0, 4 * c], [1, 4, 1]), 0.6),
    "signal and noise": lambda c: rmt.information_plus_noise(rmt.Discrete([0, 25 * c]), 0.5, c),
    "law as population": lambda c: rmt.SampleCovariance(0.5, rmt.MarchenkoPastur(3, c)),
    "inverse": lambda c: rmt.inverse(rmt.SampleCovariance(0.1, [1 / c, 9 / c])),
    "pole in a gap": lambda c: rmt.mobius(rmt.MarchenkoPastur(4), c, c, 1, -0.5),
    "reflection": lambda c: rmt.mobius(rmt.MarchenkoPastur(4), -c, c, 0, 1),
    "square": lambda c: rmt.square(rmt.MarchenkoPastur(0.2, c**0.5)),
    "mixture": lambda c: rmt.mixture(
        [rmt.Wigner(c**2 / 9), rmt.MarchenkoPastur(4, c), rmt.Discrete([12 * c])]
    ),
    "derived, three bulks": derived(
        matrices.covariance, {"N": 1, "P": 0.1}, s=rmt.Profile("P", [1, 3, 10])
    ),
    "derived, hard edge": derived(matrices.companion, {"N": 1, "P": 1}),
    "derived, shifted atom": derived(matrices.covariance, {"N": 1, "P": 3}, shift=-0.7),
    "derived, nested inverse": derived(matrices.manova, {"N": 2, "M": 0.7, "P": 1}),
    "derived, anticommutator": derived(matrices.anticommutator, {"N": 1}),
}
UNITLESS = {"Wachter", "Wachter with atoms"}


@pytest.fixture(params=LAWS, scope="module")
def law(request):
    return LAWS[request.param](1)


def integral(law, f, upto=np.inf):
    """∫ f up to a point, from the pdf and the atoms alone."""
    total = sum(mass * f(x) for x, mass in law.atoms().items() if x <= upto)
    nodes, weights = np.polynomial.legendre.leggauss(400)
    for low, high in law.bulks():
        if low < upto:
            high, angle = min(high, upto), np.pi * (nodes + 1) / 4
            x = low + (high - low) * np.sin(angle) ** 2
            total += np.pi / 4 * weights @ (f(x) * law.pdf(x) * (high - low) * np.sin(2 * angle))
    return total


def test_mass_is_one(law):
    assert integral(law, np.ones_like) == pytest.approx(1, abs=1e-10)


def test_cdf_integrates_the_density(law):
    low, high = law.support()
    x = np.append(low + (high - low) * np.array([-1, 0.03, 0.4, 0.77, 2]), [-np.inf, np.inf])
    expected = np.array([integral(law, np.ones_like, point) for point in x])
    assert law.cdf(x) == pytest.approx(expected, abs=1e-10)
    assert law.sf(x) == pytest.approx(1 - expected, abs=1e-10)


def test_density_lives_on_the_bulks(law):
    low, high = law.support()
    x = np.random.default_rng(1).uniform(low - 1, high + 1, 300)
    inside = np.searchsorted(np.ravel(law.bulks()), x) % 2 == 1
    assert ((law.pdf(x) > 0) == inside).all()


def test_quantiles_invert_the_cdf(law):
    q = np.random.default_rng(2).random(200)
    x = law.ppf(q)
    jumps = np.array([law.atoms().get(point, 0) for point in x])
    assert (q <= law.cdf(x) + 1e-11).all()
    assert (law.cdf(x) - jumps <= q + 1e-11).all()
    assert tuple(law.ppf([0, 1])) == law.support()


def test_draws_follow_the_law(law):
    draws, x = law.rvs(4000, seed=3), law.ppf([0.2, 0.6, 0.9])
    assert (draws[:, None] <= x).mean(0) == pytest.approx(law.cdf(x), abs=0.03)
    assert (law.rvs(5, seed=3) == law.rvs(5, seed=3)).all()


def test_moments(law):
    size = max(map(abs, law.support()))
    for k in range(5):
        expected = pytest.approx(law.moment(k), rel=1e-9, abs=1e-13 * size**k)
        assert integral(law, lambda x, k=k: x**k) == expected
    assert law.expect(lambda x: x**2) == pytest.approx(law.moment(2), rel=1e-10)
    assert law.var() == pytest.approx(law.moment(2) - law.mean() ** 2, rel=1e-10)


@pytest.mark.parametrize("derivative", [0, 1, 3])
def test_transform_against_quadrature(law, derivative):
    low, high = law.support()
    width, edges = high - low, np.ravel(law.bulks())
    gaps = [(a + b) / 2 for a, b in zip(edges[1:-1:2], edges[2::2], strict=True)]
    complex_points = [low + width * (0.3 + 0.2j), low + width * (0.8 - 0.1j), 1e6j * width]
    for points in ([low - width / 4, high + width / 4, *gaps], complex_points):
        expected = [integral(law, lambda x, z=z: (x - z) ** -(derivative + 1)) for z in points]
        values = law.stieltjes(points, derivative)
        assert values.dtype == np.array(points).dtype
        assert values == pytest.approx(np.array(expected) * [1, 1, 2, 6][derivative], rel=1e-8)


def test_transform_is_refused_on_the_support(law):
    with pytest.raises(rmt.InputError, match="support"):
        law.stieltjes(law.ppf(0.93))


def test_scipy_integrates_the_scalar_density(law):
    for low, high in law.bulks()[-1:]:
        left, right = low + 0.4 * (high - low), low + 0.6 * (high - low)
        assert quad(law.pdf, left, right)[0] == pytest.approx(law.cdf(right) - law.cdf(left))


@pytest.mark.parametrize("scale", [1e-8, 1e8])
@pytest.mark.parametrize("name", [name for name in LAWS if name not in UNITLESS])
def test_scale_equivariance(name, scale):
    law, scaled = LAWS[name](1), LAWS[name](scale)
    q = [0.15, 0.55, 0.95]
    x = law.ppf(q) * 1.001
    assert np.ravel(scaled.bulks()) / scale == pytest.approx(np.ravel(law.bulks()), rel=1e-11)
    assert scaled.ppf(q) / scale == pytest.approx(law.ppf(q), rel=1e-10)
    assert scaled.pdf(scale * x) * scale == pytest.approx(law.pdf(x), rel=1e-9)
    assert scaled.stieltjes(scale * (1 + 1j)) * scale == pytest.approx(law.stieltjes(1 + 1j))


def test_scipy_names(law):
    x = law.isf(0.13)
    assert law.sf(x) - 1e-10 <= 0.13 <= law.sf(x) + law.atoms().get(x, 0) + 1e-10
    assert (law.median(), *law.interval(0.74)) == pytest.approx(law.ppf([0.5, 0.13, 0.87]))
    assert np.exp(law.logpdf([x, -1e9])) == pytest.approx([law.pdf(x), 0])
    assert law.std() ** 2 == pytest.approx(law.var())
    assert law.rvs(random_state=3) == law.rvs(seed=3)


def test_boundary_value_is_the_principal_value(law):
    for low, high in law.bulks()[-1:]:
        x = low + 0.37 * (high - low)
        angle, weights = np.polynomial.legendre.leggauss(400)
        angle = np.pi * (angle + 1) / 4
        t = low + (high - low) * np.sin(angle) ** 2
        # What the same rule makes of the bare pole, less its principal value.
        pole = np.pi / 4 * weights @ ((high - low) * np.sin(2 * angle) / (t - x))
        pole -= np.log((high - x) / (x - low))
        expected = integral(law, lambda t, x=x: 1 / (t - x)) + law.pdf(x) * (1j * np.pi - pole)
        assert law.boundary_stieltjes(x) == pytest.approx(expected, rel=1e-8)
    outside = law.support()[1] + np.array([1.0, 2])
    assert law.boundary_stieltjes(outside) == pytest.approx(law.stieltjes(outside), rel=1e-10)
    with pytest.raises(rmt.InputError, match="singular"):
        law.boundary_stieltjes(law.support()[0])
