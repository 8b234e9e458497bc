"""Lists and matrices of numbers from a user's files."""

import io
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from tokenize import TokenError

import numpy as np

from rmt._common.checks import Floats, finite_floats
from rmt.errors import InputError

MAX_MEGABYTES = 500
_TEXT_FORMAT = (
    "add a row of column names, or give UTF-8 text with decimal points, "
    "separated by commas in a .csv file and by spaces or tabs in any other"
)
# A letter that is not an exponent's. Spreadsheets and Parquet have such bytes too.
_WORD = re.compile(r"[^\W\d_eE]")
_DECIMAL_WORD = re.compile(r"(^|\W)\d*[.,]\d")
# How a table of one column saves a missing value.
_EMPTY_CELL = re.compile(rb'^""\r?$', re.MULTILINE)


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
    _require_small(path, path.stat().st_size)
    if _is_binary(path):
        array = _read_binary(path)
    else:
        # A pipe has no size, and can be read only once.
        with path.open("rb") as file:
            content = file.read(MAX_MEGABYTES * 10**6 + 1)
        _require_small(path, len(content))
        has_names = _WORD.search(next(_lines(content), ""))
        array = _read_table(path, content, separator) if has_names else _read_text(path, content)
    if array.size == 0:
        raise InputError(f"{path} holds no numbers")
    return array


def _require_small(path: Path, size: int) -> None:
    if size > MAX_MEGABYTES * 10**6:
        raise InputError(f"{path} is past the limit of {MAX_MEGABYTES} MB")


def _read_binary(path: Path) -> np.ndarray:
    try:
        # Mapping the file checks the header's shape against its size, before memory is taken.
        with warnings.catch_warnings(action="ignore"):
            return np.array(np.lib.format.open_memmap(path, mode="r"))
    except (ValueError, TypeError, OverflowError, SyntaxError, TokenError) as error:
        raise InputError(
            f"{path} is not a .npy file of numbers, or is cut short: {error}"
        ) from None


def _lines(content: bytes) -> Iterator[str]:
    # With "#" alone as the comment mark, a spreadsheet's #N/A would drop its row.
    text = io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", errors="replace")
    return (line for line in text if line.strip() and not line.startswith("# "))


def _read_table(path: Path, content: bytes, separator: str | None) -> np.ndarray:
    from rmt.auditing.tables.files import read_table

    if not path.is_file():
        raise InputError(f"{path} is a pipe, which must hold numbers alone, without column names")
    table = read_table(path, separator=separator)
    is_list = table.width == 1
    for column in table.get_columns():
        if _may_be_data(column.name) or (is_list and _DECIMAL_WORD.search(column.name)):
            raise InputError(
                f"the first row of {path} lacks a name or a number: {column.name!r}; "
                "it must be all names or all finite numbers"
            )
        has_gaps = column.has_nulls() or (is_list and _EMPTY_CELL.search(content))
        if has_gaps or not column.dtype.is_numeric():
            raise InputError(f"column {column.name!r} of {path} must hold a number in every row")
    return table.to_numpy()


def _may_be_data(name: str) -> bool:
    from rmt.auditing.tables.spellings import MISSING_NUMBER, NUMBER_IN_ANY_STYLE, PLAIN_NUMBER

    is_missing = name.startswith("Unnamed: ") or name.casefold() in MISSING_NUMBER
    return is_missing or bool(PLAIN_NUMBER.fullmatch(name) or NUMBER_IN_ANY_STYLE.fullmatch(name))


def _read_text(path: Path, content: bytes) -> np.ndarray:
    delimiter = "," if path.suffix.lower() == ".csv" else None
    try:
        with warnings.catch_warnings(action="ignore"):
            lines = _lines(content)
            return np.loadtxt(lines, delimiter=delimiter, comments=None, quotechar='"', ndmin=2)
    except ValueError as error:
        cause = str(error).partition("; use `usecols`")[0].rstrip(".")
        raise InputError(f"cannot read {path} ({cause}): {_TEXT_FORMAT}") from None
