"""All that passes between a law and a simulation, neither of which imports the other."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from rmt._common.checks import Floats

# The most entries of X, and the most covariates, that a size is raised to by choice.
CHEAP_ENTRIES = 1_000_000
CHEAP_COLUMNS = 2000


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


class MatrixSize(NamedTuple):
    """Matrices of this size and its multiples approach `law`, whose ratios may be rounded."""

    law: Any
    size: int
    name: str = "N"


class Sampler(Protocol):
    """The simulations that a law may call. Each gives one sorted row for each replicate."""

    def each(self, draw: Callable[[np.random.Generator], Floats], count: int) -> Floats:
        """Of any matrix: `draw(rng)` gives the `count` eigenvalues of one replicate."""

    def stream(self, index: int) -> "Sampler":
        """For one operand: its draws are independent of this sampler's and of other streams'."""

    def free_sum(self, *spectra: Floats) -> Floats:
        """Of a sum of matrices with these rows of eigenvalues, each in a random basis."""

    def free_product(self, positive: Floats, other: Floats) -> Floats: ...

    def block(self, spectra: Floats, order: int) -> Floats: ...

    def noisy(self, signal: Floats, n: int, variance: float) -> Floats: ...

    def covariance(self, design: Design) -> Floats: ...

    def manova(self, p: int, n1: int, n2: int) -> Floats: ...

    def wigner(self, n: int, variance: float) -> Floats: ...

    def wigner_largest(self, n: int, beta: int) -> Floats: ...
