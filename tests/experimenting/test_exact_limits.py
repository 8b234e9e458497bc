"""Limits at sympy arguments, through each thing that sympy does with them."""

import pickle
import subprocess
import sys
from functools import cache

import mpmath
import numpy as np
import pytest
import sympy
from sympy import Rational, oo

import rmt
from rmt import Experiment, InputError, Profile, experiments
from rmt.theory.arithmetic.implicit_root import ImplicitRoot
from tests.reference_experiments import REFERENCES, cross_fit, folds, naive, shifted_risk
from tests.theory.test_exact_results import RATIOS, attempt, close, value

r, x = sympy.symbols("r x", positive=True)
ONE, HALF = sympy.S.One, Rational(1, 2)
TWO = Profile("P", [1, 3])


def resolvent(xp, rng, N, P, lam, s=1):
    X = rng.standard_normal((N, P)) * xp.sqrt(s)
    return xp.trace(xp.linalg.inv(X.T @ X / N + lam * xp.eye(P))) / P


def product_resolvent(xp, rng, N, P, lam):
    F = rng.standard_normal((N, P)) @ rng.standard_normal((P, N)) / N
    return xp.trace(xp.linalg.inv(F.T @ F + lam * xp.eye(N))) / N


CASES = {
    "white": lambda r, x: Experiment(naive, {"N": 1, "P": r}, lam=x, eta=2, s=1).limit(),
    "white sd": lambda r, x: Experiment(resolvent_form, {"N": 1, "P": r}, lam=x).sd(100),
    "two": lambda r, x: Experiment(naive, {"N": 1, "P": r}, lam=x, eta=2, s=TWO).limit(),
    "pole": lambda r, x: x * Experiment(resolvent, {"N": 1, "P": r}, lam=x, s=TWO).limit(),
    "product": lambda r, x: Experiment(product_resolvent, {"N": 1, "P": r}, lam=x).limit(),
}


def resolvent_form(xp, rng, N, P, lam):
    X, y = rng.standard_normal((N, P)), rng.standard_normal(N)
    return y @ xp.linalg.solve(X @ X.T / N + lam * xp.eye(N), y) / N


@cache
def exact(case, ratio=r):
    return CASES[case](ratio, x)


def floated(case, ratio, point=1):
    return CASES[case](float(ratio), float(point))


each_case = pytest.mark.parametrize("case", CASES)
each_ratio = pytest.mark.parametrize("ratio", RATIOS)


@each_case
@each_ratio
def test_values_and_slopes_agree_with_floats(case, ratio):
    expression, at, expected = exact(case), {r: ratio, x: ONE}, floated(case, ratio)
    assert expression.free_symbols == {r, x}
    assert value(expression.subs(at)) == close(expected)
    assert float(expression.evalf(subs=at)) == close(expected)
    assert value(CASES[case](ratio, ONE)) == close(expected)
    for module, number in (("numpy", np.float64), ("mpmath", mpmath.mpf)):
        function = sympy.lambdify((r, x), expression, module)
        assert float(function(number(float(ratio)), number(1))) == close(expected)
    for symbol, dr, dx in ((r, 1e-4, 0), (x, 0, 1e-4)):
        above, below = (floated(case, ratio + k * dr, 1 + k * dx) for k in (1, -1))
        assert value(slope(case, symbol).subs(at)) == close((above - below) / 2e-4, 6)


@cache
def slope(case, symbol):
    return exact(case).diff(symbol)


@pytest.mark.parametrize("case", ["white", "two", "pole", "product"])
@each_ratio
def test_limits_and_series_are_right_or_absent(case, ratio):
    expression = exact(case, ratio)
    for end, near in ((0, 1e-9), (oo, 1e9)):
        found = value(attempt(lambda end=end: sympy.limit(expression, x, end)))
        if found == np.inf:
            assert floated(case, ratio, near) > 1e3
        elif found is not None or case != "product":
            assert found == close(floated(case, ratio, near), 3)
    series = attempt(lambda: expression.series(x, 0, 2))
    if series is not sympy.nan or case != "product":
        found = value(series.removeO().subs(x, Rational(1, 10**4)))
        assert found == close(floated(case, ratio, 1e-4), 5)


@each_case
def test_a_result_pickles_and_prints(case):
    assert pickle.loads(pickle.dumps(exact(case))) == exact(case)
    assert "response" not in sympy.latex(exact(case)) + str(exact(case))


def test_another_process_can_evaluate_a_root():
    code = "import pickle, sys; print(float(pickle.load(sys.stdin.buffer)))"
    given = pickle.dumps(CASES["two"](HALF, ONE))
    done = subprocess.run(
        [sys.executable, "-c", code], input=given, capture_output=True, check=True
    )
    assert float(done.stdout) == close(floated("two", HALF))


@pytest.mark.parametrize("name", REFERENCES)
def test_the_reference_limits(name):
    function, sizes, parameters, limit, _ = REFERENCES[name]
    found = Experiment(function, sizes | {"N": ONE}, **parameters).limit()
    assert not found.has(sympy.Float)
    assert float(found) == close(limit, 11)


def test_an_implicit_root_has_any_number_of_digits():
    law = rmt.SampleCovariance(sympy.Integer(2), [1, 3])
    assert abs((CASES["two"](2 * ONE, ONE) - rmt.naive_bias(law, 1, 2)).evalf(5, maxn=60)) < 1e-50


def test_two_folds_give_a_third():
    dml = Experiment(cross_fit, {"N": 1, "P": 1}, lam=HALF, eta=1, s=1, **folds(2))
    assert dml.limit() == Rational(1, 3)
    assert float(dml.sd(x).subs(x, 4)) == close(1.3101709979 / 2)


