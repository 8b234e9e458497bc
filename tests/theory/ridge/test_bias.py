import math
import subprocess
import sys
from fractions import Fraction

import mpmath
import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles import PrintedEmpirical, PrintedLimit, mp, two_stage_bias

from rmt import (
    Empirical,
    InputError,
    LatentFactor,
    MarchenkoPastur,
    SampleCovariance,
    naive_bias,
    zprior_bias,
)

RATIOS = [0.01, 0.5, 1 - 1e-9, 1, 1 + 2e-16 + 1e-16, 1.001, 2, 100]
PENALTIES = np.array([1e-12, 1e-7, 1e-3, 1, 1e4, 1e12])
ETAS = np.array([1e-3, 1.5, 1e3])
POPULATIONS = {
    "identity": [1],
    "three": [1, 3, 10],
    "half null": [0, 2],
    "far apart": [1e-6, 1e6],
}


def twelve_digits(expected):
    return pytest.approx(np.array(expected, dtype=float), rel=1e-12, abs=0)


def assert_matches(law, printed_at):
    printed = [printed_at(lam) for lam in PENALTIES]
    lam = PENALTIES[:, None]
    assert naive_bias(law, lam, ETAS) == twelve_digits(
        [[p.naive(e) for e in ETAS] for p in printed]
    )
    assert zprior_bias(law, lam, ETAS) == twelve_digits(
        [[p.zprior(e) for e in ETAS] for p in printed]
    )


@pytest.mark.parametrize("ratio", RATIOS)
@pytest.mark.parametrize("population", POPULATIONS.values(), ids=POPULATIONS)
def test_floats_keep_twelve_digits(ratio, population):
    assert_matches(
        SampleCovariance(ratio, population), lambda lam: PrintedLimit(ratio, population, lam)
    )


@pytest.mark.parametrize("ratio", [0.3, 1, 4])
def test_compressed_population_keeps_twelve_digits(ratio):
    population = np.geomspace(1e-3, 10, 150)
    assert_matches(
        SampleCovariance(ratio, population), lambda lam: PrintedLimit(ratio, population, lam)
    )


@pytest.mark.parametrize("shape", [(120, 60), (90, 90), (40, 100)])
def test_empirical_keeps_twelve_digits(shape):
    law = Empirical.from_data(np.random.default_rng(0).normal(size=shape))
    assert_matches(law, lambda lam: PrintedEmpirical(law.eigenvalues, law.n, lam))


@pytest.mark.parametrize("noise_sd", [0, 0.25])
@pytest.mark.parametrize("ratio", [0.5, 1, 2])
def test_latent_factor_keeps_twelve_digits(ratio, noise_sd):
    p = 200 * ratio
    population, weights = [noise_sd**2, p + noise_sd**2], [p - 5, 5]
    law = LatentFactor(ratio, noise_sd, factors=5, n=200)
    assert_matches(law, lambda lam: PrintedLimit(ratio, population, lam, weights))


def magnitudes(least, most):
    return st.floats(least, most).map(lambda exponent: 10**exponent)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    magnitudes(-2, 2),
    st.lists(st.tuples(magnitudes(-6, 6), magnitudes(-4, 0)), min_size=1, max_size=4),
    magnitudes(-12, 12),
    magnitudes(-3, 3),
)
def test_random_populations_keep_twelve_digits(ratio, atoms, lam, eta):
    population, weights = zip(*atoms, strict=True)
    law, printed = (
        SampleCovariance(ratio, population, weights),
        PrintedLimit(ratio, population, lam, weights),
    )
    assert naive_bias(law, lam, eta) == twelve_digits(printed.naive(eta))
    if lam != eta:
        assert zprior_bias(law, lam, eta) == twelve_digits(printed.zprior(eta))


@pytest.mark.parametrize("population", POPULATIONS.values(), ids=POPULATIONS)
def test_mpmath_gives_its_working_precision(population):
    printed = PrintedLimit(2, population, Fraction(1, 2**30))
    with mpmath.workdps(120):
        law, lam = SampleCovariance(2, population), mpmath.mpf(2) ** -30
        for ours, theirs in (
            (naive_bias(law, lam, 1.5), printed.naive(1.5)),
            (zprior_bias(law, lam, 1.5), printed.zprior(1.5)),
        ):
            assert isinstance(ours, mpmath.mpf)
            assert abs(mp.mpf(ours) / theirs - 1) < 1e-119
        assert mpmath.mp.dps == 120


