from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from rmt._common.checks import finite_floats, whole_number
from rmt._common.design import Design, RandomDesign
from rmt._common.domains import POSITIVE
from rmt._common.labels import require_aligned
from rmt._common.types import NumberArray, Scalar
from rmt.errors import InputError
from rmt.theory.arithmetic.base import Arithmetic, Number
from rmt.theory.arithmetic.dispatch import check_parameter, eigenvalue_list, weight_list
from rmt.theory.covariance.empirical import MAX_RANK, Empirical
from rmt.theory.covariance.limit import CovarianceLaw
from rmt.theory.laws.base import Law, check_nonnegative
from rmt.theory.laws.continuous import Continuous, is_distribution
from rmt.theory.laws.discrete import Discrete, merged_atoms
from rmt.theory.laws.moments import moment_series, series_terms
from rmt.theory.spectra.base import Spectrum
from rmt.theory.spectra.continuous import LawSpectrum


class Distribution(Protocol):
    """A distribution of scipy's."""

    def pdf(self, x: Any, /) -> Any: ...


@dataclass(frozen=True, eq=False)
class SampleCovariance(CovarianceLaw):
    """Limiting spectrum of XᵀX/N for independent rows with any covariance Σ.

    For the law H of Σ's eigenvalues and r = P/N, the companion's transform v = v(−λ) solves
    λv + r ∫ sv/(1 + sv) dH(s) = 1.

    Parameters
    ----------
    ratio : number
        P/N, the number of covariates for each row. Positive.
    population : array, matrix, Law or scipy distribution
        The eigenvalues of Σ, zeros too; or the symmetric matrix Σ, whose eigenvalues within
        rounding error of zero count as zero; or their law on [0, ∞). A scipy distribution works in
        float64 only. An unbounded one needs a mean, and is cut where 1e-40 of its mass is left.
    weights : array, optional
        The eigenvalues' shares or multiplicities, equal by default. Not for a law.

    Examples
    --------
    >>> import rmt
    >>> law = rmt.SampleCovariance(ratio=0.1, population=[1, 3, 10])
    >>> [(round(low, 3), round(high, 3)) for low, high in law.bulks()]
    [(0.602, 1.288), (1.953, 4.058), (6.878, 14.155)]
    """

    ratio: Number
    population: Any
    weights: Any = None

    if TYPE_CHECKING:  # Arguments are checked; the attributes keep the caller's arithmetic.

        def __init__(
            self,
            ratio: Scalar,
            population: NumberArray | Law | Distribution,
            weights: NumberArray | None = None,
        ) -> None: ...

    def __post_init__(self) -> None:
        check_parameter("ratio", self.ratio, POSITIVE)
        population, weights = self.population, self.weights
        require_aligned(population=population, weights=weights)
        if is_distribution(population):
            population = Continuous(population)
        if isinstance(population, Law) and weights is not None:
            raise InputError("weights do not apply to a population that is a law")
        if isinstance(population, Discrete):
            population, weights = population.points, population.weights
        elif isinstance(population, Empirical):
            population = population.eigenvalues
        if isinstance(population, Law):
            if not (population._is_bounded or population._is_truncated):
                raise InputError("population must have bounded support")
            check_nonnegative("population", population)
        else:
            population = eigenvalue_list("population", diagonalised("population", population))
            weights = weight_list(weights, "population", len(population))
        object.__setattr__(self, "population", population)
        object.__setattr__(self, "weights", weights)

    def _eigenvalues(self, ops: Arithmetic) -> tuple[Any, Any]:
        return self.population, self.weights

    def _population_law(self, ops: Arithmetic) -> Law:
        return self.population if isinstance(self.population, Law) else super()._population_law(ops)

    @property
    def _is_truncated(self) -> bool:
        return isinstance(self.population, Law) and self.population._is_truncated

    @cached_property
    def _solves(self) -> int:
        return super()._solves + isinstance(self.population, Law)

    def _bounds(self, ops: Arithmetic) -> tuple[Number, Number]:
        """Without solving for any edge."""
        if isinstance(self.population, Law):
            largest = self.population._bounds(ops)[1]
        else:
            largest = ops.greatest(ops.numbers(self.population))
        return 0 * largest, largest * (1 + ops.sqrt(ops.number(self.ratio))) ** 2

    def _moment(self, ops: Arithmetic, k: int) -> Number:
        if self._is_truncated:  # The population's own moments reach past the cut in its tail.
            return series_terms(moment_series, self, ops, k)[-1]
        return super()._moment(ops, k)

    def _atoms(self, ops: Arithmetic) -> tuple[Any, Any]:
        if not isinstance(self.population, Law):
            return super()._atoms(ops)
        null = self.population._mass_at_zero(ops)
        nullity = ops.number(1 - 1 / ops.exactly(self.ratio))
        return merged_atoms(ops, [0], [ops.greatest([null, nullity])])

    def _build_spectrum(self, ops: Arithmetic) -> Spectrum:
        if isinstance(self.population, Law):
            return LawSpectrum(ops, self.ratio, self.population)
        return super()._build_spectrum(ops)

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
        if not isinstance(self.population, Law):
            return super().design(n)
        p = self._columns(n)
        return RandomDesign(n, self.population.ppf((np.arange(p) + 0.5) / p))


def diagonalised(name: str, population: Any) -> Any:
    """The eigenvalues of a covariance matrix; anything else as it is."""
    rows = population if isinstance(population, list | tuple) else ()
    if getattr(population, "ndim", 1) != 2 and not (rows and np.ndim(rows[0]) == 1):
        return population
    matrix = finite_floats(name, population, ndim=2)
    size = whole_number("the covariance matrix's size", len(matrix), least=1, most=MAX_RANK)
    if matrix.shape != (size, size) or abs(matrix - matrix.T).max() > 1e-10 * abs(matrix).max():
        raise InputError(
            f"{name} has shape {matrix.shape} and is not a symmetric matrix; "
            "for a matrix of data, use Empirical.from_data"
        )
    eigenvalues = np.linalg.eigvalsh(matrix)
    noise = 4 * np.sqrt(size) * np.finfo(float).eps * abs(eigenvalues).max()
    if eigenvalues[0] < -100 * noise:
        raise InputError(f"{name} has the negative eigenvalue {eigenvalues[0]:g}")
    return np.where(eigenvalues > max(noise, -2 * eigenvalues[0]), eigenvalues, 0)
