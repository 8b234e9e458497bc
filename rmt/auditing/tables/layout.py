"""Where the table lies among a file's cells: below any title, with rows of one length."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from rmt._common.checks import shown
from rmt.auditing.tables import spellings
from rmt.auditing.tables.columns import check_size, column_names
from rmt.errors import InputError

HEAD_ROWS = 40


@dataclass
class Cells:
    """A file's cells in reading order. Row i is `text[starts[i] : starts[i] + widths[i]]`."""

    text: pl.Series
    starts: NDArray[np.intp]
    widths: NDArray[np.intp]
    separator: str | None = None
    # R quotes the row names that it writes.
    quotes_labels: bool = False

    def row(self, i: int) -> pl.Series:
        return self.text.slice(self.starts[i], self.widths[i])


@dataclass
class Body:
    """The rows below the header. `names` maps the position of each column in use to its name."""

    text: pl.Series
    starts: NDArray[np.intp]
    names: dict[int, str]
    has_header: bool

    def column(self, j: int) -> pl.Series:
        return self.text.gather(self.starts + j).alias(self.names[j])

    def matrix(self, per_cell: pl.Series) -> np.ndarray:
        """A value for each of the file's cells, in the table's rows and columns."""
        return sliding_window_view(per_cell.to_numpy(), max(self.names) + 1)[self.starts]


def has_number(row: pl.Series) -> bool:
    return bool(_are_numbers(row).any())


def _are_numbers(row: pl.Series) -> pl.Series:
    return row.str.contains(f"(?i)^({spellings.NUMBER_IN_ANY_STYLE.pattern})$")


def find_body(cells: Cells, require_header: bool) -> Body:
    cells.text = cells.text.str.strip_chars().replace("", None)
    before = np.append(np.int32(0), cells.text.is_not_null().cum_sum().cast(pl.Int32).to_numpy())
    filled = before[cells.starts + cells.widths] - before[cells.starts]
    rows = np.flatnonzero(filled)
    if not rows.size:
        raise InputError("the file is empty: it holds no numbers or names")
    top = _header_position(cells, rows[:HEAD_ROWS], filled[rows[:HEAD_ROWS]].tolist())
    labels = cells.row(rows[top]).to_list()
    if not (has_header := _is_header(cells.row(rows[top]), require_header)):
        # Above bare numbers, a short row that starts with one is broken data and no title.
        top = next(k for k in range(top + 1) if _starts_as_data(cells.row(rows[k])))
        rows, labels = rows[top:], [None] * len(labels)
    elif not (rows := rows[top + 1 :]).size:
        raise InputError("the file has no rows below its header")
    elif _has_row_names(cells, rows, len(labels)):
        labels = [None, *labels]

    width, starts = len(labels), cells.starts[rows]
    check_size(len(rows), width)
    inside = before[starts + np.minimum(width, cells.widths[rows])] - before[starts]
    for i in rows[(cells.widths[rows] < width) | (inside < filled[rows])][:1]:
        line = i + 1 + int(cells.text[: int(cells.starts[i])].str.count_matches("\n").sum())
        raise InputError(
            f"line {line} has {cells.widths[i]} cells, but the table has {width} columns; correct "
            "the line or its quotation marks, or pass --separator"
        )
    in_use: Any = sliding_window_view(cells.text.is_not_null().to_numpy(), width)[starts].any(
        axis=0
    )
    used = [j for j, label in enumerate(labels) if label or in_use[j]]
    names = column_names([(labels[j] or "") if has_header else f"x{j}" for j in used])
    body = Body(cells.text, starts, dict(zip(used, names, strict=True)), has_header)
    last = cells.row(rows[-1])
    for j in last.str.contains(spellings.SUMMARY_LABEL).arg_true():
        if (body.column(j) == last[j]).sum() == 1:
            raise InputError(f"the last row is labelled {shown(last[j])}; delete that summary")
    return body


def _header_position(cells: Cells, rows: NDArray[np.intp], counts: list[int]) -> int:
    """The first row that is over half full, unless a fuller row of names follows it."""
    if (width := max(counts)) == 1:
        # A title is as wide as the header of a list, which is the last line before its numbers.
        data = (k for k, i in enumerate(rows) if _starts_as_data(cells.row(i)))
        return max(next(data, 0) - 1, 0)
    top = next(i for i, count in enumerate(counts) if 2 * count > width)
    for i in range(top + 1, len(rows)):
        if counts[i] > counts[top] and not has_number(cells.row(rows[i])):
            top = i
        elif counts[i] > counts[top] or counts[i] == width:
            break
    return top


def _starts_as_data(row: pl.Series) -> bool:
    cell = row.drop_nulls()[0]
    return spellings.may_be_data(cell) or bool(re.match(r"[-+.]*\d", cell))


def _is_header(row: pl.Series, is_required: bool) -> bool:
    """A row of numbers is one only if it must be, and they are distinct codes such as years."""
    if not _are_numbers(labels := row.drop_nulls()).all():
        return True
    if is_required and not (labels.is_unique() & labels.str.contains(r"^\d+$")).all():
        raise InputError("the first row holds numbers; add a row of column names above it")
    return is_required


def _has_row_names(cells: Cells, rows: NDArray[np.intp], width: int) -> bool:
    """R's write.table leaves out the name of its column of row names."""
    if (cells.widths[rows[:5]] != width + 1).any():
        return False
    first = cells.text.gather(cells.starts[rows])
    lasts = cells.starts[rows[:HEAD_ROWS]][cells.widths[rows[:HEAD_ROWS]] > width] + width
    is_full = 2 * cells.text.gather(lasts).null_count() < len(lasts)
    # Unquoted names are words or whole numbers. R adds .1 to one that it repeats.
    measured = _are_numbers(first) & ~first.str.contains(r"^\d+$")
    are_labels = cells.quotes_labels or first[0] == "1" or 2 * measured.sum() < len(first)
    has_data = any(has_number(cells.row(i)) for i in rows[:HEAD_ROWS])
    return is_full and are_labels and first.is_unique().all() and has_data