def test_closed_forms_are_short_and_right():
    r, lam, eta, omega = sympy.symbols("r lambda eta omega", positive=True)
    at = {r: 3, lam: sympy.Rational(1, 4), eta: 2, omega: 5}
    printed = PrintedLimit(3, [1], 0.25)
    for formula, expected in ((naive_bias, printed.naive(2)), (zprior_bias, printed.zprior(2))):
        expression = formula(MarchenkoPastur(r), lam, eta, omega)
        assert sympy.count_ops(expression) < 75
        root, rooted = sympy.Dummy(), sympy.sqrt(4 * lam + (lam + r - 1) ** 2)
        assert (
            max(sympy.degree(p, root) for p in sympy.fraction(expression.subs(rooted, root))) == 1
        )
        assert not expression.atoms(sympy.Float)
        assert abs(mp.mpf(str(expression.subs(at).evalf(50))) - 5 * expected) < 1e-45


def test_exact_bias_of_a_general_population_evaluates():
    lam = sympy.Symbol("lambda", positive=True)
    expression = naive_bias(SampleCovariance(2, [1, 3, 10]), lam, 2)
    expected = PrintedLimit(2, [1, 3, 10], 1).naive(2)
    assert abs(mp.mpf(str(expression.subs(lam, 1).evalf(40))) - expected) < 1e-38


@pytest.mark.parametrize(("lam", "mu"), [(1e-9, 3), (2, 1e-9), (1e9, 0.1), (0.5, 1e9)])
@pytest.mark.parametrize("ratio", [0.5, 3])
def test_separate_penalties_against_quadrature(ratio, lam, mu):
    low, high = (1 - mp.sqrt(ratio)) ** 2, (1 + mp.sqrt(ratio)) ** 2
    angles = [mp.pi * (i + mp.mpf(1) / 2) / 150 for i in range(150)]
    points = [low + (high - low) * (1 + mp.cos(angle)) / 2 for angle in angles]

    def integral(f):
        bulk = mp.fsum(f(x) * (x - low) * (high - x) / x for x in points) / 300
        return bulk + max(1 - ratio, 0) * f(mp.mpf(0))

    expected = two_stage_bias(integral, lam, mu, 1.5)
    assert zprior_bias(MarchenkoPastur(ratio), lam, 1.5, lam_treatment=mu) == twelve_digits(
        expected
    )


def test_separate_penalties_agree_between_a_matrix_and_its_limit():
    population, rng = np.repeat([1.0, 3, 10], 400), np.random.default_rng(1)
    matrix = Empirical.from_data(rng.normal(size=(600, 1200)) * np.sqrt(population))
    lam, mu = np.array([[0.1], [20]]), np.array([0.5, 8])
    expected = [
        [two_stage_bias(lambda f: np.mean(f(matrix.eigenvalues[600:])), a, b, 2) for b in mu]
        for a in lam[:, 0]
    ]
    assert zprior_bias(matrix, lam, 2, lam_treatment=mu) == twelve_digits(expected)
    limit = zprior_bias(SampleCovariance(2, [1, 3, 10]), lam, 2, lam_treatment=mu)
    assert limit == pytest.approx(np.array(expected), rel=0.03)


LAWS = [
    *(MarchenkoPastur(r) for r in (0.5, 1, 2)),
    *(SampleCovariance(r, [0, 1, 3, 10]) for r in (0.5, Fraction(4, 3), 2)),
    Empirical([0.5, 1, 4], 3),
    Empirical([0.5, 1, 4], 5),
]


@pytest.mark.parametrize("law", LAWS)
@pytest.mark.parametrize("number", [float, mpmath.mpf])
def test_limits_continue_the_curves(law, number):
    formulas = (
        lambda lam: naive_bias(law, lam, 2),
        lambda lam: zprior_bias(law, lam, 2),
        lambda lam: zprior_bias(law, lam, 2, lam_treatment=0.7),
        lambda lam: zprior_bias(law, 0.7, 2, lam_treatment=lam),
    )
    for formula in formulas:
        for end, near in ((0, 1e-26), (math.inf, 1e26)):
            limit, nearby = formula(number(end)), formula(near)
            assert nearby < -1e20 if limit == -math.inf else abs(limit - nearby) < 1e-10
        assert formula(np.array([0, 1, math.inf])).tolist() == pytest.approx(
            [formula(0), formula(1), formula(math.inf)], rel=1e-13
        )


