"""K = XXᵀ/N in a basis where it is banded, with products and solves in O(N)."""

from dataclasses import dataclass

import numpy as np

from rmt._common.checks import Floats
from rmt.estimators.ridge.banded import Operator, banded_solver


@dataclass(frozen=True, eq=False)
class Kernel:
    """A batch of matrices: `bands[d, i, j]` is entry (j + d, j) of the i-th, or 0 past its edge.

    Vectors have the axes (..., matrix, penalty, coordinate).
    """

    bands: Floats

    @property
    def scale(self) -> float:
        return float(self.bands[0].max()) or 1.0

    def __getitem__(self, matrices: slice) -> "Kernel":
        return Kernel(self.bands[:, matrices])

    def times(self, vectors: Floats) -> Floats:
        product = self.bands[0, :, None] * vectors
        flat = product.reshape(-1)
        # A band's zero padding keeps neighbouring vectors apart, so each shift is contiguous.
        for d, band in enumerate(self.bands[1:, :, None], start=1):
            flat[d:] += (band * vectors).reshape(-1)[:-d]
            shifted = np.zeros_like(band)
            shifted[..., d:] = band[..., :-d]
            flat[:-d] += (shifted * vectors).reshape(-1)[d:]
        return product

    def residual_maker(self, lam: Floats) -> Operator:
        """M = λ(K + λ)⁻¹, which takes a vector to its residual from a ridge fit."""
        if len(self.bands) == 1:
            weights = lam[:, None] / (self.bands[0, :, None] + lam[:, None])
            return lambda vectors: weights * vectors
        solve = banded_solver(self.bands, lam)

        def residual(vectors: Floats) -> Floats:
            solution = solve(vectors)
            solution *= lam[:, None]
            return solution

        return residual
