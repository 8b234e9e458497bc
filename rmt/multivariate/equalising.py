"""Scale rows and columns so that the noise has one variance throughout (theory/factors.md)."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from rmt._common.checks import Floats
from rmt.multivariate.matrix import positive_part

# A block stays in the processor's cache while it is scaled and multiplied.
_BLOCK_ENTRIES, _MIN_BLOCK_SIDE = 100_000, 512
# Of the mean. A row that equals the columns' means must not get an endless weight.
_MIN_VARIANCE = 1e-6
# Single precision leaves three digits of an eigenvalue with this share of the largest.
_SINGLE_RANGE = 1e-4
# In median eigenvalues, where there is no strong factor.
_STEADY_RIDGE = 20


@dataclass(frozen=True, eq=False)
class Scaled:
    """The matrix `tall`, which is X or Xᵀ, with weights on its `long` and its `short` side.

    `gram` is of the short side. X is centred again after its rows are weighted.
    """

    tall: Floats
    is_wide: bool
    long: Floats
    short: Floats
    gram: Floats
    has_row_weights: bool = False
    has_rough_weights: bool = False

    @property
    def row_weights(self) -> Floats:
        return self.short if self.is_wide else self.long

    @property
    def column_weights(self) -> Floats:
        return self.long if self.is_wide else self.short

    def eigenvalues(self) -> Floats:
        return positive_part(np.linalg.eigvalsh(self.gram), (len(self.row_weights),))

    def eigenpairs(self) -> tuple[Floats, Floats]:
        """The positive eigenvalues of the Gram matrix, falling, and their vectors."""
        rising, vectors = np.linalg.eigh(self.gram)
        falling = positive_part(rising, (len(self.row_weights),))
        return falling, vectors[:, ::-1][:, : len(falling)]

    def reweighted(self, variances: Floats) -> "Scaled":
        """With the short side's noise variances divided out, which needs no pass over X."""
        change = _weights(variances)
        short, gram = self.short * change, self.gram * change * change[:, None]
        if self.is_wide:
            constant = short / np.linalg.norm(short)
            gram -= np.outer(gram @ constant, constant)
            gram -= np.outer(constant, constant @ gram)
        return replace(
            self, short=short, gram=gram, has_row_weights=self.has_row_weights or self.is_wide
        )


def standardised(centred: Floats) -> tuple[Scaled, Floats, Floats]:
    """X with columns of unit length, and its eigenpairs."""
    is_wide = centred.shape[1] >= len(centred)
    columns, rows = np.einsum("ij,ij->j", centred, centred) ** -0.5, np.ones(len(centred))
    tall, long, short = (centred.T, columns, rows) if is_wide else (centred, rows, columns)
    if is_wide:
        # This Gram matrix only chooses weights, and is most of a wide matrix's cost.
        Z = Scaled(tall, is_wide, long, short, _gram(tall, long, np.float32))
        falling, vectors = Z.eigenpairs()
        if len(falling) == len(short) - 1 and falling[-1] > _SINGLE_RANGE * falling[0]:
            return Z, falling, vectors
    Z = Scaled(tall, is_wide, long, short, _gram(tall, long) * short * short[:, None])
    return Z, *Z.eigenpairs()


def equalised(Z: Scaled, falling: Floats, vectors: Floats) -> Scaled:
    """Landa and Kluger's Dyson equaliser, from the eigenpairs of a standardised matrix.

    A row's or column's noise variance is read from the resolvent's diagonal, where factors count
    for little however strong they are.
    """
    ridge = _ridge(falling, len(Z.long))
    Z = replace(Z, has_rough_weights=bool(ridge < _STEADY_RIDGE * np.median(falling)))
    # Centring leaves each row 1 − 1/N of a dimension.
    room = 1 - Z.is_wide / len(vectors)
    shares = _explained(vectors**2 @ (falling / (falling + ridge)) / room)
    long = _weights(_explained(_long_shares(Z, falling, vectors, ridge)))
    if not (Z.is_wide or _has_unequal_rows(Z, long**-2)):
        return Z.reweighted(shares)
    long *= Z.long
    gram = _gram(Z.tall, long)
    if not Z.is_wide:
        mean = long**2 @ Z.tall / np.linalg.norm(long)
        gram -= np.outer(mean, mean)
    gram *= Z.short * Z.short[:, None]
    Z = replace(Z, long=long, gram=gram, has_row_weights=not Z.is_wide)
    # Weights that only follow chance would cost a weak factor some of its strength.
    spread, by_chance = len(long) * np.var(shares / shares.mean()), 2 + 6 * (2 / len(shares)) ** 0.5
    return Z if Z.is_wide and spread < by_chance else Z.reweighted(shares)


