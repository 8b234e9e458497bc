"""Descriptions of a covariate matrix X: all that passes from a law to a simulation."""

from dataclasses import dataclass

from rmt._common.checks import Floats


@dataclass(frozen=True, eq=False)
class RandomDesign:
    """n independent rows Λf + √variances · z, where f and z have independent unit-variance entries.

    Λ has `factors` columns. It is `loadings`, or, where that is None, a fresh matrix of
    standard normal entries in every replicate.
    """

    n: int
    variances: Floats
    factors: int = 0
    loadings: Floats | None = None

    @property
    def p(self) -> int:
        return len(self.variances)


@dataclass(frozen=True, eq=False)
class FixedDesign:
    """One n × p matrix, known by the positive eigenvalues of XᵀX/n."""

    n: int
    p: int
    eigenvalues: Floats


Design = RandomDesign | FixedDesign