def test_ridge_is_theorem_one_in_radicals():
    assert not exact("white").has(ImplicitRoot, sympy.Piecewise)
    gap = exact("white") - rmt.naive_bias(rmt.MarchenkoPastur(r), x, 2)
    assert sympy.simplify(sympy.together(gap).as_numer_denom()[0].expand()) == 0


def test_a_penalty_of_unknown_sign_takes_the_branch_of_each_value():
    lam, experiment = sympy.Symbol("lam"), Experiment(resolvent, {"N": 1, "P": 0.25}, lam=1)
    expression = experiment.replace(lam=lam).limit()
    for point in (2, Rational(-1, 10), -5):
        expected = experiment.replace(lam=float(point)).limit()
        assert value(expression.subs(lam, point)) == close(expected)
        written = experiment.replace(lam=sympy.S(point)).limit()
        assert not written.has(ImplicitRoot)
        assert value(written) == close(expected)
    assert expression.subs(lam, -1) is sympy.nan


def test_a_pole_is_not_taken_as_finite():
    assert exact("pole").subs(x, 0) is sympy.nan
    assert exact("pole", 2 * ONE).subs(x, 0) is sympy.nan
    assert value(exact("pole", HALF).subs(x, 0)) == close(0)


def test_least_squares_carries_its_condition():
    fit = Experiment(shifted_risk, {"N": 1, "P": r}, lam=0, s=1, t=1, signal=1, noise=1)
    assert [fit.limit().subs(r, ratio) for ratio in RATIOS] == [1, sympy.nan, sympy.nan]
    assert fit.sd(x).subs(r, 2) is sympy.nan
    assert value(fit.sd(x).subs({r: HALF, x: 9})) == close(fit.replace(P=0.5).sd(9))
    assert value(sympy.limit(fit.limit(), r, 1, "-")) in (None, np.inf)
    assert value(sympy.limit(fit.limit(), r, oo)) is None
    assert fit.replace(N=1 + r).limit() == r
    for ratio in (ONE, 2 * ONE, 1 + r):
        with pytest.raises(InputError, match=r"line \d+.*does not exist"):
            fit.replace(P=ratio, noise=x).limit()


def test_a_branch_follows_the_assumptions():
    fit = Experiment(experiments.ridgeless_risk, {"N": 1, "P": np.array([1 + r, 1 / (1 + r)])})
    found = [limit.subs(r, 3) for limit in fit.limit()]
    assert found == [Rational(3, 4) + Rational(1, 3), Rational(1, 3)]
    with pytest.raises(InputError, match=r"depends on P.*assumptions"):
        fit.replace(P=r).limit()


def test_a_square_root_carries_its_domain():
    def mean_square(xp, rng, N, v):
        return xp.mean((xp.sqrt(v) * rng.standard_normal(N)) ** 2)

    v = sympy.Symbol("v")
    limit = Experiment(mean_square, {"N": 1}, v=v).limit()
    assert [limit.subs(v, 2), limit.subs(v, -2)] == [2, sympy.nan]
    for negative in (-x, -ONE):
        with pytest.raises(InputError, match="root of a negative"):
            Experiment(mean_square, {"N": 1}, v=negative).limit()


def test_functions_of_a_symbolic_profile():
    def means(xp, rng, N, s):
        return {"exp": xp.mean(xp.exp(s)), "cut": xp.mean(xp.maximum(s, 2))}

    limits = Experiment(means, {"N": 1}, s=Profile("N", [1, x], [1, 3])).limit()
    assert sympy.expand(4 * limits["exp"]) == sympy.E + 3 * sympy.exp(x)
    assert [limits["cut"].subs(x, point) for point in (1, 2, 6)] == [2, 2, 5]


def test_n_chooses_the_arithmetic_too():
    experiment = Experiment(lambda xp, rng, N: xp.mean(rng.standard_normal(N) ** 2), {"N": 1})
    assert experiment.sd(x) == sympy.sqrt(2 / x)
    assert list(experiment.sd([2 * ONE, 8])) == [1, HALF]
    with mpmath.workdps(40):
        assert abs(experiment.sd(mpmath.mpf(1)) - mpmath.sqrt(2)) < 1e-39
    with pytest.raises(InputError, match="n must be"):
        experiment.sd(-x)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"P": -x}, "P must be"),
        ({"lam": sympy.I * x}, "lam must be"),
        ({"s": Profile("P", range(1, 100))}, "99 steps"),
        ({"s": Profile("P")}, "abstract"),
        ({"P": np.arange(1, 2000)}, "number of points"),
    ],
)
def test_refusals(changes, message):
    with pytest.raises(InputError, match=message):
        Experiment(resolvent, {"N": 1, "P": 1}, lam=x).replace(**changes).limit()


@pytest.mark.parametrize("s", [1, TWO])
def test_a_divisor_that_is_zero_by_the_equations_is_refused(s):
    def undefined(xp, rng, N, P, lam, s):
        X = rng.standard_normal((N, P)) * xp.sqrt(s)
        small, large = X.T @ X / N + lam * xp.eye(P), X @ X.T / N + lam * xp.eye(N)
        gap = xp.trace(xp.linalg.inv(small)) - xp.trace(xp.linalg.inv(large))
        return N / (lam * gap + N - P)

    with pytest.raises(InputError, match="divides by"):
        Experiment(undefined, {"N": 1, "P": r}, lam=x, s=s).limit()


def test_a_root_gives_its_equations():
    root, *_ = exact("two").atoms(ImplicitRoot)
    for equation in root.equations():
        left, right = (value(side.subs({r: 2, x: 3})) for side in equation.args)
        assert left == close(right)
