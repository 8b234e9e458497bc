"""The methods that follow scipy's names, the operators, and the transform on the real axis."""

import mpmath
import numpy as np
import pytest
import sympy
from scipy import integrate, stats

import rmt


def test_the_semicircle_agrees_with_scipy():
    ours, theirs = 3 - np.float64(4) * rmt.Wigner() / 8, stats.semicircular(3, 1)
    calls = {"std": (), "median": (), "logpdf": ([2.4, 9],), "isf": (0.01,), "interval": (0.9,)}
    for name, given in calls.items():
        assert getattr(ours, name)(*given) == pytest.approx(getattr(theirs, name)(*given))


def test_a_random_state_advances():
    state, law = np.random.RandomState(0), rmt.Wigner()
    first = law.rvs(random_state=state)
    assert law.rvs(random_state=np.random.RandomState(0)) == first != law.rvs(random_state=state)
    with pytest.raises(rmt.InputError, match="not both"):
        law.rvs(seed=1, random_state=1)


def test_operators_keep_exact_numbers_and_families():
    r, c = sympy.symbols("r c", positive=True)
    assert (c + rmt.MarchenkoPastur(r) / 3 - 1).mean() - c == sympy.Rational(-2, 3)
    assert 2 * rmt.MarchenkoPastur(0.5) == rmt.MarchenkoPastur(0.5, 2)
    assert 2 * (rmt.TracyWidom() + 1) == rmt.TracyWidom(1, 2, 2)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda law: law + law, "free_sum"),
        (lambda law: law * law, "free_product"),
        (lambda law: law / 0, "zero"),
        (lambda law: law - "1", "number"),
        (lambda law: np.ones(2) * law, "number"),
        (lambda law: -rmt.TracyWidom(), "positive"),
    ],
)
def test_operators_refuse(call, message):
    with pytest.raises(rmt.InputError, match=message):
        call(rmt.Wigner())


def test_an_unbounded_tail_is_not_guessed():
    with pytest.raises(rmt.AccuracyError, match="unbounded tail"):
        rmt.SampleCovariance(0.5, stats.expon()).isf(1e-20)


def test_boundary_value_in_mpmath():
    with mpmath.workdps(40):
        value = rmt.Wigner().boundary_stieltjes(mpmath.mpf(1))
        assert abs(value - mpmath.expjpi(mpmath.mpf(2) / 3)) < 1e-38


@pytest.mark.parametrize("x", [-9, -1.3, 1, 5, 300])
def test_boundary_value_of_tracy_widom(x):
    law = rmt.TracyWidom(2, loc=1, scale=2)
    real = integrate.quad(law.pdf, -25, 25, weight="cauchy", wvar=x, epsabs=1e-11)[0]
    assert law.boundary_stieltjes(x) == pytest.approx(real + 1j * np.pi * law.pdf(x), abs=1e-9)


@pytest.mark.parametrize("beta", [1, 2, 4])
def test_logsf_continues_sf(beta):
    law, x = rmt.TracyWidom(beta), np.array([-2, 0, 10, 28, 29, 39, 41, 44])
    assert law.logsf(x) == pytest.approx(np.log(law.sf(x)), rel=1e-12)
    assert law.logsf(-9) == pytest.approx(-law.cdf(-9), rel=1e-12, abs=0)
    assert list(law.logsf([-np.inf, np.inf])) == [0, -np.inf]


def test_logsf_past_underflow():
    with mpmath.workdps(50):
        s = mpmath.mpf(900)
        ai, slope = mpmath.airyai(s), mpmath.airyai(s, 1)
        expected = float(mpmath.log((2 * s**2 * ai**2 - 2 * s * slope**2 - ai * slope) / 3))
    assert rmt.TracyWidom(2).logsf(900) == pytest.approx(expected, rel=1e-15)


def test_a_symbolic_moment_agrees_with_floats():
    r = sympy.Symbol("r", positive=True)
    exact, floats = (rmt.SampleCovariance(ratio, [1, 2, 3]) for ratio in (r, 0.3))
    for k in range(8):
        assert float(exact.moment(k).subs(r, 0.3)) == pytest.approx(floats.moment(k))
