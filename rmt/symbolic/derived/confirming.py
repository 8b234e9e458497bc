"""A finished quotient's value at the witness, against the certified numerical limit."""

from functools import cached_property
from math import isclose, isnan
from typing import Any

import numpy as np
import sympy
from mpmath import MPContext

from rmt._common.profiles import rational
from rmt.errors import AccuracyError
from rmt.symbolic.derived.folding import Folding
from rmt.symbolic.derived.quotients import Factor, Quotient, Variable
from rmt.symbolic.derived.variables import Applied, Given, Integral, Named, Radical
from rmt.theory.cavity.exact import sympy_function
from rmt.theory.cavity.expression import Expression
from rmt.theory.cavity.limits import Limits
from rmt.theory.cavity.numerical import evaluate

_SAME, _DIGITS, _ZERO = 1e-8, 120, 1e-60


def is_confirmed(fold: Folding, form: Quotient, expression: Expression) -> bool:
    """Also true where no stand-in point has a limit to compare with."""
    certified = fold.witness.limits[expression]
    if isnan(certified) or isclose(form.value, certified, rel_tol=_SAME):
        return True
    # A right formula can cancel in floats.
    try:
        gap = abs(_Precise(fold).of(form) - certified)
    except (ZeroDivisionError, TypeError, AccuracyError):
        return False
    return bool(gap <= (_SAME * abs(certified) or _ZERO))


def root_and_scale(roots: dict[Any, Quotient], x: Variable) -> tuple[Any, Quotient] | None:
    """The first root that is a multiple of this unknown."""
    for root, value in roots.items():
        scale = value / x.quotient
        if scale and all(y.serial < x.serial for y in scale.variables):
            return root, scale
    return None


class _Precise:
    """What varies along a segment is an array over its cells."""

    def __init__(self, fold: Folding) -> None:
        self._witness, self._mp = fold.witness, MPContext()
        self._mp.dps = _DIGITS
        self._roots = {root: fold(root.expression) for root in fold.witness.roots}
        self._known: dict[Factor, Any] = {}

    def of(self, quotient: Quotient) -> Any:
        value = self._number(quotient.coefficient)
        for factor, k in quotient.powers.items():
            if factor not in self._known:
                self._known[factor] = self._factor(factor)
            value = np.multiply(value, self._known[factor] ** k)
        return value

    def _number(self, x: Any) -> Any:
        fraction = rational(x.item() if isinstance(x, np.generic) else x)
        return self._mp.mpf(fraction.numerator) / fraction.denominator

    @cached_property
    def _certified(self) -> dict[Any, Any]:
        wanted = Limits([root.expression for root in self._roots], [])
        return dict(zip(self._roots, evaluate(wanted, self._witness.setting, _DIGITS), strict=True))

    def _factor(self, x: Any) -> Any:
        witness, setting = self._witness, self._witness.setting
        match x:
            case Given(segment=None):
                unit = witness.unit if x.name in witness.arguments.sizes else 1
                return self._number(setting.values[x.name]) / self._number(unit)
            case Given():
                return np.frompyfunc(self._number, 1, 1)(x.value)
            case Integral():
                widths = np.asarray(setting.cells(x.segment).widths, object)
                return self.of(x.length) * np.sum(widths * self.of(x.integrand)) / widths.sum()
            case Applied():
                apply = np.frompyfunc(self._applied, len(x.arguments) + 1, 1)
                return apply(x.name, *map(self.of, x.arguments))
            case Radical():
                return self.of(x.base) ** (self._mp.one / x.order)
            case Named():
                return sum(map(self.of, x.arguments))
            case Variable():
                if (found := root_and_scale(self._roots, x)) is None:
                    return self._mp.mpf(float(x.value))
                return self._mp.mpf(str(self._certified[found[0]])) / self.of(found[1])
        return sum(self.of(Quotient(c, dict(powers))) for c, powers in x.terms)

    def _applied(self, name: str, *inputs: Any) -> Any:
        values = (sympy.Float(str(x), _DIGITS) if x else sympy.S.Zero for x in inputs)
        return self._mp.convert(sympy_function(name)(*values).evalf(_DIGITS))
