"""Banded matrices C for which CᵀC has the law of the positive part of K = XXᵀ/N, up to rotation.

Bands have the axes (band, replicate, column): entry [k, i, j] is C[j + k, j] of replicate i.
theory/simulation.md derives each one.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas, lapack, svdvals

from rmt._common.checks import Floats
from rmt._common.design import Design, FixedDesign, RandomDesign
from rmt.estimators.ridge.kernel import Kernel
from rmt.simulation.limits import require_room

MAX_SPIKES = 48
# Forming a Gram matrix costs its small eigenvalues about this factor in relative accuracy.
WIDEST_GRAM_SPREAD = 1e5
# What is left of a solution where it is cut. Means and variances change by its square.
NEGLIGIBLE_AMPLITUDE = 1e-9


def correlated_normal(bands: Floats, rng: np.random.Generator) -> Floats:
    """Cᵀg for a standard normal vector g in each replicate."""
    width, count, size = bands.shape
    g = rng.standard_normal((count, size + width - 1))
    return np.sum([band * g[:, k : k + size] for k, band in enumerate(bands)], axis=0)


def kernel_of(factor: Floats) -> Kernel:
    """CᵀC, with one more row and column of zeros."""
    width, count, rank = factor.shape
    bands = np.zeros((max(1, min(width, rank)), count, rank + 1))
    for d, band in enumerate(bands):
        band[:, : rank - d] = np.einsum(
            "kij,kij->ij", factor[d:, :, : rank - d], factor[: width - d, :, d:]
        )
    return Kernel(bands)


def _with_vectors(bands: Floats, rng: np.random.Generator) -> tuple[Floats, Floats, Floats]:
    return bands, rng.standard_normal(bands.shape[1:]), correlated_normal(bands, rng)


@dataclass(frozen=True, eq=False)
class FixedBands:
    """A known spectrum, which needs no decomposition."""

    eigenvalues: Floats

    @property
    def rank(self) -> int:
        return len(self.eigenvalues)

    @property
    def entries(self) -> int:
        return self.rank

    def draw(self, rng: np.random.Generator, count: int) -> tuple[Floats, Floats, Floats]:
        return _with_vectors(np.tile(np.sqrt(self.eigenvalues), (1, count, 1)), rng)


@dataclass(frozen=True, eq=False)
class RepeatedBands:
    """A known spectrum of n rows, each eigenspace turned so that two coordinates hold both vectors.

    The positive `eigenvalues` have these `multiplicities`, which need not be whole.
    """

    n: int
    eigenvalues: Floats
    multiplicities: Floats

    @property
    def rank(self) -> int:
        return round(self.multiplicities.sum())

    @property
    def entries(self) -> int:
        return 2 * len(self.eigenvalues)

    def draw(self, rng: np.random.Generator, count: int) -> tuple[Floats, Floats, Floats]:
        bands = np.tile(np.sqrt(self.eigenvalues), (1, count, 2))
        first, second = (chi(rng, self.multiplicities - used, count) for used in (0, 1))
        correlated = bands[0] * np.hstack([rng.standard_normal(second.shape), second])
        return bands, np.hstack([first, np.zeros_like(first)]), correlated


@dataclass(frozen=True, eq=False)
class IsotropicBands:
    """p equal variances, in a basis that puts both vectors in the first two coordinates.

    Ridge fits of such vectors decay geometrically along the band, so only the columns that a
    penalty of `least_penalty` can reach are drawn.
    """

    n: int
    p: int
    variance: float
    least_penalty: float

    @property
    def rank(self) -> int:
        return min(self.n, self.p)

    @property
    def entries(self) -> int:
        return 3 * self.depth

    @property
    def depth(self) -> int:
        edges = self.variance * (1 + np.array([-1, 1]) * np.sqrt(self.p / self.n)) ** 2
        low, high = np.sqrt(edges + min(self.least_penalty, edges[1] / NEGLIGIBLE_AMPLITUDE))
        if low == 0:
            return self.rank
        steps = np.log(NEGLIGIBLE_AMPLITUDE) / np.log1p(-2 * low / (high + low))
        # A step is two columns. Each product with K in the forms reaches one step further.
        return min(self.rank, 2 * (int(steps) + 3))

    def draw(self, rng: np.random.Generator, count: int) -> tuple[Floats, Floats, Floats]:
        rows = max(self.n, self.p)
        # Row 0 is an extra one, the standard normal vector. Row 1 is the direction of g in Cᵀg.
        bands = _gaussian_bands(rng, count, (rows + 1, self.rank), 2, self.depth)
        standard, correlated = np.zeros((2, count, self.depth))
        standard[:, 0], bands[0, :, 0] = bands[0, :, 0], 0
        bands *= np.sqrt(self.variance / self.n)
        correlated[:, 0], correlated[:, 1:2] = bands[1, :, 0], bands[0, :, 1:2]
        return bands, standard, correlated * chi(rng, np.array([rows]), count)


@dataclass(frozen=True, eq=False)
class SpikedBands:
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
        return len(self.excess) or min(self.random_factors, self.p)

    @property
    def rank(self) -> int:
        return min(self.n, self.p)

    @property
    def entries(self) -> int:
        return (self.width + 1) * self.rank

    def draw(self, rng: np.random.Generator, count: int) -> tuple[Floats, Floats, Floats]:
        bands = _gaussian_bands(rng, count, (self.p, self.n), self.width, self.rank)
        variances = np.full((count, self.rank + self.width), self.bulk)
        variances[:, : self.width] += self._draw_excess(rng, count)
        row_scales = np.sqrt(variances / self.n)
        for k, band in enumerate(bands):
            band *= row_scales[:, k : k + self.rank]
        return _with_vectors(bands, rng)

    def _draw_excess(self, rng: np.random.Generator, count: int) -> Floats:
        if not self.random_factors:
            return self.excess
        short, long = sorted((self.random_factors, self.loading_rows))
        loadings = np.stack([bartlett(rng, short, long) for _ in range(count)])
        return np.linalg.svd(loadings, compute_uv=False) ** 2


@dataclass(frozen=True, eq=False)
class DenseBands:
    """Any positive variances, in descending order: one tridiagonalisation a replicate."""

    n: int
    variances: Floats

    @property
    def rank(self) -> int:
        return min(self.n, len(self.variances))

    @property
    def entries(self) -> int:
        return len(self.variances) * self.rank

    def draw(self, rng: np.random.Generator, count: int) -> tuple[Floats, Floats, Floats]:
        row_scales = np.sqrt(self.variances / self.n)[:, None]
        dense = (row_scales * bartlett(rng, len(row_scales), self.n) for _ in range(count))
        return _with_vectors(np.stack([self._bidiagonal(factor) for factor in dense], axis=1), rng)

    def _bidiagonal(self, factor: Floats) -> Floats:
        rank = self.rank
        if rank > 1 and self.variances[0] < WIDEST_GRAM_SPREAD * self.variances[rank - 1]:
            gram = blas.dsyrk(1.0, factor.T, lower=True)
            work = int(lapack.dsytrd_lwork(rank, lower=True)[0])
            _, diagonal, lower, *_ = lapack.dsytrd(gram, lower=True, lwork=work, overwrite_a=True)
            pivots, multipliers, failed = lapack.dpttrf(diagonal, lower)
            if not failed:
                # Reversing the coordinates turns the Cholesky product LLᵀ into CᵀC.
                return np.sqrt([pivots[::-1], np.append((multipliers**2 * pivots[:-1])[::-1], 0)])
        return np.array([svdvals(factor), np.zeros(rank)])


# Each has K's `rank`, and the number of `entries` that one replicate draws. `draw` gives C's bands
# and, in the same basis, a standard normal vector and one from N(0, CᵀC).
BandModel = FixedBands | RepeatedBands | IsotropicBands | SpikedBands | DenseBands


def band_model_for(design: Design, least_penalty: float) -> BandModel | None:
    """The cheapest exact route for Gaussian entries, or None where X has to be drawn."""
    model: BandModel | None
    if isinstance(design, FixedDesign):
        model = FixedBands(design.eigenvalues)
    elif design.factors:
        model = _factor_model(design, least_penalty)
    else:
        model = _diagonal_model(design.n, design.variances, least_penalty)
    if model is not None:
        require_room("this covariance", model.entries)
    return model


def _diagonal_model(n: int, variances: Floats, least_penalty: float) -> BandModel:
    variances = variances[variances > 0]
    if len(variances) == 0:
        return FixedBands(variances)
    bulk = variances.min()
    spikes = np.sort(variances[variances > bulk])[::-1]
    if len(spikes) == 0:
        return IsotropicBands(n, len(variances), bulk, least_penalty)
    if len(spikes) <= MAX_SPIKES:
        return SpikedBands(n, len(variances), bulk, spikes - bulk)
    return DenseBands(n, np.sort(variances)[::-1])


def _factor_model(design: RandomDesign, least_penalty: float) -> BandModel | None:
    bulk = design.variances.min()
    if bulk != design.variances.max():
        return None
    if design.loadings is None:
        if design.factors > MAX_SPIKES:
            return None
        p = design.p if bulk else min(design.p, design.factors)
        return SpikedBands(design.n, p, bulk, np.empty(0), design.factors, design.p)
    singular = svdvals(design.loadings)
    excess = singular[singular > singular[0] * design.p * np.finfo(float).eps] ** 2
    variances = bulk + np.pad(excess, (0, design.p - len(excess)))
    return _diagonal_model(design.n, variances, least_penalty)


def chi(rng: np.random.Generator, degrees: np.ndarray, count: int) -> Floats:
    """`count` rows of χ variables, which are 0 where no degree of freedom is left."""
    return np.sqrt(2 * rng.standard_gamma(np.maximum(degrees, 0) / 2, (count, len(degrees))))


def _gaussian_bands(
    rng: np.random.Generator, count: int, shape: tuple[int, int], width: int, depth: int
) -> Floats:
    """The first `depth` columns of a Gaussian matrix, after rotations that make it banded and
    leave its first `width` rows unmixed.
    """
    (rows, columns), j = shape, np.arange(depth)
    bands = np.empty((width + 1, count, depth))
    bands[0] = chi(rng, columns - j, count)
    for k in range(1, width):
        bands[k] = rng.standard_normal((count, depth)) * (j + k < rows)
    bands[width] = chi(rng, rows - width - j, count)
    return bands


def bartlett(rng: np.random.Generator, rows: int, columns: int) -> Floats:
    """The lower-trapezoidal factor L of a Gaussian matrix LQ with this shape."""
    rank = min(rows, columns)
    factor = np.zeros((rows, rank))
    below = np.tri(rows, rank, -1, dtype=bool)
    factor[below] = rng.standard_normal(np.count_nonzero(below))
    np.fill_diagonal(factor, chi(rng, columns - np.arange(rank), 1))
    return factor
