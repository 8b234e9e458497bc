"""Scale rows and columns so that the noise has one variance throughout (theory/factors.md)."""

from dataclasses import dataclass, replace

import numpy as np

from rmt._common.checks import Floats
from rmt._common.matrices import buffered_blocks, product_blocks, row_blocks
from rmt.multivariate.matrix import DataMatrix, positive_part

# Of the mean. A row that equals the columns' means must not get an endless weight.
_MIN_VARIANCE = 1e-6
# Single precision leaves three digits of an eigenvalue with this share of the largest.
_SINGLE_RANGE = 1e-4
# Of the largest sum of squares. A smaller column's products lose digits in a decomposition of all.
_MIN_KNOWN_SHARE = 0.01
_EQUAL_SQUARES = 1e-12
# A Gram matrix leaves ten digits of an eigenvalue with this share of the largest.
_GRAM_RANGE = 1e-6
# From this many multiplications on, single precision saves a wait.
_LARGE_PRODUCT = 10**8
# In median eigenvalues, where there is no strong factor.
_STEADY_RIDGE = 20


@dataclass(frozen=True, eq=False)
class Scaled:
    """The matrix `tall`, which is X or Xᵀ, with weights on its `long` and its `short` side.

    `gram` is of the short side. X is centred again after its rows are weighted. `kurtosis` is
    the mean of a tall matrix's columns. `row_spread` is P times the variance of the rows' noise
    variances, beyond chance, where it was too little to call for weights.
    """

    tall: Floats
    is_wide: bool
    long: Floats
    short: Floats
    gram: Floats
    has_row_weights: bool = False
    has_rough_weights: bool = False
    has_rough_gram: bool = False
    kurtosis: float = 0.0
    row_spread: float = 0.0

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


def standardised(matrix: DataMatrix, root: Floats | None = None) -> tuple[Scaled, Floats, Floats]:
    """X with columns of unit length, and its eigenpairs.

    A known `root` of the short side's Gram matrix, as `Basis.gram_root` gives, can spare that work.
    """
    centred, squares = matrix.centred, matrix.squares
    is_wide = centred.shape[1] >= len(centred)
    columns, rows = squares**-0.5, np.ones(len(centred))
    tall, long, short = (centred.T, columns, rows) if is_wide else (centred, rows, columns)
    if root is not None:
        if np.ptp(squares) <= _EQUAL_SQUARES * squares[0]:
            root = root * columns[0]
            values = np.einsum("ij,ij->j", root, root)
            falling = positive_part(np.pad(values, (len(root) - len(values), 0)), centred.shape)
            vectors = root[:, ::-1][:, : len(falling)] / np.sqrt(falling)
            return Scaled(tall, is_wide, long, short, root @ root.T), falling, vectors
        if not is_wide and squares.min() > _MIN_KNOWN_SHARE * squares.max():
            root = root * short[:, None]
            Z = Scaled(tall, is_wide, long, short, root @ root.T)
            return Z, *Z.eigenpairs()
    if is_wide:
        # This Gram matrix only chooses weights, and is most of a wide matrix's cost.
        Z = Scaled(tall, is_wide, long, short, _gram(tall, long, np.float32), has_rough_gram=True)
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
    squares, kurtosis = (np.ones(len(Z.long)), 0.0) if Z.is_wide else _row_moments(Z)
    Z = replace(Z, kurtosis=kurtosis)
    long = _weights(_explained(_long_shares(Z, squares, falling, vectors, ridge)))
    # Weights that only follow the chance of independent entries would correlate skewed columns.
    if not Z.is_wide and (spread := len(Z.short) * np.var(long**-2)) <= 1.5 * (kurtosis - 1) + 0.5:
        return replace(Z, row_spread=max(spread - (kurtosis - 1), 0)).reweighted(shares)
    # Beside no factor, the columns of a very wide matrix keep their weights.
    if Z.has_rough_gram or np.ptp(long):
        Z = _with_long(Z, long * Z.long)
    # Weights that only follow chance would cost a weak factor some of its strength.
    spread, error = len(long) * np.var(shares / shares.mean()), 2 * (2 / len(shares)) ** 0.5
    if Z.is_wide and spread < 2 + 3 * error:
        return replace(Z, row_spread=max(spread - (2 + error), 0))
    return Z.reweighted(shares)


