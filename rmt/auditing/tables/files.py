"""Reading a table from a CSV, TSV, spreadsheet, Parquet, Stata or SPSS file."""

import os
from pathlib import Path

import polars as pl

from rmt._common.checks import one_of, require_size
from rmt.auditing.tables.delimited import text_cells
from rmt.auditing.tables.labelled import Table, read_parquet, read_stata_or_spss
from rmt.auditing.tables.layout import Cells, find_body
from rmt.auditing.tables.numerals import with_numbers
from rmt.auditing.tables.workbook import sheet_cells
from rmt.errors import InputError

MAX_FILE_BYTES = 4 * 10**9
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET = (".parquet", ".pq")
STATA_AND_SPSS = (".dta", ".sav", ".zsav")
OTHER_FORMATS = (
    *(".sas7bdat", ".xpt", ".rds", ".rdata", ".mat", ".npy", ".npz", ".pkl"),
    *(".feather", ".arrow", ".json", ".jsonl", ".gz", ".zip", ".bz2", ".xz", ".zst"),
)


def read_table(
    path: str | os.PathLike[str],
    *,
    separator: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    require_header: bool = True,
) -> pl.DataFrame:
    """Read a CSV, TSV, spreadsheet, Parquet, Stata or SPSS file as every command does.

    A title above the header and empty rows are skipped. Numbers may have a decimal comma,
    thousands separators, a currency sign or a percent sign. The options are needed only where
    the file has two readings, and the error then names the one to pass.

    Parameters
    ----------
    path : str or path
        The file, of 4 GB at most.
    separator : str, optional
        What separates the cells of a text file: one character, "tab" or "space".
    decimal : {".", ","}, optional
        The decimal mark.
    sheet : str, optional
        The name of a workbook's sheet.
    encoding : str, optional
        For text that is not UTF-8, or UTF-16 or UTF-32 with a byte-order mark.
    require_header : bool
        If False, a first row of numbers is data, in columns named x0, x1, ...; one column is
        enough; and a line that starts with "# " is a comment.

    Returns
    -------
    polars.DataFrame
        Columns of floats or of text, with null for a missing number. Parquet keeps its types.
        A Stata or SPSS column whose values all have labels is an Enum, in the codes' order.

    Examples
    --------
    >>> import pathlib, tempfile, rmt
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "wages.csv")
    ...     _ = path.write_text("Wages in 2024\\n\\nwage;years\\n12,5;3\\n14,25;6\\n")
    ...     rmt.read_table(path).rows()
    [(12.5, 3.0), (14.25, 6.0)]
    """
    path = Path(path).expanduser()
    suffix = path.suffix.lower()
    if decimal is not None:
        one_of("decimal", decimal, (".", ","))
    if suffix in OTHER_FORMATS:
        raise InputError(f"cannot read {suffix} files; save the table as CSV, xlsx or Parquet")
    if sheet is not None and suffix not in WORKBOOKS:
        raise InputError(f"--sheet applies to spreadsheets, and {path} is not one")
    try:
        require_size(f"the number of bytes in {path}", path.stat().st_size, MAX_FILE_BYTES)
        if suffix in PARQUET:
            table = read_parquet(path)
        elif suffix in STATA_AND_SPSS:
            table = read_stata_or_spss(path, encoding)
        else:
            if suffix in WORKBOOKS:
                cells = sheet_cells(path, sheet)
            else:
                cells = text_cells(path, separator, encoding, require_header)
            table = Table.of(_from_cells(cells, path, decimal, require_header))
    except OSError as error:
        raise InputError(f"cannot read {path!s:.300}: {error.strerror or error}") from None
    except pl.exceptions.PolarsError as error:
        raise InputError(f"cannot read {path}: {str(error).splitlines()[0]}") from None
    table.source = path.name
    return table


def _from_cells(
    cells: Cells, path: Path, decimal: str | None, require_header: bool
) -> pl.DataFrame:
    body = find_body(cells, require_header)
    if decimal is None and not body.has_header:
        # No header shows how many columns there are.
        joined = r"\d[ ,]\d" if len(body.names) == 1 else r"\d +[-+]?\d"
        data = body.text.slice(body.starts[0])
        for cell in data.filter(data.str.contains(joined)).head(1):
            raise InputError(
                f"{cell[:40]!r} in {path} may be one number or several; pass --decimal or "
                "--separator, or add a row of column names"
            )
    return with_numbers(body, decimal, points_may_group=cells.separator == ";")
