from dataclasses import dataclass
from typing import Any

import numpy as np

from rmt.errors import InputError
from rmt.theory.arithmetic import Arithmetic, Kind, Number, kind_of
from rmt.theory.covariance_law import CovarianceLaw
from rmt.theory.dispatch import check_parameter, eigenvalue_list, parameter_list
from rmt.theory.domains import POSITIVE, SIZE


@dataclass(frozen=True, eq=False)
class SampleCovariance(CovarianceLaw):
    """Limiting spectrum of XᵀX/N for P/N → ratio, where Σ has the eigenvalues `population`.

    `weights` are the eigenvalues' shares or multiplicities, equal by default.
    """

    ratio: Number
    population: Any
    weights: Any = None

    def __post_init__(self) -> None:
        check_parameter("ratio", self.ratio, POSITIVE)
        population = eigenvalue_list("population", self.population)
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
