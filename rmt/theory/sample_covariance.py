from dataclasses import dataclass
from typing import Any

import numpy as np

from rmt.checks import finite_floats, whole_number
from rmt.design import Design, RandomDesign
from rmt.errors import InputError
from rmt.theory.arithmetic import Arithmetic, Kind, Number, kind_of
from rmt.theory.continuous import Continuous, is_distribution
from rmt.theory.covariance_law import CovarianceLaw
from rmt.theory.dispatch import check_parameter, eigenvalue_list, parameter_list
from rmt.theory.domains import POSITIVE, SIZE
from rmt.theory.empirical import MOST_RANK
from rmt.theory.law import Law
from rmt.theory.law_spectrum import LawSpectrum
from rmt.theory.spectrum import Spectrum


@dataclass(frozen=True, eq=False)
class SampleCovariance(CovarianceLaw):
    """Limiting spectrum of XᵀX/N for P/N → ratio, where Σ has the eigenvalues `population`.

    `population` may also be Σ itself, or a continuous scipy distribution of its eigenvalues.
    `weights` are the eigenvalues' shares or multiplicities, equal by default.
    """

    ratio: Number
    population: Any
    weights: Any = None

    def __post_init__(self) -> None:
        check_parameter("ratio", self.ratio, POSITIVE)
        if is_distribution(self.population):
            object.__setattr__(self, "population", Continuous(self.population))
        if isinstance(self.population, Law):
            if self.weights is not None:
                raise InputError("weights do not apply to a population that is a law")
            return
        population = eigenvalue_list("population", _diagonalised(self.population))
        given = np.ones(len(population)) if self.weights is None else self.weights
        weights = parameter_list("weights", given, SIZE)
        if len(weights) != len(population):
            raise InputError(
                f"weights has {len(weights)} entries, but population has {len(population)}"
            )
        if not (weights != 0).any():
            raise InputError("weights must not all be zero")
        if kind_of(weights) != Kind.SYMPY:
            check_parameter("the largest of the weights", weights.max(), POSITIVE)
        object.__setattr__(self, "population", population)
        object.__setattr__(self, "weights", weights)

    def _eigenvalues(self, ops: Arithmetic) -> tuple[Any, Any]:
        return self.population, self.weights

    @property
    def _is_cut(self) -> bool:
        return isinstance(self.population, Law) and self.population._is_cut

    def _build_spectrum(self, ops: Arithmetic) -> Spectrum:
        if isinstance(self.population, Law):
            return LawSpectrum(ops, self.ratio, self.population)
        return super()._build_spectrum(ops)

    def design(self, n: int) -> Design:
        if not isinstance(self.population, Law):
            return super().design(n)
        p = self._columns(n)
        return RandomDesign(n, self.population.ppf((np.arange(p) + 0.5) / p))


def _diagonalised(population: Any) -> Any:
    """The eigenvalues of a covariance matrix; anything else as it is."""
    rows = population if isinstance(population, list | tuple) else ()
    if getattr(population, "ndim", 1) != 2 and not (rows and np.ndim(rows[0]) == 1):
        return population
    matrix = finite_floats("population", population, ndim=2)
    size = whole_number("the covariance matrix's size", len(matrix), least=1, most=MOST_RANK)
    if matrix.shape != (size, size) or abs(matrix - matrix.T).max() > 1e-10 * abs(matrix).max():
        raise InputError(
            f"population has shape {matrix.shape} and is not a symmetric matrix; "
            "for a matrix of data, use Empirical.from_data"
        )
    eigenvalues = np.linalg.eigvalsh(matrix)
    noise = 4 * np.sqrt(size) * np.finfo(float).eps * abs(eigenvalues).max()
    if eigenvalues[0] < -100 * noise:
        raise InputError(f"population has the negative eigenvalue {eigenvalues[0]:g}")
    return np.where(eigenvalues > max(noise, -2 * eigenvalues[0]), eigenvalues, 0)
