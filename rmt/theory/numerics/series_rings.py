"""The numbers that moment series are worked in: guarded decimals, or sympy's polynomials."""

import decimal
import math
import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from decimal import Decimal
from fractions import Fraction
from typing import Any

from rmt.errors import AccuracyError, InputError
from rmt.theory.arithmetic.base import Arithmetic, Kind, Number
from rmt.theory.arithmetic.dispatch import arithmetic_for
from rmt.theory.arithmetic.floats import FLOATS
from rmt.theory.numerics.series import Series

# Products of two monomials in one exact call: a few seconds' work.
MAX_PRODUCTS = 3_000_000
_MAX_GUARD_DIGITS = 20_000
# What a float64 transform or quadrature may be off by.
_FLOAT_NOISE = 2e-14
# Below float64's range: a term that is still shrinking there is zero.
_UNDERFLOW_DIGITS = 330

Measurement = Callable[[Arithmetic], Series]


class Workspace(ABC):
    """Its elements have + − × among themselves and with integers."""

    ops: Arithmetic
    # Divides by an integer without leaving the workspace.
    unit: Number
    # Whether a float64 shortcut is welcome, because its error is being tracked.
    is_float64 = False

    def __init__(self) -> None:
        self.memory: dict[Hashable, Series] = {}

    @abstractmethod
    def lift(self, value: Any) -> Number:
        """A parameter, or a result of `ops.exactly`."""

    @abstractmethod
    def measured(self, key: Hashable, measure: Measurement) -> Series:
        """Numbers that an arithmetic must compute, with its rounding errors."""

    def dot(self, left: Series, right: Series) -> Number:
        return sum(map(operator.mul, left, right))


class Decimals(Workspace):
    unit = Decimal(1)

    def __init__(self, ops: Arithmetic, digits: int, noise: float | None, taken: Any) -> None:
        super().__init__()
        self.ops, self.digits, self.noise, self.taken = ops, digits, noise, taken
        self.is_float64 = noise is not None

    def lift(self, value: Any) -> Number:
        if isinstance(value, float):
            return +Decimal(value)
        fraction = self.ops.exactly(value)
        return Decimal(fraction.numerator) / fraction.denominator

    def measured(self, key: Hashable, measure: Measurement) -> Series:
        if self.noise is None:
            from rmt.theory.arithmetic.precision import working_digits

            with working_digits(self.digits):
                ops = arithmetic_for(least=Kind.MPMATH)
                with ops.working():
                    return [self.lift(value) for value in measure(ops)]
        if key not in self.taken:
            with FLOATS.working():
                self.taken[key] = [_finite(float(value)) for value in measure(FLOATS)]
        # Errors of no pattern show how far the series amplifies the real ones.
        return [
            self.lift(value) * (1 + Decimal(self.noise * math.cos(k * k)))
            for k, value in enumerate(self.taken[key])
        ]


def _finite(value: float) -> float:
    if not math.isfinite(value):
        raise AccuracyError("a moment leaves the range of float64; pass an mpmath.mpf")
    return value


def rounded(ops: Arithmetic, value: Decimal) -> Number:
    return ops.number(_finite(float(value)) if ops.kind == Kind.FLOAT else Fraction(value))


def in_decimals(
    ops: Arithmetic, job: Callable[[Workspace], Series], count: int, floats_only: bool
) -> Series:
    """Double the digits until two runs agree to the arithmetic's precision."""
    wanted = ops.bits * 3 // 10 + 2
    taken: dict[Hashable, Series] = {}

    def run(digits: int, noise: float | None) -> Series:
        context = decimal.Context(digits, Emin=decimal.MIN_EMIN, Emax=decimal.MAX_EMAX)
        with decimal.localcontext(context):
            return [Decimal(term) for term in job(Decimals(ops, digits, noise, taken))]

    def settled(noise: float | None) -> Series | None:
        digits = wanted + 25 + count
        coarse = run(digits, noise)
        while digits <= wanted + _MAX_GUARD_DIGITS:
            digits *= 2
            fine = run(digits, noise)
            terms = [_agreed(a, b, wanted, digits) for a, b in zip(coarse, fine, strict=True)]
            if None not in terms:
                if not (taken and noise is not None):
                    return terms
                pairs = zip(run(digits, _FLOAT_NOISE), fine, strict=True)
                return (
                    terms if all(_agreed(a, b, 12, digits) is not None for a, b in pairs) else None
                )
            coarse = fine
        return None

    terms = settled(0.0) if ops.kind == Kind.FLOAT else None
    if terms is None and not floats_only:
        terms = settled(None)
    if terms is None:
        raise AccuracyError(
            "the series cancels past the digits that are known; ask for fewer terms"
        )
    return terms


def _agreed(coarse: Decimal, fine: Decimal, wanted: int, digits: int) -> Decimal | None:
    gap, floor = abs(Fraction(coarse) - Fraction(fine)), _UNDERFLOW_DIGITS + wanted
    if fine and gap * 10**wanted <= abs(Fraction(fine)):
        return fine
    is_vanishing = not fine or (fine.adjusted() < -floor and gap > 10**wanted * abs(Fraction(fine)))
    return Decimal(0) if is_vanishing and digits > floor and (not fine or coarse) else None


class Polynomials(Workspace):
    """Whatever is not a polynomial in the symbols, such as 1/r or √2, is one more generator."""

    def __init__(self, ops: Any, symbols: set[Any]) -> None:
        super().__init__()
        self.ops, self.sympy, self.unit = ops, ops.sympy, ops.sympy.QQ(1)
        self._unseen = set(symbols)
        self._generators: dict[Number, Number] = {}
        self._taken: dict[Hashable, Series] = {}

    def solve(self, job: Callable[[Workspace], Series]) -> Series:
        """A run that meets new generators only collects them for the next."""
        while True:
            names = list(self.sympy.ordered({*self._generators, *self._unseen}))
            self._generators = dict(
                zip(names, self.sympy.ring(names, self.sympy.QQ)[1:], strict=True)
            )
            self._unseen, self.memory, self._products = set(), {}, 0
            terms = job(self)
            if not self._unseen:
                return terms

    def lift(self, value: Any) -> Number:
        value = self.ops.number(value)
        if value.is_Rational:
            return value.p if value.q == 1 else self.sympy.QQ(value.p, value.q)
        if value in self._generators:
            return self._generators[value]
        if value.is_Add or value.is_Mul:
            return (sum if value.is_Add else math.prod)(map(self.lift, value.args))
        if value.is_Pow and value.exp.is_Rational and abs(value.exp.p) > 1:
            return self.lift(value.base ** (value.exp / abs(value.exp.p))) ** abs(value.exp.p)
        self._unseen.add(value)
        return 0

    def measured(self, key: Hashable, measure: Measurement) -> Series:
        if key not in self._taken:
            self._taken[key] = [self.ops.run(lambda v=v: v) for v in measure(self.ops)]
        return [self.lift(value) for value in self._taken[key]]

    def dot(self, left: Series, right: Series) -> Number:
        self._products += sum(_size(a) * _size(b) for a, b in zip(left, right, strict=False))
        if self._products > MAX_PRODUCTS:
            raise InputError(
                f"these exact moments take more than {MAX_PRODUCTS:,} products of terms; "
                "ask for fewer, or use float or mpmath numbers"
            )
        return super().dot(left, right)


def _size(element: Number) -> int:
    return len(element) if isinstance(element, dict) else 1


def expression(ops: Any, element: Number) -> Number:
    if isinstance(element, dict):
        return element.as_expr()  # type: ignore[attr-defined]
    return ops.sympy.Rational(element.numerator, element.denominator)
