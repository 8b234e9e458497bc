"""What the limits of sample covariance matrices share."""

import math
from abc import abstractmethod
from functools import partial
from typing import Any

import numpy as np

from rmt._common.checks import floats, whole_number
from rmt._common.design import CHEAP_COLUMNS, Design, RandomDesign
from rmt._common.domains import POSITIVE
from rmt.errors import InputError
from rmt.theory.arithmetic.base import Arithmetic, Kind, Number
from rmt.theory.covariance import spikes
from rmt.theory.covariance.base import GramLaw
from rmt.theory.laws.base import Law, Ring
from rmt.theory.laws.discrete import Discrete
from rmt.theory.laws.moments import moment_series
from rmt.theory.laws.transforms import quotient
from rmt.theory.numerics.cumulants import moments_from_cumulants
from rmt.theory.numerics.series import Series
from rmt.theory.numerics.series_rings import Workspace
from rmt.theory.spectra.base import Spectrum
from rmt.theory.spectra.empirical import SampleSpectrum
from rmt.theory.spectra.general import GeneralSpectrum
from rmt.theory.spectra.isotropic import WhiteSpectrum
from rmt.theory.spectra.limit import LimitSpectrum
from rmt.theory.spectra.population import PopulationMasses

MAX_COLUMNS = 10**8


class CovarianceLaw(GramLaw):
    """The limit of XᵀX/N when the rows of X are independent with covariance Σ."""

    population: Any
    weights: Any

    @abstractmethod
    def _eigenvalues(self, ops: Arithmetic) -> tuple[Any, Any]:
        """Arrays of Σ's eigenvalues and of their relative weights, with nothing rounded."""

    def _population_law(self, ops: Arithmetic) -> Law:
        """H, the law of Σ's eigenvalues."""
        return self._remembered(ops, "population", lambda ops: Discrete(*self._eigenvalues(ops)))

    def _build_spectrum(self, ops: Arithmetic) -> Spectrum:
        population = PopulationMasses(ops, self.ratio, *self._eigenvalues(ops))
        if population.masses.size == 0:  # X is zero, and so is its own limit
            return SampleSpectrum(ops, population)
        if population.masses.size == 1:
            return WhiteSpectrum(ops, population)
        if ops.kind == Kind.SYMPY:
            from rmt.theory.spectra.implicit import ImplicitSpectrum

            return ImplicitSpectrum(ops, population)
        return GeneralSpectrum(ops, population)

    @property
    def _has_polynomial_moments(self) -> bool:
        return list(self._symbols) == [self.ratio]

    def _moment_series(self, work: Workspace, count: int) -> Series:
        population = moment_series(work, self._population_law(work.ops), count)
        return moments_from_cumulants(work.dot, population, work.lift(self.ratio), work.unit)

    def _companion_cumulants(self, work: Workspace, count: int) -> Series:
        """The companion is a compound free Poisson law: κ_k = ratio · ∫ t^k dH."""
        population = moment_series(work, self._population_law(work.ops), count)
        return [moment * work.lift(self.ratio) for moment in population]

    def _companion_r_transform(self, ops: Arithmetic, w: Number) -> Number | None:
        if ops.kind != Kind.SYMPY or not isinstance(law := self._population_law(ops), Discrete):
            return None
        values, weights = ops.numbers(law.points), ops.numbers(law.weights)
        total = sum(quotient(values * weights, 1 - values * w))
        return ops.number(self.ratio) * total / sum(weights)

    def _s_transform(self, ops: Arithmetic, w: Number) -> Number:
        population = self._population_law(ops)._s_transform(ops, w)
        return quotient(population, 1 + ops.number(self.ratio) * w)

    def _polynomial(self, ring: Ring, m: Number, z: Number) -> Any:
        u = 1 - ring.exact(self.ratio) * (1 + z * m)
        population = ring.of(self._population_law(ring.ops))
        return ring.without(ring.substituted(population, m * u, z / u), u)

    def _limit(self, ops: Arithmetic) -> LimitSpectrum:
        spectrum = self._spectrum(ops)
        if self._is_truncated:
            raise InputError("the population is unbounded, so no spike stands apart from it")
        if not isinstance(spectrum, LimitSpectrum):
            raise InputError("this law has no bulk, so every spike is its own outlier")
        return spectrum

    def _for_spikes(self, formula: Any, name: str, value: Number) -> Number:
        ops = self._arithmetic(value)
        return ops.run(partial(formula, self._limit(ops)), ops.argument(name, value, POSITIVE))

    def detectable_spikes(self) -> list[tuple[Number, Number]]:
        """The intervals in which one more eigenvalue of Σ makes an outlier."""
        ops = self._arithmetic()
        (_, first), *rest = ops.compute(lambda: self._limit(ops).gaps.w)
        return (
            [(ops.rounded(0), ops.greatest([first, 0])), *rest]
            if ops.may_be_positive(first)
            else rest
        )

    def spike_threshold(self) -> Number:
        """The phase transition: a larger spike makes an outlier above the last bulk."""
        return self.detectable_spikes()[-1][0]

    def outlier(self, spike: Number) -> Number:
        """Where a spike's sample eigenvalue lands: the nearby edge, if it is not detectable."""
        return self._for_spikes(spikes.outlier, "spike", spike)

    def overlap(self, spike: Number) -> Number:
        """The squared cosine between a spike's population and sample eigenvectors."""
        return self._for_spikes(spikes.overlap, "spike", spike)

    def spike(self, outlier: Number) -> Number:
        """The spike that puts a sample eigenvalue at `outlier`."""
        return self._for_spikes(spikes.spike, "outlier", outlier)

    def edge_scale(self) -> Number:
        """σ such that N^(2/3) (largest eigenvalue − upper edge)/σ tends to Tracy–Widom."""
        ops = self._arithmetic()
        return ops.run(lambda: spikes.edge_scale(self._limit(ops)))

    def _columns(self, n: int) -> int:
        self._require_floats("a simulation")
        p = round(float(self.ratio) * whole_number("n", n, least=1, most=MAX_COLUMNS))
        return whole_number("the number of covariates, ratio × n,", p, least=1, most=MAX_COLUMNS)

    def _whole_columns(self, columns: float) -> float:
        """A whole number of columns for the rarest eigenvalue, which rounding would drop."""
        if self.weights is None:
            return columns
        weights = floats("weights", self.weights)
        period = weights.sum() / weights[weights > 0].min()
        return period * math.ceil(columns / period) if period <= CHEAP_COLUMNS else columns

    def design(self, n: int) -> Design:
        """P = ratio · n columns, whose variances are the population's evenly spaced quantiles."""
        p = self._columns(n)
        values, weights = (a.astype(float) for a in self._eigenvalues(self._arithmetic()))
        order = np.argsort(values)
        ends = np.floor(np.cumsum(weights[order]) / weights.sum() * p + 0.5).astype(int)
        return RandomDesign(n, np.repeat(values[order], np.diff(ends, prepend=0)))
