"""The values of a limit's atoms in sympy, at one point.

A value is rational in the user's symbols and in stand-ins for everything else, until `finished`.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import sympy

from rmt._common.profiles import rational
from rmt.theory.arithmetic.base import Number
from rmt.theory.arithmetic.exact import ExactArithmetic
from rmt.theory.arithmetic.limits import MAX_ATOMS, TooLongError
from rmt.theory.arithmetic.piecewise import Piecewise
from rmt.theory.arithmetic.rational import is_rational, sizes
from rmt.theory.arithmetic.signs import known_sign
from rmt.theory.cavity.entrywise import Call
from rmt.theory.cavity.expression import Atom, Expression, Radicand, Rational, Sum, Symbol
from rmt.theory.cavity.limits import Average, ProfileValue
from rmt.theory.cavity.setting import Setting
from rmt.theory.cavity.spaces import Segment

# sympy searches the whole tree of each sum or product that it evaluates.
_MAX_NODES_TO_EVALUATE = 300
# The functions that sympy names otherwise.
_FUNCTIONS: dict[str, Callable[..., Number]] = {
    "arctan": sympy.atan,
    "pi": lambda: sympy.pi,
    "log_abs": lambda x: sympy.log(abs(x)),
    "power": sympy.Pow,
    "where": lambda test, x, y: Piecewise((x, sympy.Ne(test, 0)), (y, True)),
}


def sympy_function(name: str) -> Callable[..., Number]:
    """For the name of an entrywise function."""
    return _FUNCTIONS.get(name) or getattr(sympy, name)


class ExactEvaluation:
    """`cell` is the position in a segment at which a varying atom is wanted."""

    def __init__(self, setting: Setting, size_names: list[str]) -> None:
        self.setting, self.size_names, self.ops = setting, size_names, ExactArithmetic()
        # What a root or a logarithm was taken of.
        self.nonnegative: set[Number] = set()
        self._values: dict[tuple[Atom, int], Number] = {}
        self._lengths: dict[Number, int] = {}
        self._stand_ins: set[Number] = set()
        given = [setting.values[name] for name in size_names if name in setting.values]
        # A size is positive and a parameter is real, whether or not its symbol says so.
        self._assumed = {
            x: sympy.Dummy(x.name, **x.assumptions0 | {"positive": True})
            for x in given
            if isinstance(x, sympy.Symbol) and x.is_positive is None
        }

    def value(self, expression: Expression, cell: int = 0) -> Number:
        factors = [self._power(atom, exponent, cell) for atom, exponent in expression.factors]
        return self.joined(sympy.Mul, [sympy.Rational(expression.coefficient), *factors])

    def finished(self, value: Number) -> Number:
        """Reduced, and without stand-ins."""
        result = self.ops.run(lambda: value)
        # Stand-ins may have cancelled, as √x · √x does.
        is_simpler = is_rational(sizes(result)) and sizes(value).keys() & self._stand_ins
        return self.ops.run(lambda: result) if is_simpler else result

    def in_users_symbols(self, value: Number) -> Number:
        return value.xreplace({assumed: symbol for symbol, assumed in self._assumed.items()})

    def sign(self, expression: Expression) -> int | None:
        return known_sign(self.finished(self.value(expression)))

    def number(self, given: Any) -> Number:
        """A float counts as it was typed."""
        if not isinstance(given, sympy.Basic):
            return sympy.Rational(rational(given))
        for x in given.free_symbols - self._assumed.keys():
            if x.is_real is None:
                self._assumed[x] = sympy.Dummy(x.name, **x.assumptions0 | {"real": True})
        typed = {x: sympy.Rational(str(x)) for x in given.atoms(sympy.Float)}
        return self.held(given.xreplace(self._assumed | typed))

    def held(self, value: Number) -> Number:
        """A finished value, or its stand-in if it is not rational."""
        if not is_rational(sizes(value)):
            self._stand_ins.add(value := self.ops.as_dummy(value))
        return value

    def mean(self, segment: Segment, on_cell: Callable[[int], Number]) -> Number:
        widths = [int(width) for width in self.setting.cells(segment).widths]
        if len(widths) > MAX_ATOMS:
            steps = f"the profiles have {len(widths):,} steps"
            raise TooLongError(f"{steps}, past the limit of {MAX_ATOMS}")
        shares = (sympy.Rational(width, sum(widths)) for width in widths)
        parts = [self.joined(sympy.Mul, [share, on_cell(i)]) for i, share in enumerate(shares)]
        return self.joined(sympy.Add, parts)

    def radical(self, base: Number, order: int) -> Number:
        self.nonnegative.add(base := self.finished(base))
        return self.held(base ** sympy.Rational(1, order))

    def applied(self, name: str, inputs: list[Number]) -> Number:
        values = list(map(self.finished, inputs))
        if name == "log":
            self.nonnegative.update(values)
        return self.held(sympy_function(name)(*values))

    def _power(self, atom: Atom, exponent: Rational, cell: int) -> Number:
        if (key := (atom, cell * atom.varies)) not in self._values:
            self._values[key] = self._value_of(*key)
        base = self._values[key]
        if exponent.denominator > 1:
            base = self.radical(base, exponent.denominator)
        return self.joined(sympy.Pow, [base, sympy.Integer(exponent.numerator)])

    def joined(self, operation: Any, parts: list[Number]) -> Number:
        if operation is sympy.Pow and parts[1] == 1:
            return parts[0]
        length = 1 + sum(self._lengths.get(part, 1) for part in parts)
        result = operation(*parts, evaluate=length <= _MAX_NODES_TO_EVALUATE)
        if result.args:
            self._lengths.setdefault(result, length)
        return result

    def _value_of(self, atom: Atom, cell: int) -> Number:
        match atom:
            case Sum(terms):
                return self.joined(sympy.Add, [self.value(term, cell) for term in terms])
            case Average(segment, integrand):
                return self.mean(segment, partial(self.value, integrand))
            case Symbol(name):
                return self.number(self.setting.values[name])
            case Radicand(base):
                return self.value(base, cell)
            case Call(name, inputs):
                return self._call(name, inputs, cell)
        assert isinstance(atom, ProfileValue)
        return self.number(self.setting.profile_on(atom.name, atom.segment)[cell])

    def _call(self, name: str, inputs: tuple[Expression, ...], cell: int) -> Number:
        # The branch that is not taken may divide by zero.
        if name == "where" and (test := self.finished(self.value(inputs[0], cell))).is_Rational:
            return self.value(inputs[1 if test else 2], cell)
        return self.applied(name, [self.value(part, cell) for part in inputs])
