"""Quotients as sympy expressions: sums grouped to be short, and repeated factors named."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator

import sympy

from rmt.symbolic.derived.quotients import Factor, Quotient, Ring, Variable, number, product
from rmt.symbolic.derived.variables import Given
from rmt.theory.arithmetic.base import Number

# A repeated factor is named from this size.
_NAMED_SIZE = 6


class Layout:
    """`write` gives a variable's expression. `definitions` gains the factors that are named."""

    def __init__(
        self, ring: Ring, write: Callable[[Variable], Number], names: Iterator[Number]
    ) -> None:
        self._ring, self._write, self._names = ring, write, names
        self._terms: dict[Factor, list[Quotient]] = {}
        self._uses: Counter[Factor] = Counter()
        self._written: dict[Factor, Number] = {}
        self.definitions: dict[Number, Number] = {}

    def count(self, quotients: Iterable[Quotient]) -> None:
        """Everything is counted before anything is written."""
        for quotient in quotients:
            for factor in quotient.powers:
                self._uses[factor] += 1
                if self._uses[factor] == 1 and not isinstance(factor, Variable):
                    self.count(self._grouped(factor))

    def __call__(self, quotient: Quotient) -> Number:
        coefficient, factors = quotient.coefficient, []
        for factor, k in quotient.powers.items():
            coefficient *= _orientation(factor) ** (k % 2)
            factors.append(self._factor(factor) ** k)
        return sympy.Mul(sympy.Rational(coefficient.numerator, coefficient.denominator), *factors)

    def _factor(self, factor: Factor) -> Number:
        if factor not in self._written:
            if isinstance(factor, Variable):
                value = self._write(factor)
            else:
                sign = number(_orientation(factor))
                value = sympy.Add(*(self(sign * term) for term in self._grouped(factor)))
                if self._uses[factor] > 1 and factor.size >= _NAMED_SIZE and not factor.varies:
                    self.definitions[name := next(self._names)] = value
                    value = name
            self._written[factor] = value
        return self._written[factor]

    def _grouped(self, factor: Factor) -> list[Quotient]:
        """By the powers of whichever variable leaves the least to write."""
        if factor not in self._terms:
            monomials = [
                number(c) * product(x.quotient**k for x, k in powers) for c, powers in factor.terms
            ]
            options = [monomials]
            shared = Counter(x for term in monomials for x in term.powers)
            for x in sorted(factor.variables, key=lambda x: isinstance(x, Given)):
                if shared[x] > 1:
                    terms = self._ring.by_power(factor, x)
                    options.append([c * x.quotient**k for k, c in terms.items()])
            self._terms[factor] = self._flat(min(options, key=lambda o: sum(t.size for t in o)))
        return self._terms[factor]

    def _flat(self, terms: list[Quotient]) -> list[Quotient]:
        flat = []
        for term in terms:
            match list(term.powers.items()):
                case [(factor, 1)] if not isinstance(factor, Variable):
                    flat += [number(term.coefficient) * part for part in self._grouped(factor)]
                case _:
                    flat.append(term)
        return flat


def _orientation(factor: Factor) -> int:
    """A sum is written with the sign that makes it positive at the given values."""
    if isinstance(factor, Variable):
        return 1
    if not factor.varies and abs(factor.value) > 0:
        return 1 if factor.value > 0 else -1
    return 1 if factor.terms[-1][0] > 0 else -1
