"""The cells of a CSV or TSV file, as text."""

import csv
import io
import json
import re
from collections import Counter
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from rmt.auditing.tables.columns import check_size
from rmt.auditing.tables.layout import HEAD_ROWS, has_number, header_position
from rmt.errors import InputError

# Where several fit as well, the first wins: commas and spaces also occur inside numbers and names.
SEPARATORS = ("\t", ";", "|", ",", " ")
SEPARATOR_NAMES = {"tab": "\t", r"\t": "\t", "space": " "}


def text_cells(path: Path, separator: str | None, encoding: str | None) -> tuple[pl.DataFrame, str]:
    """The cells from the header down, with null for an empty one, and the separator."""
    text = _decoded(path, encoding)
    if not text.strip():
        raise InputError(f"{path} is empty")
    if hint := re.match(r'"?sep=(.)"?\n', text, re.I):
        separator, text = separator or hint[1], text[hint.end() - 1 :]
    lines = text.split("\n")
    try:
        separator = _separator(lines, separator)
        return _cells(lines, separator), separator
    except csv.Error as error:
        raise InputError(f"cannot read {path}: a quotation mark is unmatched ({error})") from None


def _decoded(path: Path, encoding: str | None) -> str:
    content = path.read_bytes()
    try:
        # This reads the byte-order mark of UTF-8, UTF-16 and UTF-32.
        encoding = encoding or json.detect_encoding(content)
        return io.TextIOWrapper(io.BytesIO(content), encoding).read().removeprefix("\ufeff")
    except LookupError:
        raise InputError(f"--encoding: {encoding!r} is not a text encoding") from None
    except UnicodeError:
        raise InputError(
            f"{path} is not {encoding} text; pass --encoding, such as cp1252 for a file from "
            "Excel on Windows in western Europe or the Americas"
        ) from None


def _reader(lines: list[str], separator: str) -> Any:
    lines_with_ends = (f"{line.strip(' ')}\n" for line in lines)
    return csv.reader(lines_with_ends, delimiter=separator, skipinitialspace=True)


def _separator(lines: list[str], given: str | None) -> str:
    if given is not None:
        given = SEPARATOR_NAMES.get(given, given)
        if len(given) != 1 or not given.isascii() or given in '"\r\n':
            raise InputError(f"--separator must be one character, tab or space, not {given!r}")
        return given
    head = list(islice(filter(str.strip, lines), HEAD_ROWS))

    def regular_rows(separator: str) -> int:
        try:
            widths = Counter(len(row) for row in _reader(head, separator))
        except csv.Error:  # The wrong separator makes one overlong field of a wide row.
            return 0
        return max((count for width, count in widths.items() if width > 1), default=0)

    counts = {separator: regular_rows(separator) for separator in SEPARATORS}
    # Any line of prose splits at its spaces.
    counts[" "] //= 2
    if not any(counts.values()):
        raise InputError("found only one column; pass --separator")
    return max(counts, key=counts.__getitem__)


def _cells(lines: list[str], separator: str) -> pl.DataFrame:
    reader = _reader(lines, separator)
    head, starts, start = [], [], 0
    for row in reader:
        if any(map(str.strip, row)):
            head.append(row)
            starts.append(start)
        start = reader.line_num
        if len(head) == HEAD_ROWS:
            break
    if not head:
        return pl.DataFrame()
    top = header_position(head)
    header, below = head[top], head[top + 1 :]
    check_size(len(lines), len(header))
    body = lines[starts[top + 1] :] if below else []
    # R's write.table leaves out the name of its column of row names.
    if below and all(len(row) == len(header) + 1 and row[-1] for row in below[:5]):
        quoted_or_counted = body[0].startswith(('"', f"1{separator}"))
        if quoted_or_counted and len({row[0] for row in below}) == len(below):
            header = ["", *header] if any(map(has_number, below)) else header
    schema = {str(j): pl.String for j in range(len(header))}
    names = pl.DataFrame([[name.strip() or None for name in header]], schema, orient="row")
    if not below:
        return names
    return pl.concat([names, _body(body, starts[top + 1], separator, schema)])


def _body(lines: list[str], skipped: int, separator: str, schema: dict) -> pl.DataFrame:
    """Polars splits lines that have no quotes or padding; the csv module does the others."""
    width = len(schema)
    text = "\n".join(filter(None, lines))
    if not any(mark in text for mark in ('"', f"{separator} ", " \n", "\n ")) and all(
        line.count(separator) == width - 1 for line in lines if line
    ):
        return pl.read_csv(text.encode(), has_header=False, separator=separator, schema=schema)
    reader = _reader(lines, separator)
    blocks, rows = [], []
    for row in reader:
        cells = [cell.strip() or None for cell in row]
        if not any(cells):
            continue
        if reader.line_num == len(lines) and row[-1].endswith("\n"):
            raise csv.Error("it is still open at the end of the file")
        if len(cells) < width or any(cells[width:]):
            raise InputError(
                f"line {skipped + reader.line_num} has {len(cells)} cells, but the header has "
                f"{width}; correct the line or its quotation marks, or pass --separator"
            )
        rows.append(cells[:width])
        if len(rows) == 10_000:
            blocks.append(pl.DataFrame(rows, schema, orient="row"))
            rows = []
    return pl.concat([*blocks, pl.DataFrame(rows, schema, orient="row")])
