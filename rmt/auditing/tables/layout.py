"""Finding the row of column names below any title."""

from collections.abc import Sequence

from rmt.auditing.tables.spellings import NUMBER_IN_ANY_STYLE
from rmt.errors import InputError

HEAD_ROWS = 40

Row = Sequence[str | None]


def _filled(row: Row) -> list[str]:
    return [cell.strip() for cell in row if cell and cell.strip()]


def has_number(row: Row) -> bool:
    return any(map(NUMBER_IN_ANY_STYLE.fullmatch, _filled(row)))


def header_position(rows: Sequence[Row]) -> int:
    """The first row that is over half full, unless a fuller row of names follows it."""
    counts = [len(_filled(row)) for row in rows]
    width = max(counts)
    top = next(i for i, count in enumerate(counts) if 2 * count > width)
    for i in range(top + 1, len(rows)):
        if counts[i] > counts[top] and not has_number(rows[i]):
            top = i
        elif counts[i] > counts[top] or counts[i] == width:
            break
    labels = _filled(rows[top])
    if all(map(NUMBER_IN_ANY_STYLE.fullmatch, labels)) and (
        len(set(labels)) < len(labels) or not all(map(str.isdigit, labels))
    ):
        raise InputError("the first row holds numbers; add a row of column names above it")
    return top
