"""The numbers that a limit is evaluated in: float64, or decimals of any length."""

import decimal
from contextlib import AbstractContextManager, nullcontext
from decimal import Decimal
from typing import Any

import numpy as np

from rmt._common.profiles import rational
from rmt.theory.cavity.entrywise import RULES
from rmt.theory.cavity.expression import Rational


class Floats:
    """Values may be complex."""

    digits = 15
    epsilon = 2.0**-52
    # Epsilon as one of these numbers, since as a float it may underflow.
    ulp: Any = epsilon

    def working(self) -> AbstractContextManager[Any]:
        return nullcontext()

    def numbers(self, values: Any) -> Any:
        return np.asarray(values, dtype=complex if np.iscomplexobj(values) else float)[()]

    def constant(self, value: Rational) -> Any:
        return np.float64(value)

    def shares(self, widths: Any) -> Any:
        return self.numbers(widths / widths.sum())

    def to_floats(self, values: Any) -> Any:
        return values

    def call(self, name: str, *inputs: Any) -> Any:
        return RULES[name].on_floats(*inputs)


class Decimals(Floats):
    """Far quicker in arrays than mpmath's numbers, and their context is the thread's own."""

    def __init__(self, digits: int) -> None:
        self.digits, self.epsilon = digits, 10.0 ** (1 - digits)
        self.ulp = Decimal(f"1e{1 - digits}")

    def working(self) -> AbstractContextManager[Any]:
        return decimal.localcontext(decimal.Context(self.digits, traps=[]))

    def numbers(self, values: Any) -> Any:
        return np.frompyfunc(self._number, 1, 1)(values)

    def _number(self, value: Any) -> Decimal:
        if isinstance(value, float):
            return Decimal(float.__repr__(value))
        if hasattr(value, "evalf"):
            return Decimal(str(value.evalf(self.digits + 5)))
        return self.constant(rational(value))

    def constant(self, value: Rational) -> Decimal:
        return Decimal(value.numerator) / value.denominator

    def shares(self, widths: Any) -> Any:
        return widths.astype(object) / Decimal(int(widths.sum()))

    def to_floats(self, values: Any) -> Any:
        return np.asarray(values, dtype=float)[()]

    def call(self, name: str, *inputs: Any) -> Any:
        if name in ("conjugate", "where"):
            return inputs[0] if name == "conjugate" else np.where(inputs[0] != 0, *inputs[1:])[()]
        from rmt.theory.arithmetic.precision import private_context

        mp = private_context(4 * self.digits)

        def one(*values: Decimal) -> Decimal:
            if any(value.is_nan() for value in values):
                return Decimal("nan")
            given = [mp.mpf(str(x) if x.is_finite() else float(x)) for x in values]
            try:
                return +Decimal(str(RULES[name].on_mpmath(mp, *given)))
            except ZeroDivisionError:
                return Decimal("nan")

        return np.frompyfunc(one, len(inputs), 1)(*inputs) if inputs else one()


FLOATS = Floats()
