"""Banded matrices C for which CᵀC has the law of the positive part of K = XXᵀ/N, up to rotation.

A draw has the axes (band, replicate, column): entry [k, i, j] is C[j + k, j] of replicate i.
theory/simulation.md derives each one.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas, lapack, svdvals

from rmt.checks import Floats
from rmt.design import Design, FixedDesign, RandomDesign
from rmt.simulation.model import require_room

MOST_SPIKES = 48
# Forming a Gram matrix costs its small eigenvalues about this factor in relative accuracy.
WIDEST_GRAM_SPREAD = 1e5


@dataclass(frozen=True, eq=False)
class FixedRoot:
    """A known spectrum, which needs no draw."""

    eigenvalues: Floats

    @property
    def entries(self) -> int:
        return len(self.eigenvalues)

    def draw(self, rng: np.random.Generator, count: int) -> Floats:
        return np.tile(np.sqrt(self.eigenvalues), (1, count, 1))


@dataclass(frozen=True, eq=False)
class SpikedRoot:
    """p variances: `bulk`, with `excess` added to the first few.

    With `random_factors`, the excess is instead the spectrum of ΛᵀΛ for fresh Gaussian loadings,
    which have `loading_rows` rows.
    """

    n: int
    p: int
    bulk: float
    excess: Floats
    random_factors: int = 0
    loading_rows: int = 0

    @property
    def width(self) -> int:
        return max(1, len(self.excess), min(self.random_factors, self.p))

    @property
    def entries(self) -> int:
        return (self.width + 1) * min(self.n, self.p)

    def draw(self, rng: np.random.Generator, count: int) -> Floats:
        width, columns = self.width, np.arange(min(self.n, self.p))
        root = np.empty((width + 1, count, len(columns)))
        root[0] = _chi(rng, self.n - columns, count)
        rng.standard_normal(out=root[1:width])
        root[width] = _chi(rng, self.p - width - columns, count)

        excess = self._draw_excess(rng, count)
        variances = np.zeros((count, len(columns) + width))
        variances[:, : self.p] = self.bulk
        variances[:, : excess.shape[-1]] += excess
        row_scales = np.sqrt(variances / self.n)
        for k, band in enumerate(root):
            band *= row_scales[:, k : k + len(columns)]
        return root

    def _draw_excess(self, rng: np.random.Generator, count: int) -> Floats:
        if not self.random_factors:
            return self.excess
        short, long = sorted((self.random_factors, self.loading_rows))
        loadings = np.stack([_bartlett(rng, short, long) for _ in range(count)])
        return np.linalg.svd(loadings, compute_uv=False) ** 2


@dataclass(frozen=True, eq=False)
class DenseRoot:
    """Any positive variances, in descending order: one tridiagonalisation a replicate."""

    n: int
    variances: Floats

    @property
    def entries(self) -> int:
        return len(self.variances) * min(self.n, len(self.variances))

    def draw(self, rng: np.random.Generator, count: int) -> Floats:
        row_scales = np.sqrt(self.variances / self.n)[:, None]
        dense = (row_scales * _bartlett(rng, len(row_scales), self.n) for _ in range(count))
        return np.stack([self._bidiagonal(root) for root in dense], axis=1)

    def _bidiagonal(self, root: Floats) -> Floats:
        rank = root.shape[1]
        if rank > 1 and self.variances[0] < WIDEST_GRAM_SPREAD * self.variances[rank - 1]:
            gram = blas.dsyrk(1.0, root.T, lower=True)
            work = int(lapack.dsytrd_lwork(rank, lower=True)[0])
            _, diagonal, lower, *_ = lapack.dsytrd(gram, lower=True, lwork=work, overwrite_a=True)
            pivots, multipliers, failed = lapack.dpttrf(diagonal, lower)
            if not failed:
                # Reversing the coordinates turns the Cholesky product LLᵀ into CᵀC.
                return np.sqrt([pivots[::-1], np.append((multipliers**2 * pivots[:-1])[::-1], 0)])
        return np.array([svdvals(root), np.zeros(rank)])


Root = FixedRoot | SpikedRoot | DenseRoot


def root_for(design: Design) -> Root | None:
    """The cheapest exact route for Gaussian entries, or None where only drawing X is."""
    root: Root | None
    if isinstance(design, FixedDesign):
        root = FixedRoot(design.eigenvalues)
    elif design.factors:
        root = _factor_root(design)
    else:
        root = _diagonal_root(design.n, design.variances)
    if root is not None:
        require_room("this covariance", root.entries)
    return root


def _diagonal_root(n: int, variances: Floats) -> Root:
    if variances.min() == 0:
        variances = variances[variances > 0]
    if len(variances) == 0:
        return FixedRoot(variances)
    bulk = variances.min()
    spikes = np.sort(variances[variances > bulk])[::-1]
    if len(spikes) <= MOST_SPIKES:
        return SpikedRoot(n, len(variances), bulk, spikes - bulk)
    return DenseRoot(n, np.sort(variances)[::-1])


def _factor_root(design: RandomDesign) -> Root | None:
    bulk = design.variances.min()
    if bulk != design.variances.max():
        return None
    if design.loadings is None:
        p = design.p if bulk else min(design.p, design.factors)
        require_room("drawing the loadings", min(design.p, design.factors) ** 2)
        return SpikedRoot(design.n, p, bulk, np.empty(0), design.factors, design.p)
    singular = svdvals(design.loadings)
    excess = singular[singular > singular[0] * design.p * np.finfo(float).eps] ** 2
    return _diagonal_root(design.n, bulk + np.pad(excess, (0, design.p - len(excess))))


def _chi(rng: np.random.Generator, degrees: np.ndarray, count: int) -> Floats:
    """`count` rows of χ variables, which are 0 where no degree of freedom is left."""
    return np.sqrt(2 * rng.standard_gamma(np.maximum(degrees, 0) / 2, (count, len(degrees))))


def _bartlett(rng: np.random.Generator, rows: int, columns: int) -> Floats:
    """The lower-trapezoidal factor L of a Gaussian matrix LQ with this shape."""
    rank = min(rows, columns)
    factor = np.zeros((rows, rank))
    below = np.tri(rows, rank, -1, dtype=bool)
    factor[below] = rng.standard_normal(np.count_nonzero(below))
    np.fill_diagonal(factor, _chi(rng, columns - np.arange(rank), 1))
    return factor
