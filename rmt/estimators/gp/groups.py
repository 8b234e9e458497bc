"""Groups of three covariates on which a response depends jointly.

Such a dependence may show in no covariate alone, and in no pair. A beam search scores groups by a
process's leading eigenfunctions, in time linear in N. The exact likelihood picks among the best.
"""

from math import comb, log

import numpy as np
from scipy.special import ndtri

from rmt._common.checks import Floats
from rmt.estimators.gp.posterior import (
    GPPosterior,
    gaussian_kernel,
    likelihood_of,
    process_covariance,
    squared_distances,
)

Group = tuple[int, ...]
_SIZE, _MAX_GROUPS = 3, 3
_BEAM, _PAIR_BUDGET, _MAX_COLUMNS = 100, 20_000, 500
_EIGENFUNCTIONS, _GRID = 5, 200
# The trial process is rough, since a smooth one shows in single covariates or in pairs. Its
# signal-to-noise ratio is `_SIGNAL` / N, about the least that N rows reveal.
_RATE, _SIGNAL = 0.7, 500
# Past this many rows the scores rank the groups well, and fewer are worth a factorisation.
_FEW_ROWS = 250
# The best group is tried at these multiples of that ratio.
_FACTORS = 1 / 3, 1, 3
# Bars for its gain in log likelihood, beside log(number of groups). Noise passes the first in up
# to one data set of ten, and the second hardly ever.
_BAR, _DECISIVE = 0.75, 5


def joint_groups(Z: Floats, linear: GPPosterior) -> dict[Group, bool]:
    """Those of Z's columns that explain what the `linear` fit leaves, and whether beyond doubt."""
    from scipy.stats import rankdata

    (n, p), ratio = Z.shape, _SIGNAL / len(Z)
    found: dict[Group, bool] = {}
    if p <= _SIZE:
        return found
    ranks = (rankdata(Z, axis=0) - 0.5) / n
    features, scores = _eigenfunctions()[(ranks * _GRID).astype(int)], ndtri(ranks)
    count = comb(p, _SIZE)
    trials = 2 + int(min(_BEAM * (_FEW_ROWS / n) ** 3, count / _BEAM))

    def trial(group: Group, ratio: float = ratio) -> GPPosterior:
        # The process takes its variance from the noise, which is the background's unit.
        background = (1 + ratio) * np.asarray(linear.data.background)
        if group:
            background += process_covariance(squared_distances(scores[:, group]), ratio, _RATE)
        return GPPosterior(linear.data._replace(background=background), 0, 0)

    while len(found) < _MAX_GROUPS:
        residual = linear.residuals()
        groups = _beam_search(features, residual / residual.std(), ratio / (1 + ratio))
        best = max(groups[:trials], key=lambda group: trial(group).log_likelihood)
        fit = max((trial(best, ratio * factor) for factor in _FACTORS), key=likelihood_of)
        without = max(likelihood_of(trial((), ratio * factor)) for factor in (0, *_FACTORS))
        gain, log_count = fit.log_likelihood - without, log(count)
        if best in found or gain < _BAR * log_count + 1:
            break
        found[best], linear = gain > log_count + _DECISIVE, fit
    return found


def _eigenfunctions() -> Floats:
    """Of the trial process in one normal covariate, on a grid of its ranks, times their sds."""
    grid = ndtri((np.arange(_GRID) + 0.5) / _GRID)
    variances, axes = np.linalg.eigh(gaussian_kernel((grid[:, None] - grid) ** 2, _RATE))
    return axes[:, -_EIGENFUNCTIONS:] * np.sqrt(variances[-_EIGENFUNCTIONS:])


def _beam_search(features: Floats, residual: Floats, share: float) -> list[Group]:
    """The best groups first, by a Bayes factor that takes their features as orthogonal."""
    n, p, _ = features.shape
    # The scores only shortlist, so single precision will do.
    features, residual = features.astype(np.float32), residual.astype(np.float32)
    columns = np.arange(p)
    beam: list[Group] = [()]
    # A pure interaction hides in every pair, so keep as many as a process's own cost allows.
    width = max(_BEAM, int(_PAIR_BUDGET / p * max(n / _FEW_ROWS, 1)))
    for size in range(1, _SIZE + 1):
        singles = features[:, columns].reshape(n, -1)
        squares, heights = singles**2, np.empty((len(beam), len(columns)))
        for row, group in zip(heights, beam, strict=True):
            held = np.ones((n, 1), features.dtype)
            for column in group:
                held = (held[:, :, None] * features[:, column, None]).reshape(n, -1)
            lengths = share * held.T**2 @ squares
            gains = share * ((held.T * residual) @ singles) ** 2 / (1 + lengths) - np.log1p(lengths)
            row[:] = gains.reshape(-1, len(columns), _EIGENFUNCTIONS).sum(axis=(0, 2))
            row[np.isin(columns, group)] = -np.inf
        order = np.argsort(-heights.ravel(), kind="stable")
        parents, added = np.divmod(order[: size * width], len(columns))
        steps = zip(parents, columns[added].tolist(), strict=True)
        grown = (tuple(sorted({*beam[parent], column})) for parent, column in steps)
        beam = [group for group in dict.fromkeys(grown) if len(group) == size][:width]
        if size == 1:
            columns = np.sort(order[:_MAX_COLUMNS])
    return beam
