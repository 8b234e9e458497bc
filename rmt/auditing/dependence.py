"""Whether an estimate's row scores move together within a categorical column, as in a panel."""

from collections.abc import Collection, Mapping

import numpy as np
from scipy.special import chdtrc

from rmt._common.checks import Floats
from rmt.auditing.tables.sample import Observations

MIN_CLUSTERS = 5
_MANY_LEVELS, _MAX_SEARCHED = 10, 50
# A missed dependence costs more than needless clusters, and few levels give the test little power.
# With too few to cluster on, a finding withholds the estimate, so it must be beyond doubt.
_SIZE_FOR_MANY, _SIZE_FOR_FEW, _SIZE_FOR_TOO_FEW = 0.02, 0.1, 1e-4
# Whole numbers with no name for groups are mostly measurements, so they share one test's size.
_MANY_NUMBERS, _MOST_AGES, _MAX_DEGREE = 20, 100, 8
# A village's size marks the same groups as its name, and should not take its place.
_CLEARLY_MORE = 1.2


def dependent_grouping(
    scores: Floats, treatment: Floats, groupings: Mapping[str, np.ndarray], indexes: Collection[str]
) -> str | None:
    """Of the columns that show dependence, the one whose clusters add most to the variance."""
    found = {}
    for name, codes in groupings.items():
        if (levels := codes.max() + 1) >= _MANY_LEVELS:
            size = _SIZE_FOR_MANY
        elif levels >= MIN_CLUSTERS and name in indexes:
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


def dependent_numbers(
    scores: Floats, treatment: Floats, columns: Mapping[str, Floats], rival: np.ndarray | None
) -> tuple[str, np.ndarray] | None:
    """The name and codes of a column of whole numbers that ties the scores as a group's label does.

    An effect that changes with age ties them too, but smoothly, so the tie must outlast a trend.
    `rival` holds the codes of the labels already found dependent.
    """
    tested, candidates = 0, []
    for name, values in columns.items():
        codes = np.unique(values, return_inverse=True, equal_nan=False)[1]
        counts = np.bincount(codes)
        if len(counts) < _MANY_LEVELS or np.sum(counts == 1) > len(codes) / 2:
            continue
        if len(counts) >= _MANY_NUMBERS or _is_assigned_by_level(treatment, codes):
            tested += 1
            ratio, p_value = _sign_test(scores, codes)
            if p_value < _SIZE_FOR_MANY:
                rough = _sign_test(_detrended(scores, codes, counts), codes)[1]
                # Villages are numbered by district, so a label's dependence is partly a trend too.
                is_rough = len(counts) > _MOST_AGES and rough < _SIZE_FOR_FEW
                candidates.append(
                    (p_value if is_rough else max(p_value, rough), ratio, name, codes)
                )
    best, most = None, 1 if rival is None else _CLEARLY_MORE * _sign_test(scores, rival)[0]
    for p_value, ratio, name, codes in candidates:
        if p_value < _SIZE_FOR_MANY / tested and ratio > most * (1 + 1e-9):
            best, most = (name, codes), ratio
    return best


def _detrended(scores: Floats, codes: np.ndarray, counts: np.ndarray) -> Floats:
    """Less their least-squares polynomial in the levels' rank."""
    ranks, degree = np.linspace(-1, 1, len(counts)), min(len(counts) // 5, _MAX_DEGREE)
    means = np.bincount(codes, scores) / counts
    return scores - np.polynomial.Legendre.fit(ranks, means, degree, w=counts**0.5)(ranks)[codes]


def panel_indexes(sample: Observations) -> list[str]:
    """The groupings that, with a column such as the year, give each row a cell of its own."""
    if not sample.groupings:
        return []
    n, periods = len(sample.X), list(sample.groupings.values())
    for block in (sample.X, sample.controls):
        if block is not None and block.shape[1] <= _MAX_SEARCHED:
            whole = np.flatnonzero((block[:20] == block[:20].round()).all(axis=0))
            periods += [np.unique(block[:, j], return_inverse=True)[1] for j in whole]
    sizes = [codes.max() + 1 for codes in periods]
    return [
        name
        for (name, codes), levels in zip(sample.groupings.items(), sizes, strict=False)
        # At least half of the cells are filled, or any fine column would do.
        if any(
            n <= levels * size <= 2 * n and np.bincount(other * levels + codes).max() == 1
            for other, size in zip(periods, sizes, strict=True)
        )
    ]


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
    squared = scores**2
    sums, squares, fourths = (np.bincount(codes, x) for x in (scores, squared, squared**2))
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
