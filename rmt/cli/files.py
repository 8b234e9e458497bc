"""The files that options name: tables, and lists and matrices of numbers."""

import re
import warnings
from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path
from tokenize import TokenError
from typing import Any

import click
import numpy as np

import rmt
from rmt._common.checks import Floats, finite_floats, require_size, shown
from rmt.auditing.tables.columns import table_columns
from rmt.auditing.tables.measurements import (
    Measurements,
    measurements,
    refuse_doubtful_header,
    starts_with_column_numbers,
)
from rmt.auditing.tables.spellings import may_be_data
from rmt.cli.options import stacked
from rmt.cli.writing import note_input
from rmt.errors import InputError

MAX_NPY_BYTES = 4 * 10**9


def _keep(context: click.Context, option: click.Parameter, value: str | None) -> None:
    if value is not None:
        context.meta.setdefault(__name__, {})[option.name] = value


# The options of `rmt.read_table`. They are parsed first, and apply to each file read.
_option = partial(click.option, is_eager=True, expose_value=False, callback=_keep)
reading_options = stacked(
    _option("--separator", help="What separates a file's cells: one character, tab or space."),
    _option("--decimal", help="A file's decimal mark: . or ,"),
    _option("--sheet", help="The sheet of a workbook to read."),
    _option("--encoding", help="Encoding of a text file that is not Unicode, such as cp1252."),
)


def read(path: str | Path, **defaults: Any) -> Any:
    note_input(path)
    return rmt.read_table(path, **defaults | click.get_current_context().meta.get(__name__, {}))


def listed_names(lists: Sequence[str], columns: Collection[str]) -> list[str]:
    """Split at commas, except a name that has a comma in it."""
    split = ([text] if text in columns else text.split(",") for text in lists)
    return [name for names in split for name in names if name.strip()]


def read_matrix(name: str) -> Floats:
    if name.lower().endswith(".npy"):
        return finite_floats(name, _read_npy(name), ndim=2)
    matrix = _read_numbers(name)
    # A data frame is saved with such labels unless told otherwise.
    for side, line in (("row", matrix[0]), ("column", matrix[:, 0])):
        if len(line) > 2 and line[0] in (0, 1) and (np.diff(line) == 1).all():
            raise InputError(
                f"the first {side} of {name} counts {line[0]:g}, {line[1]:g}, {line[2]:g}, ..., so "
                "it may be a header or row numbers: delete it, or move it if it is data"
            )
    return matrix


def read_data(path: Path, columns: Sequence[str], exclude: Sequence[str]) -> Measurements:
    """The numeric columns of a table, or of a matrix whose columns are called x0, x1, ..."""
    if path.suffix.lower() == ".npy":
        table = table_columns(_read_npy(str(path)), str(path))
        table.is_array = False
    else:
        table = table_columns(read(path, require_header=False))
        if starts_with_column_numbers(table):
            table = table_columns(read(path))
        else:
            refuse_doubtful_header(table)
    return measurements(table, *(listed_names(x, table.names) for x in (columns, exclude)))


def read_list(name: str) -> Floats:
    # In one column, a comma is a decimal mark.
    is_npy = name.lower().endswith(".npy")
    array = finite_floats(name, _read_npy(name)) if is_npy else _read_numbers(name, separator="tab")
    if array.shape[1:] not in ((), (1,)):
        raise InputError(f"{name} must hold one number a line")
    return array.ravel()


def _read_numbers(name: str, **defaults: str) -> Floats:
    table = read(name, require_header=False, **defaults)
    for label, kind in table.schema.items():
        if may_be_data(label) or (table.width == 1 and re.search(r"(^|\W)\d*[.,]\d", label)):
            raise InputError(
                f"the first row of {name} lacks a name or a number: {shown(label)}; "
                "it must be all names or all finite numbers"
            )
        if not kind.is_numeric():
            raise InputError(f"column {shown(label)} of {name} must hold a number in every row")
    matrix = table.cast(float).to_numpy(writable=True)
    if not matrix.size:
        raise InputError(f"{name} holds no numbers")
    for row, j in np.argwhere(~np.isfinite(matrix))[:1].tolist():
        raise InputError(
            f"column {table.columns[j]!r} of {name} must hold a finite number in every row, "
            f"and data row {row + 1} has none"
        )
    return matrix


def _read_npy(name: str) -> np.ndarray:
    note_input(name)
    require_size(f"the number of bytes in {name}", Path(name).stat().st_size, MAX_NPY_BYTES)
    try:
        # Mapping the file checks the header's shape against its size, before memory is taken.
        with warnings.catch_warnings(action="ignore"):
            array = np.array(np.lib.format.open_memmap(name, mode="r"))
    except (ValueError, TypeError, OverflowError, SyntaxError, TokenError) as error:
        raise InputError(
            f"{name} is not a .npy file of numbers, or is cut short: {error}"
        ) from None
    if not array.size:
        raise InputError(f"{name} holds no numbers")
    return array
