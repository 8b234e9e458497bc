"""Substitution and elimination in integer polynomials, within limits on their size."""

import math
from functools import lru_cache
from typing import Any

import sympy

from rmt.errors import InputError
from rmt.theory.arithmetic.rational import is_rational, sizes

m, z = sympy.symbols("m z")
x = sympy.Dummy("x")

MAX_DEGREE = 100
MAX_ELIMINATED_DEGREE = 9
# Products of two terms in one multiplication, and terms in a result.
_MAX_PRODUCTS, _MAX_TERMS = 300_000, 20_000
# The terms that a resultant would have if none were zero.
_MAX_DENSE_TERMS = 20_000

Element = Any


def require(what: str, size: int, most: int) -> None:
    if size > most:
        raise InputError(
            f"the polynomial is too large: {what} would be {size:,}, past the limit of {most:,}; "
            "stieltjes(z), pdf(x) and moments(k) work without it"
        )


def times(a: Element, b: Element) -> Element:
    require("the products of terms in one step", len(a) * len(b), _MAX_PRODUCTS)
    product = a * b
    require("the number of terms", len(product), _MAX_TERMS)
    return product


@lru_cache(32)
def _ring(names: frozenset[Any]) -> Any:
    """Making one costs more than a short polynomial does."""
    return sympy.ring([x, m, z, *sympy.ordered(names - {x, m, z})], sympy.ZZ)[0]


def in_one_ring(polynomials: list[Element], values: list[Any]) -> list[Any]:
    """The polynomials, then each value as a numerator and a denominator."""
    parts = [part for value in values for part in sympy.together(value).as_numer_denom()]
    names = {name for p in polynomials for name in p.ring.symbols}
    nodes = [node for part in parts for node in sizes(part)]
    if is_rational(nodes) and all(node.is_Integer for node in nodes if node.is_Rational):
        ring = _ring(frozenset(names.union(node for node in nodes if node.is_Symbol)))
        moved = [ring.from_expr(part) for part in parts]
    else:  # sympy must expand the parts to find which irrational numbers serve as variables
        found, elements = sympy.sring([m, *parts], domain=sympy.ZZ)
        ring = _ring(frozenset(names.union(found.symbols)))
        moved = [element.set_ring(ring) for element in elements[1:]]
    pairs = zip(moved[::2], moved[1::2], strict=True)
    return [*(p.set_ring(ring) for p in polynomials), *pairs]


def substituted(polynomial: Element, new_m: Any, new_z: Any) -> Element:
    """The numerator of L(new_m, new_z)."""
    polynomial, for_m, for_z = in_one_ring([polynomial], [new_m, new_z])

    def horner(coefficients: list[Element], top: Element, bottom: Element) -> Element:
        total, power = coefficients[-1], bottom.ring.one
        for coefficient in coefficients[-2::-1]:
            power = times(power, bottom)
            total = times(total, top) + times(coefficient, power)
        return total

    rows = [polynomial.coeff_wrt(1, i) for i in range(polynomial.degree(1) + 1)]
    degrees = range(polynomial.degree(2) + 1)
    return horner([horner([row.coeff_wrt(2, j) for j in degrees], *for_z) for row in rows], *for_m)


def without(polynomial: Element, value: Any) -> Element:
    """With every factor of the value's numerator divided out."""
    polynomial, (top, _) = in_one_ring([polynomial], [value])
    for factor, _ in top.factor_list()[1]:
        while factor.degree(1) > 0 and (quotient := _quotient(polynomial, factor)) is not None:
            polynomial = quotient
    return polynomial


def _quotient(polynomial: Element, factor: Element) -> Element | None:
    """Long division in m, a row at a time: sympy's is quadratic in the number of terms."""
    degree, quotient = factor.degree(1), polynomial.ring.zero
    lead = factor.coeff_wrt(1, degree)
    while (top := polynomial.degree(1)) >= degree:
        row, rest = divmod(polynomial.coeff_wrt(1, top), lead)
        if rest:
            return None
        row *= polynomial.ring.gens[1] ** (top - degree)
        quotient, polynomial = quotient + row, polynomial - row * factor
    return None if polynomial else quotient


def primitive(polynomial: Element, variable: int = 1) -> Element:
    """Without the factors that are free of the variable, m by default."""
    rows = (polynomial.coeff_wrt(variable, i) for i in range(polynomial.degree(variable) + 1))
    content, *others = sorted(filter(None, rows), key=len)
    for row in others:
        content = content.gcd(row)
    if len(content) == 1:
        polynomial = polynomial.quo_term(content.LT)
    else:
        polynomial = _quotient(polynomial, content)
    return polynomial if polynomial.LC > 0 else -polynomial


def eliminated(first: Element, second: Element) -> Element:
    """The resultant in x."""
    first, second = (primitive(p, 0) for p in in_one_ring([first, second], []))
    a, b = first.degrees(), second.degrees()
    size = math.prod(1 + a[0] * j + b[0] * i for i, j in zip(a[1:], b[1:], strict=True))
    require("the degree of the elimination", a[0] * b[0], MAX_ELIMINATED_DEGREE)
    require("the bound on a resultant's terms", size, _MAX_DENSE_TERMS)
    return first.resultant(second).set_ring(first.ring)
