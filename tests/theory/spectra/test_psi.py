import math

import mpmath
import numpy as np
import pytest
import sympy
from oracles import PrintedEmpirical, PrintedLimit, mp

from rmt import Empirical, InputError, MarchenkoPastur, SampleCovariance

PENALTIES = np.array([1e-12, 1e-5, 1, 1e5, 1e12])
ORDERS = [(j, k) for j in range(7) for k in range(7)]


def assert_matches(law, printed_at, orders=ORDERS, penalties=PENALTIES):
    printed = [printed_at(lam) for lam in penalties]
    for j, k in orders:
        expected = [float(p.psi(j, k)) for p in printed]
        assert law.psi(j, k, penalties) == pytest.approx(expected, rel=1e-12, abs=0), (j, k)
        assert law.psi(j, k, penalties[0]) == pytest.approx(expected[0], rel=1e-12, abs=0)


@pytest.mark.parametrize("ratio", [0.01, 1 - 1e-9, 1, 1.001, 2, 100])
@pytest.mark.parametrize("population", [[1], [1, 3, 10], [0, 2], [1e-6, 1e6]], ids=str)
def test_floats_keep_twelve_digits(ratio, population):
    assert_matches(
        SampleCovariance(ratio, population), lambda lam: PrintedLimit(ratio, population, lam)
    )


def test_compressed_population_keeps_twelve_digits():
    population = np.geomspace(0.01, 10, 200)
    assert_matches(
        SampleCovariance(0.8, population), lambda lam: PrintedLimit(0.8, population, lam)
    )


def test_empirical_keeps_twelve_digits():
    law = Empirical.from_data(np.random.default_rng(0).normal(size=(10, 25)))
    assert_matches(law, lambda lam: PrintedEmpirical(law.eigenvalues, 10, lam))


def test_high_orders_keep_twelve_digits():
    population = [0.002, 0.004, 600]
    orders = [(24, 0), (24, 1), (24, 12), (24, 24), (9, 20)]
    law, penalties = SampleCovariance(1, population), np.array([0.3, 50])
    assert_matches(law, lambda lam: PrintedLimit(1, population, lam), orders, penalties)


@pytest.mark.parametrize("ratio", [0.5, 2])
def test_companion_differs_by_its_atom(ratio):
    law, printed = SampleCovariance(ratio, [1, 3]), PrintedLimit(ratio, [1, 3], 1e-9)
    for j, k in ORDERS:
        expected = ratio * printed.psi(j, k) + (0 if k else (1 - ratio) / printed.lam**j)
        assert law.companion().psi(j, k, 1e-9) == pytest.approx(float(expected), rel=1e-12)


def test_derivatives_of_the_transform():
    law, printed = SampleCovariance(2, [1, 3, 10]), PrintedLimit(2, [1, 3, 10], 0.5)
    for order in (0, 1, 2, 30):
        expected = float(math.factorial(order) * printed.psi(order + 1, 0))
        assert law.stieltjes(-0.5, derivative=order) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize(("j", "k"), [(1, 0), (3, 0), (3, 2), (2, 4), (8, 4)])
def test_mpmath_gives_its_working_precision(j, k):
    with mpmath.workdps(80):
        value = SampleCovariance(2, [1, 3, 10]).psi(j, k, mpmath.mpf(0.25))
    assert abs(mp.mpf(value) / PrintedLimit(2, [1, 3, 10], 0.25).psi(j, k) - 1) < 1e-79


@pytest.mark.parametrize(("j", "k"), [(1, 0), (3, 0), (3, 2), (2, 3), (0, 4)])
def test_closed_forms(j, k):
    r, lam = sympy.symbols("r lambda", positive=True)
    value = MarchenkoPastur(r).psi(j, k, lam).subs({r: 3, lam: 2}).evalf(40)
    assert abs(mp.mpf(str(value)) / PrintedLimit(3, [1], 2).psi(j, k) - 1) < 1e-38


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [((-1, 0, 1), "j"), ((1, 0.5, 1), "k"), ((1, 1, 0), "lam"), ((500, 1, 1), "limit")],
)
def test_bad_input_names_its_cause(arguments, cause):
    with pytest.raises(InputError, match=cause):
        MarchenkoPastur(1).psi(*arguments)
