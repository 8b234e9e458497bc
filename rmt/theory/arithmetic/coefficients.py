"""The coefficients of a series: rational in symbols and in constants that are tied by equations.

Such a sum can be zero without cancelling, so its value decides: at over 100 digits, and at several
values of the symbols.
"""

import random
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial
from itertools import islice
from math import lcm

import sympy
from sympy.core.evalf import PrecisionExhausted

from rmt.errors import RmtError
from rmt.theory.arithmetic.base import Number
from rmt.theory.arithmetic.limits import TooLongError
from rmt.theory.arithmetic.radicals import reduced
from rmt.theory.arithmetic.rational import (
    Factored,
    Polynomial,
    RationalFunctions,
    is_rational,
    sizes,
)
from rmt.theory.arithmetic.signs import known_sign

_MAX_WORK, _MAX_TERMS, _MAX_SYMBOLS, _MAX_CONSTANTS, _MAX_DIGITS = 400_000, 3000, 8, 20, 2000
_WITNESSES, _DRAWS = 4, 200
_ROUGH_DIGITS, _GUARD_DIGITS = 30, 15
# A sum of these can be within any distance of zero, as erfc(−30) − 2 is.
FLAT_FUNCTIONS = (sympy.exp, sympy.erf, sympy.erfc)
GIVE_VALUES = "the answer depends on the other symbols; give them values"
Point = dict[Number, Number]


class UnknownSignError(Exception):
    """The answer turns on the sign of this polynomial in the other symbols."""


