from dataclasses import dataclass
from typing import Any

import numpy as np

from rmt.theory.arithmetic import Arithmetic, Number
from rmt.theory.covariance_law import CovarianceLaw
from rmt.theory.dispatch import check_parameter
from rmt.theory.domains import POSITIVE
from rmt.theory.gram_law import GramLaw


@dataclass(frozen=True)
class MarchenkoPastur(CovarianceLaw):
    """Limiting spectrum of XᵀX/N for Σ = scale · I and P/N → ratio.

    The bulk's edges are scale · (1 ± √ratio)². A ratio above 1 puts an atom of mass 1 − 1/ratio
    at zero.
    """

    ratio: Number
    scale: Number = 1

    def __post_init__(self) -> None:
        check_parameter("ratio", self.ratio, POSITIVE)
        check_parameter("scale", self.scale, POSITIVE)

    @property
    def population(self) -> Any:
        return np.array([self.scale])

    @property
    def weights(self) -> Any:
        return np.ones(1)

    def _eigenvalues(self, ops: Arithmetic) -> tuple[Any, Any]:
        return self.population, self.weights

    def _transposed(self, ops: Arithmetic) -> GramLaw:
        ratio = ops.exactly(self.ratio)
        return MarchenkoPastur(1 / ratio, ratio * ops.exactly(self.scale))
