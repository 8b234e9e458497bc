"""The cells of a spreadsheet, as text."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from python_calamine import CalamineError, CalamineWorkbook

from rmt._common.checks import shown
from rmt.auditing.tables.columns import listed
from rmt.auditing.tables.layout import HEAD_ROWS, Cells, has_number
from rmt.errors import InputError


def sheet_cells(path: Path, sheet: str | None) -> Cells:
    try:
        with CalamineWorkbook.from_path(path) as book:
            names = book.sheet_names if sheet is None else [str(sheet)]
            if not set(names) <= set(book.sheet_names):
                raise InputError(
                    f"there is no sheet {shown(sheet)}, only {listed(book.sheet_names)}"
                )
            sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in names}
    except CalamineError as error:
        raise InputError(f"{path} is damaged, locked or not a spreadsheet ({error})") from None
    tables = [name for name in names if _is_table(sheets[name])]
    tables = tables or [name for name in names if sheets[name].height] or names
    if len(tables) != 1:
        raise InputError(f"pass --sheet to choose among the sheets {listed(tables)}")
    rows = sheets[tables[0]].to_python()
    text = pl.Series([_text(cell) for row in rows for cell in row], dtype=pl.String)
    widths = np.array([len(row) for row in rows], dtype=np.intp)
    return Cells(text, np.cumsum(widths) - widths, widths)


def _is_table(sheet: Any) -> bool:
    head = (pl.Series(list(map(_text, row))) for row in sheet.to_python(nrows=HEAD_ROWS))
    return sheet.width > 1 and sum(map(has_number, head)) > 2


def _text(cell: Any) -> str:
    """A stored fraction gets an exponent, so that 1.234 cannot be taken for a thousand."""
    if not isinstance(cell, float):
        return str(cell)
    text = repr(cell).removesuffix(".0")
    return f"{text}e0" if "." in text and "e" not in text else text
