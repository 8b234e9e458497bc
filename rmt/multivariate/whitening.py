"""The noise along one side of a matrix: its variances, and its correlation between neighbours.

Everything here speaks of columns. The rows' noise is that of the transposed matrix.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from rmt._common.checks import Floats

# Values count as equal until their spread is this many standard errors above chance.
_UNEQUAL_MARGIN = 4
# A mean correlation counts as zero within this many standard errors.
_SERIAL_MARGIN = 2.5
_MAX_LAG = 8
_MAX_CORRELATION = 0.99
# A path through the columns goes on to one of this many nearest.
_NEIGHBOURS = 16
# The least noise variance of a whitened column, beside the mean, in one round.
_MIN_VARIANCE = 0.02
_TINY = float(np.finfo(float).tiny)


@dataclass(frozen=True, eq=False)
class Whitener:
    """For noise whose columns have these `variances`, up to a factor.

    `partials[m]` holds the partial correlations of columns m + 1 apart, given those between them.
    The columns are taken in their own order, or else in `order`.
    """

    variances: Floats
    partials: tuple[Floats, ...] = ()
    order: Any = None

    @property
    def is_white(self) -> bool:
        return not (self.partials or np.ptp(self.variances))

    def __call__(self, matrix: Floats) -> Floats:
        """Each column's error of prediction from those before it, scaled to one variance."""
        if self.is_white:
            return matrix
        white = matrix / np.sqrt(self.variances)
        white = backward = white if self.order is None else white[:, self.order]
        for lag, partial in enumerate(self.partials, 1):
            white[:, lag:], backward = _lattice_step(white[:, lag:], backward[:, :-1], partial)
        return white

    def cost(self, terms: float) -> float:
        """What it adds to −2 log-evidence on this many rows: its determinant and its parameters."""
        logs = np.log(self.variances)
        cost = terms * logs.sum() + len(logs) * np.log1p(logs.var() * terms / 2)
        for partial in self.partials:
            cost += terms * np.log1p(-(partial**2)).sum() + np.log(terms * len(partial))
            cost += len(partial) * np.log1p(np.arctanh(partial).var() * terms)
        return float(cost + (self.order is not None) * 2 * math.lgamma(len(logs) + 1))

    def distance(self, other: "Whitener") -> float:
        """The root mean square change in the log-variances, plus that in the first correlations."""
        ours, theirs = (x.partials[0] if x.partials else 0.0 for x in (self, other))
        change = np.sqrt(np.mean((np.arctanh(ours) - np.arctanh(theirs)) ** 2))
        return float(np.log(self.variances / other.variances).std() + change)


@dataclass(frozen=True, eq=False)
class Residuals:
    """What is left of a matrix beside some components, which took the noise along `lost` too.

    `ratios` are the columns' noise variances over the `old` ones.
    """

    values: Floats
    lost: Floats
    old: Floats
    ratios: Floats

    @classmethod
    def of(cls, matrix: Floats, scores: Floats, lost: Floats, old: Whitener) -> "Residuals":
        values = np.matmul(scores, scores.T @ matrix, out=np.empty_like(matrix))
        values -= matrix
        room = np.maximum(1 - np.sum(lost**2, axis=1) / old.variances, _MIN_VARIANCE)
        ratios = np.einsum("ij,ij->j", values, values) / old.variances / room
        return cls(values, lost, old.variances, floored(ratios))

    def whitener(self, terms: float, level: float, may_reorder: bool = False) -> Whitener:
        """The rows are worth `terms` independent ones. Whitened noise has variance `level`."""
        variances = pooled_variances(self.old * self.ratios, terms)
        size, count = self.lost.shape
        # As in an EM step, the lost noise is put back at its expected size.
        imputed = self.lost.T * np.sqrt(level * max(len(self.values) - count, 1))
        noise = np.vstack([self.values, imputed])
        noise /= np.sqrt(variances)
        seen = 1 - count / size
        found = Whitener(variances, _partial_correlations(noise, terms, seen))
        if not may_reorder:
            return found
        order = _neighbour_order(noise)
        other = Whitener(variances, _partial_correlations(noise[:, order], terms, seen), order)
        return min(found, other, key=lambda whitener: whitener.cost(terms))


def floored(variances: Floats) -> Floats:
    """A row at the means, or a column that the signal explains, must not get all the weight."""
    return np.maximum(variances / variances.mean(), _MIN_VARIANCE)


def pooled_variances(variances: Floats, terms: float) -> Floats:
    """Shrunk together in logarithms, each being a sum of this many independent squares."""
    logs = np.log(variances)
    # The variance of the logarithm of a χ², to second order.
    return np.exp(_pooled(logs - logs.mean(), 2 / terms * (1 + 1 / terms)))


def _pooled(deviations: Floats, chance: float) -> Floats:
    """James and Stein's rule, for deviations from a mean with the sampling variance `chance`."""
    chance *= 1 + _UNEQUAL_MARGIN * np.sqrt(2 / len(deviations))
    spread = deviations @ deviations / max(len(deviations) - 1, 1)
    return deviations * (1 - chance / max(spread, chance))


def _partial_correlations(noise: Floats, terms: float, seen: float) -> tuple[Floats, ...]:
    """Lag by lag until a lag shows none (Burg's method). The share `seen` is not imputed."""
    found: list[Floats] = []
    forward = backward = noise
    for _ in range(min(_MAX_LAG, max(noise.shape[1] // 4, 1))):
        forward, backward = forward[:, 1:], backward[:, :-1]
        lengths = [np.sqrt(np.einsum("ij,ij->j", x, x)) for x in (forward, backward)]
        sample = np.einsum("ij,ij->j", forward, backward) / (lengths[0] * lengths[1] + _TINY)
        fisher = np.arctanh(np.clip(sample, -_MAX_CORRELATION, _MAX_CORRELATION))
        mean, chance = fisher.mean(), 1 / max(terms - 1, 1)
        is_serial = abs(mean) > _SERIAL_MARGIN * seen * np.sqrt(chance / len(fisher))
        partial = np.tanh(mean * is_serial + _pooled(fisher - mean, chance))
        if not partial.any():
            break
        found.append(partial)
        forward, backward = _lattice_step(forward, backward, partial)
    return tuple(found)


def _lattice_step(forward: Floats, backward: Floats, partial: Floats) -> tuple[Floats, Floats]:
    """The errors of prediction from the left and from the right, with one more neighbour."""
    scale = np.sqrt(1 - partial**2)
    return (forward - partial * backward) / scale, (backward - partial * forward) / scale


def _neighbour_order(noise: Floats) -> Any:
    """A path through the columns that goes on to the most correlated one not yet met."""
    rows, columns = noise.shape
    unit = noise / (np.linalg.norm(noise, axis=0) + _TINY)
    # No block is larger than the data.
    blocks = (abs(unit[:, at : at + rows].T @ unit) for at in range(0, columns, rows))
    nearest = np.vstack([np.argsort(-block)[:, :_NEIGHBOURS].copy() for block in blocks])
    path: dict[int, None] = {}
    # A chain is best entered at its end, which has the weakest second neighbour.
    for column in np.argsort(abs(np.einsum("ij,ij->j", unit, unit[:, nearest[:, 2]]))):
        while column is not None and column not in path:
            path[column] = None
            column = next((other for other in nearest[column] if other not in path), None)
    return np.array(list(path))
