"""mpmath arithmetic, at the caller's working precision."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from threading import get_ident
from typing import Any

import numpy as np

from rmt._common.domains import Domain
from rmt.errors import AccuracyError, InputError
from rmt.theory.arithmetic.base import UNRESOLVED, Elementwise, Kind, Number
from rmt.theory.arithmetic.precision import current_context, private_context, working_bits

_GUARD_BITS = 64
# A user's f that calls mpmath's functions is rounded to the caller's precision.
_INTEGRAND_NOISE_BITS = 4
MAX_DIGITS = 100_000


class PreciseArithmetic(Elementwise):
    """Works with guard bits in the private context `mp`, and rounds once at the end."""

    kind = Kind.MPMATH
    most_results = 10**7

    def __init__(self) -> None:
        caller = current_context()
        if caller.dps > MAX_DIGITS:
            raise InputError(f"{caller.dps} digits are past the limit of {MAX_DIGITS:,}")
        self.bits = caller.prec + _GUARD_BITS
        self.mp = mp = private_context(self.bits)
        self.memory_key = (self.bits, get_ident())
        self.pi, self.inf, self.epsilon = mp.pi, mp.inf, mp.ldexp(1, -self.bits)
        self.sqrt, self.exp, self.log, self.atan2 = mp.sqrt, mp.exp, mp.log, mp.atan2
        self.clip = lambda value, low, high: min(max(value, low), high)

    def number(self, value: Any) -> Number:
        if hasattr(value, "is_Rational"):
            value = self.exactly(value)
        if isinstance(value, Fraction):
            return self.mp.fdiv(value.numerator, value.denominator)
        if callable(value):  # a constant such as mpmath.pi
            value = value(prec=self.bits)
        return self.mp.convert(value.item() if isinstance(value, np.generic) else value)

    def _checked(self, name: str, value: Any, domain: Domain) -> Number:
        number = self.number(value)
        if (hasattr(number, "_mpc_") and not domain.allows_complex) or not domain.holds(number):
            raise domain.refuse(name, value)
        return number

    @contextmanager
    def working(self) -> Iterator[None]:
        with working_bits(self.bits), super().working():
            yield

    def rounded(self, value: Number) -> Number:
        return +current_context().convert(self.number(value))

    def _run_one(self, formula: Callable[..., Number], *arguments: Number) -> Number:
        with self.working():
            result = formula(*arguments)
        return self.rounded(result)

    def integral(self, integrand: Callable[[Number], Number], low: Number, high: Number) -> Number:
        mp = self.mp

        def in_angle(angle: Number) -> Number:
            x = low + (high - low) * mp.sin(angle) ** 2
            return mp.sin(2 * angle) * (high - low) * integrand(x)

        # mpmath's error control is absolute, so the integrand is brought to size 1 first.
        size = max(abs(in_angle(mp.pi * k / 15)) for k in range(1, 8)) or 1
        value, error = mp.quad(lambda angle: in_angle(angle) / size, [0, mp.pi / 2], error=True)
        if not error <= self.epsilon * 2 ** (_GUARD_BITS + _INTEGRAND_NOISE_BITS):
            raise AccuracyError(UNRESOLVED)
        return value * size
