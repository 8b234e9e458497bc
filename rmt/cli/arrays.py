"""Lists and matrices of numbers from a user's files."""

import re
import warnings
from pathlib import Path

import numpy as np

from rmt.checks import Floats, finite_floats
from rmt.errors import InputError

MAX_MEGABYTES = 500
_TEXT_FORMAT = (
    "add a row of column names, or give UTF-8 text with decimal points, "
    "separated by commas in a .csv file and by spaces or tabs in any other"
)
# A letter that is not an exponent's. Spreadsheets, Parquet and UTF-16 have such bytes too.
_WORD = re.compile(rb"[a-df-zA-DF-Z]")


def read_matrix(name: str) -> Floats:
    matrix = finite_floats(name, _read(Path(name)), ndim=2)
    # A data frame is saved with such labels unless told otherwise.
    for side, line in (("row", matrix[0]), ("column", matrix[:, 0])):
        is_count = len(line) > 2 and line[0] in (0, 1) and (np.diff(line) == 1).all()
        if is_count and not _is_binary(Path(name)):
            raise InputError(
                f"the first {side} of {name} counts {line[0]:g}, {line[1]:g}, {line[2]:g}, ..., so "
                "it may be a header or row numbers: delete it, or move it if it is data"
            )
    return matrix


def read_list(name: str) -> Floats:
    array = finite_floats(name, _read(Path(name), separator="tab"))
    # A second column could be the digits after a decimal comma.
    if array.shape[1:] not in ((), (1,)):
        raise InputError(f"{name} must hold one number a line, written with a decimal point")
    return array.ravel()


def _is_binary(path: Path) -> bool:
    return path.suffix.lower() == ".npy"


def _read(path: Path, separator: str | None = None) -> np.ndarray:
    if path.stat().st_size > MAX_MEGABYTES * 10**6:
        raise InputError(f"{path} is past the limit of {MAX_MEGABYTES} MB")
    if _is_binary(path):
        array = _read_binary(path)
    else:
        array = _read_table(path, separator) if _has_names(path) else _read_text(path)
    if array.size == 0:
        raise InputError(f"{path} holds no numbers")
    return array


def _read_binary(path: Path) -> np.ndarray:
    try:
        with path.open("rb") as file:
            return np.lib.format.read_array(file, allow_pickle=False)
    except ValueError as error:
        raise InputError(f"{path} is not a .npy file of numbers: {error}") from None


def _has_names(path: Path) -> bool:
    with path.open("rb") as file:
        lines = (line for line in file if line.strip() and not line.startswith(b"# "))
        return bool(_WORD.search(next(lines, b"")))


def _read_table(path: Path, separator: str | None) -> np.ndarray:
    from rmt.audit.files import read_table
    from rmt.audit.spellings import MISSING_NUMBER

    table = read_table(path, separator=separator)
    for column in table.get_columns():
        if column.name.startswith("Unnamed: ") or column.name.casefold() in MISSING_NUMBER:
            raise InputError(f"the first row of {path} lacks a name or a number: {column.name!r}")
        if not column.dtype.is_numeric() or column.has_nulls():
            raise InputError(f"column {column.name!r} of {path} must hold a number in every row")
    return table.to_numpy()


def _read_text(path: Path) -> np.ndarray:
    delimiter = "," if path.suffix.lower() == ".csv" else None
    try:
        with path.open(encoding="utf-8-sig") as file, warnings.catch_warnings(action="ignore"):
            # With "#" alone as the comment mark, a spreadsheet's #N/A would drop its row.
            lines = (line for line in file if line.strip() and not line.startswith("# "))
            return np.loadtxt(lines, delimiter=delimiter, comments=None, quotechar='"', ndmin=2)
    except ValueError as error:
        cause = str(error).partition("; use `usecols`")[0].rstrip(".")
        raise InputError(f"cannot read {path} ({cause}): {_TEXT_FORMAT}") from None
