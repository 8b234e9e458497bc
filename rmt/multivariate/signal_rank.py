"""The chance of each rank of the signal, for a denoiser to average over (theory/denoising.md).

This is a choice under squared loss, not a test: a strong component that is dropped costs all of
its energy, and a doubtful one that is kept in part costs little.
"""

import numpy as np

from rmt._common.checks import Floats
from rmt._common.white_edge import white_edge

# The standard deviation of Tracy and Widom's law, and how far its mean is below the edge.
_TW_SPREAD, _TW_MEAN = 1.27, 1.21
# The prior odds of a first component, for each unit of its eigenvalue's logarithm.
_PRIOR = 4
# A chance this near to 0 or 1 is taken as certain, so that plain noise leaves nothing behind.
_NEGLIGIBLE = 0.1


def rank_chances(eigenvalues: Floats, rows: int, columns: int) -> Floats:
    """Of the ranks 0, 1, …, from the falling eigenvalues of a matrix of this shape."""
    k = np.arange(1, 2 * len(eigenvalues) // 3 + 1)
    logs = np.log(eigenvalues[k - 1])
    # The shape of the noise below the kth component, and its power sums.
    n, p = rows - k.astype(float), columns - k.astype(float)
    sums = [np.cumsum(eigenvalues[::-1] ** power)[::-1][k] for power in (1, 2, 3)]

    # The mean and the spread that the kth logarithm would have as the top of white noise.
    edge, unit = white_edge(n + 1, p + 1)
    scale = unit / edge
    mean = np.log(sums[0] / (n * p) * edge) - _TW_MEAN * scale
    spread = np.hypot(_TW_SPREAD * scale, np.sqrt(2 / (n * p)))
    # A bulk that is wider than by chance moves the one out and widens the other.
    colour = np.maximum(_colour(sums, n, p), spread / 2)
    colour -= (spread / 2) ** 2 / colour
    # The last term allows for the many ranks that are tried.
    z = (logs - mean - colour) / (spread * np.exp(colour)) - (k - 1) / len(eigenvalues)

    # What lies below a wide gap is less likely to be more of the same.
    gaps = np.maximum.accumulate(-np.diff(logs, prepend=logs[:1] + np.log(2)))
    log_odds = z * abs(z) / 2 + np.log(spread * _PRIOR / (k * (1 + gaps) ** 2))
    # A signal that is worth keeping does not give an eigenvalue that is ordinary for noise.
    log_odds -= np.maximum(2 - z, 0)
    # Whatever lies above a component of the signal is signal too.
    at_least = np.maximum.accumulate(1 + np.tanh(log_odds[::-1] / 2))[::-1] / 2
    at_least = np.minimum((at_least - _NEGLIGIBLE) / (1 - 2 * _NEGLIGIBLE), 1)
    return -np.diff(at_least[at_least > 0], prepend=1, append=0)


def _colour(sums: list[Floats], n: Floats, p: Floats) -> Floats:
    """The log of a bulk's edge over that of white n × p noise, both from three moments."""
    first, second, third = sums
    size, count = n * p, np.minimum(n, p)
    white_second = (n + p + 1) / (size + 2)
    white_third = (n**2 + p**2 + 3 * (size + n + p) + 4) / ((size + 2) * (size + 4))
    found = _edge(count * second / first**2, count**2 * third / first**3)
    return np.log(found / _edge(count * white_second, count**2 * white_third))


def _edge(second: Floats, third: Floats) -> Floats:
    """Of the shifted Marchenko–Pastur law with the moments 1, `second` and `third`."""
    variance = np.maximum(second - 1, 1e-8)
    return 1 + np.maximum((third - 3 * second + 2) / variance, 0) + 2 * np.sqrt(variance)
