"""Quotation marks in a text file. A stray one must never swallow rows."""

import csv
import io
import re

import numpy as np
import polars as pl

from rmt.auditing.tables.layout import Cells
from rmt.auditing.tables.spellings import NUMBER_IN_ANY_STYLE
from rmt.errors import InputError


def are_regular(text: str, separator: str) -> bool:
    """Whether every mark opens a cell, closes one, or is doubled inside one."""
    cut = re.escape(separator)
    return bool(re.fullmatch(rf'(?:[^"]++|(?<![^{cut}])"(?:[^"]++|"")*+"(?={cut}))*+', text))


def requoted(text: str, separator: str) -> str:
    """The same cells with regular marks, where the text has some such as 5" pipe or "A" grade."""
    # A last empty line comes back as an empty row unless a quotation is still open.
    reader, out = csv.reader(io.StringIO(text + "\n"), delimiter=separator), io.StringIO()
    writer = csv.writer(out, delimiter=separator, lineterminator="\n")
    row, start, end = [], 0, 0
    try:
        for row in reader:
            start, end = end, reader.line_num
            writer.writerow(row)
    except csv.Error:
        raise _stray(end + 1) from None
    if row:
        raise _stray(start + 1)
    return out.getvalue()


def refuse_swallowed_rows(cells: Cells, broken: pl.Series) -> None:
    """`broken` marks the cells with a line break. Their lines must not look like rows."""
    cut = cells.separator or "\t"
    cuts_in_a_row = np.bincount(cells.widths[cells.widths > 1], minlength=2)[1:].argmax()
    for k in broken.arg_true():
        lines = [line.split(cut) for line in cells.text[k].split("\n")]
        cuts = [len(line) - 1 for line in lines]
        fits = cuts_in_a_row in (cuts[0] + cuts[-1], *cuts[1:-1])
        if fits and any(NUMBER_IN_ANY_STYLE.fullmatch(x) for line in lines for x in line):
            raise _stray(1 + int(cells.text[:k].str.count_matches("\n").sum()))


def _stray(line: int) -> InputError:
    return InputError(
        f"a quotation mark in line {line} opens a cell that takes in the rows below it; delete "
        'the mark, or quote its cell and double it ("""")'
    )
