"""Diagnostics of Markov chains. The draws have a row for each chain."""

import numpy as np

from rmt._common.checks import Floats, finite_floats
from rmt._common.types import RealArray
from rmt.errors import InputError


def split_rhat(draws: RealArray) -> float:
    """How much wider the pooled draws are than half a chain's: 1 if all the halves agree.

    It is the larger of the values for the draws and for their distances from the median, which
    shows chains that differ in spread alone.

    Parameters
    ----------
    draws : array of shape (chains, length)
        Of one quantity, with at least 4 in each chain.

    Returns
    -------
    float

    Examples
    --------
    >>> import numpy as np
    >>> from rmt.estimators import split_rhat
    >>> draws = np.random.default_rng(0).normal(size=(2, 1000))
    >>> split_rhat(draws) < 1.01 < split_rhat(draws + [[0], [1]])
    True
    """
    halves = _halves(draws)
    variances = (_variances(part) for part in (halves, abs(halves - np.median(halves))))
    return max(_ratio(pooled, within) for within, pooled in variances) ** 0.5


def effective_sample_size(draws: RealArray) -> float:
    """The number of independent draws whose mean is as precise, and at most the number given.

    The autocorrelations count differences between chains, and are summed by Geyer's initial
    monotone sequence.

    Parameters
    ----------
    draws : array of shape (chains, length)
        Of one quantity, with at least 4 in each chain.

    Returns
    -------
    float

    Examples
    --------
    >>> import numpy as np
    >>> from rmt.estimators import effective_sample_size
    >>> draws = np.random.default_rng(0).normal(size=(2, 1000))
    >>> effective_sample_size(draws.cumsum(axis=1)) < 100 < effective_sample_size(draws)
    True
    """
    halves = _halves(draws)
    length, (within, pooled) = halves.shape[1], _variances(halves)
    if not pooled:
        return float(halves.size)
    spectra = np.fft.rfft(halves - halves.mean(axis=1, keepdims=True), 2 * length)
    covariances = np.fft.irfft((abs(spectra) ** 2).mean(axis=0))[:length] / (length - 1)
    correlations = 1 - (within - covariances) / pooled
    pairs = correlations[: length // 2 * 2].reshape(-1, 2).sum(axis=1)
    time = 2 * np.minimum.accumulate(pairs).clip(0).sum() - 1
    return float(halves.size / max(time, 1))


def _halves(draws: RealArray) -> Floats:
    chains = finite_floats("draws", draws, 2)
    half = chains.shape[1] // 2
    if half < 2 or not len(chains):
        raise InputError(f"draws needs rows of at least 4 numbers, not the shape {chains.shape}")
    chains = chains / (abs(chains).max() or 1)
    return np.concatenate([chains[:, :half], chains[:, -half:]])


def _variances(halves: Floats) -> tuple[float, float]:
    """Within a chain, and pooled."""
    within = float(halves.var(axis=1, ddof=1).mean())
    return within, within * (1 - 1 / halves.shape[1]) + float(halves.mean(axis=1).var(ddof=1))


def _ratio(pooled: float, within: float) -> float:
    return pooled / within if within else np.inf if pooled else 1.0
