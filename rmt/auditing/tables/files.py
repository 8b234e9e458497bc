"""Reading a table from a CSV, TSV, spreadsheet or Parquet file."""

import os
import re
from pathlib import Path

import polars as pl

from rmt._common.checks import one_of
from rmt.auditing.tables.columns import check_size, column_names
from rmt.auditing.tables.delimited import text_cells
from rmt.auditing.tables.layout import HEAD_ROWS, header_position
from rmt.auditing.tables.numerals import with_numbers
from rmt.auditing.tables.workbook import sheet_cells
from rmt.errors import InputError

MAX_FILE_BYTES = 4 * 10**9
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET = (".parquet", ".pq")
OTHER_FORMATS = (
    *(".dta", ".sav", ".sas7bdat", ".xpt", ".rds", ".rdata", ".mat", ".npy", ".npz", ".pkl"),
    *(".feather", ".arrow", ".json", ".jsonl", ".gz", ".zip", ".bz2", ".xz", ".zst"),
)

_SUMMARY_LABEL = re.compile(r"((grand )?totals?|sum|summe|gesamt|mean|average):?", re.I)


def read_table(
    path: str | os.PathLike[str],
    *,
    separator: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> pl.DataFrame:
    """The file as a polars frame. The options are needed only where the file is ambiguous."""
    path = Path(path).expanduser()
    suffix = path.suffix.lower()
    if decimal is not None:
        one_of("decimal", decimal, (".", ","))
    if suffix in OTHER_FORMATS:
        raise InputError(f"cannot read {suffix} files; save the table as CSV, xlsx or Parquet")
    if sheet is not None and suffix not in WORKBOOKS:
        raise InputError(f"--sheet applies to spreadsheets, and {path} is not one")
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path} is past the limit of {MAX_FILE_BYTES // 10**9} GB")
        if suffix in PARQUET:
            scan = pl.scan_parquet(path, glob=False)
            check_size(scan.select(pl.len()).collect().item(), len(scan.collect_schema()))
            return scan.collect()
        if suffix in WORKBOOKS:
            cells = sheet_cells(path, sheet)
        else:
            cells, separator = text_cells(path, separator, encoding)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from None
    except pl.exceptions.PolarsError as error:
        raise InputError(f"cannot read {path}: {str(error).splitlines()[0]}") from None
    columns = _below_header(cells, path)
    return pl.DataFrame(with_numbers(columns, decimal, points_may_group=separator == ";"))


def _below_header(cells: pl.DataFrame, path: Path) -> list[pl.Series]:
    """Named columns of text, without the title and the empty rows and columns."""
    columns = [c for c in cells.get_columns() if c.null_count() < len(c)]
    if not columns:
        raise InputError(f"{path} is empty")
    cells = pl.DataFrame(columns)
    if all(column.has_nulls() for column in columns):
        cells = cells.filter(pl.any_horizontal(pl.all().is_not_null()))
    top = header_position(cells.head(HEAD_ROWS).rows())
    labels, body = cells.row(top), cells.slice(top + 1)
    if body.is_empty():
        raise InputError(f"{path} has no rows below its header")
    for j, cell in enumerate(body.row(-1)):
        if cell and _SUMMARY_LABEL.fullmatch(cell.strip()) and (body[:, j] == cell).sum() == 1:
            raise InputError(f"the last row of {path} is labelled {cell!r}; delete that summary")
    names = column_names([label or "" for label in labels])
    return [
        column.alias(name)
        for column, name, label in zip(body.get_columns(), names, labels, strict=True)
        if label or column.null_count() < len(column)
    ]
