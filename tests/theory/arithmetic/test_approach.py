"""Limits and series of what a user builds from exact results, against mpmath on v's equation."""

import pickle
import subprocess
import sys

import mpmath
import pytest
import sympy
from sympy import Rational, limit, oo

import rmt

r, x, a, b = sympy.symbols("r x a b", positive=True)
RATIOS = [Rational(1, 2), 1, 2]


def transform(ratio, population, lam=x):
    return rmt.SampleCovariance(ratio, population).companion().stieltjes(-lam)


def taylor(ratio, population, at, count):
    def solved(lam):
        def residual(v):
            return lam * v + ratio * sum(s * v / (1 + s * v) for s in population) / len(population)

        return mpmath.findroot(lambda v: residual(v) - 1, 0.3)

    with mpmath.workdps(30):
        return pytest.approx([float(c) for c in mpmath.taylor(solved, at, count - 1)], rel=1e-12)


V = transform(2, [1, 3])
RESIDUAL = 1 / V - x - 1 / (1 + V) - 3 / (1 + 3 * V)


@pytest.mark.parametrize("side", ["+", "-", "+-"])
def test_a_zero_of_the_equation_is_not_taken_for_a_leading_term(side):
    assert limit(RESIDUAL / (x - 1), x, 1, side) == 0
    assert float(limit((x - 1) / (RESIDUAL + x - 1), x, 1, side)) == 1
    assert limit(RESIDUAL.subs(x, 1) / (x - 1) + V - V.subs(x, 1), x, 1, side) == 0
    assert limit(sympy.log(1 + RESIDUAL) / (x - 1), x, 1, side) == 0


def test_the_value_may_be_written_in_any_way():
    z = sympy.Symbol("z")
    spellings = [
        V.subs(x, 1),
        sympy.CRootOf(3 * z**3 + 7 * z**2 + z - 1, -1),
        2 * transform(2, [2, 6], sympy.Integer(2)),
    ]
    for value in spellings:
        slope = limit((V - value) / (x - 1), x, 1)
        assert [float(value), float(slope)] == taylor(2, [1, 3], 1, 2)


@pytest.mark.parametrize("digits", [16, 150])
def test_a_value_that_is_only_close_leaves_a_pole(digits):
    below = Rational(int(V.subs(x, 1).evalf(digits + 20) * 10**digits), 10**digits)
    assert [limit((V - below) / (x - 1), x, 1, side) for side in "+-"] == [oo, -oo]


@pytest.mark.parametrize("population", [[1, 3], [a, b], [1, a, b]])
def test_a_difference_from_the_ridgeless_transform_cancels(population):
    start, values = transform(2, population, sympy.S.Zero), {a: 2, b: 5}
    slope = limit((transform(2, population) - start) / x, x, 0)
    numbers = [int(sympy.S(s).subs(values)) for s in population]
    assert [float(c.subs(values)) for c in (start, slope)] == taylor(2, numbers, 0, 2)


@pytest.mark.parametrize("side", ["+", "-"])
def test_the_series_at_a_regular_point_is_taylors(side):
    series = transform(r, [1, a]).series(x, 1, 4, side)
    assert series.getO() == sympy.Order((x - 1) ** 4, (x, 1))
    polynomial = series.removeO().subs({r: 2, a: 3})
    found = [float(polynomial.diff(x, k).subs(x, 1) / sympy.factorial(k)) for k in range(4)]
    assert found == taylor(2, [1, 3], 1, 4)


def test_a_limit_at_a_regular_point_is_the_value():
    assert limit(V, x, 1) == V.subs(x, 1)
    assert limit(V, x, a) == V.subs(x, a)


def test_a_zero_on_one_side_of_one_is_seen():
    bias = rmt.naive_bias(rmt.MarchenkoPastur(r), x, 2)
    assert [limit(x / bias, x, 0).subs(r, ratio) for ratio in RATIOS] == [2, 0, 0]
    assert [limit(bias / x, x, 0).subs(r, ratio) for ratio in RATIOS] == [Rational(1, 2), oo, oo]


