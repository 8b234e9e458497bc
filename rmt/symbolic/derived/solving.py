"""Brings each inverse's equations down to as few unknowns as they allow."""

import math
from collections.abc import Iterator
from fractions import Fraction
from itertools import combinations, islice
from itertools import product as choices
from typing import Any

from rmt.symbolic.derived.folding import Folding
from rmt.symbolic.derived.quotients import (
    ONE,
    ZERO,
    Factor,
    Quotient,
    Ring,
    TooLarge,
    Variable,
    number,
)
from rmt.symbolic.derived.variables import Given, Integral, Radical, Unknown
from rmt.theory.cavity.inverses import without_shifts
from rmt.theory.cavity.limits import Root, System

MAX_SYSTEM = 40
_MAX_MATCHES = 8
_ROOT_TOLERANCE = 1e-2


def solved_for(ring: Ring, equation: Factor, x: Variable) -> Quotient | None:
    """None unless the equation is linear in x, with a slope that is not zero."""
    if equation.degree(x) != 1:
        return None
    terms = ring.by_power(equation, x)
    return None if terms[1].value == 0 else -terms.get(0, ZERO) / terms[1]


class Solution:
    """`unknowns` are those that are left. `conditions` are positive where these roots hold."""

    def __init__(self, fold: Folding) -> None:
        self.fold = fold
        self.unknowns: list[Unknown] = []
        self.conditions: list[Quotient] = []
        # The unknowns of the system in hand.
        self.open: list[Unknown] = []

    def solve(self, system: System) -> None:
        if len(system.equations) > MAX_SYSTEM:
            raise TooLarge
        if system.equations:
            _Elimination(self, system).run()
        self.open = []