class Coefficients:
    """Of the series of `source` in `variables`, where each key of `signs` has that sign."""

    def __init__(self, source: Number, variables: set[Number], signs: dict[Number, int]) -> None:
        nodes = sizes(source)
        self._symbols = list(sympy.ordered({n for n in nodes if n.is_Symbol} - variables))
        if sum(not x.is_Dummy for x in self._symbols) > _MAX_SYMBOLS:
            raise NotImplementedError(f"a series takes {_MAX_SYMBOLS} other symbols at most")
        self._signs, self.is_complex = signs, sympy.I in nodes
        self._unused = [sympy.Dummy() for _ in range(_MAX_CONSTANTS)]
        self.field = RationalFunctions([*self._symbols, *self._unused], _MAX_WORK)
        self._stand_ins: dict[Number, Number] = {}
        self._constants: dict[Number, Number] = {}
        # Long numbers can bring a sum near zero.
        bits = [max(abs(n.p), n.q).bit_length() for n in nodes if n.is_Rational]
        self._digits = 100 + 2 * max(bits, default=0)
        self._zeros: dict[Polynomial, bool] = {}

    def constant(self, value: Number) -> Factored:
        if not (value.is_Rational or value.is_Symbol):
            if value not in self._stand_ins:
                if not self._unused:
                    raise NotImplementedError(f"a series holds {_MAX_CONSTANTS} constants at most")
                self._stand_ins[value] = self._unused.pop()
                self._constants[self._stand_ins[value]] = value
            value = self._stand_ins[value]
        return self.field.of(value)

    def expression(self, value: Factored) -> Number:
        if sum(map(len, value.powers)) > _MAX_TERMS:
            raise TooLongError(f"a coefficient has over {_MAX_TERMS:,} terms")
        spelled = self.field.expression(value).xreplace(self._constants)
        # sympy leaves a product of complex rationals as it is.
        is_gaussian = is_rational(node for node in sizes(spelled) if node is not sympy.I)
        return spelled.expand() if is_gaussian and spelled.is_number else reduced(spelled)

    def is_zero(self, value: Factored) -> bool:
        return not value or any(k > 0 and self._vanishes(f) for f, k in value.powers.items())

    def set_apart_one(self, value: Factored) -> None:
        """A leading term that vanishes where a ratio is 1 makes that a case of its own."""
        for factor in (f for f, power in value.powers.items() if power > 0):
            spelled = factor.as_expr().xreplace(self._constants)
            for symbol in sympy.ordered(spelled.free_symbols):
                if symbol - 1 not in self._signs and spelled.xreplace({symbol: sympy.S.One}) == 0:
                    raise UnknownSignError(symbol - 1)

    def sign(self, value: Factored) -> int:
        """Of a value that is not zero."""
        sign = 1 if value.constant > 0 else -1
        for factor, power in self.field.as_divisor(value).powers.items():
            sign *= self._sign_of(factor) if power % 2 else 1
        return sign

    def root(self, value: Factored, degree: int) -> Factored:
        """With √((r − 1)²) written as r − 1 or as 1 − r."""
        outside, inside = self.constant(sympy.S.One), self.field.as_divisor(value)
        for factor, power in inside.powers.items():
            if power % lcm(2, degree) == 0 and self._is_plain(factor):
                sign = self._sign_of(factor) if power // degree % 2 else 1
                size = Factored(self.field, Fraction(sign), {factor: 1})
                outside, inside = outside * size ** (power // degree), inside * size**-power
        rational, rest = sympy.root(self.expression(inside), degree).as_coeff_Mul()
        return outside * self.constant(rational) * self.constant(rest)

    def _is_plain(self, factor: Polynomial) -> bool:
        return not any(factor.degrees()[self.field.symbols.index(x)] for x in self._constants)

    def _sign_of(self, factor: Polynomial) -> int:
        value = factor.as_expr().xreplace(self._constants)
        if value.is_number:  # sympy's own sign stops at 100 digits
            value = value.evalf(maxn=self._digits)
        if sign := self._signs.get(value) or known_sign(value):
            return sign
        if self._is_plain(factor):
            raise UnknownSignError(value)
        # A root is positive wherever it is real, as that of a variance is.
        is_root = all(x.is_Pow and not x.exp.is_integer for x in sympy.Mul.make_args(value))
        if is_root and self._verdict(lambda point: value.xreplace(point).is_positive, value):
            return 1
        raise NotImplementedError(GIVE_VALUES)

    def _vanishes(self, factor: Polynomial) -> bool:
        if self._is_plain(factor):
            return False
        if factor not in self._zeros:
            total = factor.as_expr()
            constants = sympy.Tuple(*(self._constants.get(x, x) for x in total.free_symbols))
            is_clear = len(factor) == 1 and (constants[0].is_Pow or constants[0].is_zero is False)
            is_zero = not is_clear and self._verdict(partial(self._cancels, total), constants)
            if is_zero and constants.has(*FLAT_FUNCTIONS):
                raise NotImplementedError("a term of the series cannot be told from zero")
            self._zeros[factor] = is_zero
        return self._zeros[factor]

    def _verdict(self, test: Callable[[Point], bool | None], subject: Number) -> bool:
        """What the test says at every witness that it can judge."""
        found = map(test, self._points() if subject.free_symbols else [{}])
        verdicts = set(islice((x for x in found if x is not None), _WITNESSES))
        if len(verdicts) != 1:
            raise NotImplementedError(GIVE_VALUES)
        return verdicts.pop()

    def _cancels(self, total: Number, point: Point) -> bool | None:
        """None if the point is outside a constant's domain."""
        for digits in (_ROUGH_DIGITS, self._digits):
            if digits > _MAX_DIGITS:
                raise NotImplementedError("the numbers are too long to tell a term from zero")
            try:
                values = {
                    x: self._constants.get(x, x).xreplace(point).evalf(digits, strict=True)
                    for x in total.free_symbols
                }
            except (RmtError, PrecisionExhausted):
                return None
            if not all(v.is_number and v.is_finite for v in values.values()):
                return None
            terms = [term.xreplace(values).expand() for term in sympy.Add.make_args(total)]
            if abs(sum(terms)) * 10 ** (digits - _GUARD_DIGITS) > sum(map(abs, terms)):
                return False
        return True

    def _points(self) -> Iterator[Point]:
        draw = random.Random(0)
        for _ in range(_DRAWS):
            point = {symbol: _drawn(symbol, draw) for symbol in self._symbols}
            if all(sympy.sign(f.xreplace(point)) == sign for f, sign in self._signs.items()):
                yield point


def _drawn(symbol: Number, draw: random.Random) -> Number:
    size = sympy.Rational(round(10 ** draw.uniform(3.5, 6.5)), 100_003)
    is_negative = symbol.is_nonpositive or (not symbol.is_nonnegative and draw.random() < 0.5)
    return -size if is_negative else size
