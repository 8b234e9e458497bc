"""Rows that were entered more than once, as opposed to the ties of discrete data."""

from itertools import chain

import numpy as np

from rmt._common.checks import Floats

# Of the rows: a column with this many values is continuous, and this many copies matter.
_CONTINUOUS, _MANY = 0.9, 0.05
_EXAMINED = 20


def repeated_rows(X: Floats, others: Floats) -> dict[int, int]:
    """Each row that copies an earlier one, in X and in the columns of `others`, with that row."""
    rows, probe = np.arange(len(X)), np.random.default_rng(0)
    for part in others, X:
        # Equal rows get equal marks, which clear most tables at the first and cheaper step.
        with np.errstate(all="ignore"):
            marks = np.einsum("ij,j->i", part, probe.uniform(1, 2, part.shape[1]))[rows]
        _, groups, counts = np.unique(marks, return_inverse=True, return_counts=True)
        if not len(rows := rows[counts[groups] > 1]):
            return {}
    table = np.ascontiguousarray(np.column_stack([others[rows], X[rows]]) + 0.0)
    texts = table.view(f"V{table[0].nbytes}").ravel()
    _, firsts, groups = np.unique(texts, return_index=True, return_inverse=True)
    originals = rows[firsts[groups]]
    copies, originals = rows[originals != rows], originals[originals != rows]
    if not len(copies) or _may_be_ties(X, others, copies):
        return {}
    return dict(zip(copies.tolist(), originals.tolist(), strict=True))


def _may_be_ties(X: Floats, others: Floats, copies: np.ndarray) -> bool:
    distinct = len(X) - len(copies)
    if 2 * X.shape[1] > distinct:
        # The chance of each row, were the columns independent.
        chances = [np.log(np.mean(X[row] == X, axis=0)).sum() for row in copies[:_EXAMINED]]
        if max(chances) < -10 * np.log(len(X)):
            return False
    # A table of few distinct rows is made of cells, however many values a column takes.
    least = max(_CONTINUOUS * distinct, len(X) / 5)
    return not any(len(np.unique(column)) > least for column in chain(others.T[:2], X.T))


def spoil_the_fit(copies: int, rows: int, columns: int) -> bool:
    """In a wide table a copy looks like a noiseless direction. In any, many overstate N."""
    return copies > 0 and (2 * columns > rows - copies or copies > _MANY * rows)
