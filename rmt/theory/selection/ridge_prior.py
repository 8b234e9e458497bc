"""The prior that independent ridge priors put on the selection bias: theory/penalties.md."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, overload

import numpy as np
from scipy.optimize import brentq
from scipy.special import log1p

from rmt._common.checks import Floats, flag, one_float, require_size, whole_number
from rmt._common.domains import FINITE, POSITIVE, PROBABILITY, REAL, SCALE, Domain
from rmt._common.types import (
    Real,
    RealArray,
    Reals,
    Seed,
)
from rmt.errors import AccuracyError, InputError
from rmt.theory.arithmetic.base import Kind, Number, kind_of
from rmt.theory.arithmetic.dispatch import eigenvalue_list
from rmt.theory.arithmetic.floats import FLOATS
from rmt.theory.covariance.sample_covariance import diagonalised
from rmt.theory.laws.base import MAX_DRAWS, generator
from rmt.theory.selection.quadrature import integral

MAX_DISTINCT = 100_000
# The contour leaves at this angle, midway between the two at which the integrand stops falling.
_DIRECTION = np.exp(3j * np.pi / 8)
_STEP, _CHUNK, _MAX_REACH = 1 / 16, 32, 300
_LOG_UNDERFLOW = -760
_UNRESOLVED = "the prior cannot be resolved this far from its own scale"


@dataclass(frozen=True, eq=False)
class SelectionBiasPrior:
    """The exact law of the selection bias Δ(a) under independent normal priors on φ and β.

    Δ(a) = a φᵀΣβ/(σ_a² + φᵀΣφ) is symmetric about 0. Results are float64 and keep 10 digits, in
    the tails too. `normal_limit` is Linero's Proposition 2.

    Parameters
    ----------
    population : array
        Σ, or all P of its eigenvalues, of which up to 100,000 may be distinct.
    phi_variance, beta_variance : float
        The prior variance of each coefficient of the treatment, and of the outcome.
    treatment_noise : float
        The treatment's noise variance σ_a².
    a : float
        The treatment's level.

    Examples
    --------
    >>> import rmt
    >>> [round(rmt.SelectionBiasPrior([1] * p).std(), 3) for p in (3, 10, 1000)]
    [0.434, 0.306, 0.032]
    """

    population: Any
    phi_variance: float = 1
    beta_variance: float = 1
    treatment_noise: float = 1
    a: float = 1

    def __post_init__(self) -> None:
        eigenvalues = eigenvalue_list("population", diagonalised("population", self.population))
        object.__setattr__(self, "population", _float64_only("population", eigenvalues, REAL))
        domains = {"phi_variance": POSITIVE, "beta_variance": POSITIVE, "treatment_noise": SCALE}
        for name, domain in (domains | {"a": FINITE}).items():
            one_float(name, _float64_only(name, getattr(self, name), domain))
        if self.a == 0 or not self.population.any():
            raise InputError("the selection bias is always 0 where a or Σ is zero")
        FLOATS.argument("|a|", abs(self.a), POSITIVE)
        require_size("the number of distinct eigenvalues", len(self._levels[0]), MAX_DISTINCT)

    @cached_property
    def _levels(self) -> tuple[Floats, Any]:
        """The distinct positive eigenvalues over the largest, and their multiplicities."""
        values, counts = np.unique(self.population[self.population > 0], return_counts=True)
        return values / values[-1], counts

    @cached_property
    def _noise(self) -> float:
        return float(self.treatment_noise / (self.phi_variance * self.population.max()))

    @cached_property
    def _unit(self) -> float:
        return abs(self.a) * math.sqrt(self.beta_variance / self.phi_variance)

    def normal_limit(self, keep_noise: bool = True) -> Any:
        """The normal law that Δ approaches as P grows, unless a few eigenvalues dominate.

        Parameters
        ----------
        keep_noise : bool
            False drops σ_a², as Linero's Proposition 2 does. That holds only if φᵀΣφ outgrows it.

        Returns
        -------
        scipy.stats frozen distribution
            A normal law with mean 0.

        Examples
        --------
        >>> import rmt
        >>> prior = rmt.SelectionBiasPrior([1, 1, 1])
        >>> print(prior.normal_limit(keep_noise=False).std().round(3))
        0.577
        """
        from scipy.stats import norm

        noise = self._noise if flag("keep_noise", keep_noise) else 0
        return norm(0, self._unit * self._normal_sd(noise))

    def _normal_sd(self, noise: float) -> float:
        c, counts = self._levels
        return float(np.sqrt(counts @ c**2) / (noise + counts @ c))

    @overload
    def pdf(self, x: Real) -> float: ...
    @overload
    def pdf(self, x: RealArray) -> Floats: ...
    def pdf(self, x: Reals) -> float | Floats:
        """The density at x.

        Parameters
        ----------
        x : float or array
            Values of Δ, in the outcome's units.

        Returns
        -------
        float or array
            In the shape of `x`.

        Examples
        --------
        >>> import rmt
        >>> prior = rmt.SelectionBiasPrior([1, 1, 1])
        >>> round(prior.pdf(0.5), 4)
        0.4543
        """
        return _each(lambda x: self._tail(abs(x) / self._unit, True) / self._unit, "x", x, REAL)

    @overload
    def sf(self, x: Real) -> float: ...
    @overload
    def sf(self, x: RealArray) -> Floats: ...
    def sf(self, x: Reals) -> float | Floats:
        """The chance that Δ exceeds x.

        Parameters
        ----------
        x : float or array
            Values of Δ, in the outcome's units.

        Returns
        -------
        float or array
            In the shape of `x`.

        Examples
        --------
        >>> import rmt
        >>> prior = rmt.SelectionBiasPrior([1, 1, 1])
        >>> round(prior.sf(0.5), 4)
        0.1212
        """
        return _each(self._sf, "x", x, REAL)

    @overload
    def cdf(self, x: Real) -> float: ...
    @overload
    def cdf(self, x: RealArray) -> Floats: ...
    def cdf(self, x: Reals) -> float | Floats:
        """The chance that Δ is at most x.

        Parameters
        ----------
        x : float or array
            Values of Δ, in the outcome's units.

        Returns
        -------
        float or array
            In the shape of `x`.

        Examples
        --------
        >>> import rmt
        >>> prior = rmt.SelectionBiasPrior([1, 1, 1])
        >>> prior.cdf(0)
        0.5
        """
        return _each(lambda x: self._sf(-x), "x", x, REAL)

    @overload
    def ppf(self, q: Real) -> float: ...
    @overload
    def ppf(self, q: RealArray) -> Floats: ...
    def ppf(self, q: Reals) -> float | Floats:
        """The quantile at q: the inverse of `cdf`.

        Parameters
        ----------
        q : float or array
            Probabilities.

        Returns
        -------
        float or array
            In the shape of `q`.

        Examples
        --------
        >>> import rmt
        >>> prior = rmt.SelectionBiasPrior([1, 1, 1])
        >>> round(prior.ppf(0.975), 4)
        0.8612
        """
        return _each(self._ppf, "q", q, PROBABILITY)

    def var(self) -> float:
        """The variance of Δ.

        Returns
        -------
        float
            Infinite if σ_a² is 0 and Σ has a rank of 1 or 2.

        Examples
        --------
        >>> import rmt
        >>> prior = rmt.SelectionBiasPrior([1, 1, 1])
        >>> round(prior.var(), 3)
        0.189
        """
        (c, counts), noise = self._levels, self._noise
        if noise == 0 and counts.sum() <= 2:
            return math.inf

        def integrand(log_u: float) -> float:
            u = math.exp(min(log_u, 700))
            weight = math.exp(log_u - u * noise - counts @ np.log1p(2 * u * c) / 2)
            return weight * (counts @ (c * c / (1 / u + 2 * c)))

        # Beyond these ends the integrand is below rounding.
        low = -math.log(noise + counts @ c) - 20
        high = 5 - math.log(noise) if noise else 80 - math.log(c[-3:][0])
        return integral(integrand, low, high) * self._unit**2

    def std(self) -> float:
        """The standard deviation of Δ.

        Returns
        -------
        float
            In the outcome's units.

        Examples
        --------
        >>> import rmt
        >>> prior = rmt.SelectionBiasPrior([1, 1, 1])
        >>> round(prior.std(), 3)
        0.434
        """
        return math.sqrt(self.var())

    def rvs(self, size: int, seed: Seed = None) -> Floats:
        """Exact, independent draws of Δ.

        Parameters
        ----------
        size : int
            How many.
        seed : int or numpy.random.Generator, optional
            Without one, each call gives new draws.

        Returns
        -------
        array of shape (size,)
            In the outcome's units.

        Examples
        --------
        >>> import rmt
        >>> prior = rmt.SelectionBiasPrior([1, 1, 1])
        >>> prior.rvs(1000, seed=0).shape
        (1000,)
        """
        size = whole_number("size", size, most=MAX_DRAWS)
        rng = generator(seed)
        # Given φ, Δ is normal.
        spread, explained = np.zeros((2, size))
        for c, count in zip(*self._levels, strict=True):
            squares = c * rng.chisquare(count, size)
            spread, explained = spread + c * squares, explained + squares
        return self._unit * rng.standard_normal(size) * np.sqrt(spread) / (self._noise + explained)

    def _sf(self, x: float) -> float:
        tail = self._tail(abs(x) / self._unit, False) if x else 0.5
        return tail if x > 0 else 1 - tail

    def _ppf(self, q: float) -> float:
        tail = min(q, 1 - q)
        if tail in (0, 0.5):
            return math.copysign(math.inf, q - 0.5) if tail == 0 else 0

        def excess(t: float) -> float:
            return self._sf(t) / tail - 1

        scale = high = self._unit * self._normal_sd(self._noise)
        while excess(high) > 0:
            high *= 4
        low = 0 if high == scale else high / 4
        return math.copysign(brentq(excess, low, high, xtol=1e-15 * scale, maxiter=500), q - 0.5)

    def _tail(self, t: float, is_density: bool) -> float:
        """The mass beyond t ≥ 0 or the density at t, by Laplace inversion through the saddle."""
        (c, counts), noise = self._levels, self._noise
        if t == 0 and counts.sum() == 1 and noise:
            return math.inf
        if t == math.inf or t * t * noise > 4 * (counts.sum() - _LOG_UNDERFLOW):
            return 0
        if t > 1e100:
            raise AccuracyError(_UNRESOLVED)
        # The transform's variable is `reach` · v, so that its first singularity is at v = 1.
        reach = t + math.hypot(t, 1)
        d, rate = c * reach**2, reach * t * noise

        def exponent(v: Any) -> Any:
            return -rate * v - (log1p(np.outer(v, -c)) + log1p(np.outer(v, d))) @ counts / 2

        def slope(v: float) -> float:
            return float(counts @ (c / (1 - v * c) - d / (1 + v * d)) / 2 - rate - 1 / v)

        saddle = brentq(slope, 0.1 / math.sqrt(counts.sum()), 1 - 1e-15, xtol=1e-15)
        curvature = counts @ ((c / (1 - saddle * c)) ** 2 + (d / (1 + saddle * d)) ** 2) / 2
        width, peak = (curvature + saddle**-2) ** -0.5, exponent(saddle)[0]
        fine = coarse = 0.0
        for start in np.arange(0, _MAX_REACH, _STEP * _CHUNK):
            y = start + _STEP * np.arange(_CHUNK)
            v = saddle + width * ((_DIRECTION * np.exp(y) + np.exp(-y) / _DIRECTION) / 2)
            v -= width * _DIRECTION.real
            terms = np.exp(exponent(v) - peak) * (_DIRECTION * np.exp(y) - np.exp(-y) / _DIRECTION)
            if is_density:
                pulls = c / (1 - np.outer(v, c)) / (1 + np.outer(v, d))
                terms *= reach * (noise + pulls @ counts)
            else:
                terms /= v
            terms[y == 0] /= 2
            fine, coarse = fine + terms.imag.sum(), coarse + 2 * terms.imag[::2].sum()
            if abs(terms[-1]) < 1e-17 * fine and abs(coarse - fine) < 1e-5 * fine:
                return math.exp(peak + math.log(fine * width * _STEP / (2 * math.pi)))
        raise AccuracyError(_UNRESOLVED)


def _float64_only(name: str, value: Number, domain: Domain) -> Number:
    if kind_of(value) != Kind.FLOAT:
        raise InputError(f"{name} must be in floats: the selection bias's prior is float64 only")
    return FLOATS.argument(name, value, domain)


def _each(function: Callable[[float], float], name: str, value: Number, domain: Domain) -> Number:
    return FLOATS.run(np.vectorize(function, [float]), _float64_only(name, value, domain))
