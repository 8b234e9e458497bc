"""Centred, standardised covariates, decomposed through the smaller Gram matrix."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import linalg
from scipy.linalg.blas import dsyrk

from rmt._common.checks import Floats, whole_number
from rmt.errors import InputError
from rmt.estimators.inputs import checked_matrix
from rmt.estimators.linalg import block_length
from rmt.estimators.ridge.basis import Basis
from rmt.estimators.scaling import centred, column_means, constant_columns, is_flat

# Shares of the largest eigenvalue. The Gram matrix cannot resolve those in between.
_NULL, _RESOLVED = 3e-15, 1e-9


@dataclass(frozen=True, eq=False)
class Rotated:
    """A treatment and an outcome on the eigenvectors of K = XXᵀ/N, after centring.

    K's null space takes two coordinates: along the treatment's part there, and across it.
    `counts` says how many of the N − 1 dimensions each coordinate stands for.
    """

    eigenvalues: Floats
    counts: Floats
    treatment: Floats
    outcome: Floats

    @classmethod
    def of(cls, eigenvalues: Floats, nullity: int, inside: Floats, outside: Floats) -> "Rotated":
        """`inside` holds the two vectors' coordinates, and `outside` their triangular factor."""
        if not nullity:
            return cls(eigenvalues, np.ones(len(eigenvalues)), *inside.T)
        counts = np.append(np.ones(len(eigenvalues)), [nullity, 0])
        return cls(np.append(eigenvalues, [0, 0]), counts, *np.vstack([inside, outside]).T)

    @property
    def dimension(self) -> int:
        return int(self.counts.sum())

    @property
    def positive(self) -> Floats:
        return self.eigenvalues[self.eigenvalues > 0]

    @property
    def nullity(self) -> int:
        return self.dimension - len(self.positive)


class Rotation(NamedTuple):
    """The data, the constant columns, and each duplicate column with the one that it repeats."""

    data: Rotated
    constant: list[int]
    duplicates: dict[int, int]


class _Gram(NamedTuple):
    # Only its upper triangle is filled.
    matrix: Floats
    means: Floats
    lengths: Floats
    # Of each centred column with the vectors.
    products: Floats


def rotate(X: Floats, treatment: Floats, outcome: Floats | None) -> Rotation:
    """X is not copied unless its Gram matrix is too ill-conditioned to use."""
    n, p = checked_matrix(X).shape
    whole_number("the number of rows", n, least=5)
    pair = np.column_stack(
        [
            _centred("the treatment", treatment),
            np.zeros(n) if outcome is None else _centred("the outcome", outcome),
        ]
    )
    probe = np.random.default_rng(0).standard_normal((n,))
    with np.errstate(all="ignore"):
        gram = _tall_gram(X, np.column_stack([pair, probe])) if p < n else _wide_gram(X, probe)
    is_constant = constant_columns(X, gram.means, gram.lengths / np.sqrt(n))
    duplicates = _duplicates(X, gram, np.flatnonzero(~is_constant))
    kept = np.setdiff1d(np.flatnonzero(~is_constant), list(duplicates), assume_unique=True)
    if not len(kept):
        raise InputError("every covariate is constant, so there is nothing to adjust for")

    found = (
        _tall_parts(X, gram, kept, pair) if p < n else _wide_parts(X, gram, list(duplicates), pair)
    )
    if found is None:
        basis = Basis(_unit_columns(X, gram, kept) * np.sqrt(n), intercept=True)
        found = basis.eigenvalues, *(part.T for part in basis.split(pair.T))
    eigenvalues, inside, residuals = found
    nullity, outside = n - 1 - len(eigenvalues), np.array(np.linalg.qr(residuals, mode="r"))
    if abs(outside[0, 0]) < 1e-9 * np.linalg.norm(pair[:, 0]):
        outside = np.array([[0, np.linalg.norm(outside[:, 1])], [0, 0]])
    data = Rotated.of(eigenvalues, nullity, inside, outside)
    return Rotation(data, np.flatnonzero(is_constant).tolist(), duplicates)


def _centred(name: str, values: Floats) -> Floats:
    with np.errstate(all="ignore"):
        span, deviations = np.ptp(values), centred(name, values)
    if not 1e-12 < span < 1e13:
        raise InputError(f"{name} varies by {span:.1e}; change its units")
    return deviations


