"""Centred and standardised columns, with one rule for what counts as constant."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rmt._common.checks import Floats
from rmt.errors import InputError

_BLOCK = 50_000
_ROUNDING = 1e-12


class Design(NamedTuple):
    """`Z` is a column of ones, then (X − means) / scales. Constant columns become zeros."""

    Z: Floats
    means: Floats
    scales: Floats
    is_constant: NDArray[np.bool_]

    @property
    def columns(self) -> Floats:
        return self.Z[:, 1:]


def column_means(X: Floats) -> Floats:
    with np.errstate(all="ignore"):
        means = np.full(len(X), 1 / len(X)) @ X
    if not np.isfinite(means).all():
        raise InputError("X must be finite, but it holds NaN or infinity")
    return means


def is_flat(means: Floats, spreads: Floats) -> NDArray[np.bool_]:
    """Whether a standard deviation is no more than its mean's rounding error."""
    return spreads <= _ROUNDING * abs(means)


def constant_columns(X: Floats, means: Floats, spreads: Floats) -> NDArray[np.bool_]:
    """Refuses the columns whose squares leave the range of floats."""
    is_tiny = spreads < 1e-140
    underflows = is_tiny.any() and not is_flat(means[is_tiny], np.ptp(X[:, is_tiny], axis=0)).all()
    if underflows or not (np.maximum(spreads, abs(means)) < 1e140).all():
        raise InputError("a covariate's size is outside 1e-140 to 1e140; change its units")
    return is_flat(means, spreads) | is_tiny


class Scaling(NamedTuple):
    """What standardises a matrix, found without a copy of it."""

    means: Floats
    scales: Floats
    is_constant: NDArray[np.bool_]

    @classmethod
    def of(cls, X: Floats, centre: bool = True) -> "Scaling":
        means, squares = column_means(X) * centre, np.zeros(X.shape[1])
        with np.errstate(all="ignore"):
            for part in row_blocks(X):
                block = X[part] - means
                squares += np.einsum("ij,ij->j", block, block)
        spreads = np.sqrt(squares / len(X))
        is_constant = constant_columns(X, means, spreads)
        scales = np.where(is_constant, np.where(abs(means) > 1e-140, abs(means), 1), spreads)
        return cls(means, scales, is_constant)

    def design(self, X: Floats, rows: NDArray[np.intp] | None = None) -> Design:
        """With the rows in the order given."""
        Z, factors = np.empty((len(X), X.shape[1] + 1)), np.append(1, self._factors)
        for part in row_blocks(X):
            np.subtract(X[part if rows is None else rows[part]], self.means, out=Z[part, 1:])
            Z[part, 0] = 1
            Z[part] *= factors
        return Design(Z, *self)

    def row_squares(self, X: Floats) -> Floats:
        """The squared lengths of the standardised rows."""
        weights, blocks = self._factors**2, (X[part] - self.means for part in row_blocks(X))
        return np.concatenate([np.square(block, out=block) @ weights for block in blocks])

    @property
    def _factors(self) -> Floats:
        return ~self.is_constant / self.scales


def row_blocks(X: Floats) -> list[slice]:
    """Each fits the processor's cache, so that several passes over it cost little more than one."""
    step = max(_BLOCK // X.shape[1], 1)
    return [slice(start, start + step) for start in range(0, len(X), step)]


def standardised(X: Floats, centre: bool = True) -> Design:
    """Without `centre`, the scales are root mean squares."""
    return Scaling.of(X, centre).design(X)


def centred(name: str, values: Floats) -> Floats:
    """A treatment or a response, which must vary."""
    mean = values.mean()
    # The second pass removes what rounding leaves of a large mean.
    deviations = values - mean
    deviations -= deviations.mean()
    if is_flat(mean, abs(deviations).max()):
        raise InputError(f"{name} does not vary")
    return deviations
