"""A series must leave an error the size of its remainder, against the 400-digit oracle."""

import random
from fractions import Fraction

import pytest
import sympy
from oracles import PrintedLimit, precise

import rmt
from rmt.symbolic import bias_series
from rmt.symbolic.notation import ETA, LAM, NOISE_SD, OMEGA, RATIO, V_LIMIT

TINY = Fraction(1, 10**20)
WHITE = rmt.MarchenkoPastur(RATIO)
ATOMS = rmt.SampleCovariance(RATIO, [1, 3])
SINGULAR = rmt.SampleCovariance(RATIO, [0, 2])
LATENT = rmt.LatentFactor(RATIO, NOISE_SD)
SPIKED = rmt.LatentFactor(2, NOISE_SD, factors=3, n=10)
PLACES = [
    ("lam=0", "below", {LAM: TINY, RATIO: Fraction(3, 7)}),
    ("lam=0", "critical", {LAM: TINY**2, RATIO: Fraction(1)}),
    ("lam=0", "above", {LAM: TINY, RATIO: Fraction(17, 7)}),
    ("lam=inf", None, {LAM: 1 / TINY}),
    ("ratio=0", None, {RATIO: TINY}),
]
CASES = [(law, *place) for law in (WHITE, ATOMS, LATENT) for place in PLACES] + [
    (SINGULAR, "lam=0", "critical", {LAM: TINY**2, RATIO: Fraction(2)}),
    (LATENT, "noise_sd=0", None, {NOISE_SD: TINY}),
    (SPIKED, "noise_sd=0", None, {NOISE_SD: TINY, RATIO: Fraction(2)}),
]


def fractions(values, at):
    return [Fraction(str(sympy.sympify(x).subs(at))) for x in values]


@pytest.mark.parametrize("estimator", ["naive", "zprior"])
@pytest.mark.parametrize(("law", "limit", "regime", "near"), CASES)
def test_error_is_the_remainder(estimator, law, limit, regime, near):
    rng = random.Random(f"{estimator}{limit}{regime}")
    at = {x: Fraction(rng.randint(50, 200), 97) for x in (RATIO, LAM, ETA, OMEGA, NOISE_SD)} | near
    order = {"noise_sd=0": 4, "ratio=0": 3}.get(limit, 1 if regime == "above" else 2)
    series = bias_series(estimator, law, limit=limit, regime=regime, order=order)
    oracle = PrintedLimit(
        at[RATIO], fractions(law.population, at), at[LAM], fractions(law.weights, at)
    )
    expected = sympy.Float(precise(at[OMEGA]) * getattr(oracle, estimator)(precise(at[ETA])), 300)

    values = {x: sympy.Float(precise(value), 300) for x, value in at.items()}
    for equation in series.equations.values():
        excess = (equation.lhs - 1).xreplace(values)
        values[V_LIMIT] = sympy.nsolve(excess, V_LIMIT, float(oracle.v), prec=250)
    remainder = series.remainder.xreplace(values)
    assert 1e-8 < abs(series.expression.xreplace(values) - expected) / remainder < 1e6
    limit = series.limit.xreplace(values)
    assert abs(limit - expected) < 1e-15 if limit.is_finite else expected * limit == sympy.oo
    assert limit.is_finite or abs(expected) > 1e15


def test_default_is_two_terms_and_no_confounding_is_no_bias():
    assert len(bias_series("zprior", limit="noise_sd=0").terms) == 2
    series = bias_series("zprior", limit="lam=inf", omega=0)
    assert (series.expression, series.limit) == (0, 0)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"limit": "lam=1"}, "limit must be"),
        ({"limit": "lam=0"}, "give a regime"),
        ({"limit": "lam=0", "law": rmt.MarchenkoPastur(2), "regime": "below"}, "above"),
        ({"limit": "lam=inf", "regime": "below"}, "lam=0 only"),
        ({"limit": "lam=inf", "lam": 2}, "symbol"),
        ({"limit": "lam=inf", "order": 13}, "limit of 12"),
        ({"limit": "lam=inf", "eta": sympy.sqrt(2)}, "rational"),
        ({"limit": "noise_sd=0", "law": WHITE}, "latent-factor"),
        ({"limit": "ratio=0", "law": rmt.LatentFactor(RATIO, 1, n=50)}, "free of ratio"),
    ],
)
def test_refusals(options, cause):
    with pytest.raises(rmt.InputError, match=cause):
        bias_series("naive", **options)