def _tall_gram(X: Floats, vectors: Floats) -> _Gram:
    """XᵀX for centred columns, which are not yet scaled."""
    n, p = X.shape
    means, step = column_means(X), block_length(p)
    width = p + vectors.shape[1]
    space, total = np.empty((min(step, n), width)), np.zeros((width, width), order="F")
    for start in range(0, n, step):
        block = space[: min(step, n - start)]
        np.subtract(X[start : start + step], means, out=block[:, :p])
        block[:, p:] = vectors[start : start + step]
        total = dsyrk(1, block.T, beta=1, c=total, overwrite_c=True)
    matrix, products = np.hsplit(total[:p], [p])
    return _Gram(matrix, means, np.sqrt(matrix.diagonal()), products)


def _wide_gram(X: Floats, probe: Floats) -> _Gram:
    """K, over the columns that vary."""
    n, p = X.shape
    means, lengths, products = column_means(X), np.empty(p), np.empty(p)
    step, matrix = block_length(n), np.zeros((n, n), order="F")
    for start in range(0, p, step):
        part = slice(start, start + step)
        block = X[:, part] - means[part]
        lengths[part], products[part] = np.sqrt(np.einsum("ij,ij->j", block, block)), probe @ block
        block *= np.where(is_flat(means[part], lengths[part] / np.sqrt(n)), 0, 1 / lengths[part])
        matrix = dsyrk(1, block.T, beta=1, c=matrix, trans=True, overwrite_c=True)
    return _Gram(matrix, means, lengths, products[:, None])


def _unit_columns(X: Floats, gram: _Gram, chosen: np.ndarray | list[int]) -> Floats:
    return (X[:, chosen] - gram.means[chosen]) / gram.lengths[chosen]


def _duplicates(X: Floats, gram: _Gram, varied: np.ndarray) -> dict[int, int]:
    """Columns equal up to shift and scale have one product with a random vector, up to sign."""
    marks = abs(gram.products[varied, -1]) / gram.lengths[varied]
    order = np.argsort(marks)
    columns, close = varied[order], np.flatnonzero(np.diff(marks[order]) < 1e-7)
    left, right = (_unit_columns(X, gram, columns[close + k]) for k in (0, 1))
    gaps = np.linalg.norm(left - right * np.sign(np.vecdot(left.T, right.T)), axis=0)
    is_new = np.ones(len(columns), bool)
    is_new[close[gaps < 1e-7] + 1] = False
    if is_new.all():
        return {}
    firsts = np.minimum.reduceat(columns, np.flatnonzero(is_new))[np.cumsum(is_new) - 1]
    return dict(sorted(np.column_stack([columns, firsts])[columns != firsts].tolist()))


def _eigen(matrix: Floats, most_rank: int) -> tuple[Floats, Floats] | None:
    """Overwrites the matrix. None where it has eigenvalues that it cannot resolve."""
    values, vectors = linalg.eigh(matrix, lower=False, overwrite_a=True, check_finite=False)
    rank = min(int(sum(values > _NULL * np.sqrt(len(values)) * values[-1])), most_rank)
    return (values[-rank:], vectors[:, -rank:]) if values[-rank] > _RESOLVED * values[-1] else None


def _tall_parts(X: Floats, gram: _Gram, kept: np.ndarray, pair: Floats) -> tuple | None:
    lengths = gram.lengths[kept, None]
    correlations = gram.matrix.T[np.ix_(kept, kept)].T
    correlations /= lengths
    correlations /= lengths.T
    if not (found := _eigen(correlations, len(X) - 1)):
        return None
    values, vectors = found
    roots = np.sqrt(values)[:, None]
    inside = vectors.T @ (gram.products[kept, :2] / lengths) / roots
    slopes = np.zeros((X.shape[1], 2))
    slopes[kept] = vectors @ (inside / roots) / lengths
    residuals = pair - np.column_stack([X @ column for column in slopes.T.copy()])
    return values, inside, residuals - residuals.mean(axis=0)


def _wide_parts(X: Floats, gram: _Gram, duplicates: list[int], pair: Floats) -> tuple | None:
    matrix = gram.matrix
    if duplicates:
        matrix = dsyrk(-1, _unit_columns(X, gram, duplicates), beta=1, c=matrix, overwrite_c=True)
    # Taking away most of the matrix would leave its rounding error behind.
    if len(duplicates) > X.shape[1] / 2 or not (found := _eigen(matrix, len(X) - 1)):
        return None
    values, vectors = found
    inside = vectors.T @ pair
    return values, inside, pair - vectors @ inside
