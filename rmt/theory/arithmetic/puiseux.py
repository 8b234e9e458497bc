"""The series in fractional powers of t > 0 of the positive root v of a polynomial in v and t."""

from itertools import pairwise
from typing import Any

import sympy

from rmt.theory.arithmetic.base import Number
from rmt.theory.arithmetic.limits import TooLongError
from rmt.theory.arithmetic.rational import RationalFunctions, is_rational, sizes

_MAX_WORK = 300_000
# The coefficient of v^i t^j, by (i, j).
Terms = dict[tuple[int, int], Number]


def terms_of(residual: Number, v: Number, t: Number) -> Terms:
    try:
        return sympy.Poly(sympy.together(residual).as_numer_denom()[0], v, t).as_dict()
    except sympy.PolynomialError:
        raise NotImplementedError("a series needs arguments rational in its variable") from None


def leading_balance(terms: Terms) -> tuple[Number, list[Number]]:
    """The power p in v ~ c t^p, and the coefficients, highest first, of a polynomial for c.

    Each edge of Newton's polygon balances some roots. The positive one changes the sign along it.
    """
    hull: list[tuple[int, int]] = []
    for i, j in sorted(dict(sorted(terms, reverse=True)).items()):
        while len(hull) > 1 and _slope(*hull[-2:]) >= _slope(hull[-1], (i, j)):
            hull.pop()
        hull.append((i, j))
    for left, right in pairwise(hull):
        if sympy.factor(terms[left] * terms[right]).is_negative:
            slope = _slope(left, right)
            edge = [(i, left[1] + slope * (i - left[0])) for i in range(right[0], left[0] - 1, -1)]
            return -slope, [terms.get(point, sympy.S.Zero) for point in edge]
    raise NotImplementedError(
        "the limit depends on the other symbols, as on which side of 1 a ratio is; give them "
        "values, or signs as in ratio = 1 + a positive symbol"
    )


def _slope(left: tuple[int, int], right: tuple[int, int]) -> Number:
    return sympy.Rational(right[1] - left[1], right[0] - left[0])


def coefficients(terms: Terms, power: Number, first: Number, count: int) -> list[Number]:
    """c₀, c₁, ... in v = t^power Σ cₙ t^(n/q), where q is the denominator of `power`."""
    stand_ins: dict[Number, Number] = {}

    def rational(value: Number) -> Number:
        if is_rational(sizes(value)):
            return value
        if value.is_Add or value.is_Mul or (value.is_Pow and value.exp.is_Integer):
            return value.func(*map(rational, value.args))
        return stand_ins.setdefault(value, sympy.Dummy())

    lowest = min(i * power.p + j * power.q for i, j in terms)
    shifted = {(i, i * power.p + j * power.q - lowest): rational(c) for (i, j), c in terms.items()}
    start = first if first.is_Rational else stand_ins.setdefault(first, sympy.Dummy())
    field = RationalFunctions(sympy.Tuple(start, *shifted.values()).free_symbols, _MAX_WORK)
    try:
        found = _solved(field, shifted, start, count)
    except TooLongError as error:
        raise NotImplementedError(str(error)) from None
    values = {symbol: value for value, symbol in stand_ins.items()}
    return [field.expression(c).xreplace(values) for c in found]


def _solved(field: RationalFunctions, terms: Terms, start: Number, count: int) -> list[Any]:
    slope = sum(i * c * start ** (i - 1) for (i, j), c in terms.items() if i and not j)
    gain, found = -(field.of(slope) ** -1), [field.of(start)]
    # powers[i][n] multiplies the n-th power of the variable in vⁱ.
    powers = [[field.of(start**i)] for i in range(max(terms)[0] + 1)]

    def fill(n: int) -> None:
        powers[0][n:] = [field.zero]
        for lower, row in pairwise(powers):
            row[n:] = [sum((lower[k] * found[n - k] for k in range(n + 1)), field.zero)]

    for n in range(1, count):
        found.append(field.zero)
        fill(n)
        parts = (field.of(c) * powers[i][n - j] for (i, j), c in terms.items() if j <= n)
        found[n] = gain * sum(parts, field.zero)
        fill(n)
    return found
