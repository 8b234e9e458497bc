"""The spectrum of one matrix: finitely many eigenvalues."""

from functools import cached_property
from typing import Any

from rmt.errors import InputError
from rmt.theory.arithmetic.base import Arithmetic, Kind, Number
from rmt.theory.numerics.point_masses import Masses
from rmt.theory.numerics.series import integer_power
from rmt.theory.spectra.base import Spectrum
from rmt.theory.spectra.limit import BIAS_DEGREE
from rmt.theory.spectra.population import PopulationMasses

# Computed eigenvalues closer than this, relatively, are one value that rounding has split.
_ONE_POINT = 1e-13


class SampleSpectrum(Spectrum):
    def __init__(self, ops: Arithmetic, eigenvalues: PopulationMasses) -> None:
        self.ops, self.positive = ops, eigenvalues.masses
        self.ratio = ops.number(eigenvalues.ratio)
        self.row_nullity = ops.number(eigenvalues.row_nullity(0))
        self.column_nullity = ops.number(eigenvalues.null_mass)

    def _with_atom(self, positive: Masses, companion: bool) -> Masses:
        mass = self.row_nullity if companion else self.column_nullity
        if mass == 0:
            return positive
        return Masses(self.ops.numbers([0]), self.ops.numbers([mass])) + positive

    @cached_property
    def _companion(self) -> Masses:
        return self.nodes(BIAS_DEGREE + 1)

    def resolvents(self, lam: Number, count: int, companion: bool) -> list[Number]:
        return self._with_atom(self.positive, companion).resolvents(self.ops, -lam, count)

    def angle(self, z: Number) -> Number:
        return self.positive.angle(self.ops, z)

    def psi(self, j: int, k: int, lam: Number) -> Number:
        masses = self.positive

        def formula(lam: Number) -> Number:
            x = masses.broadcast(lam)
            inverse = 1 / (x + lam)
            rest = integer_power(x if k > j else inverse, abs(k - j))
            return masses.integrate(integer_power(x * inverse, min(j, k)) * rest)

        return self.ops.blockwise(formula, masses.size, lam)

    def moment(self, k: int) -> Number:
        return self.positive.integrate(self.positive.broadcast(0) ** k)

    def variance(self, companion: bool) -> Number:
        masses = self._with_atom(self.positive, companion)
        whole = 1 if companion else self.ratio
        return masses.integrate((masses.broadcast(0) - self.moment(1) / whole) ** 2) / whole

    def _tilt(self, x: Number, lam: Number) -> Number:
        """Weights in proportion to 1/(x + λ), at λ = ∞ too."""
        return self.ops.where(lam == self.ops.inf, lambda: x * 0 + 1, lambda: 1 / (x + lam))

    def tilted_mean(self, lam: Number) -> Number:
        masses = self._companion

        def formula(lam: Number) -> Number:
            x = masses.broadcast(lam)
            weights = self._tilt(x, lam)
            return masses.integrate(weights * x) / masses.integrate(weights)

        return self.ops.blockwise(formula, masses.size, lam)

    def potential(self, lam: Number) -> tuple[Number, Number]:
        masses = self._companion

        def formula(lam: Number) -> Number:
            return masses.integrate(self.ops.logs(masses.broadcast(lam) + lam))

        return self.tilted_mean(lam), self.ops.blockwise(formula, masses.size, lam)

    def nodes(self, degree: int) -> Masses:
        return self._with_atom(self.positive.compressed(degree), companion=True)

    def require_identified(self) -> None:
        x = self._companion.points
        is_narrow = self.ops.kind == Kind.FLOAT and x[-1] - x[0] <= _ONE_POINT * x[-1]
        if len(x) == 1 or is_narrow:
            raise InputError(
                "the Z-prior is not identified: XXᵀ/N has one distinct eigenvalue, so the "
                "fitted treatment is a multiple of the treatment"
            )

    def node_sum_and_product(self, lam: Number, mu: Number = None) -> tuple[Number, Number]:
        masses = self._companion
        integrate = masses.integrate

        def squared_deviations(x: Number, weights: Number, norm: Number) -> Number:
            deviations = x - integrate(weights * x) / norm
            # A second pass removes the rounding error of the mean.
            return (deviations - integrate(weights * deviations) / norm) ** 2

        def formula(lam: Number, mu: Number) -> tuple[Number, Number]:
            x = masses.broadcast(lam)
            weights = self._tilt(x, lam) * self._tilt(x, lam if mu is None else mu) ** 2
            weights = weights / integrate(weights)
            sized = weights * x
            mean = integrate(sized)
            squares = weights * squared_deviations(x, weights, 1)
            variance = integrate(squares)
            product = mean * integrate(sized * squared_deviations(x, sized, mean)) / variance
            return mean + integrate(squares * x) / variance, product

        return self.ops.blockwise(formula, masses.size, lam, mu)

    def positive_atoms(self) -> tuple[Any, Any]:
        return self.positive.points, self.positive.masses

    def bulks(self) -> list[tuple[Number, Number]]:
        return []

    def density(self, x: Number, share: Number) -> Number:
        return 0

    def mass_below(self, x: Number) -> Number:
        return 0
