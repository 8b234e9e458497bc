"""What the limits of sample covariance matrices share."""

import math
from abc import abstractmethod
from functools import partial
from typing import Any, overload

import numpy as np

from rmt._common.checks import Floats, floats, whole_number
from rmt._common.design import CHEAP_COLUMNS, Design, RandomDesign
from rmt._common.domains import POSITIVE
from rmt._common.types import Expr, Mpf, Numbers, Precise, Real, Reals, Scalar, Value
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
    """The limit of XᵀX/N when the rows of X are independent with covariance Σ.

    A spike is one more eigenvalue of Σ: above the population, below it, or in one of its gaps.

    Attributes
    ----------
    population : array or Law
        The eigenvalues of Σ, or their law H.
    weights : array or None
        Their relative weights. None where `population` is a law.

    Examples
    --------
    >>> import rmt
    >>> law = rmt.SampleCovariance(0.5, [1, 3])
    >>> law.mean(), law.var()
    (2.0, 3.0)
    """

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

    def detectable_spikes(self) -> list[tuple[Value, Value]]:
        """The intervals in which one more eigenvalue of Σ makes an outlier.

        They hold the spikes t off the population H for which r ∫ s²/(t − s)² dH(s) < 1.

        Returns
        -------
        list of (low, high)
            In rising order. The last has no upper end.

        Examples
        --------
        >>> import rmt
        >>> rmt.MarchenkoPastur(0.25).detectable_spikes()
        [(0.0, 0.5), (1.5, inf)]
        """
        ops = self._arithmetic()
        (_, first), *rest = ops.compute(lambda: self._limit(ops).gaps.w)
        return (
            [(ops.rounded(0), ops.greatest([first, 0])), *rest]
            if ops.may_be_positive(first)
            else rest
        )

    def spike_threshold(self) -> Value:
        """The phase transition: a larger spike makes an outlier above the last bulk.

        Returns
        -------
        number
            An eigenvalue of Σ. For Σ = I it is 1 + √r.

        Examples
        --------
        >>> import rmt
        >>> rmt.MarchenkoPastur(0.25).spike_threshold()
        1.5
        """
        return self.detectable_spikes()[-1][0]

    @overload
    def outlier(self, spike: Real) -> float: ...
    @overload
    def outlier(self, spike: Reals) -> Floats: ...
    @overload
    def outlier(self, spike: Precise) -> Mpf: ...
    @overload
    def outlier(self, spike: Scalar) -> Expr: ...
    @overload
    def outlier(self, spike: Numbers) -> Value: ...
    def outlier(self, spike: Numbers) -> Value:
        """Where a spike's sample eigenvalue lands: the nearby edge, if it is not detectable.

        A detectable spike t lands at x(t) = t + r t ∫ s/(t − s) dH(s), for the population H.

        Parameters
        ----------
        spike : number or array
            The extra eigenvalue t of Σ itself, not its excess over the noise. Positive.

        Returns
        -------
        number or array
            An eigenvalue of XᵀX/N.

        Examples
        --------
        >>> import rmt
        >>> law = rmt.MarchenkoPastur(0.25)
        >>> law.outlier(3), law.outlier(1.2)
        (3.375, 2.25)
        """
        return self._for_spikes(spikes.outlier, "spike", spike)

    @overload
    def overlap(self, spike: Real) -> float: ...
    @overload
    def overlap(self, spike: Reals) -> Floats: ...
    @overload
    def overlap(self, spike: Precise) -> Mpf: ...
    @overload
    def overlap(self, spike: Scalar) -> Expr: ...
    @overload
    def overlap(self, spike: Numbers) -> Value: ...
    def overlap(self, spike: Numbers) -> Value:
        """The squared cosine between a spike's population and sample eigenvectors.

        It is t x′(t)/x(t), where x(t) is `outlier(t)`.

        Parameters
        ----------
        spike : number or array
            The extra eigenvalue t of Σ itself, not its excess over the noise. Positive.

        Returns
        -------
        number or array
            From 0 to 1, and 0 for a spike that is not detectable.

        Examples
        --------
        >>> import rmt
        >>> law = rmt.MarchenkoPastur(0.25)
        >>> round(law.overlap(3), 4), law.overlap(1.2)
        (0.8333, 0.0)
        """
        return self._for_spikes(spikes.overlap, "spike", spike)

    @overload
    def spike(self, outlier: Real) -> float: ...
    @overload
    def spike(self, outlier: Reals) -> Floats: ...
    @overload
    def spike(self, outlier: Precise) -> Mpf: ...
    @overload
    def spike(self, outlier: Scalar) -> Expr: ...
    @overload
    def spike(self, outlier: Numbers) -> Value: ...
    def spike(self, outlier: Numbers) -> Value:
        """The spike that puts a sample eigenvalue at `outlier`.

        Parameters
        ----------
        outlier : number or array
            A positive eigenvalue of XᵀX/N, outside the bulks.

        Returns
        -------
        number or array
            The eigenvalue of Σ. This inverts the method `outlier`.

        Examples
        --------
        >>> import rmt
        >>> rmt.MarchenkoPastur(0.25).spike(3.375)
        3.0
        """
        return self._for_spikes(spikes.spike, "outlier", outlier)

    def edge_scale(self) -> Value:
        """σ such that N^(2/3) (largest eigenvalue − upper edge)/σ tends to Tracy–Widom.

        Returns
        -------
        number
            In the units of the eigenvalues. For Σ = I it is (1 + √r)(1 + 1/√r)^(1/3).

        Examples
        --------
        >>> import rmt
        >>> round(rmt.MarchenkoPastur(0.25).edge_scale(), 4)
        2.1634
        """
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
        """The covariate matrix that `rmt.simulate` draws for this law.

        Parameters
        ----------
        n : int
            The number of rows.

        Returns
        -------
        Design
            P = ratio · n columns, whose variances are the population's evenly spaced quantiles.

        Examples
        --------
        >>> import rmt
        >>> rmt.SampleCovariance(2, [1, 3]).design(2).variances
        array([1., 1., 3., 3.])
        """
        p = self._columns(n)
        values, weights = (a.astype(float) for a in self._eigenvalues(self._arithmetic()))
        order = np.argsort(values)
        ends = np.floor(np.cumsum(weights[order]) / weights.sum() * p + 0.5).astype(int)
        return RandomDesign(n, np.repeat(values[order], np.diff(ends, prepend=0)))
