"""The spectrum of an enormous Gaussian matrix, of which only what Lanczos's method reads is drawn.

theory/simulation.md derives it.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh_tridiagonal

from rmt._common.checks import Floats
from rmt.simulation.ensembles.band_models import chi

ROWS = 1e15
# Both Gauss rules are cut where their error is about exp(−DECAY).
DECAY = 14


@dataclass(frozen=True, eq=False)
class LanczosSpectrum:
    """XXᵀ/N for N = ROWS, where the positive `variances` have `columns_per_row` each."""

    variances: Floats
    columns_per_row: Floats
    steps: int
    levels: int

    @classmethod
    def reaching(
        cls, variances: Floats, columns_per_row: Floats, penalty: float
    ) -> "LanczosSpectrum":
        """With the steps and levels that a ridge fit at this penalty can tell apart."""
        root = math.sqrt(columns_per_row.sum())
        low, high = variances.min() * max(root - 1, 0) ** 2, variances.max() * (root + 1) ** 2
        condition = 1 + high / max(low + penalty, high * 1e-12)
        # Bernstein's ellipse, for a function of log σ² that is analytic within π of the real line.
        rate = math.asinh(2 * math.pi / math.log(variances.max() / variances.min()))
        levels = math.ceil(DECAY / 2 / rate) + 2
        return cls(variances, columns_per_row, math.ceil(DECAY / 4 * condition**0.5) + 8, levels)

    @property
    def cost(self) -> int:
        return min(self.levels, len(self.variances)) ** 2 * self.steps**3

    def draw(self, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """The nodes and masses of the Gauss rule for the spectrum, as one vector sees it."""
        variances, columns_per_row = self._population()
        k, size = len(variances), 1 + len(variances) * self.steps
        drawn = np.zeros((size - 1, size))

        def times(basis: Floats) -> Floats:
            """K times the last vector, which meets one new column of X in each level."""
            step, old = len(basis) - 1, 1 + k * (len(basis) - 1)
            new = drawn[old - 1 : old - 1 + k, : old + k]
            new[:] = np.tril(rng.standard_normal(new.shape), old - 1)
            np.fill_diagonal(new[:, old:], chi(rng, ROWS - old - np.arange(k), 1))
            seen = basis[:, : old + k]
            new -= new @ seen.T @ seen
            new += chi(rng, ROWS * columns_per_row - step, 1).T * seen[-1]
            columns, product = drawn[: old - 1 + k, : old + k], np.zeros(size)
            product[: old + k] = (columns @ seen[-1] * np.tile(variances, step + 1)) @ columns
            return product / ROWS

        nodes, masses = _gauss_rule(times, np.eye(1, size)[0], self.steps)
        return nodes.clip(0), masses

    def _population(self) -> tuple[Floats, Floats]:
        """A long population gives way to its Gauss rule in log σ²."""
        if len(self.variances) <= self.levels:
            return self.variances, self.columns_per_row
        logs, ratio = np.log(self.variances / self.variances[0]), self.columns_per_row.sum()
        start = np.sqrt(self.columns_per_row / ratio)
        nodes, masses = _gauss_rule(lambda basis: logs * basis[-1], start, self.levels)
        return self.variances[0] * np.exp(nodes), ratio * masses


def _gauss_rule(
    times: Callable[[Floats], Floats], start: Floats, steps: int
) -> tuple[Floats, Floats]:
    """Lanczos's method. `times` takes the basis so far, and multiplies its last vector."""
    basis, (diagonal, beside) = np.zeros((steps + 1, len(start))), np.zeros((2, steps))
    basis[0] = start
    for step in range(steps):
        known = basis[: step + 1]
        vector = times(known)
        diagonal[step] = vector @ known[-1]
        for _ in range(2):  # Once leaves rounding errors that grow.
            vector -= known @ vector @ known
        beside[step] = np.linalg.norm(vector)
        basis[step + 1] = vector / (beside[step] or 1)
    nodes, vectors = eigh_tridiagonal(diagonal, beside[:-1])
    return nodes, vectors[0] ** 2
