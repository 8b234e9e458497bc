"""Every form, at random parameters, against the paper's formulas in 400 digits."""

import random
from fractions import Fraction

import pytest
import sympy
from oracles import PrintedEmpirical, PrintedLimit, two_stage_bias

import rmt
from rmt.symbolic import bias_formula, psi_formula
from rmt.symbolic.notation import ETA, LAM, NOISE_SD, OMEGA, RATIO, V
from rmt.theory.arithmetic.rational import RationalFunctions

S, T = sympy.symbols("s t", positive=True)
# A law, and its population and weights at the values of its symbols.
LAWS = {
    "white": (rmt.MarchenkoPastur(RATIO), lambda at: ([1], None)),
    "latent": (rmt.LatentFactor(RATIO, NOISE_SD), lambda at: ([at[NOISE_SD] ** 2], None)),
    "atoms": (
        rmt.SampleCovariance(RATIO, [0, S, 3], [1, T, 2]),
        lambda at: ([0, at[S], 3], [1, at[T], 2]),
    ),
    "twenty": (rmt.SampleCovariance(RATIO, range(1, 21)), lambda at: (range(1, 21), None)),
}


def random_point(seed):
    rng = random.Random(seed)
    return {x: Fraction(rng.randint(1, 300), 97) for x in (RATIO, LAM, ETA, OMEGA, NOISE_SD, S, T)}


def error(expression, at, expected):
    values = {x: sympy.Float(sympy.sympify(value), 120) for x, value in at.items()}
    return abs(expression.xreplace(values) / sympy.Float(expected, 120) - 1)


def printed_bias(oracle, estimator, at):
    eta, omega = (oracle.lam**0 * at[x].numerator / at[x].denominator for x in (ETA, OMEGA))
    return omega * getattr(oracle, estimator)(eta)


@pytest.mark.parametrize("name", LAWS)
def test_forms_in_v_and_in_radicals(name):
    law, population = LAWS[name]
    at = random_point(name)
    points, weights = population(at)
    oracle = PrintedLimit(at[RATIO], points, at[LAM], weights)
    orders = [(1, 1)] if name == "twenty" else [(2, 0), (0, 2), (3, 2), (2, 4)]
    pairs = [(psi_formula(j, k, law), oracle.psi(j, k)) for j, k in orders]
    pairs += [(bias_formula(e, law), printed_bias(oracle, e, at)) for e in ("naive", "zprior")]
    for formula, expected in pairs:
        assert error(formula.expression, at | {V: oracle.v}, expected) < 1e-60
        assert all(
            error(eq.lhs, at | {V: oracle.v}, 1) < 1e-60 for eq in formula.equations.values()
        )
        if name in ("white", "latent"):
            assert error(formula.explicit(), at, expected) < 1e-60


def test_high_order_psi():
    at = random_point(1)
    oracle = PrintedLimit(at[RATIO], [1, 3, 10], at[LAM])
    formula = psi_formula(6, 6, rmt.SampleCovariance(RATIO, [1, 3, 10]))
    assert error(formula.expression, at | {V: oracle.v}, oracle.psi(6, 6)) < 1e-60


@pytest.mark.parametrize("n", [3, 8])
def test_form_in_m_holds_for_a_finite_spectrum(n):
    at = random_point(n) | {RATIO: Fraction(5, n)}
    oracle = PrintedEmpirical([0, 0, 1, 4, 9], n, at[LAM])
    for k in range(4):
        at[sympy.Symbol(f"m_{k}", positive=True)] = oracle.resolvent(k + 1) * [1, 1, 2, 6][k]
        at[sympy.Symbol(f"M_{k}", positive=True)] = oracle.moment(k)
    for estimator in ("naive", "zprior"):
        expected = printed_bias(oracle, estimator, at)
        assert error(bias_formula(estimator, form="m").expression, at, expected) < 1e-60
    for j, k in [(4, 0), (3, 3), (2, 5)]:
        assert error(psi_formula(j, k, form="m").expression, at, oracle.psi(j, k)) < 1e-60


def test_two_penalties_against_quadrature():
    law = rmt.MarchenkoPastur(0.4)
    formula = bias_formula("zprior", law, form="explicit", lam=2, eta=0.7, omega=1, lam_treatment=3)
    expected = two_stage_bias(law.companion().expect, 2, 3, 0.7)
    assert float(formula.expression) == pytest.approx(expected, rel=1e-8)


def test_a_companion_keeps_its_meaning():
    law = rmt.MarchenkoPastur(0.5, 3).companion()
    psi = psi_formula(2, 0, law, lam=2).explicit()
    bias = bias_formula("zprior", law, lam=2, eta=3, omega=1).explicit()
    assert float(psi) == pytest.approx(law.psi(2, 0, 2), rel=1e-12)
    assert float(bias) == pytest.approx(rmt.zprior_bias(law, 2, 3), rel=1e-12)


def test_the_papers_formulas_are_short():
    assert sympy.count_ops(bias_formula("zprior").expression) < 30
    assert sympy.count_ops(psi_formula(3, 3).expression) < 100


def test_factored_sums_cancel():
    expression = 1 / (S * S - T * T) - 1 / (2 * T * (S - T)) + S / (3 * S + 3 * T)
    rationals = RationalFunctions([S, T], 10**4)
    result = rationals.expression(rationals.of(expression))
    assert result == (2 * S * T - 3) / T / (S + T) / 6


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: rmt.MarchenkoPastur(RATIO).psi(40, 40, LAM), "limit of 16.*float"),
        (lambda: LAWS["twenty"][0].psi(6, 6, LAM), "limit of 80.*float"),
        (lambda: rmt.naive_bias(rmt.SampleCovariance(2, range(1, 99)), LAM, 1), "limit of 30"),
        (lambda: psi_formula(40, 40, form="m"), "limit of 16"),
        (lambda: bias_formula("ols"), "estimator"),
        (lambda: bias_formula("naive", rmt.Wigner()), "XᵀX/N"),
        (lambda: bias_formula("naive", rmt.Empirical([1, 2], 3)), "finitely many"),
        (lambda: bias_formula("naive", LAWS["atoms"][0], form="explicit"), "one population"),
        (lambda: bias_formula("zprior", form="m", lam_treatment=2), "one penalty"),
        (lambda: bias_formula("naive", lam="1 + 1"), "lam"),
        (lambda: bias_formula("naive", lam=[1, 2]), "one number"),
        (lambda: bias_formula("naive", eta=sympy.Symbol("v")), "name v"),
    ],
)
def test_refusals(call, cause):
    with pytest.raises(rmt.InputError, match=cause):
        call()
