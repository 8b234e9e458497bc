"""Centred and standardised columns, with one rule for what counts as constant."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rmt._common.checks import Floats
from rmt._common.matrices import row_blocks
from rmt.errors import InputError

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

    def leading(self, count: int) -> "Design":
        """Of the first `count` covariates. It shares `Z`."""
        Z, means, scales, is_constant = self
        return Design(Z[:, : count + 1], means[:count], scales[:count], is_constant[:count])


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

    def design(
        self, X: Floats, rows: NDArray[np.intp] | None = None, further: Floats | None = None
    ) -> Design:
        """With the rows in the order given, and any `further` columns standardised after X's."""
        whole, end = self, X.shape[1] + 1
        if further is not None:
            whole = Scaling._make(map(np.append, self, Scaling.of(further)))
        means, factors = np.append(0, whole.means), np.append(1, whole._factors)
        Z = np.empty((len(X), len(means)))
        for part in row_blocks(X):
            block, taken = Z[part], part if rows is None else rows[part]
            block[:, 0], block[:, 1:end] = 1, X[taken]
            if further is not None:
                block[:, end:] = further[taken]
            block -= means
            block *= factors
        return Design(Z, *whole)

    def row_squares(self, X: Floats) -> Floats:
        """The squared lengths of the standardised rows."""
        weights, blocks = self._factors**2, (X[part] - self.means for part in row_blocks(X))
        return np.concatenate([np.square(block, out=block) @ weights for block in blocks])

    @property
    def _factors(self) -> Floats:
        return ~self.is_constant / self.scales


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
