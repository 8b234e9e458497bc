"""sympy arithmetic: the same formulas as exact expressions."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np
import sympy
from sympy.core.relational import Relational

from rmt._common.domains import Domain
from rmt.errors import NoClosedFormError
from rmt.theory.arithmetic import special
from rmt.theory.arithmetic.approach import GIVEN_SYMBOLS, take_over
from rmt.theory.arithmetic.base import Elementwise, Kind, Lazy, Number
from rmt.theory.arithmetic.limits import MAX_LENGTH, MAX_WORK, TooLongError
from rmt.theory.arithmetic.piecewise import Piecewise, atan2, sided
from rmt.theory.arithmetic.radicals import reduced
from rmt.theory.arithmetic.rational import (
    MAX_TO_FACTOR,
    RationalFunctions,
    is_rational,
    length,
    sizes,
)

# Factoring a longer expression takes seconds, and the result would not fit a page.
_MAX_STEPS_TO_FACTOR = 400
# A rational expression that prints within this many nodes is only worth a brief attempt.
_READABLE, _BRIEF_WORK = 10_000, 30_000
_UNORDERED = re.compile("Invalid (NaN )?comparison|is not comparable")
_SINGULAR = "this value, where the formula holds only as a limit"

take_over()


class _UnknownSignError(Exception):
    """A formula turns on the sign of this expression, so it is run once for each."""


class ExactArithmetic(Elementwise):
    kind = Kind.SYMPY
    most_results = 10**5
    epsilon = 0

    def __init__(self) -> None:
        self.sympy, self.special = sympy, special  # for modules that must not load sympy
        self.pi, self.inf = sympy.pi, sympy.oo
        self.sqrt, self.exp, self.log, self.atan2 = _square_root, sympy.exp, sympy.log, atan2
        self.clip = lambda value, low, high: sympy.Min(sympy.Max(value, low), high)
        self._dummies: dict[Number, Number] = {}
        self._signs: dict[Number, int] = {}

    def number(self, value: Any) -> Number:
        """A float is read as the decimal that it prints as: 0.1 is 1/10."""
        if isinstance(value, sympy.Basic):
            return value
        if isinstance(value, complex) or hasattr(value, "_mpc_"):
            return self.number(value.real) + sympy.I * self.number(value.imag)
        if not abs(value) < np.inf:
            return sympy.Float(float(value))
        is_float = isinstance(value, float | np.floating)
        fraction = Fraction(str(value)) if is_float else super().exactly(value)
        return sympy.Rational(fraction.numerator, fraction.denominator)

    exactly = number

    def _checked(self, name: str, value: Any, domain: Domain) -> Number:
        """Refuse what is known to be outside the domain; a plain symbol is taken to be inside."""
        number = self.number(value)
        if not isinstance(number, sympy.Expr) or number.has(sympy.nan, sympy.zoo):
            raise domain.refuse(name, value)
        is_complex = number.is_extended_real is False and not domain.allows_complex
        if is_complex or domain.holds(number) is sympy.false:
            raise domain.refuse(name, value)
        GIVEN_SYMBOLS.update(number.free_symbols)
        return number

    def require_numerical(self, what: str) -> None:
        raise NoClosedFormError(what)

    def where(self, condition: Any, then: Lazy, otherwise: Lazy) -> Number:
        if condition not in (True, False):
            condition = condition.xreplace(self._settled(condition))
        if condition in (True, False):
            return then() if condition else otherwise()
        return Piecewise((then(), condition), (otherwise(), True))

    def _settled(self, condition: Any) -> dict[Any, Any]:
        """The comparisons in it that the signs of the current case decide."""
        return {
            relation: relation.func(side * sign, 0)
            for relation in condition.atoms(Relational)
            for value, sign in self._signs.items()
            for side in (1, -1)
            if (relation.lhs - relation.rhs - side * value).expand() == 0
        }

    def sign(self, value: Number) -> int:
        known = sympy.sign(sympy.factor(value))
        if known.is_Integer:
            return int(known)
        if value not in self._signs:
            raise _UnknownSignError(value)
        return self._signs[value]

    def by_sign(self, value: Number, if_positive: Lazy, if_negative: Lazy) -> Number:
        # The second spelling is the textbook's, but it has no value at the ends of λ's range.
        spelled = if_negative()
        return if_positive() if spelled in (0, sympy.nan) else spelled

    def is_zero(self, value: Number) -> Any:
        return sympy.Eq(value, 0)

    def may_be_positive(self, value: Number) -> bool:
        return self.number(value).is_positive is not False

    def finite(self, x: Number, bound: Any) -> Number:
        return x

    def upper(self, z: Number, least: Number = 0) -> Number:
        return z

    def complex_sqrt(self, z: Number) -> Number:
        return self.sqrt(z)

    def has_mass(self, mass: Number) -> Any:
        mass = sympy.piecewise_fold(self.number(mass))
        if not mass.is_Piecewise:
            return mass > 0
        cases = sympy.Piecewise(*((value > 0, case) for value, case in mass.args))
        return sympy.simplify_logic(cases.rewrite(sympy.ITE).to_nnf(), deep=False)

    def greatest(self, values: Iterable[Number]) -> Number:
        return sympy.Max(*values)

    def least(self, values: list[Number]) -> Number:
        return sympy.Min(*values)

    def probability(self, value: Number) -> Number:
        return value

    def integral(self, integrand: Callable[[Number], Number], low: Number, high: Number) -> Number:
        x = sympy.Dummy("x", real=True)
        inside = {(x - low) * (high - x) > 0: sympy.true}
        return sympy.Integral(self.number(integrand(x)).xreplace(inside), (x, low, high))

    def is_between(self, z: Number, low: Number, high: Number) -> Any:
        return bool((z - low).is_nonnegative and (high - z).is_nonnegative)

    def as_dummy(self, value: Number) -> Number:
        if value.is_Rational or value.is_infinite:
            return value
        return self._dummies.setdefault(reduced(value), sympy.Dummy("v"))

    @contextmanager
    def working(self) -> Iterator[None]:
        try:
            with super().working():
                yield
        except (TypeError, ValueError) as error:
            # sympy refuses to order the nan or zoo of a removable singularity.
            if not _UNORDERED.search(str(error)):
                raise
            raise NoClosedFormError(_SINGULAR) from None

    def run_all(self, formula: Callable[..., Any], count: int, *arguments: Number) -> list[Number]:
        known: dict[Any, Any] = {}

        def part(index: int, *elements: Number) -> Number:
            if (key := (elements, *self._signs.items())) not in known:
                known[key] = formula(*elements)
            return known[key][index]

        return [self.run(partial(part, index), *arguments) for index in range(count)]

    def _run_one(self, formula: Callable[..., Number], *arguments: Number) -> Number:
        try:
            with self.working():
                result = self.number(formula(*arguments))
        except _UnknownSignError as unknown:
            value = unknown.args[0]
            above, at, below = (self._case(value, s, formula, arguments) for s in (1, 0, -1))
            if at == above:
                return Piecewise((below, value < 0), (above, True))
            at = sympy.nan if at.has(sympy.zoo) else at
            return Piecewise((above, value > 0), (at, sympy.Eq(value, 0)), (below, True))
        return self._finished(result)

    def _case(self, value: Number, sign: int, formula: Any, arguments: Any) -> Number:
        self._signs[value] = sign
        try:
            return self._run_one(formula, *arguments)
        except NoClosedFormError:
            if sign:
                raise
            return sympy.nan
        finally:
            del self._signs[value]

    def _finished(self, result: Number) -> Number:
        nodes = sizes(result)
        if is_rational(nodes):
            result = _compact_rational(result, nodes)
        elif len(nodes) <= _MAX_STEPS_TO_FACTOR:
            result = self._compact(result)
        values = {symbol: value for value, symbol in self._dummies.items()}
        result = reduced(_substitute(result, values)) if values else result
        if sympy.nan in sizes(result):
            raise NoClosedFormError(_SINGULAR)
        return result

    def _compact(self, expression: Number) -> Number:
        """Factor, then write each long factor in powers of the symbol that makes it shortest."""
        if expression.has(sympy.Piecewise):
            # Folding would carry a condition on an integral's variable outside it.
            is_bound = expression.has(sympy.Integral)
            return expression if is_bound else sided(sympy.piecewise_fold(expression))
        if expression.is_Atom or expression.is_infinite or expression.atoms(sympy.Function):
            return expression
        if any(max(abs(n.p), n.q) > MAX_TO_FACTOR for n in expression.atoms(sympy.Rational)):
            return expression

        def shortest(factor: Number) -> Number:
            base, power = factor.as_base_exp()
            symbols = sympy.ordered(base.free_symbols) if base.is_Add else []
            spellings = [sympy.collect(base, symbol, sympy.factor) for symbol in symbols]
            return min([base, *spellings], key=sympy.count_ops) ** power

        return sympy.Mul(*map(shortest, sympy.Mul.make_args(sympy.factor(expression))))


def _square_root(value: Number) -> Number:
    try:
        return sympy.sqrt(value)
    except ValueError:  # sympy's cache of factors rejects a composite that its own search found
        raise TooLongError("sympy cannot take the root of so long a number") from None


def _compact_rational(expression: Number, nodes: dict[Number, int]) -> Number:
    """As one factored fraction, unless the sums that it came as are much shorter."""
    if expression.is_Atom:
        return expression
    size = nodes[expression]
    symbols = [node for node in nodes if node.is_Symbol]
    field = RationalFunctions(symbols, _BRIEF_WORK if size <= _READABLE else MAX_WORK)
    try:
        value = field.of(expression)
        if sum(map(len, value.powers)) > size:
            return expression
        fraction = field.expression(value)
    except TooLongError:
        if size > MAX_LENGTH:
            raise
        return expression
    return fraction if length(fraction) <= 2 * size else expression


def _substitute(expression: Number, values: dict[Number, Number]) -> Number:
    """Like `xreplace`, but a shared subexpression is visited once. Extends `values`."""
    if expression.args and expression not in values:
        values[expression] = expression.func(*(_substitute(a, values) for a in expression.args))
    return values.get(expression, expression)
