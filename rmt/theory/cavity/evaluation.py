"""The values of a limit's atoms in one number system, each with a bound on its rounding error."""

from collections.abc import Iterable
from copy import copy
from typing import Any

import numpy as np

from rmt.theory.cavity.entrywise import RULES, Call
from rmt.theory.cavity.expression import Atom, Expression, Radicand, Rational, Sum, Symbol
from rmt.theory.cavity.limits import Average, Entries, ProfileValue
from rmt.theory.cavity.number_systems import FLOATS, Floats
from rmt.theory.cavity.setting import Setting
from rmt.theory.cavity.spaces import Segment

# A divisor with a larger relative error than this may be anything, and so may the quotient.
_RESOLVED = 1e-3


class Evaluation:
    """A value has the setting's shape, after a first axis of cells if it varies.

    Errors are in units of the number system's epsilon.
    """

    def __init__(self, numbers: Floats, setting: Setting) -> None:
        self.numbers, self.setting, self.shape = numbers, setting, setting.shape
        self.values: dict[Atom, Any] = {}
        # An upper bound on each atom's size, and its error over that.
        self._bounds: dict[Atom, tuple[Any, Any]] = {}
        self._shares: dict[Segment, tuple[Any, Any]] = {}
        self._constants: dict[Rational, Any] = {}

    def branch(self, shape: tuple[int, ...]) -> "Evaluation":
        """A copy that goes on by itself, over points that these values broadcast to."""
        other = copy(self)
        other.shape, other.values, other._bounds = shape, dict(self.values), dict(self._bounds)
        return other

    def add(self, atom: Atom) -> None:
        """Evaluate an atom whose parts are known."""
        self.put(atom, self._value_of(atom), self._error_of(atom))

    def update(self, atoms: Iterable[Atom]) -> None:
        """The values alone, for a solver's trial."""
        for atom in atoms:
            self.values[atom] = self._value_of(atom)

    def put(self, atom: Atom, value: Any, inherited_error: Any) -> None:
        self.values[atom] = value
        size = abs(self.numbers.to_floats(value))
        error = inherited_error + size
        size = size + error * self.numbers.epsilon
        self._bounds[atom] = size, error / (size + 1e-300)

    def value(self, expression: Expression) -> Any:
        coefficient, factors = expression
        result = None if coefficient == 1 and factors else self._constant(coefficient)
        for atom, exponent in factors:
            factor = self.values[atom]
            if exponent != 1:
                factor = self._power(factor, exponent)
            result = factor if result is None else result * factor
        return result

    def error(self, expression: Expression) -> Any:
        size, relative = abs(float(expression.coefficient)), 1.0
        for atom, exponent in expression.factors:
            bound, share = self._bounds[atom]
            if exponent != 1:
                order = float(exponent)
                if order < 0:
                    share = share / (share * self.numbers.epsilon < _RESOLVED)
                bound, share = bound**order, share * max(abs(order), 1)
            size, relative = size * bound, relative + share
        return size * relative

    def vector(self, values: list[Any], dtype: Any = None) -> Any:
        """Along a last axis."""
        result = np.empty((*self.shape, len(values)), dtype or np.result_type(float, *values))
        for index, value in enumerate(values):
            result[..., index] = value
        return result

    def matrix(self, entries: Entries, size: int) -> Any:
        """In floats."""
        values = [self.numbers.to_floats(self.value(entry)) for _, _, entry in entries]
        result = np.zeros((*self.shape, size, size), np.result_type(float, *values))
        for (row, column, _), value in zip(entries, values, strict=True):
            result[..., row, column] = value
        return result

    def _constant(self, value: Rational) -> Any:
        if (known := self._constants.get(value)) is None:
            known = self._constants[value] = self.numbers.constant(value)
        return known

    def _power(self, base: Any, exponent: Rational) -> Any:
        if type(exponent) is not int:
            if exponent.denominator != 2:
                return base ** self._constant(exponent)
            base, exponent = np.sqrt(base), exponent.numerator
        # Repeated products are far quicker than a general power.
        result = base
        for _ in range(abs(exponent) - 1 if abs(exponent) < 5 else 0):
            result = result * base
        result = result if abs(exponent) < 5 else base ** abs(exponent)
        return result if exponent > 0 else 1 / result

    def _value_of(self, atom: Atom) -> Any:
        match atom:
            case Sum(terms):
                first, *others = map(self.value, terms)
                return sum(others, first)
            case Average(segment, integrand):
                return self._shares_of(segment)[0] @ self.value(integrand)
            case Symbol(name):
                return self.numbers.numbers(self.setting.values[name])
            case Radicand(base):
                return self.value(base)
            case Call(name, inputs):
                return self.numbers.call(name, *map(self.value, inputs))
        assert isinstance(atom, ProfileValue)
        values = self.numbers.numbers(self.setting.profile_on(atom.name, atom.segment))
        return values[:, None] if self.shape else values

    def _error_of(self, atom: Atom) -> Any:
        match atom:
            case Average(segment, integrand):
                return self._shares_of(segment)[1] @ self.error(integrand)
            case Call(name, inputs):
                values = [self.numbers.to_floats(self.value(part)) for part in inputs]
                parts = zip(RULES[name].slopes(FLOATS.call, *values), inputs, strict=True)
                terms = ((abs(slope), self.error(part)) for slope, part in parts)
                # Neither a branch that is not taken nor an exact input adds any error.
                return sum(np.where((a == 0) | (b == 0) | np.isnan(a), 0, a * b) for a, b in terms)
        return sum(map(self.error, atom.arguments()))

    def _shares_of(self, segment: Segment) -> tuple[Any, Any]:
        if segment not in self._shares:
            widths = self.setting.cells(segment).widths
            self._shares[segment] = self.numbers.shares(widths), FLOATS.shares(widths)
        return self._shares[segment]
