"""A whole expression as a series in fractional powers of t, which falls to zero from above."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from itertools import product
from typing import Any

import sympy
from sympy.core.relational import Relational

from rmt.theory.arithmetic.base import Number
from rmt.theory.arithmetic.coefficients import FLAT_FUNCTIONS, Coefficients
from rmt.theory.arithmetic.piecewise import Undecided
from rmt.theory.arithmetic.rational import Factored

T = sympy.Dummy("t", positive=True)
# It varies more slowly than any power, so it is part of a coefficient.
LOG_T = sympy.Dummy("log_t", negative=True)
_MAX_PRODUCTS = 16
_ZERO, _ONE = sympy.S.Zero, sympy.S.One


class NoRuleError(NotImplementedError):
    """The expression holds a function that is not expanded here."""


class TooFewTermsError(Exception):
    """Every term that was kept has cancelled."""


@dataclass(frozen=True)
class Series:
    """Σ terms[p] tᵖ + O(t^order). A term may be a zero that has not cancelled."""

    terms: dict[Number, Factored]
    order: Number = sympy.oo

    @property
    def start(self) -> Number:
        return min(self.terms, default=self.order)

    def cut(self, order: Number) -> "Series":
        if all(power < order for power in self.terms) and self.order is sympy.oo:
            return self
        order = min(order, self.order)
        return Series({p: c for p, c in self.terms.items() if p < order}, order)

    def __add__(self, other: "Series") -> "Series":
        order = min(self.order, other.order)
        return _collected([*self.terms.items(), *other.terms.items()], order)

    def __mul__(self, other: "Series") -> "Series":
        order = min(self.order + other.start, other.order + self.start)
        pairs = product(self.terms.items(), other.terms.items())
        return _collected([(p + q, a * b) for (p, a), (q, b) in pairs if p + q < order], order)


def _collected(terms: list[tuple[Number, Factored]], order: Number) -> Series:
    sums: dict[Number, Factored] = {}
    for power, value in terms:
        if power < order:
            sums[power] = sums[power] + value if power in sums else value
    return Series({power: value for power, value in sums.items() if value}, order)


class Expansion:
    """With `x` at `path`, each part keeps the powers that are within `depth` of its first."""

    def __init__(self, numbers: Coefficients, x: Number, path: Number, depth: int) -> None:
        self._numbers, self._x, self._path, self._depth = numbers, x, path, depth
        self._known = {T: Series({_ONE: numbers.constant(_ONE)})}
        self._shallower: Expansion | None = None

    def of(self, node: Number) -> Series:
        if node not in self._known:
            self._known[node] = self._kept(self._expanded(node))
        return self._known[node]

    def stripped(self, series: Series) -> Series:
        """Its first term, if it has any, is not zero."""
        terms = dict(series.terms)
        while terms and self._numbers.is_zero(terms[min(terms)]):
            del terms[min(terms)]
        return Series(terms, series.order)

    def case(self, node: Number) -> Number:
        """What a Piecewise is for small t."""
        if not node.is_Piecewise:
            return node
        for value, condition in node.args:
            relations = condition.atoms(Relational)
            if condition.xreplace({r: r.func(self._side(r), 0) for r in relations}):
                return self.case(value)
        return sympy.nan

    def _side(self, relation: Any) -> int:
        if relation.rhs.is_infinite:
            return -sympy.sign(relation.rhs)
        return self._sign(self.of(relation.lhs - relation.rhs))

    def _sign(self, series: Series) -> int:
        if (series := self.stripped(series)).start is sympy.oo:
            return 0
        return self._numbers.sign(self._factored(series)[1])

    def _kept(self, series: Series) -> Series:
        return series.cut(series.start + self._depth)

    def _times(self, first: Series, second: Series) -> Series:
        return self._kept(first * second)

    def _expanded(self, node: Number) -> Series:
        if node == self._x:
            return self.of(self._path)
        if node.is_Add:
            return reduce(Series.__add__, map(self.of, node.args))
        if node.is_Mul:
            return reduce(self._times, map(self.of, node.args))
        if node.is_Pow and node.exp.is_Rational:
            return self._power(self.of(node.base), node.exp)
        if isinstance(node, sympy.log):
            return self._logarithm(self.of(node.args[0]))
        if node.is_Float:
            return self.of(sympy.nsimplify(node, rational=True))
        if node.is_Piecewise:
            return self.of(self.case(node))
        if isinstance(node, Undecided):
            return self.of(node.args[0])
        if isinstance(node, sympy.Abs | sympy.Min | sympy.Max) and node.is_extended_real:
            return self._selected(node)
        if node is sympy.nan or node.is_infinite:
            raise NotImplementedError("the expression has no finite value beside this point")
        if not node.has_free(self._x, T):
            return _collected([(_ZERO, self._numbers.constant(node))], sympy.oo)
        return self._function(node)

    def _selected(self, node: Any) -> Series:
        first, *others = node.args
        if isinstance(node, sympy.Abs):
            if not first.is_extended_real:
                raise NoRuleError("the argument of Abs must be real; declare its symbols positive")
            others = [-first]
        better = -1 if isinstance(node, sympy.Min) else 1
        for other in others:
            first = other if self._sign(self.of(other) + self.of(-first)) == better else first
        return self.of(first)

    def _function(self, node: Any) -> Series:
        if hasattr(node, "approached"):
            return self._implicit(node.approached(self._x, self._path))
        if isinstance(node, (*FLAT_FUNCTIONS, sympy.sin, sympy.cos)):
            return self._analytic(node.func, self.of(node.args[0]))
        if isinstance(node, sympy.atan2) and not self._numbers.is_complex:
            return self._angle(*map(self.of, node.args))
        if isinstance(node, sympy.re | sympy.im):
            whole, spell = self.of(node.args[0]), self._numbers.expression
            parts = (self.of(node.func(spell(c)) * T**p) for p, c in whole.terms.items())
            return sum(parts, Series({}, whole.order))
        if isinstance(node, sympy.Integral):
            raise NotImplementedError("an integral has no series here; substitute a value")
        raise NoRuleError(f"{node.func} has no series here; substitute a value")

    def _factored(self, series: Series) -> tuple[Number, Factored, Series]:
        """p, c and g in c tᵖ(1 + g), where g falls to zero."""
        if not (series := self.stripped(series)).terms:
            raise TooFewTermsError
        power = series.start
        if len(series.terms) > 1 or series.order is not sympy.oo:
            self._numbers.set_apart_one(series.terms[power])
        scale = series.terms[power] ** -1
        rest = {p - power: c * scale for p, c in series.terms.items() if p != power}
        return power, series.terms[power], Series(rest, series.order - power)

    def _winding(self, first: Factored, rest: Series) -> Number:
        """What the principal logarithm of first · (1 + rest) adds to those of its two factors."""
        numbers = self._numbers
        if (value := numbers.expression(first)).has(LOG_T):
            raise NoRuleError("a root or a logarithm of a logarithm has no series here")
        if not numbers.is_complex or value.is_negative is False or rest.start is sympy.oo:
            return _ZERO
        if not (rest := self.stripped(rest)).terms:
            raise TooFewTermsError
        turn = sympy.im(numbers.expression(rest.terms[rest.start]))
        if not (value.is_negative and (turn.is_positive or turn.is_negative)):
            raise NotImplementedError("the side of a branch cut is not known; give symbols values")
        return -2 * sympy.pi * sympy.I if turn.is_positive else _ZERO

    def _taylor(self, small: Series, coefficient: Callable[[int], Number]) -> Series:
        """Σ coefficient(k) · smallᵏ."""
        total, power, k = Series({}), self.of(_ONE), 0
        order = sympy.oo if small.start is sympy.oo else min(small.order, self._depth)
        while power.start < order:
            total += self.of(coefficient(k)) * power
            power, k = power * Series(small.terms, order), k + 1
        return total + Series({}, order)

    def _power(self, base: Series, exponent: Number) -> Series:
        if exponent.is_Integer and 0 < exponent <= _MAX_PRODUCTS:
            return reduce(self._times, [base] * int(exponent))
        if exponent > 0 and not (base := self.stripped(base)).terms:
            return Series({}, base.order * exponent)
        power, first, rest = self._factored(base)
        if exponent.is_Integer:
            scale = first ** int(exponent)
        else:
            phase = self._numbers.constant(sympy.exp(self._winding(first, rest) * exponent))
            scale = phase * self._numbers.root(first, exponent.q) ** exponent.p
        binomial = self._taylor(rest, lambda k: sympy.binomial(exponent, k))
        return Series({power * exponent: scale}) * binomial

    def _logarithm(self, argument: Series) -> Series:
        (power, first, rest), numbers = self._factored(argument), self._numbers
        total = self._taylor(rest, lambda k: -((-_ONE) ** k) / k if k else _ZERO)
        if not numbers.is_zero(first + numbers.constant(-_ONE)):
            start = self._winding(first, rest) + sympy.log(numbers.expression(first))
            total += Series({_ZERO: numbers.constant(start)})
        return total + self.of(power * LOG_T)

    def _angle(self, up: Series, right: Series) -> Series:
        up, right = self.stripped(up), self.stripped(right)
        if up.start < right.start:
            tilt = self._analytic(sympy.atan, right * self._power(up, -_ONE))
            return self.of(self._sign(up) * sympy.pi / 2) + self.of(-_ONE) * tilt
        turn = _ZERO if self._sign(right) > 0 else (self._sign(up) or 1) * sympy.pi
        return self.of(turn) + self._analytic(sympy.atan, up * self._power(right, -_ONE))

    def _analytic(self, function: Any, argument: Series) -> Series:
        argument = self.stripped(argument)
        if argument.order <= 0 and not argument.terms:
            raise TooFewTermsError
        if any(self._numbers.expression(c).has(LOG_T) for p, c in argument.terms.items() if p <= 0):
            raise NoRuleError(f"{function} of a logarithm has no series here")
        if argument.start < 0:
            end = function(self._sign(argument) * sympy.oo)
            if not end.is_Integer or self._numbers.is_complex:
                raise NoRuleError(f"{function} has no series in powers here")
            return self.of(end) + Series({}, sympy.Integer(self._depth))
        centre = self._numbers.expression(argument.terms.get(_ZERO, self._numbers.field.zero))
        small = Series({p: c for p, c in argument.terms.items() if p}, argument.order)
        z = sympy.Dummy()
        return self._taylor(
            small, lambda k: function(z).diff(z, k).xreplace({z: centre}) / sympy.factorial(k)
        )

    def _implicit(self, root: Any) -> Series:
        if not root.has(T):
            return self.of(root.func(*root.args))
        if (value := root.regular_value()) is None:
            terms, order = root.singular_terms(self._depth)
            parts = (self.of(c) * self.of(T**power) for power, c in terms.items())
            return sum(parts, Series({}, order))
        if self._depth == 1:
            return self.of(value) + Series({}, _ONE)
        # The slope is rational in the root, so each pass gains a term.
        if self._shallower is None:
            self._shallower = Expansion(self._numbers, self._x, self._path, self._depth - 1)
        slope = self._shallower.of(root.diff(T))
        gained = {
            power + 1: value * self._numbers.constant(1 / (power + 1))
            for power, value in slope.terms.items()
            if power >= 0
        }
        return self.of(value) + Series(gained, max(slope.order + 1, _ONE))
