"""The irreducible equation L(m, z) = 0 of a law. theory/algebra.md derives each rule."""

from collections import Counter
from typing import Any

import numpy as np
import sympy

from rmt.errors import InputError
from rmt.symbolic.polynomial_factor import own_factor
from rmt.symbolic.polynomial_ring import (
    MAX_DEGREE,
    Element,
    eliminated,
    in_one_ring,
    m,
    primitive,
    require,
    substituted,
    times,
    without,
    x,
    z,
)
from rmt.theory.arithmetic.exact import ExactArithmetic
from rmt.theory.laws.base import Law

_MAX_TERMS_SHOWN, _MAX_PARAMETERS_SHOWN = 60, 25


def polynomial(law: Law) -> Any:
    return _checked_equation(law).as_expr()


def latex(law: Law) -> str:
    require("the number of parameters shown", _parameter_count(law), _MAX_PARAMETERS_SHOWN)
    equation = _checked_equation(law)
    require("the number of terms shown", len(equation), _MAX_TERMS_SHOWN)
    left = sympy.latex(sympy.collect(equation.as_expr(), m))
    return rf"$\text{{{type(law).__name__}: }} {left} = 0$"


def _parameter_count(law: Law) -> int:
    operands, numbers = law._parameters
    return sum(map(_parameter_count, operands)) + sum(map(np.size, numbers))


def _checked_equation(law: Law) -> Element:
    if any(symbol.name in ("m", "z") for symbol in law._symbols):
        raise InputError("m and z are the polynomial's variables; give the parameters other names")
    return Ring().of(law)


class Ring:
    """What a law's `_polynomial` works with: exact numbers, and its operands' polynomials.

    `x` is a third variable, for a resultant to eliminate.
    """

    x = x
    substituted, without = staticmethod(substituted), staticmethod(without)
    eliminated, primitive = staticmethod(eliminated), staticmethod(primitive)
    own_factor = staticmethod(own_factor)

    def __init__(self) -> None:
        self.ops = ExactArithmetic()

    def exact(self, value: Any) -> Any:
        """A parameter, with each float read as the decimal that it prints as."""
        return _without_floats(self.ops.number(value))

    def of(self, law: Law) -> Element:
        equation = law._polynomial(self, m, z)
        if isinstance(equation, sympy.Expr):
            ((equation, _),) = in_one_ring([], [_without_floats(equation)])
        equation = primitive(equation)
        require("the degree in m", equation.degree(1), MAX_DEGREE + 1)
        return equation

    def of_atoms(self, points: Any, weights: Any) -> Element:
        """m = Σ weight/(point − z) over Σ weight, with the fractions cleared."""
        require("the number of atoms", len(set(points)), MAX_DEGREE)
        merged: dict[Any, Any] = {}
        for (point, weight), count in Counter(zip(points, weights, strict=True)).items():
            key = sympy.cancel(self.exact(point))
            merged[key] = merged.get(key, 0) + count * self.exact(weight)
        terms = [weight / (at - z) for at, weight in merged.items() if sympy.cancel(weight) != 0]
        total = sympy.cancel(sum(merged.values()))
        (top, bottom), *fractions = in_one_ring([], [-m * total, *terms])
        for a, b in fractions:
            top, bottom = times(top, b) + times(a, bottom), times(bottom, b)
        return top

    def without_powers_of_x(self, equation: Element) -> Element:
        return equation.quo_term((equation.ring.gens[0] ** equation.tail_degree(0)).LT)

    def with_z_for_z_squared(self, even: Element) -> Element:
        return even.ring.from_dict({(*p[:2], p[2] // 2, *p[3:]): c for p, c in even.items()})


def _without_floats(number: Any) -> Any:
    return number.xreplace({f: sympy.Rational(str(f)) for f in number.atoms(sympy.Float)})
