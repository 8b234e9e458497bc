"""How far noise is from white and Gaussian, in ways too slight for its spectrum to show.

Each is in the units of John's statistic (theory/factors.md).
"""

import numpy as np

from rmt.multivariate.equalising import Scaled

# So much of the long side shows its serial correlation well enough.
_SERIAL_ENTRIES, _SERIAL_ROWS = 50_000, 200


def seen_spread(Z: Scaled) -> float:
    """What unequal rows and correlated neighbours add. Rough weights leave an unknown amount."""
    if Z.has_rough_weights or Z.has_row_weights:
        return np.inf
    long, short = Z.tall.shape
    return Z.row_spread + 2 * long * _across(Z) ** 2 + 2 * short * _along(Z) ** 2


def tail_spread(Z: Scaled) -> float:
    """Outliers that share a row correlate two columns, and a heavy row unsettles their scales."""
    return 2 * max(Z.kurtosis**2 - 9, 0) / len(Z.row_weights) + Z.has_row_weights


def _across(Z: Scaled) -> float:
    """The correlation of neighbours on the short side, above that of all pairs."""
    trace = Z.gram.trace()
    return float(Z.gram.trace(1) - (Z.gram.sum() - trace) / (2 * len(Z.gram))) / float(trace)


def _along(Z: Scaled) -> float:
    """The same on the long side."""
    rows = max(_SERIAL_ENTRIES // len(Z.short), _SERIAL_ROWS)
    block = Z.tall[:rows] * Z.long[:rows, None] * Z.short
    block -= block.mean(axis=0)
    squares = np.einsum("ij,ij", block, block)
    return float(np.einsum("ij,ij", block[1:], block[:-1]) / (squares or 1) + 1 / len(block))