class _Elimination:
    def __init__(self, solution: Solution, system: System) -> None:
        self._solution, self._fold, self._ring = solution, solution.fold, solution.fold.ring
        self._rights = without_shifts(system)
        roots = [system.graph.node(Root, system, i) for i in range(len(self._rights))]
        self._open = solution.open = [Unknown(self._fold.witness.roots[root]) for root in roots]
        self._values = {root: x.quotient for root, x in zip(roots, self._open, strict=True)}

    def run(self) -> None:
        sides = self._sides()
        own = dict(zip(self._open, sides, strict=True))
        rank = {x: self._rank(x, own[x], sides) for x in self._open}
        while step := min(self._steps(sides), key=lambda s: (rank[s[0]], s[1].size), default=None):
            x, value = step
            if not value.depends_on(self._open):
                self._require_signs(value)
            self._replace(x, value)
            sides = self._sides()
        for x, scale in [(x, self._scale(x, own[x], sides)) for x in self._open]:
            self._open.append(scaled := Unknown(x.value * scale.value))
            self._replace(x, scaled.quotient / scale)
        if self._open and not self._merged():
            self._keep(self._equations(self._sides(), notes_branch=True))
        self._require_physical()
        self._fold.assign(self._values)

    def _require_physical(self) -> None:
        """The roots in the new unknowns must be those that the solver certified."""
        for root, quotient in self._values.items():
            certified, value = self._fold.witness.roots[root], quotient.value
            has_cancelled = quotient and not 0 < abs(value) < math.inf
            if not has_cancelled and abs(value - certified) > _ROOT_TOLERANCE * abs(certified):
                raise ZeroDivisionError

    def _sides(self) -> list[Quotient]:
        self._fold.assign(self._values)
        return list(map(self._fold, self._rights))

    def _replace(self, x: Unknown, value: Quotient) -> None:
        self._open.remove(x)
        values = {r: self._ring.substituted(q, x, value) for r, q in self._values.items()}
        self._values = {r: self._fold.reduced(q) for r, q in values.items()}

    def _is_ratio(self, x: Factor) -> bool:
        if isinstance(x, Radical):
            return any(map(self._is_ratio, x.base.powers))
        return isinstance(x, Given) and x.name in self._fold.witness.arguments.sizes

    def _rank(self, x: Unknown, own: Quotient, sides: list[Quotient]) -> tuple[bool, int]:
        """The last to go is one under an integral, and then one that sums over the first size."""
        ratios = list(filter(self._is_ratio, own.powers))
        return any(x in y.inside for side in sides for y in side.variables), -len(ratios)

    def _scale(self, x: Unknown, own: Quotient, sides: list[Quotient]) -> Quotient:
        """The c for which v = cx is positive, and a denominator reads 1 + sv."""
        integrals = [y for side in sides for y in side.variables if isinstance(y, Integral)]
        scale = ONE
        found = [
            (f not in [y.integrand for y in integrals], d.size, d.serial, d)
            for f in (*(y.integrand for y in integrals), *sides)
            for d, k in f.powers.items()
            if k < 0 and d is not x and d.degree(x) == 1
        ]
        if found:
            terms = self._ring.by_power(min(found)[-1], x)
            ratio = terms[1] / self._ring.coefficients(terms[0], self._open).get(ONE, ONE)
            scale = number(ratio.coefficient) * ratio.part(
                y
                for y, k in ratio.powers.items()
                if y.is_positive
                and not (y.varies or y.quotient.depends_on(self._open))
                and (k < 0 or self._is_ratio(y))
            )
        # A variance that is one number stands in front of the unknown's own equation.
        scale /= own.part(
            y
            for y, k in own.powers.items()
            if isinstance(y, Given | Radical) and y.is_positive and k > 0 and not self._is_ratio(y)
        )
        return -scale if scale.value * x.value < 0 else scale

    def _vanishing(self, residual: Quotient) -> list[Factor]:
        factors = [
            f for f, k in residual.powers.items() if k > 0 and f.quotient.depends_on(self._open)
        ]
        if vanishing := [f for f in factors if not abs(f.value) > 0]:
            return vanishing
        # Either it is zero whatever the unknowns are, or rounding hides the factor that vanishes.
        return [] if residual.value == 0 else factors

    def _residuals(self, sides: list[Quotient]) -> list[Quotient]:
        pairs = zip(self._values.values(), sides, strict=True)
        return [self._fold.reduced(self._ring.total([left, -right])) for left, right in pairs]

    def _steps(self, sides: list[Quotient]) -> Iterator[tuple[Unknown, Quotient]]:
        """Each unknown that an equation gives in the others, with no integral of them."""
        residuals = self._residuals(sides)
        for (x, f), (y, g) in combinations(zip(self._values.values(), sides, strict=True), 2):
            if f and g and g.value != 0 and not (f / g).depends_on(self._open):
                residuals.append(self._fold.reduced(self._ring.total([x, -y * f / g])))
        for residual in residuals:
            if len(factors := self._vanishing(residual)) != 1:
                continue
            if all(y.inside.isdisjoint(self._open) for y in factors[0].variables):
                for unknown in self._open:
                    if (value := solved_for(self._ring, factors[0], unknown)) is not None:
                        yield unknown, value

    def _require_signs(self, quotient: Quotient) -> None:
        """An inverse ceases to exist, or the root changes branch, where a factor changes sign."""
        for factor in quotient.powers:
            if not factor.is_positive and abs(factor.value) > 0:
                sign = number(1 if factor.value > 0 else -1)
                self._solution.conditions.append(sign * factor.quotient)

    def _equations(self, sides: list[Quotient], notes_branch: bool = False) -> list[Factor]:
        equations: list[Factor] = []
        for residual in self._residuals(sides):
            if factors := self._vanishing(residual):
                equations.append(factors[0] if len(factors) == 1 else self._joined(factors))
                others = [f for f, k in residual.powers.items() if k > 0 and f not in factors]
                if notes_branch:
                    self._require_signs(
                        residual.part(f for f in others if f.quotient.depends_on(self._open))
                    )
        radicals = [x for f in equations for x in f.variables if isinstance(x, Radical)]
        distinct: dict[frozenset[Factor], Factor] = {}
        for equation in equations:
            distinct.setdefault(self._identity(equation, radicals), equation)
        return list(distinct.values())

    def _identity(self, equation: Factor, radicals: list[Radical]) -> frozenset[Factor]:
        """The same for equations that differ by a radical's factor, once each base is its power."""
        quotient = equation.quotient
        for x in radicals:
            for base in (y for y in x.base.variables if y.quotient == x.base):
                quotient = self._ring.substituted(quotient, base, x.quotient**x.order)
        return frozenset(f for f in quotient.powers if f.quotient.depends_on(self._open))

    def _joined(self, factors: list[Factor]) -> Factor:
        """Where the given values do not tell the factors apart, the equation keeps them all."""
        return self._ring.unfactored(Quotient(Fraction(1), dict.fromkeys(factors, 1)))

    def _merged(self) -> bool:
        """Whether earlier unknowns have these values and solve these equations."""
        earlier, own, values = self._solution.unknowns, list(self._open), self._values
        equal = ([y for y in earlier if math.isclose(x.value, y.value, rel_tol=1e-8)] for x in own)
        for match in islice(choices(*equal), _MAX_MATCHES):
            for x, y in zip(own, match, strict=True):
                self._replace(x, y.quotient)
            known = {y.equation for y in earlier}
            if all(
                not residual or any(k > 0 and f in known for f, k in residual.powers.items())
                for residual in self._residuals(self._sides())
            ):
                return True
            self._open[:], self._values = own, values
        return False

    def _keep(self, equations: list[Factor]) -> None:
        if len(equations) != len(self._open):
            raise ZeroDivisionError
        averages = self._fold.averages
        for x, equation in zip(self._open, equations, strict=True):
            x.equation = equation
            self._solution.unknowns.append(x)
            for factor in self._vanishing(averages.with_equations(equation.quotient))[:1]:
                for y in factor.variables:
                    is_own = isinstance(y, Integral) and not y.inside.isdisjoint(self._open)
                    if is_own and (value := solved_for(self._ring, factor, y)) is not None:
                        averages.removed[y] = value
                        break


def is_only_positive_root(ring: Ring, x: Unknown) -> bool:
    """By Descartes' rule of signs, or since each term of the equation rises with x."""
    moving = [y for y in x.equation.variables if y is x or x in y.inside]
    others = {z for y in x.equation.variables for z in (y, *y.inside) if isinstance(z, Unknown)}
    if not x.is_positive or any(y is not x and y.equation.quotient.depends_on([x]) for y in others):
        return False
    if moving == [x]:
        signs = [c.sign for _, c in sorted(ring.by_power(x.equation, x).items())]
        middle = [sign * signs[-1] for sign in signs]
        return middle[0] == -1 and middle == sorted(middle) and middle.count(0) < 2
    terms = ring.coefficients(x.equation.quotient, moving)
    signs = [c.sign for monomial, c in terms.items() if monomial != ONE]
    return abs(sum(signs)) == len(signs) and all(y is x or _rises(y, x) for y in moving)


def _rises(y: Any, x: Unknown) -> bool:
    if not (isinstance(y, Integral) and y.share and y.is_positive):
        return False
    share = y.share[0]
    moving = [(f.degree(x), k) for f, k in share.powers.items() if f.quotient.depends_on([x])]
    is_plain = share.sign > 0 and not any(x in z.inside for z in share.variables)
    return is_plain and share.powers.get(x) == 1 and sorted(moving) == [(1, -1), (1, 1)]
