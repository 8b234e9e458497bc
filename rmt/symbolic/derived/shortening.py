"""The shortest of the forms that the equations allow, and names for what stays long."""

from collections.abc import Iterator
from contextlib import suppress

from rmt.symbolic.derived.quotients import Factor, Quotient, TooLarge, Variable, product
from rmt.symbolic.derived.solving import Solution, solved_for
from rmt.symbolic.derived.variables import Given, Integral, Named, Unknown

# A smaller sum gains little from the equations, and a larger one takes long.
_WORTH_SHORTENING = (25, 300)


class Shortener:
    """Adds terms, and names each factor of the sum that is longer than `longest`."""

    def __init__(self, solution: Solution, longest: int) -> None:
        self._solution, self._ring, self._longest = solution, solution.fold.ring, longest
        self._names: dict[tuple[Quotient, ...], Quotient] = {}

    def add(self, terms: list[Quotient]) -> Quotient:
        if self._solution.open and any(term.depends_on(self._solution.open) for term in terms):
            return self._ring.total(terms)
        try:
            total = self._ring.total(terms)
        except TooLarge:
            if self._ring.work < 0:
                raise
            return self._named(*terms)
        if all(factor.size <= self._longest for factor in total.powers):
            return total
        if _WORTH_SHORTENING[0] <= total.size <= _WORTH_SHORTENING[1]:
            total = self.shortest(total)
        long = [factor for factor in total.powers if factor.size > self._longest]
        if total.part(long).size > 2 * sum(term.size for term in terms):
            return self._named(*terms)
        names = (self._named(factor.quotient) ** total.powers[factor] for factor in long)
        return total / total.part(long) * product(names)

    def _named(self, *terms: Quotient) -> Quotient:
        if terms not in self._names:
            self._names[terms] = Named(*terms).quotient
        return self._names[terms]

    def shortest(self, quotient: Quotient) -> Quotient:
        for x in reversed(self._solution.unknowns):
            has_integral = any(isinstance(y, Integral) for y in x.equation.variables)
            if x in quotient.variables and not has_integral:
                quotient = min(quotient, *self._forms(quotient, x), key=lambda form: form.size)
        return quotient

    def _forms(self, quotient: Quotient, x: Unknown) -> Iterator[Quotient]:
        """Without one of the equation's parameters, or of a lower degree than the equation."""
        yield quotient
        for y in x.equation.variables:
            if isinstance(y, Given) and y in quotient.variables:
                with suppress(TooLarge, ZeroDivisionError):
                    if (value := solved_for(self._ring, x.equation, y)) is not None:
                        yield self._ring.substituted(quotient, y, value)
        with suppress(TooLarge, ZeroDivisionError):
            yield self._remainder(quotient, x.equation, x)

    def _remainder(self, quotient: Quotient, equation: Factor, x: Variable) -> Quotient:
        terms, n = self._ring.by_power(equation, x), equation.degree(x)
        if n < 2 or (leading := terms.pop(n)).value == 0:
            return quotient
        value = -self._ring.total(c * x.quotient**k for k, c in terms.items()) / leading
        while long := [factor for factor in quotient.powers if factor.degree(x) >= n]:
            part = quotient.part(long)
            quotient = quotient / part * self._ring.substituted(part, x, value, n)
        return quotient


def reached(quotients: list[Quotient]) -> set[Variable]:
    """The variables that must be explained beside these quotients."""
    found: set[Variable] = set()
    pending = list(quotients)
    while pending:
        for x in pending.pop().variables:
            if x not in found:
                found.add(x)
                pending += [x.equation.quotient] if isinstance(x, Unknown) else x.arguments
    return found


def written_size(quotient: Quotient) -> int:
    parts = [part for x in reached([quotient]) for part in x.arguments]
    factors = {factor for part in (quotient, *parts) for factor in part.powers}
    return sum(factor.size for factor in factors) + sum(len(part.powers) for part in parts)