def residual_variances(falling: Floats, vectors: Floats, count: int) -> Floats:
    """Along the short side, beside `count` factors and allowing for their leverage."""
    squares = vectors[:, count:] ** 2
    variances = squares @ falling[count:] / np.maximum(squares.sum(axis=1), _MIN_VARIANCE)
    return variances / variances.mean()


def column_residuals(Z: Scaled, count: int) -> Floats:
    """Each column's sum of squares beside `count` factors, unweighted, over 1 − its leverage."""
    falling, vectors = Z.eigenpairs()
    axes = vectors[:, :count]
    is_whole = len(falling) == len(vectors) and falling[-1] > _GRAM_RANGE * falling[0]
    if is_whole and not (Z.is_wide or Z.has_row_weights):
        squares = vectors[:, count:] ** 2 @ falling[count:] / Z.short**2
        return squares / np.maximum(1 - np.vecdot(axes, axes), _MIN_VARIANCE)
    if Z.is_wide:
        axes = np.column_stack([axes, Z.short / np.linalg.norm(Z.short)])
    scores = Z.tall @ (axes * Z.short[:, None])
    sums, loadings = [], axes.T / Z.short
    for part, block in buffered_blocks(Z.tall):
        np.subtract(Z.tall[part], np.matmul(scores[part], loadings, out=block), out=block)
        sums.append(np.einsum("ij,ij->i" if Z.is_wide else "ij,ij->j", block, block))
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


def _with_long(Z: Scaled, long: Floats) -> Scaled:
    gram = _gram(Z.tall, long)
    if not Z.is_wide:
        mean = long**2 @ Z.tall / np.linalg.norm(long)
        gram -= np.outer(mean, mean)
    gram *= Z.short * Z.short[:, None]
    return replace(Z, long=long, gram=gram, has_row_weights=not Z.is_wide, has_rough_gram=False)


def _long_shares(
    Z: Scaled, squares: Floats, falling: Floats, vectors: Floats, ridge: float
) -> Floats:
    """zᵀ(G + ridge)⁻¹z for each z of the long side, whose `squares` are zᵀz."""
    inverse, median = 1 / (falling + ridge), np.median(falling)
    # A narrow bulk takes one weight, which spares a product as large as two Gram matrices.
    if falling[-1] < median / 2:
        count, flat = len(falling), 0.0
    else:
        count = int(np.count_nonzero(falling > 1.5 * median))
        flat = inverse[count:].mean()
    axes, gains = vectors[:, :count].T, inverse[:count] - flat
    if not flat and count * Z.tall.size > _LARGE_PRODUCT and ridge > _GRAM_RANGE * falling[0]:
        # These only choose weights, for which four digits are plenty.
        whitener, shares = (axes.T * gains**0.5).astype(np.float32), []
        for part, block in buffered_blocks(Z.tall, np.float32):
            np.multiply(Z.tall[part], Z.long[part, None] if Z.is_wide else Z.short, out=block)
            whitened = block @ whitener
            shares.append(np.vecdot(whitened, whitened))
        return np.concatenate(shares, dtype=float)
    axes = axes * Z.short
    shares = [gains @ np.square(axes @ Z.tall[part].T) for part in product_blocks(Z.tall)]
    return np.concatenate(shares) * Z.long**2 + flat * squares


def _row_moments(Z: Scaled) -> tuple[Floats, float]:
    """The squared lengths of a tall matrix's rows, and its columns' mean kurtosis."""
    (n, p), weights = Z.tall.shape, Z.short**2
    squares, fourth = np.empty(n), 0.0
    for part in row_blocks(Z.tall):
        block = np.square(Z.tall[part])
        squares[part] = block @ weights
        fourth += np.sum(np.square(block, out=block) @ weights**2)
    return squares, fourth * n / p


def _gram(tall: Floats, weights: Floats, dtype: type = np.float64) -> Floats:
    gram = np.zeros((tall.shape[1],) * 2)
    for part, block in buffered_blocks(tall, dtype):
        np.multiply(tall[part], weights[part, None], out=block)
        gram += block.T @ block
    return gram
