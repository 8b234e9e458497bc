"""Deals rows, or whole clusters, into folds that share each arm evenly."""

import numpy as np
from numpy.typing import NDArray

from rmt._common.checks import whole_number
from rmt.errors import InputError

Codes = NDArray[np.intp]


def dealt_folds(
    is_treated: NDArray[np.bool_],
    folds: int,
    seed: int | None,
    repeats: int = 1,
    cluster: Codes | None = None,
) -> list[Codes]:
    """Each row's fold, for each repeat. Swapping the arms' names changes nothing."""
    n = len(is_treated)
    if seed is None:
        if repeats > 1:
            raise InputError("seed=None deals the same folds every time; give a seed with repeats")
        return [np.arange(n) * folds // n]
    rng = np.random.default_rng(whole_number("seed", seed))
    units = np.arange(n) if cluster is None else cluster
    sizes = np.bincount(units)
    # A unit holds none, some or only rows of the first row's arm.
    alike = np.bincount(units, is_treated == is_treated[0])
    arms = (alike > 0) * 1 + (alike == sizes)
    deals = []
    for _ in range(repeats):
        order = rng.permutation(len(sizes))
        # Clusters of about one size lie together, which keeps the folds' sizes close.
        order = order[np.lexsort((np.log2(sizes[order]).astype(int), arms[order]))]
        fold = np.empty(len(sizes), np.intp)
        fold[order] = np.arange(len(sizes)) % folds
        deals.append(fold[units])
    return deals
