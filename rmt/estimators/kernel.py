"""K = XXᵀ/N in a basis where it is banded, with products and solves in O(N)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from rmt.checks import Floats
from rmt.errors import AccuracyError

Operator = Callable[[Floats], Floats]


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
        diagonal = self.bands[0, :, None] + lam[:, None]
        if len(self.bands) == 1:
            weights = lam[:, None] / diagonal
            return lambda vectors: weights * vectors
        solve = _block_solver(diagonal, self.bands[1:, :, None])

        def residual(vectors: Floats) -> Floats:
            scaled = lam[:, None] * vectors
            return solve(scaled.reshape(-1, diagonal.size).T).T.reshape(scaled.shape)

        return residual


def _block_solver(diagonal: Floats, lower_bands: Floats) -> Operator:
    """Factor every matrix at every penalty at once, as the blocks of one banded matrix."""
    if len(lower_bands) == 1:
        lower = np.repeat(lower_bands[0], diagonal.shape[1], axis=1).reshape(-1)[:-1]
        *factor, failed = lapack.dpttrf(diagonal.reshape(-1), lower, True, True)
        substitute, options = lapack.dpttrs, {}
    else:
        packed = np.empty((*diagonal.shape, 1 + len(lower_bands)))
        packed[..., 0] = diagonal
        packed[..., 1:] = np.moveaxis(lower_bands, 0, -1)
        columns = packed.reshape(diagonal.size, -1).T
        *factor, failed = lapack.dpbtrf(columns, lower=True, overwrite_ab=True)
        substitute, options = lapack.dpbtrs, {"lower": True}
    if failed:
        raise AccuracyError("XXᵀ/N + lam is singular to working precision; use a larger penalty")
    return lambda sides: substitute(*factor, sides, overwrite_b=True, **options)[0]
