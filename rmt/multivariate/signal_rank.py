"""How many components a denoiser should keep.

This is a choice under squared loss, not a test. A component just past the noise's edge is worth
almost nothing, and a strong one that is missed costs all of its energy. So the bar is high, but a
rank is always given.
"""

import numpy as np

from rmt._common.checks import Floats
from rmt.multivariate.matrix import Decomposition

# A gap is compared with the fall of this many eigenvalues after it.
_FOLLOWING = 10
# A clear gap is this many times the scale of that fall.
_GAP = 3
# An eigenvalue this many times the next stands clear, whatever follows.
_LEAP = 5
# The margins above white noise: in Tracy–Widom scales, and in standard errors of its variance.
_EDGE_MARGIN, _VARIANCE_MARGIN = 2, 1.5
# In standard errors of the second moment of white noise's spectrum.
_WHITE_MARGIN = 5
# In standard errors of Fisher's transform of a correlation.
_SERIAL_MARGIN = 3.3


def signal_rank(found: Decomposition, rows: int, columns: int) -> int:
    """The last of the falling eigenvalues to stand clear of those after it, counted from 1."""
    eigenvalues = found.eigenvalues / found.eigenvalues[0]
    k = np.arange(1, 2 * len(eigenvalues) // 3 + 1)
    n, p, last = rows - k.astype(float), columns - k.astype(float), eigenvalues[k - 1]
    first, second = (np.cumsum(eigenvalues[::-1] ** power)[::-1][k] for power in (1, 2))
    variance = first / (n * p)
    root = np.sqrt(n + 0.5) + np.sqrt(p + 0.5)
    scale = root * ((n + 0.5) ** -0.5 + (p + 0.5) ** -0.5) ** (1 / 3)
    margin = np.hypot(_EDGE_MARGIN * scale / root**2, _VARIANCE_MARGIN * np.sqrt(2 / (n * p)))
    # Each further rank is one more chance of a false find, and leaves less noise to judge by.
    margin *= 1 + 5 * np.maximum(k - 2, 0) / len(eigenvalues)
    is_outside = last > variance * root**2 * np.exp(margin)

    # Whatever the noise, its jth singular value is below its edge by a multiple of j^(2/3).
    reach = np.minimum(_FOLLOWING, len(eigenvalues) - 1 - k)
    singular = np.sqrt(eigenvalues)
    fall = singular[k] - singular[k + reach]
    has_gap = (reach > 3) & ((singular[k - 1] - singular[k]) * reach ** (2 / 3) > _GAP * fall)
    rank = int(k[is_outside & (has_gap | (last > _LEAP * eigenvalues[k]))].max(initial=0))

    # Strengths that fade into the noise leave no gap, but what lies below them is white.
    for j in np.flatnonzero(is_outside)[-1:]:
        is_white = _excess_spread(first, second, n, p)[j] < 2 * _WHITE_MARGIN / (n + p)[j]
        worthwhile = int(k[(last > variance * _break_even(n, p)) & (k <= j + 1)].max(initial=0))
        # Coloured noise also looks white once enough of its top is gone.
        most = len(eigenvalues) / (2.5 if worthwhile > j else 3)
        is_plausible = j < most and 3 * worthwhile > 2 * j
        is_few = max(rank, worthwhile) > 0 and 0 < j - rank < len(eigenvalues) / 6 - 3
        last_kept = int(j) + 1 if is_few else worthwhile * is_plausible
        if is_white and last_kept > rank and not _is_serial(found, last_kept):
            rank = last_kept
    return rank


def _is_serial(found: Decomposition, rank: int) -> bool:
    """Whether the later components are smoother, or rougher, the larger they are.

    White noise has eigenvectors that are independent of its eigenvalues. Noise that is
    correlated between neighbouring rows or columns has not.
    """
    if len(logs := np.log(found.eigenvalues[rank:])) <= 3:
        return False
    logs -= logs.mean()
    bound = np.tanh(_SERIAL_MARGIN / np.sqrt(len(logs) - 3)) * np.linalg.norm(logs)
    for vectors in (found.vectors, found.axes() if found.is_wide else found.scores()):
        lagged = np.einsum("ij,ij->j", vectors[1:, rank:], vectors[:-1, rank:])
        if abs(lagged @ logs) > bound * np.linalg.norm(lagged - lagged.mean()):
            return True
    return False


def _excess_spread(first: Floats, second: Floats, n: Floats, p: Floats) -> Floats:
    """Σλ²/(Σλ)², as a share above its mean for white n × p noise."""
    return second / first**2 * (n * p + 2) / (n + p + 1) - 1


def _break_even(n: Floats, p: Floats) -> Floats:
    """The squared singular value past which keeping a component whole beats dropping it.

    It is for unit white noise (Gavish and Donoho's hard threshold).
    """
    return 2 * (n + p) + 8 * n * p / (n + p + np.sqrt(n**2 + 14 * n * p + p**2))
