"""The random matrices whose eigenvalues approach each law."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rmt import simulation
from rmt._common.checks import Floats
from rmt._common.design import Design
from rmt.errors import InputError
from rmt.simulation.parallel.replication import replicate_rows
from rmt.theory import Law


@dataclass(frozen=True)
class Ensemble:
    """`draw(size, reps, seed)` gives a row of sorted eigenvalues for each replicate.

    The matrices at `size` and its multiples approach `law`.
    """

    law: Law
    size: int
    draw: Callable[[int, int, int], Floats]
    size_name: str = "N"


def ensemble_for(law: Law, count: int) -> Ensemble:
    """Matrices with about `count` eigenvalues in the bulks, unless the law fixes their size."""
    if not isinstance(law, Law):
        raise InputError(f"law must be a law, such as MarchenkoPastur(2), not {law!r}")
    rounded, size, name = law._matrix_size(count)

    def draw(size: int, reps: int, seed: int) -> Floats:
        return rounded._sample_eigenvalues(SeededSampler(reps, seed), size)

    return Ensemble(rounded, size, draw, name)


@dataclass(frozen=True)
class SeededSampler:
    """The `Sampler` that a law is handed."""

    reps: int
    seed: int

    def each(self, draw: Callable[[np.random.Generator], Floats], count: int) -> Floats:
        return np.sort(replicate_rows(draw, count, self.reps, self.seed))

    def covariance(self, design: Design) -> Floats:
        return simulation.covariance_eigenvalues(design, design.n, reps=self.reps, seed=self.seed)

    def manova(self, p: int, n1: int, n2: int) -> Floats:
        return simulation.manova_eigenvalues(p, n1, n2, reps=self.reps, seed=self.seed)

    def wigner(self, n: int, variance: float) -> Floats:
        return simulation.wigner_eigenvalues(n, variance, reps=self.reps, seed=self.seed)

    def wigner_largest(self, n: int, beta: int) -> Floats:
        return simulation.wigner_largest(n, beta, reps=self.reps, seed=self.seed)[:, None]
