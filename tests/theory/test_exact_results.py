"""Every exact result, through each thing that sympy does with it, against the float path.

A sample of the pairs of result and operation runs by default, and all of them with EXHAUSTIVE=1.
"""

import math
import os
import pickle
import signal
import zlib
from contextlib import contextmanager
from fractions import Fraction
from functools import cache

import mpmath
import numpy as np
import pytest
import sympy
from sympy import Rational, oo

import rmt
from rmt import MarchenkoPastur as MP
from rmt import SampleCovariance, Wachter, Wigner

r, x = sympy.symbols("r x", positive=True)
RATIOS = [Rational(1, 2), sympy.Integer(1), sympy.Integer(2)]
POINT = sympy.Integer(1)
REFUSALS = (NotImplementedError, sympy.PoleError, ValueError)


def two(r):
    return SampleCovariance(r, [1, 3])


def three(r):
    return SampleCovariance(r, [0, 1, 2, 5], [1, 1, 1, 1])


def fit(estimator, field):
    def result(law, x):
        return getattr(rmt.risk(law, estimator, 200, x, 2, method="formula"), field)

    return result


OF_ANY_LAW = {
    "stieltjes": lambda law, x: law.stieltjes(-x - 4),
    "slope": lambda law, x: law.stieltjes(-x - 4, 1),
    "moment": lambda law, x: law.moment(3),
    "moments": lambda law, x: law.moments(3)[-1],
    "cumulants": lambda law, x: law.free_cumulants(2)[-1],
    "mean": lambda law, x: law.mean(),
    "var": lambda law, x: law.var(),
}
OF_MOMENTS = {name: OF_ANY_LAW[name] for name in OF_ANY_LAW if name not in ("stieltjes", "slope")}
OF_CLOSED_FORMS = {
    "pdf": lambda law, x: law.pdf(x * 3 / 5),
    "cdf": lambda law, x: law.cdf(x * 3 / 5),
    "sf": lambda law, x: law.sf(x * 3 / 5),
    "low": lambda law, x: law.support()[0],
    "high": lambda law, x: law.support()[1],
    "bulk": lambda law, x: law.bulks()[0][0],
    "atoms": lambda law, x: sum(law.atoms().values()),
    "r_transform": lambda law, x: law.r_transform(x / 20),
}
OF_COVARIATES = {
    "resolvent": lambda law, x: law.stieltjes(-x),
    "companion": lambda law, x: x * law.companion().stieltjes(-x),
    "psi21": lambda law, x: law.psi(2, 1, x),
    "psi12": lambda law, x: law.psi(1, 2, x),
    "s_transform": lambda law, x: law.s_transform(x / 20),
    "naive": lambda law, x: rmt.naive_bias(law, x, 2),
    "zprior": lambda law, x: rmt.zprior_bias(law, x, 2),
    "prediction": lambda law, x: rmt.prediction_risk(law, x, 2),
    "estimation": lambda law, x: rmt.estimation_risk(law, x, 2),
    "ridgeless naive": lambda law, x: rmt.naive_bias(law, 0, x),
    "ridgeless zprior": lambda law, x: rmt.zprior_bias(law, 0, x, lam_treatment=math.inf),
    "ridgeless prediction": lambda law, x: rmt.prediction_risk(law, 0, x),
    "ridgeless estimation": lambda law, x: rmt.estimation_risk(law, 0, x),
    "selection": lambda law, x: rmt.selection_bias_limit(law, x),
}
OF_FITS = {"sd": fit("naive", "sd"), "debiased rmse": fit("debiased", "rmse")}
OF_WHITE = {
    "outlier": lambda law, x: law.outlier(3 * x),
    "low outlier": lambda law, x: law.outlier(x / 5),
    "overlap": lambda law, x: law.overlap(3 * x),
    "low overlap": lambda law, x: law.overlap(x / 5),
    "spike": lambda law, x: law.spike(x + 7),
    "threshold": lambda law, x: law.spike_threshold(),
    "edge scale": lambda law, x: law.edge_scale(),
    "expect": lambda law, x: law.expect(lambda t: t**2),
    "posterior sd": fit("naive", "posterior_sd"),
    "zprior sd": fit("zprior", "sd"),
    "zprior rmse": fit("zprior", "rmse"),
    "zprior coverage": fit("zprior", "coverage"),
    "debiased coverage": fit("debiased", "coverage"),
    "debiased bias": fit("debiased", "bias"),
}
FAMILIES = {
    "white": (MP, OF_ANY_LAW | OF_CLOSED_FORMS | OF_COVARIATES | OF_FITS | OF_WHITE),
    "two": (two, OF_ANY_LAW | OF_COVARIATES | OF_FITS),
    "three": (three, {name: OF_COVARIATES[name] for name in ("companion", "naive", "prediction")}),
    "companion": (lambda r: MP(r).companion(), OF_ANY_LAW | OF_CLOSED_FORMS),
    "wigner": (Wigner, OF_ANY_LAW | OF_CLOSED_FORMS),
    "wachter": (lambda r: Wachter(r, Fraction(1, 4)), OF_ANY_LAW | OF_CLOSED_FORMS),
    "discrete": (lambda r: rmt.Discrete([1, r]), OF_ANY_LAW),
    "sum": (lambda r: rmt.free_sum(Wigner(r), Wigner(1)), OF_ANY_LAW),
    "product": (lambda r: rmt.free_product(MP(r), MP(2)), OF_MOMENTS),
    "product companion": (lambda r: rmt.free_product(MP(r), MP(2)).companion(), OF_MOMENTS),
    "empirical": (lambda r: rmt.Empirical([1, 3 * r], 4), OF_MOMENTS),
    "latent": (lambda r: rmt.LatentFactor(r, 2, 1, math.inf), {"naive": OF_COVARIATES["naive"]}),
    "vectors": (lambda r: r, {"bias": lambda r, x: rmt.selection_bias([r, 1], [x, 2])}),
}
RESULTS = [(family, name) for family, (_, results) in FAMILIES.items() for name in results]


