"""Picks the factor of a resultant that a law's transform satisfies."""

import random
from typing import Any

import sympy

from rmt._common.domains import COMPLEX
from rmt.errors import AccuracyError
from rmt.symbolic.polynomial_ring import Element, m, primitive, z
from rmt.theory.arithmetic.floats import FLOATS
from rmt.theory.arithmetic.precision import current_context, working_digits
from rmt.theory.laws.base import Law

_DIGITS = 120


def own_factor(law: Law, polynomial: Element) -> Element:
    factors = [f for f, _ in primitive(polynomial).factor_list()[1] if f.degree(1) > 0]
    draw = random.Random(0)
    values = {s: sympy.Rational(draw.randrange(10**8, 10**9), 10**9 + 7) for s in law._symbols}
    for attempt in range(4):
        if len(factors) > 1:
            with working_digits(_DIGITS):
                point, value, error = _sample(law, values, attempt)
                factors = [f for f in factors if _distance(f, values, value, point) < error]
    if len(factors) != 1:
        raise AccuracyError("the resultant's factors cannot be told apart; use stieltjes(z)")
    return factors[0]


def _number(expression: Any, values: dict[Any, Any]) -> Any:
    return current_context().mpc(*sympy.N(expression.subs(values), _DIGITS).as_real_imag())


def _sample(law: Law, values: dict[Any, Any], attempt: int) -> tuple[Any, Any, Any]:
    """A point, the transform there, and a bound on its relative error."""
    mp = current_context()
    if not values:
        near = complex(0.37, 0.61) * (law._radius or 1) / 3**attempt
        value = FLOATS.run(
            lambda p: law._resolvent(FLOATS, p, 1), FLOATS.argument("z", near, COMPLEX)
        )
        return mp.mpc(near), mp.mpc(complex(value)), 1e-9
    count = 2 * attempt + 2
    moments = [1, *(_number(moment, values) for moment in law.moments(count))]
    far = mp.mpf(10) ** 12 * (max(abs(moments[k]) ** (1 / k) for k in range(1, count + 1)) or 1)
    return far, -mp.polyval(moments[::-1], 1 / far) / far, mp.mpf(10) ** (-12 * count - 3)


def _distance(factor: Element, values: dict[Any, Any], value: Any, point: Any) -> Any:
    """Newton's estimate of the relative distance to the nearest root in m."""
    mp = current_context()
    at = [_number(name, {**values, m: 0, z: 0}) for name in factor.ring.symbols[3:]]
    terms = [
        (powers[1], int(c) * mp.fprod(map(pow, [value, point, *at], powers[1:])))
        for powers, c in factor.items()
    ]
    slope = abs(sum(k * term for k, term in terms))
    return abs(sum(term for _, term in terms)) / slope if slope else mp.inf
