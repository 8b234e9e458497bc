"""The exact mean of a rational function, against quadrature."""

import mpmath
import pytest
import sympy
from sympy import Rational

import rmt

LAWS = {
    "tall": lambda c: rmt.MarchenkoPastur(c / 4),
    "wide": lambda c: rmt.MarchenkoPastur(4 * c),
    "two bulks": lambda c: rmt.SampleCovariance(c / 10, [1, 10]),
    "wigner": lambda c: rmt.Wigner(c / 400),
    "wachter": lambda c: rmt.Wachter(c / 4, c / 4),
    "atoms": lambda c: rmt.Discrete([0, c, 3]),
}
FUNCTIONS = {
    "polynomial": lambda x: 3 * x**2 - 1,
    "repeated, on both sides": lambda x: x**5 / ((x + 1) ** 3 * (x - 30)),
    "in a gap": lambda x: (x + 0.5) / (8 * x - 1) ** 2,
    "complex": lambda x: x / (x**2 - 2 * x + 2) ** 2,
    "cubic": lambda x: 1 / (x**3 + x + 1),
}
LAM, R = sympy.symbols("lambda r", positive=True)


@pytest.mark.parametrize("name", FUNCTIONS)
@pytest.mark.parametrize("law", LAWS)
def test_it_agrees_with_quadrature(law, name):
    exact = LAWS[law](Rational(1)).expect(FUNCTIONS[name])
    assert not exact.has(sympy.Integral, sympy.Float)
    assert float(exact) == pytest.approx(LAWS[law](1.0).expect(FUNCTIONS[name]), rel=1e-9)


@pytest.mark.parametrize("f", [lambda x, a: x / (x + a) ** 2, lambda x, a: 1 / (x**2 + a**2)])
@pytest.mark.parametrize("ratio", [0.5, 2])
def test_poles_and_laws_may_hold_symbols(f, ratio):
    wanted = rmt.MarchenkoPastur(ratio).expect(lambda x: f(x, 3))
    for law in (rmt.MarchenkoPastur(R), rmt.MarchenkoPastur(ratio)):
        exact = law.expect(lambda x: f(x, LAM))
        assert not exact.has(sympy.Integral)
        assert float(exact.subs({LAM: 3, R: Rational(ratio)})) == pytest.approx(wanted)


@pytest.mark.parametrize(
    ("law", "pole"), [("tall", 1), ("tall", Rational(1, 4)), ("two bulks", 10), ("wigner", 0)]
)
def test_a_pole_in_a_bulk_is_refused(law, pole):
    with pytest.raises(rmt.InputError, match=f"pole at {pole}"):
        LAWS[law](Rational(1)).expect(lambda x: 1 / (x - pole))


@pytest.mark.parametrize("law", ["wide", "atoms"])
@pytest.mark.parametrize("one", [1.0, mpmath.mpf(1), Rational(1)])
def test_a_pole_at_an_atom_is_refused(law, one):
    with pytest.raises(rmt.InputError, match="pole at 0"):
        LAWS[law](one).expect(lambda x: 1 / x)


def test_a_function_that_singles_out_an_atom_is_not_taken_for_rational():
    law = LAWS["atoms"](Rational(1))
    assert law.expect(lambda x: 1 if x == 0 else 0) == Rational(1, 3)
    assert law.expect(lambda x: 0 if x == 0 else 1 / x) == Rational(4, 9)
