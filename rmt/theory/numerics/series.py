"""Truncated power series, as lists of coefficients in any arithmetic."""

import numpy as np

from rmt._common.checks import Floats
from rmt.theory.arithmetic.base import Number

Series = list[Number]
# rows[a][b] multiplies the a-th power of the first variable and the b-th of the second.
DoubleSeries = list[Series]


def integer_power(base: Number, exponent: int) -> Number:
    """By squaring: numpy's `**` calls `pow` for every element."""
    if exponent < 2:
        return base if exponent else 1
    half = integer_power(base * base, exponent // 2)
    return half * base if exponent % 2 else half


def product_term(left: Series, right: Series, n: int, first: int = 0) -> Number:
    """Coefficient n of the product, from `first` on in `left`; absent coefficients are zero."""
    indices = range(max(first, n - len(right) + 1), min(n, len(left) - 1) + 1)
    terms = [left[i] * right[n - i] for i in indices]
    return sum(terms[1:], terms[0]) if terms else 0


def product(left: Series, right: Series, count: int) -> Series:
    """The first `count` coefficients."""
    return [product_term(left, right, n) for n in range(count)]


def stacked_product_term(left: Floats, right: Floats, n: int) -> Floats:
    """`product_term` in one pass, for float arrays whose rows are the coefficients."""
    return np.einsum("ij,ij->j", left[: n + 1], right[n::-1])


def quotient(top: DoubleSeries, lead: Number, falling: DoubleSeries) -> DoubleSeries:
    """top / (lead − falling), where the constant term of `falling` is not read."""
    result: DoubleSeries = []
    for a, top_row in enumerate(top):
        row: Series = []
        for b, term in enumerate(top_row):
            term = term + product_term(falling[0], row, b, first=1)
            for earlier in range(a):
                term = term + product_term(falling[a - earlier], result[earlier], b)
            row.append(term / lead)
        result.append(row)
    return result