def residual_variances(falling: Floats, vectors: Floats, count: int) -> Floats:
    """Along the short side, beside `count` factors and allowing for their leverage."""
    squares = vectors[:, count:] ** 2
    variances = squares @ falling[count:] / np.maximum(squares.sum(axis=1), _MIN_VARIANCE)
    return variances / variances.mean()


def column_residuals(Z: Scaled, count: int) -> Floats:
    """Each column's sum of squares beside `count` factors, unweighted, over 1 − its leverage."""
    falling, vectors = Z.eigenpairs()
    axes = vectors[:, :count]
    if Z.is_wide:
        axes = np.column_stack([axes, Z.short / np.linalg.norm(Z.short)])
    scores = Z.tall @ (axes * Z.short[:, None])
    sums = [
        np.square(Z.tall[part] - scores[part] @ (axes.T / Z.short)).sum(axis=int(Z.is_wide))
        for part in _blocks(Z.tall)
    ]
    if Z.is_wide:
        squares, leverages = np.concatenate(sums), scores[:, :count] ** 2 @ (1 / falling[:count])
        leverages *= Z.long**2
    else:
        squares, leverages = np.sum(sums, axis=0), np.vecdot(axes, axes)
    return squares / np.maximum(1 - leverages, _MIN_VARIANCE)


def _ridge(falling: Floats, long: int) -> float:
    """A larger one gives steadier variances, but lets more of each strong factor into them."""
    median, ratio = np.median(falling), len(falling) / long
    edge = median * (1 + ratio**0.5) ** 2 / (1 - ratio / 3)
    strong = np.count_nonzero(falling > 2 * edge)
    return float(median * (max(len(falling) / strong / 4, 1) ** 0.5 if strong else _STEADY_RIDGE))


def _explained(shares: Floats) -> Floats:
    """From a ridge leverage to the same quadratic form with that row left out."""
    return shares / np.maximum(1 - shares, 1e-12)


def _weights(variances: Floats) -> Floats:
    return np.maximum(variances / variances.mean(), _MIN_VARIANCE) ** -0.5


def _long_shares(Z: Scaled, falling: Floats, vectors: Floats, ridge: float) -> Floats:
    """zᵀ(G + ridge)⁻¹z for each z of the long side."""
    inverse, median = 1 / (falling + ridge), np.median(falling)
    # A narrow bulk takes one weight, which spares a product as large as two Gram matrices.
    if falling[-1] < median / 2:
        count, flat = len(falling), 0.0
    else:
        count = int(np.count_nonzero(falling > 1.5 * median))
        flat = inverse[count:].mean()
    squares = np.square((vectors[:, :count].T * Z.short) @ Z.tall.T)
    shares = (inverse[:count] - flat) @ squares * Z.long**2
    if Z.is_wide:
        return shares + flat
    return shares + flat * np.einsum("ij,ij,j->i", Z.tall, Z.tall, Z.short**2) if flat else shares


def _has_unequal_rows(Z: Scaled, variances: Floats) -> bool:
    """Whether rows differ by more than independent entries make them.

    Weights that only follow chance would correlate a few skewed columns.
    """
    n, p = Z.tall.shape
    fourth = sum(np.sum(np.square(np.square(Z.tall[part] * Z.short))) for part in _blocks(Z.tall))
    return bool(p * variances.var() > 1.5 * (fourth * n / p - 1) + 0.5)


def _blocks(tall: Floats) -> Iterator[slice]:
    step = max(_BLOCK_ENTRIES // tall.shape[1], _MIN_BLOCK_SIDE, tall.shape[1])
    return (slice(start, start + step) for start in range(0, len(tall), step))


def _gram(tall: Floats, weights: Floats, dtype: type = np.float64) -> Floats:
    gram = np.zeros((tall.shape[1],) * 2)
    for part in _blocks(tall):
        block: Floats = (tall[part] * weights[part, None]).astype(dtype, copy=False)
        gram += block.T @ block
    return gram
