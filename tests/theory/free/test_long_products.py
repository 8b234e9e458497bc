"""Products of Wisharts, in any units and close to zero."""

import mpmath
import numpy as np
import pytest
import sympy

import rmt
from rmt import Discrete, MarchenkoPastur, Wigner, free_product
from rmt.errors import NoClosedFormError


def square_wisharts(count):
    return free_product(*[MarchenkoPastur(1)] * count)


@pytest.mark.parametrize("count", [3, 10, 100])
def test_square_wisharts_have_the_fuss_catalan_density(count):
    """Haagerup and Möller's parametric form."""
    law, angle = square_wisharts(count), np.pi / (count + 1) * np.array([0.1, 0.5, 0.9, 0.98])
    one, some, every = (np.sin(k * angle) for k in (1, count, count + 1))
    x = every / one * (every / some) ** count
    x, expected = (a[x > 1e-36] for a in (x, one**2 / some * (some / every) ** count / np.pi))
    assert law.pdf(x) == pytest.approx(expected, rel=1e-10, abs=0)
    assert law.support() == pytest.approx((0, (count + 1) * (1 + 1 / count) ** count), rel=1e-13)
    assert law.var() == pytest.approx(count, rel=1e-13)


@pytest.mark.parametrize(
    ("ratios", "last"),
    [
        ((0.1, 0.5, 0.3, 0.5), MarchenkoPastur(0.05, 2)),
        ((4, 0.2, 2), MarchenkoPastur(5)),
        ((2, 0.5, 2), Discrete([-4, 1, 30])),
        ((0.01, 0.02), Discrete([0, 1, 50])),
    ],
)
def test_wisharts_agree_with_the_same_laws_solved_one_by_one(ratios, last):
    laws = [MarchenkoPastur(ratio, 1 + ratio) for ratio in ratios]
    law, solved = free_product(*laws, last), free_product(*(rmt.mixture([x]) for x in laws), last)
    assert np.ravel(law.bulks()) == pytest.approx(np.ravel(solved.bulks()), rel=1e-9, abs=1e-9)
    x = np.outer(law.support(), np.geomspace(1e-7, 0.9, 12)).ravel() + 1e-9
    assert law.cdf(x) == pytest.approx(solved.cdf(x), abs=1e-10)
    assert law.stieltjes(x + 1j, 2) == pytest.approx(solved.stieltjes(x + 1j, 2), rel=1e-8)


def test_wisharts_in_mpmath_solve_their_s_transform():
    with mpmath.workdps(40):
        ratios = [mpmath.mpf(1) / k for k in (3, 2, 7)]
        law, w = free_product(*map(MarchenkoPastur, ratios)), mpmath.mpf(-1) / 5

        def z(w):
            return (1 + w) / w * mpmath.fprod(1 + ratio * w for ratio in ratios)

        assert abs(law.stieltjes(z(w)) + (1 + w) / z(w)) < 1e-38
        assert abs(law.support()[1] - z(mpmath.findroot(lambda w: mpmath.diff(z, w), 1))) < 1e-36


@pytest.mark.parametrize("is_nested", [False, True])
def test_the_cdf_is_flat_in_a_gap(is_nested):
    rest = rmt.SampleCovariance(2, [5, 4, 0], [1, 1, 2])
    first = MarchenkoPastur(4)
    laws = [rmt.mixture([law]) for law in (first, rest)] if is_nested else (first, rest)
    law = free_product(*laws)
    assert law.cdf(np.linspace(1e-7, 0.25, 2000)) == pytest.approx(0.75, abs=1e-10)
    assert np.ravel(law.bulks()) == pytest.approx([0.25312853448, 39.8716570863], rel=1e-9)


def test_the_cdf_of_a_signed_product_is_continuous_beside_its_atom():
    factors = [5, 30], [5, 30, 1], [30, 0, 1], [-20, 1]
    law = free_product(*map(Discrete, factors))
    x = np.geomspace(1e-20, 1e-7, 14)
    assert law.cdf(x) == pytest.approx(law.cdf(0), abs=1e-10)
    assert law.cdf(-x) == pytest.approx(law.cdf(0) - 1 / 3, abs=1e-10)


@pytest.mark.parametrize(("count", "unit"), [(2, 1e25), (2, 1e-25), (10, 1e8), (10, 1e-20)])
def test_a_product_does_not_depend_on_units(count, unit):
    plain, scaled = (free_product(*[Discrete([s, 2 * s, 5 * s])] * count) for s in (1, unit))
    x = plain.mean() * np.array([0.3, 0.9, 1.2])
    assert scaled.cdf(x * unit**count) == pytest.approx(plain.cdf(x), abs=1e-11)


def test_a_product_beyond_float64_is_refused():
    with pytest.raises(rmt.AccuracyError, match="rescale"):
        free_product(*[Discrete([1e40, 3e40])] * 10).pdf(1)


def test_mass_too_near_zero_is_refused_and_still_counted():
    law = square_wisharts(10)
    large = law * 1e25
    for call in (lambda: law.pdf(1e-55), lambda: law.cdf(1e-55), lambda: large.stieltjes(-1e-25)):
        with pytest.raises(rmt.AccuracyError, match="of zero"):
            call()
    assert law.expect(lambda x: 1 + x**2) == pytest.approx(12, rel=1e-11)
    with pytest.raises(rmt.AccuracyError, match="of zero"):
        law.expect(np.log)
    # For a square X, λv = 1 + w where (1 + w)^11 = −λw, and the bias is 1 − λv at λ = η.
    w = mpmath.findroot(lambda w: (1 + w) ** 11 + w, -0.15)
    assert rmt.naive_bias(law, lam=1, eta=1) == pytest.approx(float(-w), rel=1e-11)


def test_expectations_reach_a_steep_density_at_zero():
    assert square_wisharts(5).expect(np.log) == pytest.approx(-5, rel=1e-11)
    signed = free_product(*[MarchenkoPastur(1)] * 4, Wigner())
    assert signed.expect(lambda x: 1 + x**2) == pytest.approx(2, rel=1e-11)
    # This one is infinite at 1 as well.
    projections = free_product(*[Discrete([0, 1], [1, 3])] * 4)
    assert projections.expect(lambda x: x) == pytest.approx(0.75**4, rel=1e-9)


def test_exact_factors_have_a_numerical_transform():
    exact, floats = (free_product(*[MarchenkoPastur(r)] * 3) for r in (sympy.Rational(1, 2), 0.5))
    assert exact.stieltjes(-9) == pytest.approx(floats.stieltjes(-9), rel=1e-13)
    with pytest.raises(NoClosedFormError):
        exact.stieltjes(sympy.Symbol("z"))
