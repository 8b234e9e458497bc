"""From a limit's unexpanded expressions to quotients."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from rmt.symbolic.derived.averages import Averages
from rmt.symbolic.derived.quotients import Quotient, Ring, number, product
from rmt.symbolic.derived.variables import Applied, Radical
from rmt.symbolic.derived.witness import Witness
from rmt.theory.cavity.entrywise import Call
from rmt.theory.cavity.expression import Atom, Expression, Radicand, Rational, Sum, atoms_in
from rmt.theory.cavity.graph import reachable
from rmt.theory.cavity.limits import Average

Adder = Callable[[list[Quotient]], Quotient]


class Folding:
    """`add` sums the terms that do not vary along an axis, and may name parts of the result.

    If it `distributes`, a mean is taken term by term, which cancels less and grows more slowly.
    """

    def __init__(self, ring: Ring, witness: Witness) -> None:
        self.ring, self.witness, self.averages = ring, witness, Averages(ring)
        self.add: Adder = ring.total
        self.distributes = False
        self._sums: dict[Any, list[Quotient]] = {}
        self._roots: dict[Atom, Quotient] = {}
        self._known: dict[Any, Quotient] = {}
        self._variables: dict[Any, Quotient] = {}

    def assign(self, roots: Mapping[Any, Quotient]) -> None:
        """Gives these roots values, and forgets all that came after the first of them."""
        first = min((root.serial for root in roots), default=0)
        self._roots |= roots
        self._known = {x: value for x, value in self._known.items() if x.serial < first}
        self._known |= self._roots
        self._sums = {}

    def __call__(self, expression: Expression) -> Quotient:
        def is_new(atom: Any) -> bool:
            return atom not in self._known

        # In the order of their making, so that nothing recurses far.
        for atom in reachable(filter(is_new, atoms_in([expression])), is_new):
            if not atom.varies:
                self._atom(atom)
        return self._product(expression)

    def _product(self, expression: Expression) -> Quotient:
        powers = (self._power(self._atom(atom), k) for atom, k in expression.factors)
        return self.reduced(number(expression.coefficient) * product(powers))

    def _atom(self, atom: Any) -> Quotient:
        if atom not in self._known:
            self._known[atom] = self._folded(atom)
        return self._known[atom]

    def _folded(self, atom: Any) -> Quotient:
        match atom:
            case Sum(terms):
                add = self.ring.total if atom.varies else self.add
                return self.reduced(add(list(map(self._product, terms))))
            case Radicand(base):
                return self._product(base)
            case Average(segment, integrand):
                where = segment, self(segment.length), self.witness.weights(segment)
                parts = self._terms(integrand) if self.distributes else [self._product(integrand)]
                return self.add([term for f in parts for term in self.averages.mean(f, *where)])
            case Call(name, inputs):
                return self._call(name, *map(self._product, inputs))
        return self.witness.quotient(atom)

    def _terms(self, expression: Expression) -> list[Quotient]:
        """Multiplied out along the axis, but not put over one denominator."""
        terms = [number(expression.coefficient)]
        for atom, k in expression.factors:
            if not (isinstance(atom, Sum) and atom.varies and isinstance(k, int) and k > 0):
                factor = self._power(self._atom(atom), k)
                terms = [self.reduced(term * factor) for term in terms]
                continue
            if atom not in self._sums:
                self._sums[atom] = self._collected(x for y in atom.terms for x in self._terms(y))
            for _ in range(k):
                terms = self._collected(x * y for x in terms for y in self._sums[atom])
        return terms

    def _collected(self, terms: Iterable[Quotient]) -> list[Quotient]:
        groups = defaultdict(list)
        for term in map(self.reduced, terms):
            self.ring.spend(1)
            varying = term.part(factor for factor in term.powers if factor.varies)
            groups[varying].append(term / varying)
        return [term for f, c in groups.items() if (term := f * self.add(c))]

    def _variable(self, kind: Any, *fields: Any) -> Quotient:
        if (key := (kind, *fields)) not in self._variables:
            self._variables[key] = kind(*fields).quotient
        return self._variables[key]

    def _call(self, name: str, *inputs: Quotient) -> Quotient:
        if name == "conjugate":
            return inputs[0]
        if name == "log_abs" or (name == "log" and inputs[0].sign > 0):
            # Logarithms of irreducible factors cancel where those of products would not.
            size = abs(inputs[0].coefficient)
            parts = [(factor.quotient, k) for factor, k in inputs[0].powers.items()]
            parts += [(number(size.numerator), 1), (number(size.denominator), -1)]
            return self.ring.total(
                number(k) * self._variable(Applied, "log" if x.sign > 0 else "log_abs", x)
                for x, k in parts
                if x != number(1)
            )
        return self._variable(Applied, name, *inputs)

    def _power(self, base: Quotient, exponent: Rational) -> Quotient:
        if exponent.denominator == 1 or not base:
            return base**exponent.numerator
        positive = [x for x in base.powers if x.is_positive]
        parts = [(x.quotient, base.powers[x]) for x in positive]
        if (rest := base / base.part(positive)) != number(1):
            parts.append((rest, 1))
        roots = (self._variable(Radical, x, exponent.denominator) ** k for x, k in parts)
        return product(roots) ** exponent.numerator

    def reduced(self, quotient: Quotient) -> Quotient:
        """With no power of a radical that reaches its order."""
        for x in reversed(quotient.variables):
            if isinstance(x, Radical) and not all(
                0 <= k < x.order if factor is x else factor.degree(x) < x.order
                for factor, k in quotient.powers.items()
            ):
                quotient = self.ring.substituted(quotient, x, x.base, x.order)
        return quotient
