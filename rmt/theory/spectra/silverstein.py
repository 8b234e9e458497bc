"""Silverstein's equation for a general population, and its root for λ ≥ 0."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rmt._common.checks import Floats
from rmt.errors import AccuracyError
from rmt.theory.arithmetic.base import Arithmetic, Kind, Number
from rmt.theory.numerics.point_masses import Masses
from rmt.theory.spectra.population import PopulationMasses

_TABLE_STEP = 1 / 40
_MAX_STEPS = 5000
# Eigenvalues are summed this many at a time, which bounds the working space.
SLAB = 400


@dataclass(frozen=True)
class Silverstein:
    """τ(κ) = 1 − Σ m s/(s + κ), so that λ = κ τ(κ).

    τ is small only where the masses of the eigenvalues above κ sum to nearly 1. Cutting the
    population there, and taking `offset` = 1 − Σ large masses exactly, leaves no cancellation.
    """

    small: Masses
    large: Masses
    offset: Number

    @classmethod
    def of(cls, population: PopulationMasses) -> "Silverstein":
        masses = population.masses
        if population.ops.kind == Kind.SYMPY:
            return cls(masses, masses[:0], 1)
        tails = np.append(np.cumsum(masses.masses[::-1].astype(float))[::-1], 0)
        cut = int(np.argmin(np.abs(1 - tails)))
        return cls(masses[:cut], masses[cut:], population.ops.number(population.row_nullity(cut)))

    def compressed(self, degree: int) -> "Silverstein":
        return Silverstein(
            self.small.compressed(degree), self.large.compressed(degree), self.offset
        )

    @cached_property
    def masses(self) -> Masses:
        return self.small + self.large

    @cached_property
    def _sums(self) -> Masses:
        """The points, with the weights of the four sums."""
        s, m, cut = self.masses.points, self.masses.masses, self.small.size
        rows = np.array([m * s, m, m * s, m * s * s])
        rows[0, cut:] = rows[1, :cut] = 0
        return Masses(s, rows)

    def balance(self, kappa: Number, with_second: bool = False) -> tuple[Number, ...]:
        """τ(κ), its derivative and, if asked for, half the second derivative of λ = κτ."""
        tau, slope, half_second = self.offset, 0, 0
        seen = self._sums.seen_from(-kappa, 3)
        for start in range(0, seen.size, SLAB):
            rows = seen.masses[:, start : start + SLAB]
            inverse = np.add.outer(seen.points[start : start + SLAB], kappa)
            np.reciprocal(inverse, out=inverse)
            small, large = _totals(rows[:2], inverse)
            tau = tau + (kappa * large - small)
            slope = slope + _totals(rows[2], power := inverse * inverse)
            if with_second:
                power *= inverse
                half_second = half_second + _totals(rows[3], power)
        return (tau, slope, half_second) if with_second else (tau, slope)

    @cached_property
    def _table(self) -> tuple[Floats, Floats]:
        """λ against κ, from the root at λ = 0 on; past both ends the relation is linear."""
        s, m = self.masses.points, self.masses.masses
        nullity = abs(self.offset - self.small.masses.sum())
        # At a hard edge κ falls like √λ, all the way to the least penalty.
        least = max(
            s[0] * min(nullity / m.sum(), 1) / 100, 1e-20 * min(s[0], math.sqrt(s[0])), 1e-150
        )
        kappas = np.exp(np.arange(math.log(least), math.log(100 * (s[-1] + m @ s)), _TABLE_STEP))
        kappas = np.append(kappas, 1e70)
        lams = kappas * self.balance(kappas)[0]
        lams, kappas = np.append(0, lams), np.append(0, kappas)
        first = np.flatnonzero(lams <= 0)[-1]
        return lams[first:], kappas[first:]

    def guess(self, lam: Number) -> Number:
        """κ to about four digits."""
        return np.interp(lam, *self._table)

    def refine(self, ops: Arithmetic, lam: Number, kappa: Number) -> Number:
        """Newton's method in v = 1/κ, where the equation is concave: a step squares the error."""
        tolerance = ops.sqrt(ops.epsilon)
        for _ in range(_MAX_STEPS):
            tau, slope = self.balance(kappa)
            wanted = lam / kappa
            step = (tau - wanted) / (wanted + kappa * slope)
            kappa = kappa / (1 + step)
            if np.all(abs(step) < tolerance):
                return kappa
        raise AccuracyError("Silverstein's equation did not converge; rescale the population")


def _totals(rows: Number, values: Number) -> Number:
    if values.dtype == complex and values.ndim == 2:  # one real product does both parts
        return (rows @ values.view(float)).view(complex)
    return rows @ values
