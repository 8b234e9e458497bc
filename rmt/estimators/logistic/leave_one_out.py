"""The logistic penalty that approximate leave-one-out chooses."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from typing import Protocol

import numpy as np

from rmt._common.checks import Floats
from rmt.errors import AccuracyError

_SEARCH_TOLERANCE = 1e-4
_STRIDE, _MAX_STRIDES, _NEGLIGIBLE_LOSS = 3.0, 20, 0.01


class Model(Protocol):
    scales: Floats

    def fit(self, lam: float, tolerance: float) -> Floats: ...

    def loo_loss(self) -> float: ...


def leave_one_out_penalty(models: Sequence[Model]) -> float:
    """The one penalty at which the models' total approximate leave-one-out loss is least.

    The loss has a dip for each size of column. The search walks downhill from the penalty that
    gives columns of that size a logit of variance 1, and keeps the deepest.
    """
    variances = models[0].scales ** 2
    start = float(variances.sum())

    @cache
    def loss(place: int) -> float:
        for model in models:
            model.fit(start * _STRIDE**place, _SEARCH_TOLERANCE)
        return sum(model.loo_loss() for model in models)

    dips = [_dip(loss, 0)]
    places = (np.log(variances) - np.log(variances.mean())) / np.log(_STRIDE)
    for place in np.unique(2 * np.trunc(places[places <= -2] / 2))[::-1]:
        # So light a penalty may all but separate the rows, and is then no rival.
        with suppress(AccuracyError):
            dips.append(_dip(loss, int(place)))
    return start * _STRIDE ** min(dips)[1]


def _dip(loss: Callable[[int], float], first: int) -> tuple[float, float]:
    """The least loss that a walk downhill meets, and its place as a parabola refines it."""
    place, way = first, 1 if loss(first + 1) < loss(first) else -1
    while (gain := loss(place) - loss(place + way)) > 0:
        place += way
        # The loss levels off at either end. From above, a level stretch may still hide a fall.
        is_level = gain < _NEGLIGIBLE_LOSS * (way > 0 or place < first - 8)
        if is_level or abs(place - first) == _MAX_STRIDES:
            return loss(place), place
    below, least, above = (loss(place + k) for k in (-1, 0, 1))
    bend = below - 2 * least + above
    return least, place + ((below - above) / (2 * bend) if bend > 0 else 0)
