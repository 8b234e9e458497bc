"""Truncated Laurent series whose coefficients are rational functions."""

import operator
from collections.abc import Mapping
from dataclasses import dataclass
from functools import reduce

from rmt.theory.arithmetic.base import Number
from rmt.theory.arithmetic.rational import Factored, RationalFunctions, fold
from rmt.theory.numerics.series import product, product_term


class CancelledError(ArithmeticError):
    """Every known term of a divisor cancelled, so the series must start out longer."""


@dataclass(frozen=True)
class Laurent:
    """t^start · (terms[0] + terms[1] t + ...) + O(t^end), where terms[0] is not zero."""

    field: RationalFunctions
    start: int
    terms: list[Factored]

    @classmethod
    def of(
        cls, field: RationalFunctions, start: int, terms: list[Factored], size: int
    ) -> "Laurent":
        """A polynomial, of which `size` coefficients count as known."""
        terms = terms + [field.zero] * (size - len(terms))
        zeros = next((i for i, term in enumerate(terms) if term), len(terms))
        return cls(field, start + zeros, terms[zeros:])

    @property
    def end(self) -> int:
        return self.start + len(self.terms)

    def coefficient(self, power: int) -> Factored:
        return self.terms[power - self.start] if power >= self.start else self.field.zero

    def __add__(self, other: "Laurent") -> "Laurent":
        start, end = min(self.start, other.start), min(self.end, other.end)
        terms = [self.coefficient(n) + other.coefficient(n) for n in range(start, end)]
        return Laurent.of(self.field, start, terms, 0)

    def __mul__(self, other: "Laurent") -> "Laurent":
        size = min(len(self.terms), len(other.terms))
        return Laurent(self.field, self.start + other.start, product(self.terms, other.terms, size))

    def __pow__(self, exponent: int) -> "Laurent":
        return reduce(operator.mul, [self if exponent > 0 else self._inverse()] * abs(exponent))

    def _inverse(self) -> "Laurent":
        if not self.terms:
            raise CancelledError
        terms = [self.terms[0] ** -1]
        for n in range(1, len(self.terms)):
            terms.append(-product_term(self.terms, terms, n, first=1) * terms[0])
        return Laurent(self.field, -self.start, terms)


def substituted(
    field: RationalFunctions, expression: Number, values: Mapping[Number, Laurent], size: int
) -> Laurent:
    """A rational expression at these series, with `size` terms less those that cancel."""
    return fold(expression, lambda atom: Laurent.of(field, 0, [field.of(atom)], size), dict(values))
