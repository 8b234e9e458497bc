"""Rows that add up the others, which spreadsheets often hold with no label."""

import numpy as np

from rmt._common.checks import Floats
from rmt.auditing.tables.columns import Columns
from rmt.errors import InputError

# With fewer, small whole numbers add up by chance.
MIN_ROWS = 6
_LAST_ROWS, _FIRST_ROWS, _FIRST_COLUMNS = 5, 5000, 8


def refuse_summary_rows(table: Columns) -> None:
    """Look at the first row and the last few, where sums and means are put, and for a subtotal."""
    values, n = table.values, len(table.values)
    if n < MIN_ROWS:
        return
    with np.errstate(all="ignore"):
        totals, counts = np.ones(n) @ values, np.full(values.shape[1], n)
        gaps = np.flatnonzero(np.isnan(totals))
        totals[gaps] = np.nansum(values[:, gaps], axis=0)
        counts[gaps] -= np.isnan(values[:, gaps]).sum(axis=0)
        totals[[*table.texts, *table.dates]] = np.nan
        for i in (0, *range(n - 1, max(n - 1 - _LAST_ROWS, 2), -1), *_subtotals(table)):
            aside = values[i:] if i else values[:1]
            sums = totals - np.nansum(aside, axis=0)
            means = sums / (counts - np.sum(~np.isnan(aside), axis=0))
            if kind := _summary(values, values[i], sums, means):
                raise InputError(
                    f"data row {i + 1}{' (the last)' * (i == n - 1)} holds the {kind} of the rows "
                    f"{'above' if i else 'below'} it; delete that summary row"
                )


def _subtotals(table: Columns) -> list[int]:
    """The first row at which some numeric columns equal their running sums."""
    if table.is_array:
        return []
    others = {*table.texts, *table.dates}
    numeric = [j for j in range(min(len(table.names), _FIRST_COLUMNS)) if j not in others]
    block = np.nan_to_num(table.values[:_FIRST_ROWS, numeric])
    is_sum = (np.abs(block.cumsum(axis=0) - 2 * block) < 2e-3 * np.abs(block))[MIN_ROWS:]
    rows = np.flatnonzero(is_sum.sum(axis=1) >= max(3, len(numeric) / 2))
    return (MIN_ROWS + rows[:1]).tolist()


def _summary(values: Floats, row: Floats, sums: Floats, means: Floats) -> str | None:
    filled = np.isfinite(row) & np.isfinite(sums) & (row != 0)
    # A saved file may show each number rounded.
    adds_up = np.flatnonzero(filled & np.isclose(row, sums, rtol=2e-3, atol=0))
    # In a sparse column, one entry often equals the sum of a few others.
    matches = np.sum(np.sum(np.abs(values[:, adds_up]) > 0, axis=0) >= MIN_ROWS - 1)
    if matches >= max(2, filled.sum() / 3):
        return "totals"
    is_mean = np.isclose(row, means, rtol=1e-9, atol=0)[filled].all()
    return "means" if is_mean and np.sum(row[filled] % 1 != 0) >= 3 else None
