"""The limiting spectrum in sympy, where v(−λ) has no closed form and stays a function."""

from typing import Any

import numpy as np
import sympy
from sympy.core.evalf import evalf_table

from rmt._common.domains import COMPLEX
from rmt.errors import InputError
from rmt.theory.arithmetic.base import Arithmetic, Number
from rmt.theory.arithmetic.dispatch import eigenvalue_list, weight_list
from rmt.theory.arithmetic.implicit_root import ImplicitRoot, evalf_rule
from rmt.theory.numerics.point_masses import Masses
from rmt.theory.numerics.support import refuse_on_support
from rmt.theory.spectra.general import GeneralSpectrum
from rmt.theory.spectra.population import PopulationMasses


class ImplicitSpectrum(GeneralSpectrum):
    def effective_penalty(self, lam: Number) -> Number:
        if lam != 0:
            return 1 / implicit_transform(lam, self.masses)
        if self.ops.sign(self.row_nullity) >= 0:
            return lam
        return 1 / RidgelessTransform(lam, *self.masses.points, *self.masses.masses)

    def continued_penalty(self, lam: Number) -> Number:
        return self.effective_penalty(lam)


def implicit_transform(lam: Number, masses: Masses) -> Number:
    if lam.is_infinite:
        return 1 / lam
    return CompanionTransform(lam, *masses.points, *masses.masses, evaluate=False)


class CompanionTransform(ImplicitRoot):
    """The root v of 1 = λv + Σ m sv/(1 + sv) that is F's Stieltjes transform at −λ.

    Its arguments are λ, the eigenvalues s, and their masses m = ratio · H.
    """

    @classmethod
    def eval(cls, lam: Number, *rest: Number) -> Number:
        if any(argument.is_infinite for argument in rest):
            return sympy.nan
        if lam.is_infinite:
            return sympy.S.Zero
        if lam.is_zero:
            # Unless Σ's rank exceeds N this is a pole, and 0 · v(0) must not pass for 0.
            is_finite = (_rank(rest) - 1).is_positive
            return RidgelessTransform(sympy.S.Zero, *rest) if is_finite else sympy.nan
        return None

    @classmethod
    def _solve(cls, ops: Arithmetic, *arguments: Number) -> Number:
        lam, points, masses = _split(*arguments)
        points = eigenvalue_list("population", points)
        masses = weight_list(masses, "population", len(points))
        lam = ops.argument("lam", lam, COMPLEX)
        population = PopulationMasses(ops, sum(map(ops.exactly, masses)), points, masses)
        is_null = not population.masses.size
        kappa = lam if is_null else GeneralSpectrum(ops, population).continued_penalty(lam)
        refuse_on_support(-lam, kappa == 0)
        return 1 / kappa

    def equation(self, v: Number = None) -> Number:
        return sympy.Eq(self._residual(sympy.Symbol("v") if v is None else v) + 1, 1)

    def _residual(self, root: Number) -> Number:
        lam, points, masses = _split(*self.args)
        fitted = (m * s * root / (1 + s * root) for s, m in zip(points, masses, strict=True))
        return lam * root + sum(fitted) - 1

    def _shown(self) -> dict[int, Number]:
        return {0: -self.args[0]}

    def _eval_is_extended_positive(self) -> bool | None:
        return all(argument.is_positive for argument in self.args) or None

    _eval_is_finite = _eval_is_extended_positive

    def _is_regular(self) -> bool:
        lam, *rest = self.args
        if lam.is_zero or any(argument.is_zero for argument in rest):
            return False
        if lam.is_positive or lam.is_extended_real is False or lam.free_symbols:
            return True
        try:
            return self.is_number and self.evalf().is_finite
        except InputError:
            return False

    def _leading(self, t: Number) -> tuple[Number, Number]:
        (size, power), *others = (argument.leadterm(t) for argument in self.args)
        if any(other.is_negative for other, _ in others):
            raise NotImplementedError("an eigenvalue or its mass is negative on this side")
        if size.is_nonnegative:
            return super()._leading(t)
        if not power or sympy.Tuple(*self.args[1:]).has(t):
            raise NotImplementedError("this point is not known to be off the law's support")
        # At 0 and ∞ a pole or a zero is the same from every side, and a hard edge is not.
        first, order = self.func(t, *self.args[1:])._leading(t) if power > 0 else (1, power**0 * -1)
        if not order.is_Integer:
            raise NotImplementedError("this side of zero is on the law's support")
        return first * size**order, power * order


evalf_table[CompanionTransform] = evalf_rule


class RidgelessTransform(CompanionTransform):
    """v(0), within a case where Σ's rank exceeds N."""

    @classmethod
    def eval(cls, lam: Number, *rest: Number) -> Number:
        is_pole = (_rank(rest) - 1).is_nonpositive
        if is_pole or any(a.is_infinite for a in rest):
            return sympy.nan
        if all(a.is_Rational and a >= 0 for a in rest):
            # As a series at zero writes it, so that v(−λ) − v(0) cancels.
            t = sympy.Dummy(positive=True)
            return CompanionTransform(t, *rest)._leading(t)[0]
        return None

    @classmethod
    def _solve(cls, ops: Arithmetic, *arguments: Number) -> Number:
        # numpy evaluates every case of a Piecewise, and then chooses.
        return super()._solve(ops, *arguments) if _rank(arguments[1:]) > 1 else ops.number(np.nan)


def _split(lam: Number, *rest: Number) -> tuple[Number, Any, Any]:
    return lam, rest[: len(rest) // 2], rest[len(rest) // 2 :]


def _rank(population: tuple[Number, ...]) -> Number:
    """Of Σ, over N."""
    _, points, masses = _split(0, *population)
    return sum((m for s, m in zip(points, masses, strict=True) if s != 0), 0 * masses[0])
