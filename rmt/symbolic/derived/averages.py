"""Means of rational functions of profiles, in a basis of few integrals.

For a denominator d = a + bs the basis has the powers of the share bs/d, and the moments of s.
Two denominators are never split apart, which would divide by the difference of their roots.
"""

from functools import cached_property
from typing import Any

from rmt.symbolic.derived.quotients import ONE, Factor, Quotient, Ring, Variable, in_order, product
from rmt.symbolic.derived.variables import Integral
from rmt.theory.cavity.spaces import Segment


def _divides(part: Quotient, monomial: Quotient) -> bool:
    return all(monomial.powers.get(x, 0) >= k for x, k in part.powers.items())


class _Denominator:
    """`terms` has the coefficient of each monomial in the profiles."""

    def __init__(self, ring: Ring, factor: Factor) -> None:
        self.quotient = factor.quotient
        self.terms = ring.coefficients(self.quotient, [x for x in factor.variables if x.varies])

    @cached_property
    def pivot(self) -> Quotient | None:
        """The monomial that is written through the others: 1, or else the penalty's."""

        def is_apart(monomial: Quotient) -> bool:
            return not any(m.powers.keys() & monomial.powers for m in self.terms if m != monomial)

        def age(monomial: Quotient) -> tuple[bool, int]:
            variables = self.terms[monomial].variables
            return monomial != ONE, max((x.serial for x in variables), default=-1)

        usable = [m for m, c in self.terms.items() if c.value != 0 and is_apart(m)]
        return min(usable, key=age, default=None)

    def without(self, monomial: Quotient, f: Quotient) -> list[tuple[Quotient, Quotient]]:
        """f as coefficients and integrands, with the denominator less the rest for `monomial`."""
        scale, f = self.terms[monomial] ** -1, f / monomial
        rest = [(-c * scale, f * m) for m, c in self.terms.items() if m != monomial]
        return [(scale, f * self.quotient), *rest]


class Averages:
    """`removed` has the integrals that an equation gives in other terms."""

    def __init__(self, ring: Ring) -> None:
        self._ring = ring
        self._denominators: dict[Factor, _Denominator] = {}
        self._means: dict[tuple[Segment, Quotient], Quotient] = {}
        self._open: set[Quotient] = set()
        self.removed: dict[Variable, Quotient] = {}

    def mean(self, f: Quotient, segment: Segment, length: Quotient, weights: Any) -> list[Quotient]:
        """Terms that sum to it."""
        if not f:
            return []
        top = f.part(
            x for x, k in f.powers.items() if x.varies and k > 0 and not isinstance(x, Variable)
        )
        constant = f / f.part(x for x in f.powers if x.varies)
        rest, where = f / constant / top, (segment, length, weights)
        terms = self._ring.coefficients(top, [x for x in top.variables if x.varies])
        means = {m: self.with_equations(self._of_monomial(m * rest, where)) for m in terms}
        return [constant * c * means[m] for m, c in terms.items()]

    def with_equations(self, quotient: Quotient) -> Quotient:
        for x, value in self.removed.items():
            quotient = self._ring.substituted(quotient, x, value)
        return quotient

    def _of_monomial(self, f: Quotient, where: Any) -> Quotient:
        """f is a monomial over a product of denominators."""
        if f == ONE:
            return ONE
        segment, length, weights = where
        if (segment, f) not in self._means:
            parts, shares = self._step(f)
            # Denominators with overlapping monomials could send the steps round in a circle.
            if parts and f not in self._open:
                self._open.add(f)
                mean = self._ring.total(c * self._of_monomial(g, where) for c, g in parts)
                self._open.remove(f)
            else:
                scale = product(c for c, _ in shares if c.value != 0)
                integral = Integral(length, f * scale, segment, weights)
                if len(set(shares)) == 1 and f == shares[0][1] ** len(shares):
                    c, share = shares[0]
                    integral.share = (c * share if c.value != 0 else share), len(shares)
                mean = integral.quotient / length / scale
            self._means[segment, f] = mean
        return self._means[segment, f]

    def _step(self, f: Quotient) -> tuple[list[Any], list[tuple[Quotient, Quotient]]]:
        """Simpler parts that sum to f, or else the shares in it, each after its coefficient."""
        factors = in_order(x for x in f.powers if not isinstance(x, Variable))
        left, shares = f / f.part(factors), []
        for factor in factors:
            if factor not in self._denominators:
                self._denominators[factor] = _Denominator(self._ring, factor)
            d = self._denominators[factor]
            if d.pivot not in (None, ONE) and _divides(d.pivot, left):
                return d.without(d.pivot, f), []
            for _ in range(-f.powers[factor]):
                found = [m for m in d.terms if m not in (ONE, d.pivot) and _divides(m, left)]
                if found:
                    left /= found[0]
                    shares.append((d.terms[found[0]], found[0] / d.quotient))
                elif d.pivot == ONE:
                    return d.without(ONE, f), []
        for d in map(self._denominators.__getitem__, factors):
            if len(d.terms) == 2 and d.pivot == ONE:
                (monomial,) = d.terms.keys() - {ONE}
                if _divides(monomial, left) and d.terms[monomial].value != 0:
                    return d.without(monomial, f), []
        return [], shares
