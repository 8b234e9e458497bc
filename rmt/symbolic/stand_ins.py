"""Laws whose transform is a symbol, so that the theory's own formulas come out in terms of it."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache, reduce
from typing import Any

import numpy as np
import sympy

from rmt._common.design import Design
from rmt.errors import InputError
from rmt.symbolic.notation import V_TREATMENT, V, abstract_moment, transform_derivative
from rmt.theory.arithmetic.base import Arithmetic, Number
from rmt.theory.arithmetic.exact import ExactArithmetic
from rmt.theory.arithmetic.limits import require_short
from rmt.theory.covariance.base import GramLaw
from rmt.theory.numerics.point_masses import Masses
from rmt.theory.spectra.base import Spectrum
from rmt.theory.spectra.empirical import SampleSpectrum
from rmt.theory.spectra.implicit import ImplicitSpectrum, implicit_transform
from rmt.theory.spectra.isotropic import WhiteSpectrum

# The coefficient of x^k/(x + λ)^j, by (j, k).
Integrand = dict[tuple[int, int], Number]


class _StandIn(GramLaw):
    def design(self, n: int) -> Design:
        raise InputError("a simulation needs a law with float parameters")


@dataclass(frozen=True, eq=False)
class InV(_StandIn):
    """`law`, with the symbol v for v(−lam), and v_t at any other penalty."""

    law: GramLaw
    lam: Number

    def _build_spectrum(self, ops: Arithmetic) -> Spectrum:
        return _SpectrumInV(self._own(ops), self.lam)

    def _own(self, ops: Arithmetic) -> Any:
        spectrum = self.law._spectrum(ops)
        if type(spectrum) not in (WhiteSpectrum, ImplicitSpectrum):
            raise InputError(
                "this needs the limit of a sample covariance with finitely many population "
                "eigenvalues, such as MarchenkoPastur, SampleCovariance or LatentFactor"
            )
        return spectrum

    @property
    def _is_companion(self) -> bool:  # type: ignore[override]
        return self.law._is_companion

    def of_covariates(self) -> "InV":
        """The same law as that of XᵀX/N, which is how a regression reads a companion."""
        if not self._is_companion:
            return self
        return InV(self.law.companion()._transposed(ExactArithmetic()), self.lam)

    @property
    def masses(self) -> Masses:
        masses = self._own(ExactArithmetic()).masses
        require_short(masses.size, 1)
        if any(mass.is_negative for mass in masses.masses):
            raise InputError("an eigenvalue has a negative weight: more factors than covariates")
        return masses

    @property
    def population_ratio(self) -> Number:
        """The total mass of ratio · H."""
        return self._own(ExactArithmetic()).ratio

    @property
    def population(self) -> list[tuple[Number, Number]]:
        """The atoms of H."""
        masses, ratio = self.masses, self.population_ratio
        weights = [sympy.factor_terms(mass / ratio) for mass in masses.masses]
        atoms = list(zip(masses.points, weights, strict=True))
        null = sympy.cancel(1 - sum(weights))
        return atoms if null == 0 else [(sympy.S.Zero, null), *atoms]

    def equation(self, v: Number, lam: Number) -> Number:
        return implicit_transform(lam, self.masses).equation(v)

    def root(self, lam: Number) -> Number:
        """v(−lam) in radicals, or None."""
        spectrum = self._own(ExactArithmetic())
        return 1 / spectrum.effective_penalty(lam) if spectrum.masses.size == 1 else None


class _SpectrumInV(ImplicitSpectrum):
    def __init__(self, spectrum: Any, lam: Number) -> None:
        super().__init__(spectrum.ops, spectrum.population)
        self._lam = lam

    def effective_penalty(self, lam: Number) -> Number:
        return 1 / (V if lam == self._lam else V_TREATMENT)


@dataclass(frozen=True, eq=False)
class InM(_StandIn):
    """Any spectral law of XᵀX/N, known through m(z) and its derivatives at −lam."""

    ratio: Number = field()
    lam: Number

    def _build_spectrum(self, ops: Arithmetic) -> Spectrum:
        return _SpectrumInM(ops, ops.number(self.ratio), self.lam)


class _SpectrumInM(SampleSpectrum):
    def __init__(self, ops: Arithmetic, ratio: Number, lam: Number) -> None:
        self.ops, self.ratio, self._lam = ops, ratio, lam
        self.row_nullity, self.column_nullity = 1 - ratio, sympy.S.Zero
        self.positive = _Integrals(ratio, lam, 0)

    def _with_atom(self, positive: Masses, companion: bool) -> Masses:
        # m is the transform of all of G, and F = ratio · G + (1 − ratio) δ₀ for any ratio.
        return _Integrals(self.ratio, self._lam, self.row_nullity) if companion else positive

    def require_identified(self) -> None:
        """An abstract law is taken to have two points or more."""


class _Integrals(Masses):
    """One symbolic point x, whose totals are integrals under ratio · G plus an atom at zero."""

    def __init__(self, ratio: Number, lam: Number, atom: Number) -> None:
        self.x, self.ratio, self.lam, self.atom = sympy.Dummy("x", positive=True), ratio, lam, atom
        super().__init__(np.array([self.x]), np.array([1]))
        self._psi = cache(self._by_recursion)

    def _by_recursion(self, j: int, k: int) -> Number:
        if j == 0:
            return abstract_moment(k) if k else sympy.S.One
        if k == 0:
            return transform_derivative(j - 1) / sympy.factorial(j - 1)
        return self._psi(j - 1, k - 1) - self.lam * self._psi(j, k - 1)

    def integrate(self, values: Number) -> Number:
        def integral(j: int, k: int) -> Number:
            return self.ratio * self._psi(j, k) + (0 if k else self.atom / self.lam**j)

        return sympy.Add(*(c * integral(*powers) for powers, c in self._terms(values).items()))

    def _terms(self, f: Number) -> Integrand:
        if self.x not in f.free_symbols:
            return {(0, 0): f}
        if f == self.x:
            return {(0, 1): sympy.S.One}
        if f.is_Pow and f.exp < 0:
            if f.base != self.x + self.lam:
                raise InputError("the form in m takes one penalty; leave out lam_treatment")
            return {(-int(f.exp), 0): sympy.S.One}
        parts = map(self._terms, [f.base] * int(f.exp) if f.is_Pow else f.args)
        if f.is_Add:
            return _gathered(item for part in parts for item in part.items())
        return reduce(_multiplied, parts)


def _multiplied(left: Integrand, right: Integrand) -> Integrand:
    return _gathered(
        ((j + a, k + b), c * d) for (j, k), c in left.items() for (a, b), d in right.items()
    )


def _gathered(items: Any) -> Integrand:
    terms: Integrand = defaultdict(int)
    for powers, coefficient in items:
        terms[powers] += coefficient
    return terms
