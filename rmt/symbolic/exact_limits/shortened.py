"""A limit at one point by way of its formula, in which the equations have shortened it."""

from collections.abc import Callable
from typing import Any

import numpy as np
import sympy

from rmt.symbolic.derived.confirming import root_and_scale
from rmt.symbolic.derived.folding import Folding
from rmt.symbolic.derived.formulas import shortest_form, unsolved
from rmt.symbolic.derived.quotients import Factor, Quotient, TooLarge, Variable
from rmt.symbolic.derived.variables import Applied, Given, Integral, Named, Radical
from rmt.symbolic.derived.witness import Witness
from rmt.theory.arithmetic.base import Number
from rmt.theory.arithmetic.signs import known_sign
from rmt.theory.cavity.exact import ExactEvaluation
from rmt.theory.cavity.expression import Expression
from rmt.theory.cavity.limits import System


@np.errstate(all="ignore")
def shortener(
    witness: Witness, systems: list[System], at: ExactEvaluation
) -> Callable[[Expression], Number] | None:
    """In place of `at.value`, unless the formula may hold for only some values of the symbols."""
    # A formula takes the first size as its unit.
    is_unit = at.number(at.setting.values[witness.arguments.sizes[0]]) == witness.unit
    if not (is_unit and np.isfinite(list(witness.roots.values())).all()):
        return None
    solution = unsolved(witness)
    for system in systems:
        solution.solve(system)
    solution.fold.assign({})
    values = _Values(solution.fold, at)
    conditions = [] if witness.is_given else solution.conditions
    if any(known_sign(at.finished(values.of(x))) != 1 for x in conditions):
        return None
    return lambda expression: values.of(shortest_form(solution, expression))


class _Values:
    def __init__(self, fold: Folding, at: ExactEvaluation) -> None:
        self._at = at
        self._roots = {root: fold(root.expression) for root in fold.witness.roots}
        self._known: dict[tuple[Factor, int], Number] = {}

    def of(self, quotient: Quotient, cell: int = 0) -> Number:
        join = self._at.joined
        powers = [self._power(factor, k, cell) for factor, k in quotient.powers.items()]
        return join(sympy.Mul, [sympy.Rational(quotient.coefficient), *powers])

    def _power(self, factor: Factor, exponent: int, cell: int) -> Number:
        if (key := (factor, cell * factor.varies)) not in self._known:
            self._known[key] = self._factor(*key)
        return self._at.joined(sympy.Pow, [self._known[key], sympy.Integer(exponent)])

    def _factor(self, x: Any, cell: int) -> Number:
        at = self._at
        match x:
            case Given(segment=None):
                return at.number(at.setting.values[x.name]) / self._unit(x)
            case Given() if x.segment:
                return at.number(at.setting.profile_on(x.name, x.segment)[cell])
            case Integral():
                mean = at.mean(x.segment, lambda i: self.of(x.integrand, i))
                return at.joined(sympy.Mul, [self.of(x.length), mean])
            case Applied():
                return at.applied(x.name, [self.of(part, cell) for part in x.arguments])
            case Radical():
                return at.radical(self.of(x.base, cell), x.order)
            case Named():
                return at.joined(sympy.Add, [self.of(part, cell) for part in x.arguments])
            case Variable():
                return self._unknown(x)
        terms = (Quotient(c, dict(powers)) for c, powers in x.terms)
        return at.joined(sympy.Add, [self.of(term, cell) for term in terms])

    def _unit(self, x: Given) -> Number:
        sizes = self._at.size_names
        return self._at.number(self._at.setting.values[sizes[0]]) if x.name in sizes else 1

    def _unknown(self, x: Variable) -> Number:
        if (found := root_and_scale(self._roots, x)) is None:
            raise TooLarge
        return self._at.value(found[0].expression) / self.of(found[1])
