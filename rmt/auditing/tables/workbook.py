"""The cells of a spreadsheet, as text."""

from pathlib import Path
from typing import Any

import fastexcel
import polars as pl

from rmt.auditing.tables.columns import listed
from rmt.auditing.tables.layout import HEAD_ROWS, has_number
from rmt.errors import InputError


def sheet_cells(path: Path, sheet: str | None) -> pl.DataFrame:
    try:
        book = fastexcel.read_excel(path)
        name = _only_table(book) if sheet is None else str(sheet)
        if name not in book.sheet_names:
            raise InputError(f"there is no sheet {name!r}, only {listed(book.sheet_names)}")
        texts, numbers, flags = (_load(book, name, k) for k in ("string", "float", "boolean"))
    except fastexcel.FastExcelError as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"{path} is damaged, locked or not a spreadsheet ({cause})") from None
    return pl.DataFrame([_exact(*views) for views in zip(texts, numbers, flags, strict=True)])


def _load(book: Any, name: str, kind: str, rows: int | None = None) -> pl.DataFrame:
    return book.load_sheet(name, header_row=None, dtypes=kind, n_rows=rows).to_polars()


def _only_table(book: Any) -> str:
    def is_table(name: str) -> bool:
        head = _load(book, name, "string", HEAD_ROWS)
        return head.width > 1 and sum(map(has_number, head.rows())) > 2

    names = book.sheet_names
    tables = list(filter(is_table, names)) if len(names) > 1 else names
    if len(tables) != 1:
        raise InputError(f"pass --sheet to choose among the sheets {listed(tables or names)}")
    return tables[0]


def _exact(text: pl.Series, number: pl.Series, flag: pl.Series) -> pl.Series:
    """The reader's text rounds fractions, so write them again in full.

    A cell that is stored as text has no boolean view. The others get an exponent, so that
    1.234 cannot be taken for a thousand.
    """
    is_fraction = flag.is_not_null() & (number != number.floor()).fill_null(False)
    full = number.cast(pl.String).str.replace(r"^([^e]*)$", "${1}e0")
    cells = full.zip_with(is_fraction, text.str.strip_chars())
    return cells.replace("", None).alias(text.name)
