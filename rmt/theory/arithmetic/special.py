"""The functions in an exact risk, made quick to evaluate. Printers go by sympy's names."""

from functools import lru_cache
from typing import Any

import mpmath
import sympy

from rmt.errors import AccuracyError
from rmt.theory.arithmetic.base import Number
from rmt.theory.arithmetic.precision import working_bits
from rmt.theory.arithmetic.rational import length

_SHORT = 100
_GUARD_BITS, _STEP_BITS = 48, 64


class erfc(sympy.erfc):
    """sympy's spends seconds on the sign of a long argument, at every substitution."""

    @classmethod
    def eval(cls, argument: Number) -> Number:
        return sympy.erfc.eval(argument) if length(argument) <= _SHORT else None


class erfinv(sympy.erfinv):
    """For `lambdify`, as math and numpy have none."""

    @staticmethod
    def _imp_(level: Any) -> Any:
        is_mpmath = isinstance(level, mpmath.mpf)
        with working_bits((mpmath.mp.prec if is_mpmath else 0) + _STEP_BITS) as mp:
            return (mpmath.mpf if is_mpmath else float)(mp.erfinv(level))


class Integral(sympy.Integral):
    """From 0 to ∞. sympy's own quadrature substitutes into the whole integrand at every node."""

    def _eval_evalf(self, bits: int) -> Number:
        if not self.is_number:
            return None
        # sympy asks again and again, at slowly rising precision.
        rounded_up = -(-bits // _STEP_BITS) * _STEP_BITS
        return sympy.Expr._from_mpmath(_integrated(self, rounded_up), bits)


@lru_cache(maxsize=64)
def _integrated(integral: Integral, bits: int) -> Number:
    with working_bits(bits + _GUARD_BITS) as mp:
        names = {name: getattr(mp, name) for name in ("mpf", "sqrt", "exp", "log")}
        f = sympy.lambdify(integral.variables, integral.function, [names, "mpmath"], cse=True)
        value, error = mp.quad(f, [0, mp.inf], error=True)
    if not error <= abs(value) / 2**bits:
        raise AccuracyError("the integral does not settle; give the call float or mpmath numbers")
    return value