def call(key, ratio, point):
    law, results = FAMILIES[key[0]]
    return results[key[1]](law(ratio), point)


@cache
def exact(key, ratio=r):
    return sympy.S(call(key, ratio, x))


def floated(key, ratio, point=POINT):
    return float(call(key, float(ratio), float(point)))


def value(expression):
    """A number, or None where sympy gave no answer."""
    if expression.has(sympy.Limit, sympy.nan, sympy.zoo, sympy.AccumBounds):
        return None
    number = complex(expression.evalf(20))
    assert abs(number.imag) <= 1e-12 * abs(number.real) + 1e-15
    return number.real


def close(expected, digits=9):
    return pytest.approx(expected, rel=10**-digits, abs=10**-digits)


def substitutes(key, ratio):
    assert exact(key).free_symbols <= {r, x}
    for expression in (exact(key), exact(key, ratio), sympy.S(call(key, ratio, POINT))):
        assert value(expression.subs({r: ratio, x: POINT})) == close(floated(key, ratio))


def evaluates(key, ratio):
    for point in (1, 1.25):
        found = complex(exact(key).subs(r, ratio).evalf(subs={x: point}))
        assert found == close(floated(key, ratio, point))


def differentiates(key, ratio):
    step = 1e-5
    here, above, below = (floated(key, ratio, 1 + k * step) for k in (0, 1, -1))
    if math.isfinite(here):
        found = value(exact(key).diff(x).subs({r: ratio, x: POINT}))
        assert found == close((above - below) / (2 * step), 6)
    if ratio != 1:  # where many results have a corner
        above, below = (floated(key, ratio + k * step) for k in (1, -1))
        found = value(exact(key).diff(r).subs({r: ratio, x: POINT}))
        assert found == close((above - below) / (2 * step), 6)


def lambdifies(key, ratio):
    expected = floated(key, ratio)
    for module, number in (("math", float), ("mpmath", mpmath.mpf), ("numpy", np.float64)):
        function = sympy.lambdify((r, x), exact(key), module)
        with np.errstate(all="ignore"):
            found = complex(function(number(float(ratio)), number(1)))
        assert found == close(expected)


def travels(key, ratio):
    expression = exact(key).subs(r, ratio)
    copy = pickle.loads(pickle.dumps(expression))
    assert copy == expression
    assert value(copy.subs(x, POINT)) == close(floated(key, ratio))
    text = sympy.latex(exact(key))
    assert text.count("{") - text.count("}") == 0
    assert "Transform" not in text


