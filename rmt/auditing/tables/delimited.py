"""The cells of a CSV or TSV file, as text."""

import math
import re
from collections import Counter
from itertools import islice
from pathlib import Path

import charset_normalizer
import numpy as np
import polars as pl

from rmt._common.checks import require_size, shown
from rmt.auditing.tables import quotes
from rmt.auditing.tables.layout import HEAD_ROWS, Cells
from rmt.errors import InputError

MAX_PIPE_BYTES = 500 * 10**6
# Where several fit as well, the first wins: commas and spaces also occur inside numbers and names.
SEPARATORS = ("\t", ";", "|", ",", " ")
SEPARATOR_NAMES = {"tab": "\t", r"\t": "\t", "space": " "}


def text_cells(
    path: Path, separator: str | None, encoding: str | None, require_header: bool
) -> Cells:
    # With a line break before the first line, every pattern can start with one.
    text = re.sub("\r\n?", "\n", f"\n{_decoded(path, encoding)}\n")
    if not require_header:
        # With "#" alone as the comment mark, a spreadsheet's #N/A would drop its row.
        text = re.sub("\n# .*", "\n", text)
        # This is how a list saves a missing number.
        text = re.sub(r'\n""(?=\n+([-+.\d]|\Z))', "\nNA", text)
        if separator is None and re.fullmatch(r"[-+.\deE\s]*", text):
            separator = " "
    if hint := re.match(r'\n"?sep=(.)"?(?=\n)', text, re.I):
        separator, text = separator or hint[1], "\n" + text[hint.end() :]
    separator = _likeliest_separator(text) if separator is None else _checked(separator)
    if separator is None and require_header and text.strip():
        raise InputError("found only one column; pass --separator")
    separator = separator or "\t"
    if separator == " ":
        text = re.sub(" ?\n ?", "\n", re.sub("[ \t]+", " ", text))
    quotes_labels = text.count('\n"') > 1

    # The file is parsed as one column, with a cell "\n" between rows, so that a wide table costs
    # no more than a long one and every row's length is known.
    between_rows = f"{separator}\n{separator}"
    text = text[1:].replace("\n", between_rows)
    if ' "' in text or '" ' in text:
        text = re.sub(f'{re.escape(separator)} +"', lambda _: f'{separator}"', text)
        text = re.sub(f'" +(?={re.escape(separator)})', '"', text)
    has_quotes = '"' in text and (text.startswith('"') or f'{separator}"' in text)
    if has_quotes and not quotes.are_regular(text, separator):
        text = quotes.requoted(text.replace(between_rows, "\n"), separator)
        text = text.replace("\n", between_rows)
    content = f"cell{separator}{text}".encode()
    del text
    cells = pl.read_csv(
        content,
        separator="\0",
        eol_char=separator,
        quote_char='"' if has_quotes else None,
        infer_schema=False,
    ).to_series()
    del content
    ends = (cells == "\n").arg_true().to_numpy().astype(np.intp)
    starts = np.append(0, ends[:-1] + 1)
    found = Cells(cells, starts, ends - starts, separator, quotes_labels)
    if has_quotes and (broken := cells.str.contains(between_rows, literal=True)).any():
        found.text = cells.str.replace_all(between_rows, "\n", literal=True)
        quotes.refuse_swallowed_rows(found, broken)
    return found


def _decoded(path: Path, encoding: str | None) -> str:
    # A pipe has no size.
    limit = path.stat().st_size or MAX_PIPE_BYTES
    with path.open("rb") as file:
        content = file.read(limit + 1)
    require_size(f"the number of bytes in {path}", len(content), limit)
    # Only a byte-order mark tells the three apart. No legacy code page is ever guessed.
    allowed = [encoding.lower().removesuffix("-sig")] if encoding else ["utf_8", "utf_16", "utf_32"]
    match = charset_normalizer.from_bytes(content, cp_isolation=allowed, threshold=math.inf).best()
    if match is None:
        raise InputError(
            f"{path} is not {encoding or 'Unicode'} text; pass its --encoding, such as cp1252 for "
            "a file from Excel on Windows in western Europe or the Americas"
        )
    if (nul := (text := str(match)).find("\0")) >= 0:
        line = text.count("\n", 0, nul) + 1
        raise InputError(
            f"line {line} of {path} holds a NUL character; delete it, or if the file is UTF-16 "
            "with no byte-order mark, pass --encoding utf-16-le"
        )
    return text.removeprefix("\ufeff")


def _checked(separator: str) -> str:
    separator = SEPARATOR_NAMES.get(separator, separator)
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n\0':
        raise InputError(f"--separator must be one character, tab or space, not {shown(separator)}")
    return separator


def _likeliest_separator(text: str) -> str | None:
    """The one that cuts the most of the first lines into equally many cells."""
    lines = (line[0] for line in re.finditer(r".*\S.*", text))
    head = re.sub('"[^"]*"', "_", "\n".join(islice(lines, HEAD_ROWS))).split("\n")

    def regular_rows(separator: str) -> int:
        if separator == " ":
            cuts = Counter(len(line.split()) - 1 for line in head if " " in line)
        else:
            cuts = Counter(line.count(separator) for line in head)
        rows = max((rows for count, rows in cuts.items() if count > 0), default=0)
        # Any line of prose splits at its spaces.
        return rows // 2 + (rows == len(head) == 1) if separator == " " else rows

    votes = {separator: regular_rows(separator) for separator in SEPARATORS}
    return max(votes, key=votes.__getitem__) if any(votes.values()) else None
