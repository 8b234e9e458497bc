"""The directions that are left to the prior, once some columns are no longer penalised."""

from dataclasses import dataclass, replace

import numpy as np

from rmt._common.checks import Floats
from rmt.estimators.direct.controls import Controls, orthonormal
from rmt.estimators.ridge.rotation import Rotated


@dataclass(frozen=True, eq=False)
class Space:
    """K's rising positive eigenvalues and their vectors, beside the controls and `free`."""

    controls: Controls
    eigenvalues: Floats
    vectors: Floats
    nullity: int
    free: Floats

    @property
    def dimension(self) -> int:
        return len(self.eigenvalues) + self.nullity

    def projected(self, columns: Floats) -> Floats:
        if not self.nullity:
            return self.vectors @ (self.vectors.T @ columns)
        return self.controls.residual(columns) - self.free @ (self.free.T @ columns)

    def null_part(self, columns: Floats) -> Floats:
        return self.projected(columns) - self.vectors @ (self.vectors.T @ columns)

    def rotated(self, pair: Floats) -> Rotated:
        """The treatment and the outcome, which are the rows of `pair`."""
        outside = np.array(np.linalg.qr(self.null_part(pair.T), mode="r"))
        return Rotated.of(self.eigenvalues, self.nullity, (pair @ self.vectors).T, outside)

    def without_leading(self, count: int) -> "Space":
        kept = len(self.eigenvalues) - count
        free = np.column_stack([self.free, self.vectors[:, kept:]])
        return replace(
            self, eigenvalues=self.eigenvalues[:kept], vectors=self.vectors[:, :kept], free=free
        )

    def without(self, columns: Floats) -> "Space":
        """Project them out of K on its own eigenvectors, which needs no pass over X."""
        if not columns.size:
            return self
        new = orthonormal(self.projected(columns / np.linalg.norm(columns, axis=0)), 1)
        frame = np.column_stack([self.vectors, orthonormal(self.null_part(new), 1)])
        x, C = np.pad(self.eigenvalues, (0, frame.shape[1] - len(self.eigenvalues))), frame.T @ new
        half = x[:, None] * C - C @ (C.T * x @ C) / 2
        K = np.column_stack([C, half]) @ -np.column_stack([half, C]).T
        K[np.diag_indices(len(x))] += x
        values, vectors = np.linalg.eigh(K)
        kept = values > 1e-13 * x.max()
        nullity = self.dimension - new.shape[1] - int(kept.sum())
        free = np.column_stack([self.free, new])
        return Space(self.controls, values[kept], frame @ vectors[:, kept], nullity, free)

    def operator(self, diagonal: Floats) -> Floats:
        """The N × N matrix with these non-negative entries on a `Rotated`'s coordinates."""
        rank = len(self.eigenvalues)
        # The null space has the largest entry, so each product is of a matrix with itself.
        null = diagonal[-1] if self.nullity else 0
        root = self.vectors * np.sqrt(abs(diagonal[:rank] - null))
        if not self.nullity:
            return root @ root.T
        return null * self.projected(np.eye(len(root))) - root @ root.T

    def rows(self, coordinates: Floats, along: Floats) -> Floats:
        """The vectors with these coordinates, whose null part is a multiple of that of `along`.

        The first null coordinate is given as that multiple.
        """
        rank = len(self.eigenvalues)
        rows = coordinates[..., :rank] @ self.vectors.T
        return rows + coordinates[..., rank, None] * self.null_part(along) if self.nullity else rows
