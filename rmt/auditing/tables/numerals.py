"""Columns of text to numbers, with a decimal point or a decimal comma."""

import numpy as np
import polars as pl

from rmt._common.checks import shown
from rmt.auditing.tables.layout import Body
from rmt.auditing.tables.spellings import CURRENCY, MISSING_NUMBER, number_with
from rmt.errors import InputError


def with_numbers(body: Body, decimal: str | None, points_may_group: bool) -> pl.DataFrame:
    """Each column as floats if all its cells are numbers or missing, and otherwise as text."""
    # One cast reads every plain number. Only the columns that it fails on are looked at singly.
    numbers = body.text.cast(pl.Float64, strict=False)
    values = body.matrix(numbers)
    is_plain = ~body.matrix(numbers.is_null() & body.text.is_not_null()).any(axis=0)
    del numbers
    readings = {j: _readings(body.column(j)) for j in np.flatnonzero(~is_plain).tolist()}
    commas = any(reading.keys() == {","} for reading in readings.values())
    marks = set()
    if decimal == "," or (decimal is None and (commas or points_may_group)):
        points = body.matrix(body.text.str.contains(".", literal=True).fill_null(False)).any(axis=0)
        readings |= {
            j: _readings(body.column(j)) for j in np.flatnonzero(is_plain & points).tolist()
        }
    elif readings and (values > np.floor(values)).any(axis=0)[is_plain].any():
        marks.add(".")
    marks |= {mark for reading in readings.values() if len(reading) == 1 for mark in reading}
    if decimal is None and len(marks) == 1:
        (decimal,) = marks

    def chosen(column: pl.Series, reading: dict[str, pl.Series]) -> pl.Series:
        if (
            decimal is None
            and len(reading) == 2
            and (differs := reading["."] != reading[","]).any()
        ):
            cell = column.filter(differs)[0]
            if "," in cell or points_may_group or marks:
                raise InputError(
                    f"{shown(cell)} in column {column.name!r} may be a fraction or thousands; "
                    "pass --decimal . or --decimal ,"
                )
        return reading.get(decimal or ".", column)

    # Slices of one series cost a third as much as a new series for each column.
    rows, values = len(values), values.T[list(body.names)].ravel()
    cells = pl.Series(values, nan_to_null=True)
    frame = pl.DataFrame(
        [cells.slice(j * rows, rows).alias(name) for j, name in enumerate(body.names.values())]
    )
    return frame.with_columns(chosen(body.column(j), reading) for j, reading in readings.items())


def _readings(column: pl.Series) -> dict[str, pl.Series]:
    """The column's numbers under each decimal mark that reads every cell."""
    text = column.str.normalize("NFKC").str.strip_chars().str.to_lowercase()
    text = text.set(text.is_in(list(MISSING_NUMBER)).fill_null(False), None)
    present = text.drop_nulls()
    is_percent = bool(present.str.ends_with("%").all())
    if is_percent:
        text = text.str.strip_chars_end("% ")
    if present.str.extract(f"({CURRENCY})").drop_nulls().n_unique() == 1:
        text = text.str.replace(f" ?{CURRENCY} ?", "")
    text = text.str.replace("^[−–]", "-").str.replace(r"^\((.*[.,].*|\d{2,})\)$", "-${1}")
    # A number with an exponent has no thousands, so its point is always the decimal mark.
    scientific = text.str.contains(r"^[+-]?\d*\.\d*e[+-]?\d+$").fill_null(False)
    readings = {}
    for mark, group in ((".", ","), (",", ".")):
        if (scientific | text.str.contains(f"^({number_with(mark, group)})$")).all():
            digits = text.str.replace_all(f"[{group} '’]", "").str.replace(",", ".")
            numbers = text.zip_with(scientific, digits).cast(pl.Float64, strict=False)
            if numbers.null_count() == text.null_count():
                readings[mark] = numbers / 100 if is_percent else numbers
    return readings
