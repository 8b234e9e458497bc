"""The random matrices whose eigenvalues approach each law."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from rmt import simulation
from rmt._common.checks import Floats, require_size, shown
from rmt._common.design import Design
from rmt.errors import InputError
from rmt.simulation.ensembles import rotations
from rmt.simulation.ensembles.spectra import MAX_RANK
from rmt.simulation.parallel.replication import generator, independent_seeds, replicate_rows
from rmt.simulation.parallel.workers import run_tasks
from rmt.theory import Law
from rmt.theory.free.matrices import eigenvalues, matrix_size
from rmt.theory.laws.continuous import Continuous

MAX_ROWS = 200_000


@dataclass(frozen=True)
class Ensemble:
    """`draw(size, reps, seed)` gives a row of sorted eigenvalues for each replicate.

    The matrices at `size` and its multiples approach `law`.
    """

    law: Law
    size: int
    draw: Callable[[int, int, int], Floats]
    size_name: str = "N"


def has_free_population(law: Law) -> bool:
    """Whether this is a sample covariance whose Σ is itself a random matrix."""
    population = getattr(law, "population", None)
    return isinstance(population, Law) and not isinstance(population, Continuous)


def ensemble_for(law: Law, count: int) -> Ensemble:
    """Matrices with about `count` eigenvalues in the bulks, unless the law fixes their size."""
    if not isinstance(law, Law):
        raise InputError(f"law must be a law, such as MarchenkoPastur(2), not {shown(law)}")
    is_product = has_free_population(law)
    rounded, size, name = matrix_size(law, count) if is_product else law._matrix_size(count)

    def draw(size: int, reps: int, seed: int) -> Floats:
        sample = partial(eigenvalues, rounded) if is_product else rounded._sample_eigenvalues
        return sample(SeededSampler(reps, seed), size)

    return Ensemble(rounded, size, draw, name)


@dataclass(frozen=True)
class SeededSampler:
    """The `Sampler` that a law is handed."""

    reps: int
    seed: int

    def each(self, draw: Callable[[np.random.Generator], Floats], count: int) -> Floats:
        return np.sort(replicate_rows(draw, count, self.reps, self.seed))

    def stream(self, index: int) -> "SeededSampler":
        return SeededSampler(self.reps, independent_seeds(self.seed, index + 1)[index])

    def free_sum(self, *spectra: Floats) -> Floats:
        return self._row_by_row(rotations.sum_eigenvalues, *spectra)

    def free_product(self, positive: Floats, other: Floats) -> Floats:
        return self._row_by_row(rotations.product_eigenvalues, positive, other)

    def block(self, spectra: Floats, order: int) -> Floats:
        return self._row_by_row(partial(rotations.block_eigenvalues, order=order), spectra)

    def noisy(self, signal: Floats, n: int, variance: float) -> Floats:
        require_size("the rows of a sampled matrix", n, MAX_ROWS)
        draw = partial(rotations.noisy_eigenvalues, n=n, sd=variance**0.5)
        return self._row_by_row(draw, signal)

    def _row_by_row(self, draw: Callable[..., Floats], *spectra: Floats) -> Floats:
        require_size("the order of a sampled matrix", spectra[0].shape[1], MAX_RANK)

        def task(i: int) -> Floats:
            return draw(generator(self.seed, i), *(rows[i] for rows in spectra))

        return np.array(run_tasks(task, [1] * self.reps))

    def covariance(self, design: Design) -> Floats:
        return simulation.covariance_eigenvalues(design, design.n, reps=self.reps, seed=self.seed)

    def manova(self, p: int, n1: int, n2: int) -> Floats:
        return simulation.manova_eigenvalues(p, n1, n2, reps=self.reps, seed=self.seed)

    def wigner(self, n: int, variance: float) -> Floats:
        return simulation.wigner_eigenvalues(n, variance, reps=self.reps, seed=self.seed)

    def wigner_largest(self, n: int, beta: int) -> Floats:
        return simulation.wigner_largest(n, beta, reps=self.reps, seed=self.seed)[:, None]
