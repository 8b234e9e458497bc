"""Maps between sequences of moments and cumulants, each a list from order 1.

None of them divides, so they serve polynomials and laws of mean zero. theory/algebra.md has the
formulas.
"""

from collections.abc import Callable
from itertools import accumulate, repeat
from math import comb
from operator import mul

from rmt.theory.arithmetic.base import Number
from rmt.theory.numerics.series import Series

# The sum of the products of two lists, as far as the shorter goes.
Dot = Callable[[Series, Series], Number]


class Powers:
    """The powers of a series with no constant term, which arrives one coefficient at a time."""

    def __init__(self, dot: Dot) -> None:
        self.dot = dot
        # rows[j] is the power j + 1, from its leading term on.
        self.rows: list[Series] = [[]]

    def higher(self) -> Series:
        """The next coefficient, n, of the powers 2, ..., n. These do not depend on the series'."""
        first = self.rows[0]
        if first:
            self.rows.append([])
        column: Series = []
        for lower, row in reversed(list(zip(self.rows, self.rows[1:], strict=False))):
            row.append(self.dot(first, lower[::-1]))
            column.insert(0, row[-1])
        return column

    def append(self, term: Number) -> None:
        self.rows[0].append(term)

    def column(self, term: Number) -> Series:
        """Take the next coefficient, n, and give that of the powers 1, ..., n."""
        higher = self.higher()
        self.append(term)
        return [term, *higher]


def powers_of(base: Number, count: int) -> Series:
    """The powers 0, ..., count − 1."""
    return list(accumulate(repeat(base, count - 1), mul, initial=1))


def dilated(terms: Series, factor: Number, first: int = 1) -> Series:
    """The terms times rising powers of `factor`, from the power `first`."""
    powers = powers_of(factor, len(terms) + first)[first:]
    return [term * power for term, power in zip(terms, powers, strict=False)]


def _partitions(dot: Dot, n: int, column: Series, weights: Series, first: int) -> Number:
    """The sum over non-crossing partitions of n points into `first` or more blocks."""
    counted = [term * comb(n + 1, j) for j, term in enumerate(column, start=first)]
    return dot(counted, weights)


def moments_from_cumulants(dot: Dot, terms: Series, ratio: Number, unit: Number) -> Series:
    """The moments for the cumulants ratio · terms, over the ratio: those of a sample covariance."""
    powers, ratios = Powers(dot), powers_of(ratio, len(terms))
    return [
        _partitions(dot, n, powers.column(term), ratios, 1) * (unit / (n + 1))
        for n, term in enumerate(terms, start=1)
    ]


def cumulants_from_moments(dot: Dot, moments: Series, ratio: Number, unit: Number) -> Series:
    """The inverse of `moments_from_cumulants`."""
    powers, ratios = Powers(dot), powers_of(ratio, len(moments))[1:]
    for n, moment in enumerate(moments, start=1):
        powers.append(moment - _partitions(dot, n, powers.higher(), ratios, 2) * (unit / (n + 1)))
    return powers.rows[0]


def shifted(dot: Dot, moments: Series, offset: Number) -> Series:
    """The moments of X + offset."""
    offsets = powers_of(offset, len(moments) + 1)
    return [
        dot([term * comb(n, j) for j, term in enumerate([1, *moments[:n]])], offsets[n::-1])
        for n in range(1, len(moments) + 1)
    ]


def _boolean_cumulants(dot: Dot, moments: Series) -> Series:
    cumulants: Series = []
    for moment in moments:
        cumulants.append(moment - dot(cumulants[::-1], moments))
    return cumulants


def product_moments(dot: Dot, first: Series, second: Series) -> Series:
    """Those of a free product, from the series of its two subordination functions."""
    a, b = _boolean_cumulants(dot, first), _boolean_cumulants(dot, second)
    in_first, in_second, next_first, next_second = Powers(dot), Powers(dot), b[0], a[0]
    cumulants: Series = []
    moments: Series = []
    for _ in first:
        left, right = in_first.column(next_first), in_second.column(next_second)
        next_first, next_second = dot(b[1:], right), dot(a[1:], left)
        cumulants.append(dot(a, left))
        moments.append(cumulants[-1] + dot(moments[::-1], cumulants))
    return moments