def agrees_in_the_limit(found, nearer):
    """`nearer(k)` is the float path at a distance of 10^−k."""
    if found is None:
        return
    if math.isinf(found):
        assert nearer(9) == found or nearer(9) * math.copysign(1, found) > 3 * abs(nearer(5))
    else:
        assert nearer(9) == close(found, 3)


def attempt(job):
    try:
        return job()
    except REFUSALS:
        return sympy.nan


def has_limits(key, ratio):
    # Outside these, the point leaves the result's domain long before infinity.
    ends = (0, oo) if key[1] not in ("r_transform", "s_transform") else (0,)
    for end in ends:
        for expression in (exact(key, ratio), exact(key)):
            limit = attempt(lambda: sympy.limit(expression, x, end))  # noqa: B023
            found = value(limit if limit.has(sympy.Limit) else limit.subs(r, ratio))
            agrees_in_the_limit(found, lambda k: floated(key, ratio, 10.0 ** (k if end else -k)))  # noqa: B023
            if key[1] in OF_COVARIATES and r not in expression.free_symbols:
                assert found is not None


def has_limits_in_the_ratio(key, ratio):
    for side, sign in (("+", 1), ("-", -1)):
        found = value(attempt(lambda: sympy.limit(exact(key).subs(x, POINT), r, ratio, side)))  # noqa: B023
        agrees_in_the_limit(found, lambda k: floated(key, ratio + sign * 10.0**-k))  # noqa: B023


def has_series(key, ratio):
    series = attempt(lambda: exact(key, ratio).series(x, 0, 2))
    if series is sympy.nan:
        assert key[1] not in OF_COVARIATES
    elif (found := value(series.removeO().subs(x, Rational(1, 10**4)))) is not None:
        assert found == close(floated(key, ratio, 1e-4), 5)


def has_taylor_series(key, ratio):
    series = attempt(lambda: exact(key, ratio).series(x, POINT, 3))
    if series is sympy.nan:
        assert key[1] not in OF_COVARIATES
    elif (found := value(series.removeO().subs(x, Rational(10001, 10000)))) is not None:
        assert found == close(floated(key, ratio, 1.0001))


OPERATIONS = [
    substitutes,
    evaluates,
    differentiates,
    lambdifies,
    travels,
    has_limits,
    has_limits_in_the_ratio,
    has_series,
    has_taylor_series,
]
ONE_IN = 1 if os.environ.get("EXHAUSTIVE") else 48
CASES = [
    pytest.param(key, operation, ratio, id=name)
    for key in RESULTS
    for operation in OPERATIONS
    for ratio in RATIOS
    if zlib.crc32((name := f"{'-'.join(key)}-{operation.__name__}-{ratio}").encode()) % ONE_IN == 0
]


class HangError(BaseException):
    """Not an Exception, which sympy would catch."""


@contextmanager
def cpu_seconds(most):
    def stop(*_):
        raise HangError

    if not hasattr(signal, "SIGVTALRM"):
        yield
        return
    before = signal.signal(signal.SIGVTALRM, stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, most)
    try:
        yield
    except HangError:
        pytest.fail(f"no answer in {most} s", pytrace=False)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


@pytest.mark.parametrize(("key", "operation", "ratio"), CASES)
def test_an_exact_result_agrees_with_the_float_path(key, operation, ratio):
    with cpu_seconds(20):
        operation(key, ratio)


HALF = RATIOS[0]


def test_a_pole_is_not_taken_as_finite():
    scaled = x * two(HALF).companion().stieltjes(-x)
    assert sympy.limit(scaled, x, 0) == HALF
    assert scaled.subs(x, 0) is sympy.nan
    assert sympy.limit(rmt.zprior_bias(two(HALF), x, 1), x, 0) == 0
    assert sympy.limit(rmt.zprior_bias(two(2), x, 1), x, 0) == -oo
    with pytest.raises(NotImplementedError, match="which side of 1"):
        sympy.limit(x * two(r).companion().stieltjes(-x), x, 0)


def test_a_limit_in_radicals_holds_on_both_sides_of_one():
    limit = sympy.limit(rmt.naive_bias(MP(r), x, 1), x, 0)
    assert [limit.subs(r, ratio) for ratio in RATIOS] == [0, 0, HALF]


