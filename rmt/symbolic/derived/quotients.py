"""Rational functions as products of irreducible polynomials, so that equal ones look equal."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from itertools import count
from typing import Any

from flint import fmpz_mpoly_ctx

_serials = count()
# A sum that cancels to this share of its terms, at the given values, may be zero.
_CANCELLED = 1e-8
# In the terms of one sum.
_MAX_FACTORS = 100
# The variables of a polynomial that is linear in none, and is searched for factors.
_MAX_SEARCHED = 10


class TooLarge(Exception):
    """A polynomial, or the work so far, has passed its limit."""


class Factor:
    """An irreducible polynomial in `variables`, which are in the order of their making."""

    def __init__(self, variables: tuple["Variable", ...], polynomial: Any) -> None:
        self.variables, self.polynomial, self.serial = variables, polynomial, next(_serials)

    @property
    def quotient(self) -> "Quotient":
        return Quotient(Fraction(1), {self: 1})

    @cached_property
    def terms(self) -> list[tuple[int, list[tuple["Variable", int]]]]:
        return [
            (int(c), [(x, int(k)) for x, k in zip(self.variables, powers, strict=True) if k])
            for powers, c in self.polynomial.terms()
        ]

    @cached_property
    def varies(self) -> bool:
        return any(x.varies for x in self.variables)

    @cached_property
    def is_positive(self) -> bool:
        """Evidently so: no term is negative."""
        return all(
            c > 0 and all(x.is_positive or k % 2 == 0 for x, k in powers)
            for c, powers in self.terms
        )

    @cached_property
    def size(self) -> int:
        """The symbols and numbers that it takes to write out."""
        if len(self.polynomial) > 200:
            return len(self.polynomial) * len(self.variables)
        return sum(len(powers) or 1 for _, powers in self.terms)

    @cached_property
    def value(self) -> Any:
        """At the given values: 0 where it cancels, and nan where there are none."""
        terms = [c * math.prod(x.value**k for x, k in powers) for c, powers in self.terms]
        return sum(terms) * (abs(sum(terms)) > _CANCELLED * sum(map(abs, terms)))

    def degree(self, x: "Variable") -> int:
        return int(self.polynomial.degrees()[self.variables.index(x)]) if x in self.variables else 0


class Variable(Factor):
    """It stands for a function of its `arguments`, and `inside` has every variable in them."""

    def __init__(self, *arguments: "Quotient") -> None:
        super().__init__((self,), _context(1).gen(0))
        self.arguments = arguments
        direct = {x for argument in arguments for x in argument.variables}
        self.inside: set[Variable] = direct.union(*(x.inside for x in direct))
        self.varies, self.is_positive = any(x.varies for x in direct), False


@dataclass(frozen=True)
class Quotient:
    coefficient: Fraction
    powers: Mapping[Factor, int] = field(default_factory=dict)

    def __hash__(self) -> int:
        return hash((self.coefficient, frozenset(self.powers.items())))

    def __bool__(self) -> bool:
        return bool(self.coefficient)

    def __neg__(self) -> "Quotient":
        return Quotient(-self.coefficient, self.powers)

    def __mul__(self, other: "Quotient") -> "Quotient":
        if not (self and other):
            return ZERO
        powers = dict(self.powers)
        for factor, k in other.powers.items():
            if total := powers.pop(factor, 0) + k:
                powers[factor] = total
        return Quotient(self.coefficient * other.coefficient, powers)

    def __truediv__(self, other: "Quotient") -> "Quotient":
        return self * other**-1

    def __pow__(self, n: int) -> "Quotient":
        return Quotient(self.coefficient**n, {f: k * n for f, k in self.powers.items() if n})

    @property
    def variables(self) -> list[Variable]:
        return in_order({x for factor in self.powers for x in factor.variables})

    @property
    def size(self) -> int:
        return sum(factor.size for factor in self.powers) or 1

    @property
    def sign(self) -> int:
        """0 unless it is evident."""
        is_evident = all(f.is_positive or k % 2 == 0 for f, k in self.powers.items())
        return is_evident * ((self.coefficient > 0) - (self.coefficient < 0))

    @property
    def value(self) -> Any:
        return float(self.coefficient) * math.prod(f.value**k for f, k in self.powers.items())

    def part(self, factors: Iterable[Factor]) -> "Quotient":
        """These factors alone, with their powers."""
        return Quotient(Fraction(1), {factor: self.powers[factor] for factor in factors})

    def depends_on(self, variables: Collection[Variable]) -> bool:
        return any(x in variables or not x.inside.isdisjoint(variables) for x in self.variables)


def number(value: int | Fraction) -> Quotient:
    return Quotient(Fraction(value))


ZERO, ONE = number(0), number(1)


def product(quotients: Iterable[Quotient]) -> Quotient:
    return math.prod(quotients, start=ONE)


def in_order(factors: Iterable[Any]) -> list[Any]:
    return sorted(factors, key=lambda factor: factor.serial)


def _context(variables: int) -> Any:
    return fmpz_mpoly_ctx.get(("x", max(variables, 1)), "lex")


class Ring:
    """Adds quotients. No polynomial may pass `max_terms`, and `work` counts down their terms."""

    def __init__(self, max_terms: int, work: int) -> None:
        self.max_terms, self.work = max_terms, work
        self._factors: dict[Any, Factor] = {}

    def total(self, quotients: Iterable[Quotient]) -> Quotient:
        terms = [term for term in quotients if term]
        if len(terms) < 2:
            return terms[0] if terms else ZERO
        factors = dict.fromkeys(factor for term in terms for factor in term.powers)
        if len(factors) > _MAX_FACTORS:
            raise TooLarge
        least = {factor: min(term.powers.get(factor, 0) for term in terms) for factor in factors}
        common = Quotient(
            Fraction(1, math.lcm(*(term.coefficient.denominator for term in terms))),
            {factor: k for factor, k in least.items() if k},
        )
        terms = [term / common for term in terms]
        variables = in_order({x for term in terms for f in term.powers for x in f.variables})
        first, *others = (self._expanded(term, variables) for term in terms)
        return common * self._factored(sum(others, first), variables)

    def coefficients(
        self, polynomial: Quotient, chosen: Collection[Variable]
    ) -> dict[Quotient, Quotient]:
        """By monomial in the `chosen` variables."""
        inner = polynomial.part(
            f for f in polynomial.powers if any(x in chosen for x in f.variables)
        )
        variables, outer = inner.variables, polynomial / inner
        if not variables:
            return {ONE: outer}
        places = [i for i, x in enumerate(variables) if x in chosen]
        groups: dict[Any, Any] = defaultdict(dict)
        for powers, c in self._expanded(inner, variables).terms():
            rest = tuple(0 if i in places else k for i, k in enumerate(powers))
            groups[tuple((variables[i], int(powers[i])) for i in places if powers[i])][rest] = c
        context = _context(len(variables))
        return {
            Quotient(Fraction(1), dict(monomial)): outer
            * self._factored(context.from_dict(terms), variables)
            for monomial, terms in groups.items()
        }

    def by_power(self, factor: Factor, x: Variable) -> dict[int, Quotient]:
        found = self.coefficients(factor.quotient, [x])
        return {monomial.powers.get(x, 0): c for monomial, c in found.items()}

    def substituted(self, quotient: Quotient, x: Variable, value: Quotient, n: int = 1) -> Quotient:
        """With `value` for xⁿ, but not inside other variables."""
        result = Quotient(quotient.coefficient)
        for factor, power in quotient.powers.items():
            if factor is x:
                result *= value ** (power // n) * x.quotient ** (power % n)
            elif factor.degree(x) >= n:
                terms = self.by_power(factor, x).items()
                parts = (c * value ** (k // n) * x.quotient ** (k % n) for k, c in terms)
                result *= self.total(parts) ** power
            else:
                result *= factor.quotient**power
        return result

    def unfactored(self, polynomial: Quotient) -> Factor:
        """A product as one polynomial, though it is not irreducible."""
        variables = polynomial.variables
        return self._interned(self._expanded(polynomial, variables), variables)

    def spend(self, terms: int) -> None:
        self.work -= terms
        if terms > self.max_terms or self.work < 0:
            raise TooLarge

    def _expanded(self, quotient: Quotient, variables: list[Variable]) -> Any:
        context, places = _context(len(variables)), {x: i for i, x in enumerate(variables)}
        result = context.constant(int(quotient.coefficient))
        for factor, power in quotient.powers.items():
            if isinstance(factor, Variable):
                result *= context.gen(places[factor]) ** power
                continue
            mapping = {i: places[x] for i, x in enumerate(factor.variables)}
            polynomial = factor.polynomial.project_to_context(context, mapping)
            for _ in range(power):
                result *= polynomial
                self.spend(len(result))
        return result

    def _factored(self, polynomial: Any, variables: list[Variable]) -> Quotient:
        # Each factorisation has a fixed cost too.
        self.work -= 20
        self.spend(len(polynomial))
        if polynomial.total_degree() > self.max_terms // 20:
            raise TooLarge
        found = ONE
        # flint can search for minutes among many variables, even in a few dozen terms. Where one
        # of them is linear, a gcd leaves a part that is irreducible.
        while 1 in (degrees := polynomial.degrees()):
            common = polynomial.gcd(polynomial.derivative(degrees.index(1)))
            common *= 1 if polynomial.leading_coefficient() > 0 else -1
            found *= self._interned(polynomial / common, variables).quotient
            polynomial = common
        if (
            sum(k > 0 for k in (polynomial / (polynomial.term_content() or 1)).degrees())
            > _MAX_SEARCHED
        ):
            raise TooLarge
        content, factors = polynomial.factor()
        powers = {self._interned(factor, variables): int(k) for factor, k in factors}
        return found * Quotient(Fraction(int(content)), powers)

    def _interned(self, polynomial: Any, variables: list[Variable]) -> Factor:
        places = [i for i, degree in enumerate(polynomial.degrees()) if degree]
        if len(polynomial) == polynomial.total_degree() == 1:
            return variables[places[0]]
        used = tuple(variables[i] for i in places)
        mapping = {place: i for i, place in enumerate(places)}
        polynomial = polynomial.project_to_context(_context(len(used)), mapping)
        if (key := (used, str(polynomial))) not in self._factors:
            self._factors[key] = Factor(used, polynomial)
        return self._factors[key]
