"""Rational functions kept as products of polynomials.

The formulas divide by the same few polynomials again and again. Trial division by those cancels
them, where a gcd at every step would take seconds.
"""

import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from typing import Any

import sympy
from sympy.polys.euclidtools import dmp_primitive
from sympy.polys.factortools import dmp_zz_wang

from rmt.theory.arithmetic.base import Number
from rmt.theory.arithmetic.limits import TooLongError

Polynomial = Any

# Past these, a full factorisation can take seconds.
_MAX_TERMS_TO_FACTOR, _MAX_DEGREE_TO_FACTOR, _MAX_SYMBOLS_TO_FACTOR = 24, 12, 6
# A factorisation starts by seeking a prime above the coefficients.
MAX_TO_FACTOR = 10**100
_EVALUATION_RANGE = 10_000


def fold(expression: Number, leaf: Callable[[Number], Any], known: dict[Number, Any]) -> Any:
    """A rational expression in another arithmetic, each shared part once. Extends `known`."""
    if expression not in known:
        if expression.is_Add or expression.is_Mul:
            parts = [fold(part, leaf, known) for part in expression.args]
            known[expression] = reduce(operator.add if expression.is_Add else operator.mul, parts)
        elif expression.is_Pow:
            known[expression] = fold(expression.base, leaf, known) ** int(expression.exp)
        else:
            known[expression] = leaf(expression)
    return known[expression]


def sizes(expression: Number) -> dict[Number, int]:
    """Each distinct subexpression, with the number of nodes that it prints."""
    found: dict[Number, int] = {}
    pending = [expression]
    while pending:
        if missing := [part for part in pending[-1].args if part not in found]:
            pending += missing
        else:
            node = pending.pop()
            found[node] = 1 + sum(found[part] for part in node.args)
    return found


def length(expression: Number) -> int:
    return sizes(expression)[expression]


def is_rational(nodes: Iterable[Number]) -> bool:
    return all(
        node.exp.is_Integer
        if node.is_Pow
        else node.is_Add or node.is_Mul or node.is_Rational or node.is_Symbol
        for node in nodes
    )


@dataclass(frozen=True, eq=False)
class Factored:
    field: "RationalFunctions"
    constant: Fraction
    powers: dict[Polynomial, int]

    def __bool__(self) -> bool:
        return bool(self.constant)

    def __neg__(self) -> "Factored":
        return Factored(self.field, -self.constant, self.powers)

    def __mul__(self, other: "Factored") -> "Factored":
        if not (self and other):
            return self.field.zero
        powers = dict(self.powers)
        for factor, power in other.powers.items():
            if total := powers.pop(factor, 0) + power:
                powers[factor] = total
        return Factored(self.field, self.constant * other.constant, powers)

    def __pow__(self, exponent: int) -> "Factored":
        base = self.field.as_divisor(self) if exponent < 0 else self
        powers = {factor: power * exponent for factor, power in base.powers.items() if exponent}
        return Factored(self.field, base.constant**exponent, powers)

    def __add__(self, other: "Factored") -> "Factored":
        if not (self and other):
            return self or other
        field, denominator = self.field, self.constant.denominator * other.constant.denominator
        lowest = {
            factor: min(self.powers.get(factor, 0), other.powers.get(factor, 0))
            for factor in self.powers | other.powers
        }

        def rest(term: Factored) -> Polynomial:
            powers = {f: term.powers.get(f, 0) - power for f, power in lowest.items()}
            return field.expanded(powers) * int(term.constant * denominator)

        common = Factored(field, Fraction(1, denominator), {f: n for f, n in lowest.items() if n})
        return common * field.split(rest(self) + rest(other))


