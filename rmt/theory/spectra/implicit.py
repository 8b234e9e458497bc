"""The limiting spectrum in sympy, where v(−λ) has no closed form and stays a function."""

from typing import Any

import sympy

from rmt.theory.arithmetic.base import Number
from rmt.theory.arithmetic.dispatch import eigenvalue_list, weight_list
from rmt.theory.arithmetic.multiprecision import PreciseArithmetic
from rmt.theory.arithmetic.precision import working_bits
from rmt.theory.numerics.point_masses import Masses
from rmt.theory.numerics.support import refuse_on_support
from rmt.theory.spectra.general import GeneralSpectrum
from rmt.theory.spectra.population import PopulationMasses


class ImplicitSpectrum(GeneralSpectrum):
    def effective_penalty(self, lam: Number) -> Number:
        return 1 / implicit_transform(lam, self.masses)

    def continued_penalty(self, lam: Number) -> Number:
        return self.effective_penalty(lam)


def implicit_transform(lam: Number, masses: Masses) -> Number:
    return 1 / lam if lam.is_infinite else CompanionTransform(lam, *masses.points, *masses.masses)


class CompanionTransform(sympy.Function):
    """The root v of 1 = λv + Σ m sv/(1 + sv) that is F's Stieltjes transform at −λ.

    Its arguments are λ, the eigenvalues s, and their masses m = ratio · H.
    """

    def equation(self, v: Number = None) -> Number:
        return sympy.Eq(self._excess(sympy.Symbol("v") if v is None else v), 1)

    def _excess(self, v: Number) -> Number:
        lam, points, masses = _split(*self.args)
        return lam * v + sum(m * s * v / (1 + s * v) for s, m in zip(points, masses, strict=True))

    def _eval_derivative(self, symbol: Number) -> Number:
        v = sympy.Dummy()
        excess = self._excess(v)
        return (-excess.diff(symbol) / excess.diff(v)).xreplace({v: self})

    def _eval_evalf(self, bits: int) -> Number:
        if not all(argument.is_number for argument in self.args):
            return None
        with working_bits(bits + 20):
            numbers = (a._to_mpmath(bits + 20, allow_ints=False) for a in self.args)
            value = _transform(*_split(*numbers))
        return sympy.Expr._from_mpmath(value, bits)

    def _sympystr(self, printer: Any) -> str:
        return f"v({printer.doprint(-self.args[0])})"

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        power = f"^{{{exp}}}" if exp else ""
        return rf"v{power}\left({printer.doprint(-self.args[0])}\right)"


def _split(lam: Number, *rest: Number) -> tuple[Number, Any, Any]:
    return lam, rest[: len(rest) // 2], rest[len(rest) // 2 :]


def _transform(lam: Number, points: Any, masses: Any) -> Number:
    """In mpmath. The numbers are whatever a user put for the symbols, so they are checked."""
    points = eigenvalue_list("population", points)
    masses = weight_list(masses, "population", len(points))
    ops = PreciseArithmetic()
    with ops.working():
        lam = ops.number(lam)
        population = PopulationMasses(ops, sum(ops.numbers(masses)), points, masses)
        is_null = not population.masses.size
        kappa = lam if is_null else GeneralSpectrum(ops, population).continued_penalty(lam)
        refuse_on_support(-lam, kappa == 0)
        return 1 / kappa
