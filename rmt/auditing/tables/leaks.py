"""Covariates that restate the outcome, as a wage does its logarithm."""

from collections.abc import Sequence

import numpy as np
from scipy.special import gammaln

from rmt._common.checks import Floats
from rmt.auditing.tables.meaning import Variable

_SCREENED_ROWS = 30
_LUCK = 1e-12
# A few groups may well differ so much that their outcomes do not overlap.
_MIN_VALUES = 15


def restatements(outcome: Variable, X: Floats, names: Sequence[str]) -> list[str]:
    """A sentence for each column that, with the outcome, only rises or only falls."""
    y = outcome.values
    few = np.r_[y.argmin(), y.argmax(), 0 : len(y) : max(len(y) // _SCREENED_ROWS, 1)]
    likely = np.flatnonzero((X[few[0]] != X[few[1]]) & _are_in_step(y[few], X[few]))
    if not likely.size:
        return []
    return [
        f"One of {names[j]!r} and the outcome, {outcome.name!r}, is a monotone function of the "
        f"other. Exclude {names[j]!r} if it restates the outcome, or name it among the controls "
        "if it is a trend."
        for j in likely[_are_in_step(y, X[:, likely])].tolist()
        if len(np.unique(X[:, j])) >= _MIN_VALUES
        and max(_log_luck(y), _log_luck(X[:, j])) < np.log(_LUCK)
    ]


def _are_in_step(y: Floats, X: Floats) -> np.ndarray:
    order = np.argsort(y)
    X, starts = X[order], np.flatnonzero(np.r_[True, y[order[1:]] != y[order[:-1]]])
    lows = highs = X
    if len(starts) < len(y):
        lows, highs = np.minimum.reduceat(X, starts), np.maximum.reduceat(X, starts)
    rises, falls = lows[1:] > highs[:-1], highs[1:] < lows[:-1]
    is_function = (lows == highs).all(axis=0) & ~(rises.any(axis=0) & falls.any(axis=0))
    return is_function | rises.all(axis=0) | falls.all(axis=0)


def _log_luck(values: Floats) -> float:
    """Of a shuffle that sorts the values."""
    counts = np.unique(values, return_counts=True)[1]
    return float(gammaln(counts + 1).sum() - gammaln(len(values) + 1))