class RationalFunctions:
    """Of these symbols. Raises TooLongError after `most_work` products of two terms."""

    def __init__(self, symbols: Iterable[Number], most_work: int) -> None:
        self.symbols = list(sympy.ordered(symbols)) or [sympy.Dummy()]
        self.ring = sympy.polys.rings.PolyRing(self.symbols, sympy.ZZ)
        self.zero = Factored(self, Fraction(0), {})
        self._most_work, self._work = most_work, 0
        self._point = [1009 + 74 * i * (i + 2) for i in range(len(self.symbols))]
        # Each with its value at `_point`, which must divide that of any multiple.
        self._divisors: dict[Polynomial, int] = {}
        self._known: dict[Number, Factored] = {}

    def of(self, expression: Number) -> Factored:
        return fold(expression, self._leaf, self._known)

    def _leaf(self, atom: Number) -> Factored:
        if atom.is_Rational:
            return Factored(self, Fraction(atom.p, atom.q), {})
        return Factored(self, Fraction(1), {self.ring.gens[self.symbols.index(atom)]: 1})

    def _spend(self, work: int) -> None:
        self._work += work
        if self._work > self._most_work:
            raise TooLongError(f"it takes over {self._most_work:,} products of terms")

    def expanded(self, powers: dict[Polynomial, int]) -> Polynomial:
        product = self.ring.one
        for factor in sorted(powers, key=len):
            is_monomial = len(factor) == 1
            for part in [factor ** powers[factor]] if is_monomial else [factor] * powers[factor]:
                self._spend(len(product) * len(part))
                product = product * part
        return product

    def _value(self, polynomial: Polynomial) -> int:
        return sum(
            reduce(operator.mul, map(pow, self._point, monomial), coefficient)
            for monomial, coefficient in polynomial.items()
        )

    def split(self, polynomial: Polynomial) -> Factored:
        """Take out the content, the powers of symbols, and whatever has been divided by."""
        if not polynomial:
            return self.zero
        content = int(polynomial.content()) * (1 if polynomial.LC > 0 else -1)
        shared = tuple(map(min, zip(*polynomial, strict=True)))
        powers = {x: n for x, n in zip(self.ring.gens, shared, strict=True) if n}
        rest = polynomial.quo_term((shared, content))
        value = self._value(rest)
        for divisor, its_value in self._divisors.items():
            while its_value and value % its_value == 0 and not rest.is_ground:
                self._spend(len(rest) * (len(divisor) + len(rest) // 20))
                quotient, remainder = rest.div(divisor)
                if remainder:
                    break
                rest, value = quotient, value // its_value
                powers[divisor] = powers.get(divisor, 0) + 1
        # A copy, because sympy's division leaves a stale hash on its quotient.
        return Factored(self, Fraction(content), powers | ({} if rest == 1 else {rest.copy(): 1}))

    def _refined(self, value: Factored) -> Factored:
        """With each short factor made irreducible."""
        result = Factored(self, value.constant, {})
        for whole, power in value.powers.items():
            for factor, count in self.split(whole).powers.items():
                for part, times in self._irreducibles(factor):
                    result *= Factored(self, Fraction(1), {part: power * count * times})
        return result

    def _irreducibles(self, factor: Polynomial) -> list[tuple[Polynomial, int]]:
        degrees = [degree for degree in factor.degrees() if degree]
        is_short = (
            len(factor) <= _MAX_TERMS_TO_FACTOR
            and 1 < sum(degrees) <= _MAX_DEGREE_TO_FACTOR
            and len(degrees) <= _MAX_SYMBOLS_TO_FACTOR
            and factor.max_norm() <= MAX_TO_FACTOR
        )
        if factor in self._divisors or not is_short:
            return [(factor, 1)]
        used = [x for x, degree in zip(self.symbols, factor.degrees(), strict=True) if degree]
        parts = _factor_list(factor.set_ring(self.ring.clone(symbols=tuple(used))))
        return [((f if f.LC > 0 else -f).set_ring(self.ring), n) for f, n in parts]

    def as_divisor(self, value: Factored) -> Factored:
        """`value`, whose factors later sums are tried against."""
        if all(len(factor) == 1 or factor in self._divisors for factor in value.powers):
            return value
        value = self._refined(value)
        self._divisors |= {f: self._value(f) for f in value.powers if len(f) > 1}
        return value

    def expression(self, value: Factored) -> Number:
        """Factored, with each long factor in powers of the symbol that makes it shortest."""
        return self._product(self._refined(value), self._shortest)

    def _product(self, value: Factored, spell: Callable[[Polynomial], Number]) -> Number:
        factors = [spell(factor) ** power for factor, power in value.powers.items()]
        constant = sympy.Rational(value.constant.numerator, value.constant.denominator)
        return sympy.Mul(constant, *factors)

    def _shortest(self, factor: Polynomial) -> Number:
        used = [i for i, degree in enumerate(factor.degrees()) if degree]
        if len(factor) <= 3 or len(used) == 1:
            return factor.as_expr()
        groups = min((self._by_powers(factor, i) for i in used), key=_terms_in)
        if len(factor) <= _MAX_TERMS_TO_FACTOR:
            groups = [self._refined(group) for group in groups]
        return sympy.Add(*(self._product(group, self._shortest) for group in groups))

    def _by_powers(self, factor: Polynomial, index: int) -> list[Factored]:
        groups: dict[int, dict[Any, int]] = {}
        for monomial, coefficient in factor.items():
            groups.setdefault(monomial[index], {})[monomial] = coefficient
        return [self.split(self.ring.from_dict(terms)) for terms in groups.values()]


def _factor_list(polynomial: Polynomial) -> list[tuple[Polynomial, int]]:
    """Wang's algorithm, at seeded points from a wide range.

    sympy's `factor_list` draws them from −1, 0 and 1. There a polynomial often splits by accident,
    and lifting the false factors can take minutes.
    """
    ring, level = polynomial.ring, polynomial.ring.ngens - 1
    if not level or polynomial.is_ground:
        return polynomial.factor_list()[1]
    content, primitive = dmp_primitive(polynomial.to_dense(), level, ring.domain)
    found = [(f.set_ring(ring), n) for f, n in _factor_list(ring.drop(0).from_list(content))]
    for part, times in ring.from_list(primitive).sqf_list()[1]:
        dense = (part if part.LC > 0 else -part).to_dense()
        factors = dmp_zz_wang(dense, level, ring.domain, mod=_EVALUATION_RANGE, seed=0)
        found += [(ring.from_list(factor), times) for factor in factors]
    return found


def _terms_in(groups: list[Factored]) -> int:
    return sum(len(factor) for group in groups for factor in group.powers)