def test_no_confounding_means_no_bias_even_where_the_curve_diverges():
    assert zprior_bias(MarchenkoPastur(2), 0, 1, omega=[0, -1]).tolist() == [0, math.inf]


def test_the_limit_forgets_the_factors():
    assert naive_bias(LatentFactor(0.5, 0.05, n=np.inf), [1, 100], 0.5) == pytest.approx(
        0.0025, abs=5e-5
    )
    kept = naive_bias(LatentFactor(0.5, 0.05, n=200), [1, 100], 0.5)
    assert kept == pytest.approx([0.0505, 0.72], rel=0.01)


def test_given_loadings_set_the_spikes():
    loadings = np.random.default_rng(0).normal(size=(30, 3))
    population = np.linalg.eigvalsh(loadings @ loadings.T + 0.25 * np.eye(30))
    law = LatentFactor(1.5, 0.5, loadings=loadings)
    assert (law.n, law.factors) == (20, 3)
    assert zprior_bias(law, 3, 1) == twelve_digits(PrintedLimit(1.5, population, 3).zprior(1))


def test_companion_is_the_transposed_problem():
    assert naive_bias(MarchenkoPastur(4).companion(), 1, 2) == twelve_digits(
        PrintedLimit(0.25, [4], 1).naive(2)
    )


@pytest.mark.parametrize("scale", [1e-16, 1e16])
def test_units_do_not_matter(scale):
    scaled = SampleCovariance(2, scale * np.array([1, 3, 10]))
    expected = zprior_bias(SampleCovariance(2, [1, 3, 10]), PENALTIES, 0.4)
    assert zprior_bias(scaled, scale * PENALTIES, scale * 0.4) == twelve_digits(expected)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: naive_bias(MarchenkoPastur(1), -1, 1), "lam"),
        (lambda: naive_bias(MarchenkoPastur(1), [1, math.nan], 1), "lam"),
        (lambda: naive_bias(MarchenkoPastur(1), mpmath.mpf(-1), 1), "lam"),
        (lambda: naive_bias(MarchenkoPastur(1), sympy.Integer(-1), 1), "lam"),
        (lambda: naive_bias(MarchenkoPastur(1), "1", 1), "lam"),
        (lambda: naive_bias(MarchenkoPastur(1), 1e-200, 1), "change the units"),
        (lambda: naive_bias(MarchenkoPastur(1), 1, 0), "eta"),
        (lambda: naive_bias(MarchenkoPastur(1), 1, 1, math.inf), "omega"),
        (lambda: naive_bias(MarchenkoPastur(1), [1, 2], [1, 2, 3]), "broadcast"),
        (lambda: naive_bias(2, 1, 1), "law"),
        (lambda: zprior_bias(MarchenkoPastur(1), 1, 1, lam_treatment=-1), "lam_treatment"),
        (lambda: zprior_bias(Empirical.from_data(np.eye(4)), 1, 2), "not identified"),
        (lambda: zprior_bias(LatentFactor(2, 0, n=np.inf), 1, 2), "not identified"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(InputError, match=cause):
        call()


@pytest.mark.parametrize(
    ("calls", "also_banned"),
    [
        ("law = rmt.MarchenkoPastur(2); rmt.naive_bias(law, 1, 1)", {"scipy"}),
        ("law = rmt.SampleCovariance(2, [1, 3, 10]); rmt.MarchenkoPastur(2).ppf(0.9)", set()),
    ],
)
def test_a_float_call_loads_nothing_heavy(calls, also_banned):
    program = (
        f"import rmt, sys; {calls}; rmt.zprior_bias(law, [1, 2], 1); law.psi(6, 3, 1);"
        "print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "numpy" in loaded
    assert not {"sympy", "mpmath", "matplotlib", *also_banned} & set(loaded)


_EXTREMES = st.sampled_from([1e-30, 1e30, 1]) | st.floats(-29, 29).map(lambda power: 10**power)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(_EXTREMES, _EXTREMES, _EXTREMES, _EXTREMES, _EXTREMES)
def test_a_scalar_bias_equals_the_array_one(ratio, scale, lam, eta, omega):
    law = MarchenkoPastur(ratio, scale)
    for bias in (naive_bias, zprior_bias):
        assert bias(law, lam, eta, -omega) == bias(law, [lam], eta, -omega)[0]
