"""The limiting spectrum of a sample covariance, through its effective penalty κ = 1/v(−λ).

κ solves Silverstein's equation λ/κ = 1 − Σ m s/(s + κ), where the population's positive
eigenvalues s carry masses m = ratio · H. Everything else is rational in κ.
"""

from abc import abstractmethod
from functools import cached_property
from typing import Any

import numpy as np

from rmt.theory.arithmetic.base import Arithmetic, Kind, Number
from rmt.theory.arithmetic.limits import require_short
from rmt.theory.numerics.point_masses import Masses
from rmt.theory.numerics.quadrature import positive_rule
from rmt.theory.spectra.base import Spectrum, is_negative
from rmt.theory.spectra.edges import Gaps
from rmt.theory.spectra.population import PopulationMasses
from rmt.theory.spectra.psi import PsiSeries, moment_series
from rmt.theory.spectra.psi_high_order import may_cancel, mixed_psi_precisely
from rmt.theory.spectra.silverstein import SLAB, Silverstein

# The biases' sums are products of at most this many factors s, s/(s + κ) or 1/(s + κ).
BIAS_DEGREE = 3


class LimitSpectrum(Spectrum):
    def __init__(self, ops: Arithmetic, population: PopulationMasses) -> None:
        self.ops, self.population = ops, population
        self.masses = population.masses
        self.ratio = ops.number(population.ratio)
        self.row_nullity = ops.number(population.row_nullity(0))
        self.null_mass = ops.number(population.null_mass)

    @abstractmethod
    def effective_penalty(self, lam: Number) -> Number:
        """κ for 0 ≤ λ ≤ ∞."""

    @abstractmethod
    def continued_penalty(self, lam: Number) -> Number:
        """κ wherever −λ is off the support."""

    @property
    @abstractmethod
    def gaps(self) -> Gaps: ...

    def bulks(self) -> list[tuple[Number, Number]]:
        return self.gaps.bulks()

    @cached_property
    def equation(self) -> Silverstein:
        return Silverstein.of(self.population)

    def curve(self, w: Number) -> tuple[Number, Number, Number]:
        """z = −λ as a function of w = −κ, its slope, and half its second derivative."""

        def formula(w: Number) -> tuple[Number, Number, Number]:
            tau, slope, half_second = self.equation.balance(-w, with_second=True)
            return w * tau, tau - w * slope, -half_second

        return self.ops.blockwise(formula, min(2 * self.masses.size, SLAB), w)

    @cached_property
    def column_nullity(self) -> Number:
        nullity = self.row_nullity
        return self.null_mass + self.ops.where(nullity < 0, lambda: -nullity, lambda: 0)

    @cached_property
    def has_hard_edge(self) -> Any:
        return self.ops.is_zero(self.row_nullity)

    def compressed(self, degree: int) -> Masses:
        return self.masses.compressed(degree)

    def signed_penalty(self, lam: Number) -> Number:
        """κ for any real λ up to ∞, with −λ off the support."""
        where, below = self.ops.where, is_negative(lam)
        return where(
            below,
            lambda: self.continued_penalty(where(below, lambda: lam, lambda: 1)),
            lambda: self.effective_penalty(where(below, lambda: 1, lambda: lam)),
        )

    def masses_for(self, lam: Number, degree: int) -> Masses:
        """Compression holds only for κ ≥ 0, whose poles are far from the eigenvalues."""
        return self.masses if np.any(is_negative(lam)) else self.compressed(degree)

    def as_dummy(self, kappa: Number, order: int = 1) -> Number:
        """In sympy, κ as 1/v for a dummy symbol v, so that results simplify as rational in v."""
        if self.ops.kind != Kind.SYMPY:
            return kappa
        require_short(self.masses.size, order)
        return 1 / self.ops.as_dummy(1 / kappa) if kappa else kappa

    def tau(self, lam: Number, kappa: Number) -> Number:
        """τ = λ/κ, with its limits."""
        ops = self.ops
        if ops.kind == Kind.SYMPY:  # free of λ, so that results are rational in v alone
            if lam == 0 and ops.sign(self.row_nullity) <= 0:
                return lam
            s = self.masses.broadcast(kappa)
            return 1 - self.masses.integrate(s / (s + kappa))
        return ops.where(
            (kappa == 0) | (kappa == ops.inf),
            lambda: ops.where(kappa == 0, lambda: self.row_nullity, lambda: 1),
            lambda: lam / kappa,
        )

    def resolvents(self, lam: Number, count: int, companion: bool) -> list[Number]:
        def formula(lam: Number, kappa: Number) -> tuple[Number, ...]:
            kappa = self.as_dummy(kappa, count)
            is_quotient = self.ops.kind == Kind.SYMPY and count == 1 and lam != 0
            tau = lam / kappa if is_quotient else self.tau(lam, kappa)
            expansion = PsiSeries(self.masses, kappa, tau)
            if companion:
                return tuple(expansion.companion_resolvents(count))
            values = expansion.resolvents(count)
            if self.null_mass == 0:
                return tuple(values)
            return tuple(v + self.null_mass / lam**k for k, v in enumerate(values, start=1))

        return list(self.ops.blockwise(formula, self.masses.size, lam, self.continued_penalty(lam)))

    def _population_angle(self, w: Number) -> Number:
        return self.masses.angle(self.ops, w)

    def _angle_at(self, w: Number, z: Number) -> Number:
        """From the log potential ⟨log(w − s)⟩ + (1 − ⟨1⟩) log w + z/w, less F's atom."""
        ops, nullity = self.ops, self.row_nullity
        turn = ops.angle(w) - ops.angle(z) if nullity > 0 else ops.angle(w)
        return self._population_angle(w) + nullity * turn + (z / w).imag

    def angle(self, z: Number) -> Number:
        return self._angle_at(-self.continued_penalty(-z), z)

    def psi(self, j: int, k: int, lam: Number) -> Number:
        masses = self.masses_for(lam, max(j, k, BIAS_DEGREE))

        def formula(lam: Number) -> Number:
            # A symbol of unknown sign may put −λ beyond the support, on the root's other branch.
            is_unsigned = self.ops.kind == Kind.SYMPY and lam.is_nonnegative is None
            penalty = self.continued_penalty if is_unsigned else self.signed_penalty
            kappa = self.as_dummy(penalty(lam), j + k)
            tau = self.tau(lam, kappa)
            if self.ops.kind != Kind.SYMPY and may_cancel(j, k):
                return mixed_psi_precisely(self.ops, masses, kappa, tau, j, k)
            return PsiSeries(masses, kappa, tau).psi(j, k)

        return self.ops.blockwise(formula, masses.size, lam)

    def moment(self, k: int) -> Number:
        return moment_series(self.masses, self.masses.broadcast(0), k + 1)[0][-1]

    def variance(self, companion: bool) -> Number:
        s, integrate = self.masses.broadcast(0), self.masses.integrate
        if companion:
            return integrate(s * s)
        mean = integrate(s) / self.ratio
        spread = integrate((s - mean) ** 2) + self.null_mass * mean**2
        return spread / self.ratio + self.ratio * mean**2

    def _shrinkage(self, masses: Masses, lam: Number) -> tuple[Number, Number]:
        """κ, and w = κ/(s + κ) for each atom, spelled so that it holds at λ = ∞."""
        kappa = self.as_dummy(self.effective_penalty(lam))
        return kappa, 1 / (1 + masses.broadcast(lam) * (1 / kappa))

    def tilted_mean(self, lam: Number) -> Number:
        masses = self.compressed(BIAS_DEGREE)

        def formula(lam: Number) -> Number:
            return masses.moment(1, self._shrinkage(masses, lam)[1])

        return self.ops.blockwise(formula, masses.size, lam)

    def potential(self, lam: Number) -> tuple[Number, Number]:
        ops, masses = self.ops, self.compressed(BIAS_DEGREE)

        def formula(lam: Number) -> tuple[Number, Number]:
            kappa, w = self._shrinkage(masses, lam)
            mean = masses.moment(1, w)
            return mean, ops.log(kappa) - mean / kappa - masses.integrate(ops.logs(w))

        return ops.blockwise(formula, masses.size, lam)

    @cached_property
    def _rule(self) -> Masses:
        self.ops.require_float64("with lam_treatment, a limiting law's risk")
        atom = Masses(np.zeros(1), np.array([max(self.row_nullity, 0)]))
        rule = positive_rule(atom, lambda x: self.density(x, 1), self.bulks())[1:]
        order = np.argsort(rule.points)
        return Masses(rule.points[order], rule.masses[order])

    def nodes(self, degree: int) -> Masses:
        positive = self._rule.compressed(degree)
        atom = Masses(np.zeros(1), np.array([self.row_nullity]))
        return atom + positive if self.row_nullity > 0 else positive

    def node_sum_and_product(self, lam: Number, mu: Number = None) -> tuple[Number, Number]:
        masses = self.compressed(BIAS_DEGREE)
        moment = masses.moment

        def formula(lam: Number, mu: Number) -> tuple[Number, Number]:
            treatment_penalty = lam if mu is None else mu
            kappa, w = self._shrinkage(masses, treatment_penalty)
            tilt, pair = w, w * w
            inner = moment(1, pair)
            if mu is not None:
                tilt = self._shrinkage(masses, lam)[1]
                pair = tilt * w
            mean = moment(1, tilt)
            slope = self.tau(treatment_penalty, kappa) + inner / kappa
            if masses.size == 1:
                return mean + inner + slope * masses.points[0], mean * inner
            triple = pair * w
            gain = slope / moment(2, triple)
            centre = moment(2, pair) / moment(1, pair)
            spread = moment(1, triple * (masses.broadcast(lam) - centre) ** 2)
            spread = gain * spread / (1 + centre / kappa) ** 2
            return mean + inner + gain * moment(3, triple), mean * (inner + spread)

        return self.ops.blockwise(formula, masses.size, lam, mu)