def test_the_zpriors_sd_has_limits_for_a_symbolic_ratio():
    def sd(ratio, lam):
        return rmt.risk(rmt.MarchenkoPastur(ratio), "zprior", 200, lam, 2, method="formula").sd

    at_zero, at_infinity = (limit(sd(r, x), x, end) for end in (0, oo))
    assert at_zero.subs(r, 2) == oo
    assert float(at_zero.subs(r, RATIOS[0])) == pytest.approx(sd(0.5, 0))
    assert float(at_infinity.subs(r, 2)) == pytest.approx(sd(2, 1e12))


def test_a_logarithm_gives_the_power():
    assert limit(sympy.log(transform(1, [1, 3])) / sympy.log(x), x, 0) == Rational(-1, 2)


@pytest.mark.parametrize(
    ("job", "message"),
    [
        (lambda: limit(sympy.gamma(V), x, 1), "no series here"),
        (lambda: (V - V.subs(x, 1)).leadterm(x), "with limit"),
        (lambda: V.series(x, 1, 25), "fewer terms"),
        (lambda: limit(transform(2, sympy.symbols("s:9", positive=True)), x, 0), "8 other symbols"),
    ],
)
def test_what_is_not_known_is_refused(job, message):
    with pytest.raises(NotImplementedError, match=message):
        job()


def test_other_expressions_are_left_to_sympy():
    y = sympy.Symbol("not_given", positive=True)
    assert limit(sympy.sqrt((r - 1) ** 2 + y), y, 0) == sympy.sqrt(r**2 - 2 * r + 1)
    assert limit(sympy.asin(x) / (sympy.sqrt(1 + x) - 1), x, 0) == 2


def test_an_unpickled_result_has_its_limits():
    program = (
        "import pickle, sys, sympy; e, x = pickle.load(sys.stdin.buffer); "
        "print(sympy.limit(e, x, 1))"
    )
    sent = pickle.dumps((RESIDUAL / (x - 1), x))
    done = subprocess.run([sys.executable, "-c", program], input=sent, capture_output=True)
    assert done.stdout.strip() == b"0"


@pytest.mark.parametrize("side", [1, -1])
def test_the_transform_on_the_real_axis_is_the_density(side):
    near = rmt.MarchenkoPastur(RATIOS[0]).stieltjes(1 + side * sympy.I * x)
    found = [complex(limit(near, x, 0)).imag, float(limit(sympy.im(near), x, 0))]
    assert found == pytest.approx([side * mpmath.pi * 0.4210843993] * 2)


def test_a_cdf_rises_from_its_edge_as_the_density_says():
    law, edge = rmt.MarchenkoPastur(Rational(1, 4)), Rational(1, 4)
    rise = limit(law.cdf(x) / (x - edge) ** Rational(3, 2), x, edge)
    assert float(rise) == pytest.approx(float(2 * 8 * sympy.sqrt(2) / (3 * sympy.pi)))


def test_symbols_need_no_assumptions():
    ratio, lam = sympy.symbols("ratio lam")
    found = limit(rmt.naive_bias(rmt.MarchenkoPastur(ratio), lam, 1), lam, 0)
    assert [found.subs(ratio, value) for value in RATIOS] == [0, 0, Rational(1, 2)]


def test_a_pole_has_no_slope():
    assert rmt.prediction_risk(rmt.MarchenkoPastur(r), 0, 1).diff(r).subs(r, 1) is sympy.nan


@pytest.mark.parametrize("assumptions", [{}, {"real": True}])
@pytest.mark.parametrize("value", [-20, sympy.Rational(-1, 50), 1])
def test_psi_of_an_unsigned_symbol_holds_on_both_sides_of_the_support(assumptions, value):
    penalty = sympy.Symbol("penalty", **assumptions)
    exact = rmt.MarchenkoPastur(sympy.Rational(1, 2)).psi(2, 1, penalty).subs(penalty, value)
    expected = rmt.MarchenkoPastur(0.5).expect(lambda x: x / (x + float(value)) ** 2)
    assert complex(exact) == pytest.approx(expected, rel=1e-9)
