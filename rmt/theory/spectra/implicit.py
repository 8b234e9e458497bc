"""v(−λ) as a sympy function, for populations where it has no closed form."""

import sys
from functools import cache
from importlib import import_module
from typing import Any

from rmt.theory.arithmetic.base import Number
from rmt.theory.numerics.point_masses import Masses


def implicit_transform(lam: Number, masses: Masses) -> Number:
    if lam.is_infinite:
        return 1 / lam
    return _transform_class()(lam, *masses.points, *masses.masses)


@cache
def _transform_class() -> Any:
    sympy: Any = sys.modules["sympy"]

    class CompanionTransform(sympy.Function):
        """The root v of 1 = λv + Σ m sv/(1 + sv) that is F's Stieltjes transform at −λ.

        Its arguments are λ, the eigenvalues s, and their masses m = ratio · H.
        """

        def _parts(self) -> tuple[Number, Any, Any]:
            lam, *rest = self.args
            return lam, rest[: len(rest) // 2], rest[len(rest) // 2 :]

        def _excess(self, v: Number) -> Number:
            lam, points, masses = self._parts()
            return lam * v + sum(
                m * s * v / (1 + s * v) for s, m in zip(points, masses, strict=True)
            )

        def equation(self, v: Number = None) -> Number:
            return sympy.Eq(self._excess(sympy.Symbol("v") if v is None else v), 1)

        def _eval_derivative(self, symbol: Number) -> Number:
            v = sympy.Dummy()
            excess = self._excess(v)
            return (-excess.diff(symbol) / excess.diff(v)).xreplace({v: self})

        def _eval_evalf(self, bits: int) -> Number:
            if not all(argument.is_number for argument in self.args):
                return None
            mpmath = sys.modules["mpmath"]
            with mpmath.workprec(bits + 20):
                lam, points, masses = self._parts()
                points, masses = (
                    [a._to_mpmath(bits + 20) for a in part] for part in (points, masses)
                )
                law = import_module("rmt.theory").SampleCovariance(sum(masses), points, masses)
                value = law.companion().stieltjes(-lam._to_mpmath(bits + 20))
            return sympy.Expr._from_mpmath(value, bits)

        def _sympystr(self, printer: Any) -> str:
            return f"v({printer.doprint(-self.args[0])})"

        def _latex(self, printer: Any, exp: str | None = None) -> str:
            power = f"^{{{exp}}}" if exp else ""
            return rf"v{power}\left({printer.doprint(-self.args[0])}\right)"

    return CompanionTransform
