"""Signs that follow from sympy's assumptions, once an expression is written to show them."""

import sympy

from rmt.theory.arithmetic.base import Number
from rmt.theory.arithmetic.rational import is_rational, length, sizes

_MAX_LENGTH_TO_FACTOR = 400


def known_sign(value: Number) -> int | None:
    """None unless it is the same at every value of the symbols."""
    if value.is_zero or value.is_positive or value.is_negative:
        return 0 if value.is_zero else 1 if value.is_positive else -1
    if length(value) > _MAX_LENGTH_TO_FACTOR or not is_rational(sizes(value)):
        return None
    sign = sympy.sign(sympy.Mul(*map(_sign_of_power, sympy.Mul.make_args(sympy.factor(value)))))
    return int(sign) if sign.is_Integer else None


def _sign_of_power(factor: Number) -> Number:
    """In powers of λ, (λ + r − 1)² + 4λ shows that it is positive."""
    base, power = factor.as_base_exp()
    for symbol in sympy.ordered(base.free_symbols):
        if (sign := sympy.sign(sympy.collect(base, symbol, sympy.factor))).is_Integer:
            return sign**power
    return factor


def surd_sign(plain: Number, rooted: Number, square: Number) -> int | None:
    """Of plain + rooted · √square, for a positive `square`."""
    first, second = known_sign(plain), known_sign(rooted)
    if first == second or second == 0:
        return first
    return {1: first, -1: second}.get(known_sign(plain**2 - rooted**2 * square) or 0)
