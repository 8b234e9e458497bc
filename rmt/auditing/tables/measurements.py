"""The columns of a table that are measurements, for the methods that take a plain matrix."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rmt._common.checks import Floats
from rmt.auditing.tables import meaning, row_labels
from rmt.auditing.tables.columns import Columns, listed
from rmt.auditing.tables.missing_codes import MissingCodes
from rmt.auditing.tables.spellings import may_be_data
from rmt.auditing.tables.summaries import refuse_summary_rows
from rmt.errors import InputError

# So many rising numbers in the first row, and not in the next, are years or wavelengths.
MIN_NUMBERED_COLUMNS = 8
_TIME = re.compile(r"(.*[ _.])?(date|day|week|month|quarter|year|period|time|timestamp)", re.I)


@dataclass(frozen=True, eq=False)
class Measurements:
    """`values` has NaN where a cell is missing. `dropped_columns` gives each one's reason."""

    values: Floats
    columns: list[str]
    dropped_columns: dict[str, str]
    suspicions: list[str]

    def __array__(self, dtype: object = None, copy: bool | None = None) -> Floats:
        return self.values


def measurements(table: Columns, named: Sequence[str], exclude: Sequence[str]) -> Measurements:
    """The `named` columns, or else all but text, dates and labels of the rows."""
    refuse_summary_rows(table)
    asked = table.find("--columns", named)
    excluded = set(table.find("--exclude", exclude))
    special = {*table.categorical, *table.texts, *table.dates}
    timed = {j for j, name in enumerate(table.names) if _TIME.fullmatch(name)}
    doubtful = special if asked else special | timed | row_labels.candidates(table)
    kept: list[int] = []
    converted, dropped = {}, {}
    for j in (j for j in asked or range(len(table.names)) if j not in excluded):
        if j in doubtful:
            column = _variable(table, j)
            if reason := _reason_to_leave_out(table, j, column, bool(asked)):
                if asked:
                    raise InputError(f"column {column.name!r} cannot be used: {reason}")
                dropped[column.name] = reason
                continue
            converted[len(kept)] = column.values
        kept.append(j)
    if not kept:
        reasons = listed([f"{name} ({why})" for name, why in dropped.items()], 5)
        raise InputError(f"no column of numbers is left{reasons and '; left out: '}{reasons}")
    values, names = table.values[:, kept], [table.names[j] for j in kept]
    for place, numbers in converted.items():
        values[:, place] = numbers
    found = MissingCodes({}).suspicions(values, names, table) if np.isfinite(values).all() else []
    # The advice that follows is about the audit's options.
    suspicions = [text.partition(" If that marks")[0] for text in found]
    return Measurements(values, names, dropped, suspicions)


def _variable(table: Columns, j: int) -> meaning.Variable:
    try:
        return meaning.variable(table, j, j in table.categorical)
    except InputError as error:
        cause = str(error).rpartition("; ")[0]
        raise InputError(f"{cause}; correct it, or --exclude the column") from None


def _reason_to_leave_out(
    table: Columns, j: int, column: meaning.Variable, is_asked: bool
) -> str | None:
    if column.is_date:
        return "it holds dates"
    if column.levels is not None:
        return "it holds text"
    if is_asked:
        return None
    steps = np.diff(column.values)
    is_in_order = steps.any() and ((steps >= 0).all() or (steps <= 0).all())
    if is_in_order and _TIME.fullmatch(column.name):
        return "it holds dates or times, as numbers"
    reason = row_labels.reason_to_leave_out(table, j, column)
    return reason and reason.partition(";")[0]


def starts_with_column_numbers(table: Columns) -> bool:
    """Whether the first row is the header that pandas gives an array, with or without an index."""
    first = table.values[0]
    has_index = bool(np.isnan(first[0])) or 0 in table.texts
    if table.names[0] != "x0" or len(first) < (3 if has_index else MIN_NUMBERED_COLUMNS):
        return False
    return np.array_equal(first[has_index:], np.arange(len(first) - has_index))


def refuse_doubtful_header(table: Columns) -> None:
    """A file needs no header, so one of numbers would pass for data, and broken data for one."""
    if table.names[0] == "x0" and min(table.values.shape) > 2:
        first, second = np.diff(table.values[:2])
        counts = table.values[0, 0] in (0, 1) and (first == 1).all()
        rises = len(first) >= MIN_NUMBERED_COLUMNS - 1 and (first > 0).all()
        if counts or (rises and np.mean(second > 0) < 0.8):
            start = ", ".join(f"{x:g}" for x in table.values[0, :3])
            raise InputError(
                f"the first row runs {start}, ..., so it may be a header: put a letter before "
                "each name, or move the row if it is data"
            )
    if all(may_be_data(name) for name in table.names):
        raise InputError("the first row must be all names or all finite numbers")
