"""The logistic penalty that approximate leave-one-out chooses."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from typing import Protocol

import numpy as np

from rmt._common.checks import Floats
from rmt.errors import AccuracyError

_SEARCH_TOLERANCE = 1e-4
_GRID_RATIO, _MAX_STEPS, _NEGLIGIBLE_LOSS = 3.0, 20, 0.01


class PenalisedModel(Protocol):
    scales: Floats

    def fit(self, lam: float, tolerance: float) -> Floats: ...

    def loo_loss(self) -> float: ...


def leave_one_out_penalty(models: Sequence[PenalisedModel], tolerance: float = 0) -> float:
    """The one penalty at which the models' total approximate leave-one-out loss is least.

    The loss has a local minimum for each size of column. The search descends a geometric grid from
    the penalty that gives columns of that size a logit of variance 1, and keeps the least.
    """
    variances = models[0].scales ** 2
    start = float(variances.sum())

    @cache
    def loss(index: int) -> float:
        for model in models:
            model.fit(start * _GRID_RATIO**index, max(tolerance, _SEARCH_TOLERANCE))
        return sum(model.loo_loss() for model in models)

    minima = [_local_minimum(loss, 0)]
    indices = (np.log(variances) - np.log(variances.mean())) / np.log(_GRID_RATIO)
    for index in np.unique(2 * np.trunc(indices[indices <= -2] / 2))[::-1]:
        # So light a penalty may all but separate the rows, and is then no rival.
        with suppress(AccuracyError):
            minima.append(_local_minimum(loss, int(index)))
    return start * _GRID_RATIO ** min(minima)[1]


def _local_minimum(loss: Callable[[int], float], first: int) -> tuple[float, float]:
    """The least loss on a descent of the grid, and its index by parabolic interpolation.

    Each value costs a fit and a Hessian, and the loss is too flat there to repay Brent's method.
    """
    index, step = first, 1 if loss(first + 1) < loss(first) else -1
    while (gain := loss(index) - loss(index + step)) > 0:
        index += step
        # The loss levels off at either end. From above, a plateau may still hide a fall.
        is_level = gain < _NEGLIGIBLE_LOSS * (step > 0 or index < first - 8)
        if is_level or abs(index - first) == _MAX_STEPS:
            return loss(index), index
    below, least, above = (loss(index + k) for k in (-1, 0, 1))
    curvature = below - 2 * least + above
    return least, index + ((below - above) / (2 * curvature) if curvature > 0 else 0)
