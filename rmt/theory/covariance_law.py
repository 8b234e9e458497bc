"""What the limits of sample covariance matrices share."""

from abc import abstractmethod
from typing import Any

import numpy as np

from rmt.checks import Floats, whole_number
from rmt.design import Design, RandomDesign
from rmt.errors import InputError
from rmt.theory.arithmetic import Arithmetic, Kind
from rmt.theory.general_spectrum import GeneralSpectrum
from rmt.theory.gram_law import GramLaw
from rmt.theory.population import Population
from rmt.theory.sample_spectrum import SampleSpectrum
from rmt.theory.spectrum import Spectrum
from rmt.theory.white_spectrum import WhiteSpectrum

MOST_COLUMNS = 10**8


class CovarianceLaw(GramLaw):
    """The limit of XᵀX/N when the rows of X are independent with covariance Σ."""

    population: Any
    weights: Any

    @abstractmethod
    def _eigenvalues(self, ops: Arithmetic) -> tuple[Any, Any]:
        """Arrays of Σ's eigenvalues and of their relative weights, with nothing rounded."""

    def _build_spectrum(self, ops: Arithmetic) -> Spectrum:
        population = Population(ops, self.ratio, *self._eigenvalues(ops))
        # With no positive eigenvalue X is zero, and so is its own limit.
        kinds = (SampleSpectrum, WhiteSpectrum, GeneralSpectrum)
        return kinds[min(population.masses.size, 2)](ops, population)

    def _columns(self, n: int) -> int:
        if self._kind == Kind.SYMPY:
            raise InputError("a simulation needs a law with float parameters")
        p = round(float(self.ratio) * whole_number("n", n, least=1, most=MOST_COLUMNS))
        return whole_number("the number of covariates, ratio × n,", p, least=1, most=MOST_COLUMNS)

    def design(self, n: int) -> Design:
        """P = ratio · n columns, whose variances are the population's evenly spaced quantiles."""
        p = self._columns(n)
        values, weights = (a.astype(float) for a in self._eigenvalues(self._arithmetic()))
        return RandomDesign(n, _spread(values, weights, p))


def _spread(values: Floats, weights: Floats, count: int) -> Floats:
    order = np.argsort(values)
    ends = np.floor(np.cumsum(weights[order]) / weights.sum() * count + 0.5).astype(int)
    return np.repeat(values[order], np.diff(ends, prepend=0))