def test_a_limit_sees_a_zero_that_only_the_equation_shows():
    law = SampleCovariance(2, [1, 3, 7])
    limit = sympy.limit(rmt.prediction_risk(law, x, 1), x, 0)
    assert float(limit) == close(rmt.prediction_risk(law, 0, 1))
    v = law.companion().stieltjes(-x)
    tau = 1 - sum(Rational(2, 3) * s * v / (1 + s * v) for s in (1, 3, 7))
    assert float(sympy.limit(tau / x, x, 0)) == close(law.companion().stieltjes(0.0))


def test_limits_in_the_ratio_and_in_an_eigenvalue():
    bias = rmt.naive_bias(two(r), 1, 1)
    assert [sympy.limit(bias, r, end) for end in (0, oo)] == [0, 1]
    bias = rmt.naive_bias(SampleCovariance(1, [1, x]), 1, 1)
    for end, near in ((0, 1e-12), (oo, 1e12)):
        expected = rmt.naive_bias(SampleCovariance(1, [1, near]), 1, 1)
        assert float(sympy.limit(bias, x, end)) == close(expected)


def test_the_series_at_infinity_gives_the_moments():
    z, law = sympy.Symbol("z"), two(HALF)
    series = law.stieltjes(z).series(z, oo, 4).removeO()
    assert [-series.coeff(z, -k - 1) for k in (1, 2)] == law.moments(2)


def test_every_regime_is_in_one_result():
    a, b = sympy.symbols("a b", positive=True)
    quarter = Rational(1, 4)
    assert sympy.Tuple(*MP(r).support()).subs(r, quarter) == (quarter, 9 * quarter)
    edges = sympy.Tuple(*Wachter(a, b).support()).subs({a: quarter, b: quarter})
    assert list(map(float, edges)) == close([0.1693, 0.8307], 4)
    assert [rmt.prediction_risk(MP(r), 0, 1).subs(r, ratio) for ratio in RATIOS] == [2, oo, 3]


def test_an_integral_keeps_its_variable():
    assert float(Wigner(sympy.Integer(1)).expect(lambda t: t**2)) == 1
    assert not MP(HALF).expect(sympy.log).free_symbols


def test_an_explicit_form_is_reduced():
    assert MP(r).psi(2, 1, x) == ((x + r + 1) / sympy.sqrt((x + r - 1) ** 2 + 4 * x) - 1) / (2 * r)


def test_two_laws_have_two_names():
    difference = two(HALF).companion().stieltjes(-x) - two(2).companion().stieltjes(-x)
    assert str(difference) == "v(-x) - v_2(-x)"
    assert "v_{2}" in sympy.latex(difference)
    assert "v₂" in sympy.pretty(difference, use_unicode=True)


def test_a_cdf_is_flat_outside_the_bulk():
    slope = MP(HALF).cdf(x).diff(x)
    assert [slope.subs(x, point) for point in (Rational(1, 100), 5)] == [0, 0]
    assert float(slope.subs(x, 1)) == close(MP(0.5).pdf(1.0))


@pytest.mark.parametrize(("law", "field"), [(MP, "rmse"), (MP, "coverage"), (two, "bias")])
def test_the_naive_risk_evaluates_its_integral(law, field):
    result = fit("naive", field)
    with cpu_seconds(20):
        expression = result(law(r), x)
        assert value(expression.subs({r: 2, x: 1})) == close(result(law(2), 1), 11)
        with pytest.raises(NotImplementedError, match="an integral has no series"):
            sympy.limit(expression, x, 0)


@pytest.mark.parametrize("ratio", [Rational(1, 10), sympy.Integer(4)])
@pytest.mark.parametrize("law", [MP, two])
def test_a_penalty_may_be_negative_in_the_gap(law, ratio):
    exactly, floats, lam = law(ratio), law(float(ratio)), Rational(-1, 10)
    assert float(exactly.psi(2, 1, lam)) == close(floats.expect(lambda t: t / (t - 0.1) ** 2))
    for risk in (rmt.prediction_risk, rmt.estimation_risk):
        assert float(risk(exactly, lam, 1)) == close(risk(floats, -0.1, 1))
