"""Whether an estimate's row scores move together within a categorical column, as in a panel."""

from collections.abc import Mapping

import numpy as np
from scipy.special import chdtrc

from rmt._common.checks import Floats

MIN_CLUSTERS = 5
_MANY_LEVELS = 10
# A missed dependence costs more than needless clusters, and few levels give the test little power.
# With too few to cluster on, a finding withholds the estimate, so it must be beyond doubt.
_SIZE_FOR_MANY, _SIZE_FOR_FEW, _SIZE_FOR_TOO_FEW = 0.02, 0.1, 1e-4


def dependent_grouping(
    scores: Floats, treatment: Floats, groupings: Mapping[str, np.ndarray]
) -> str | None:
    """Of the columns that show dependence, the one whose clusters add most to the variance."""
    found = {}
    for name, codes in groupings.items():
        if (levels := codes.max() + 1) >= _MANY_LEVELS:
            size = _SIZE_FOR_MANY
        elif levels >= MIN_CLUSTERS and is_panel_index(codes, groupings):
            size = _SIZE_FOR_FEW
        elif _is_assigned_by_level(treatment, codes):
            size = _SIZE_FOR_MANY if levels >= MIN_CLUSTERS else _SIZE_FOR_TOO_FEW
        else:
            # An effect that differs by sex or region ties their scores, and needs no clusters.
            continue
        ratio, p_value = _sign_test(scores, codes)
        if p_value < size:
            found[name] = ratio
    return max(found, key=found.__getitem__, default=None)


def is_panel_index(codes: np.ndarray, groupings: Mapping[str, np.ndarray]) -> bool:
    """Whether it and another column give each row a cell of its own, and fill half the cells."""
    n, levels = len(codes), codes.max() + 1
    return any(
        n <= levels * (other.max() + 1) <= 2 * n and np.bincount(other * levels + codes).max() == 1
        for other in groupings.values()
    )


def _is_assigned_by_level(treatment: Floats, codes: np.ndarray) -> bool:
    """Whether a fair part of the rows lie in levels whose treatment never varies."""
    one_each = np.empty(codes.max() + 1)
    one_each[codes] = treatment
    is_constant = np.bincount(codes, treatment != one_each[codes]) == 0
    return bool(is_constant[codes].mean() >= 1 / 4)


def _sign_test(scores: Floats, codes: np.ndarray) -> tuple[float, float]:
    """The clustered variance over the unclustered one, and a p-value for its excess over 1.

    Independent scores have independent signs, which gives the ratio's mean and variance, and so
    Satterthwaite's chi-squared law. A second ratio weighs the levels equally. It keeps its power
    where a few levels hold most of the scores, as when few states pass a law.
    """
    scores = scores / (abs(scores).max() or 1)
    sums, squares, fourths = (np.bincount(codes, scores**power) for power in (1, 2, 4))
    pairs = squares**2 - fourths
    is_used = (pairs > 1e-9 * squares**2) & (squares > 1e-20)
    if is_used.sum() < 2:
        return 1.0, 1.0
    p_value = 1.0
    for weights in (1.0 * is_used, is_used / np.where(is_used, squares, 1)):
        seen, mean, variance = weights @ sums**2, weights @ squares, 2 * weights**2 @ pairs
        degrees = 2 * mean**2 / variance
        p_value = min(p_value, float(chdtrc(degrees, degrees * seen / mean)))
    return float(sums @ sums / squares.sum()), p_value
