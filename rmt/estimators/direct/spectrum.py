"""What the covariates' spectrum says: how many factors, and whether the rest is white noise."""

import numpy as np

from rmt._common.checks import Floats
from rmt._common.white_edge import CRITICAL_VALUE, white_edge
from rmt.estimators.direct.space import Space
from rmt.estimators.ridge.covariates import Covariates

# In Tracy–Widom units. Noise seldom has a gap this wide below its top eigenvalue.
_CLEAR_GAP = 5
# Of the variance of the rows' squared lengths, over their squared mean.
_UNEQUAL_ROWS = 0.02


def leading_count(rising: Floats, rows: int, columns: int) -> int:
    """The least k whose next eigenvalue could be the top of white noise, up to `rows`/3."""
    most = rows // 3
    if len(rising) < min(rows, columns):
        # Some rows repeat in a wide table that keeps most of its rank; otherwise, some columns do.
        rows, columns = (len(rising), columns) if rows < columns else (rows, len(rising))
    k = np.arange(len(rising))
    tops = (rising / np.cumsum(rising))[::-1] * (rows - k) * (columns - k)
    edge, unit = white_edge(rows - k, max(columns, len(rising)) - k)
    is_noise = tops <= edge + CRITICAL_VALUE * unit
    return min(int(np.argmax(np.append(is_noise[:-1], True))), most)


def is_factors_and_noise(Z: Covariates, space: Space) -> bool:
    """Whether the columns are uncorrelated beside the factors that a gap sets apart.

    The test is on their squared correlations, so the columns' noise variances may differ. So may
    the rows' scales.
    """
    p = int(np.count_nonzero(Z.weights))
    k = _clear_factors(space, p)
    rest = space.without_leading(k)
    x, n = rest.eigenvalues, rest.dimension
    loadings = Z.products(space.vectors[:, len(x) :].T)
    variances = Z.variances - np.square(loadings).sum(axis=0) / Z.n
    own, total = variances @ variances, x.sum() ** 2
    # The variance of the eigenvalues of the columns' true correlation matrix.
    spread = (x @ x - own * p / (p - k) - (total - own) / n) / own
    allowed = 0.01 + 6 / n + 0.2 * (own * p / total - 1)
    if spread <= allowed:
        return True
    squares, room = np.square(rest.vectors), _room(rest)
    is_held = room > 1e-6
    scales = (squares[is_held] @ x) / room[is_held] * n / x.sum()
    unequal = room[is_held] ** 2 @ (scales - 1) ** 2 / n - 2 * own / total
    by_rows = unequal * total / n / own
    if unequal < _UNEQUAL_ROWS or spread > allowed + 1.1 * by_rows:
        return False
    # Columns with rare large entries make the rows unequal too, but add nothing to the spread.
    kurtosis = np.sum(np.square(np.square(Z.dense()))) / Z.n / (Z.variances @ Z.variances)
    by_rows -= max(kurtosis / _mean_square(space) - 3, 0) / n
    return bool(spread <= allowed + 1.1 * by_rows)


def _clear_factors(space: Space, columns: int) -> int:
    falling = space.eigenvalues[::-1]
    k = np.arange(1, leading_count(space.eigenvalues, space.dimension, columns) + 1)
    edge, unit = white_edge(space.dimension - k, columns - k)
    return int(k[falling[k - 1] > falling[k] * (1 + _CLEAR_GAP * unit / edge)].max(initial=0))


def _room(space: Space) -> Floats:
    """The diagonal of the projection on the space."""
    if not space.nullity:
        return np.vecdot(space.vectors, space.vectors)
    return space.projected(np.eye(len(space.vectors))).diagonal()


def _mean_square(space: Space) -> float:
    """Of the rows' squared lengths, over their squared mean."""
    lengths = space.vectors**2 @ space.eigenvalues
    return float(np.mean(lengths**2) / np.mean(lengths) ** 2)
