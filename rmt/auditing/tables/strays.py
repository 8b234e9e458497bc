"""A few other values in a treatment of two arms, which would turn it into a dose."""

import shlex

import numpy as np
from scipy.special import pdtr

from rmt.auditing.tables.columns import listed, numeral
from rmt.auditing.tables.meaning import Variable

_CODINGS = ((0, 1), (1, 2), (-1, 1))
_FEW_ROWS, _FEW_SHARE, _MIN_ARM = 3, 0.01, 5


def stray_values(treatment: Variable, row_numbers: np.ndarray) -> list[str]:
    """A sentence that names the rows, if nearly all the others hold one of two codes."""
    name, values = treatment.name, treatment.values
    most = min(max(_FEW_ROWS, _FEW_SHARE * len(values)), len(values) / 10)
    for low, high in _CODINGS if treatment.levels is None else ():
        arms = int(np.sum(values == low)), int(np.sum(values == high))
        if not 0 < len(values) - sum(arms) <= min(most, min(arms) / 2) or min(arms) < _MIN_ARM:
            continue
        rows = np.flatnonzero((values != low) & (values != high))
        others, counts = np.unique(values[rows], return_counts=True)
        if np.array_equal(others, high + 1 + np.arange(len(others))) and _is_tail(arms, counts):
            continue
        places = listed([f"{row_numbers[i] + 1} ({numeral(float(values[i]))})" for i in rows])
        codes = [numeral(x) for x in others.tolist()]
        option = shlex.quote(f"{name}={','.join(codes)}")
        return [
            f"Column {name!r} is {low} or {high} except in data row{'s' * (len(rows) > 1)} "
            f"{places}, which would turn its two arms into a dose. Correct or delete "
            f"{'those rows' if len(rows) > 1 else 'that row'}, or pass "
            f"missing={{{name!r}: [{', '.join(codes)}]}} (--missing {option}); if it is a dose, "
            "pass missing=[] (--missing none)."
        ]
    return []


def _is_tail(arms: tuple[int, int], counts: np.ndarray) -> bool:
    """Whether the counts of the next whole numbers go on from the first two as a count's do."""
    # Of the usual counts, two trials give the fewest twos.
    is_expected = bool(pdtr(counts.sum(), arms[1] ** 2 / (4 * arms[0])) > 0.01)
    is_graded = len(counts) > 1 and bool(counts[0] == counts.max())
    # Any one of these signs also fits a slip or two.
    return bool(is_expected + is_graded + (counts.sum() >= _FEW_ROWS) >= 2)
