"""Columns of text to numbers, with a decimal point or a decimal comma."""

import polars as pl

from rmt.auditing.tables.spellings import MISSING_NUMBER
from rmt.errors import InputError

_CURRENCY = "[$€£¥]"


def with_numbers(
    columns: list[pl.Series], decimal: str | None, points_may_group: bool
) -> list[pl.Series]:
    """Each column as floats if all its cells are numbers or missing, and otherwise as it was."""
    plain = {c.name: x for c in columns if _is_whole(x := c.cast(pl.Float64, strict=False), c)}
    readings = {c.name: _readings(c) for c in columns if c.name not in plain}
    commas = any(reading.keys() == {","} for reading in readings.values())
    if decimal == "," or (decimal is None and (commas or points_may_group)):
        readings |= {c.name: _readings(c) for c in columns if c.name in plain}
        marks = set()
    else:
        marks = {"."} if any((x != x.floor()).any() for x in plain.values()) else set()
    marks |= {mark for reading in readings.values() if len(reading) == 1 for mark in reading}
    if decimal is None and len(marks) == 1:
        (decimal,) = marks

    def converted(column: pl.Series) -> pl.Series:
        if column.name not in readings:
            return plain[column.name]
        reading = readings[column.name]
        if decimal is not None:
            return reading.get(decimal, column)
        if len(reading) == 2 and (differs := reading["."] != reading[","]).any():
            cell = column.filter(differs)[0]
            if "," in cell or points_may_group or marks:
                raise InputError(
                    f"{cell!r} in column {column.name!r} may be a fraction or thousands; "
                    "pass --decimal . or --decimal ,"
                )
        return reading.get(".", column)

    return [converted(column) for column in columns]


def _is_whole(numbers: pl.Series, cells: pl.Series) -> bool:
    return numbers.null_count() == cells.null_count()


def _readings(column: pl.Series) -> dict[str, pl.Series]:
    """The column's numbers under each decimal mark that reads every cell."""
    text = column.str.normalize("NFKC").str.strip_chars().str.to_lowercase()
    text = text.set(text.is_in(list(MISSING_NUMBER)).fill_null(False), None)
    present = text.drop_nulls()
    is_percent = bool(present.str.ends_with("%").all())
    if is_percent:
        text = text.str.strip_chars_end("% ")
    if present.str.extract(f"({_CURRENCY})").drop_nulls().n_unique() == 1:
        text = text.str.replace(f" ?{_CURRENCY} ?", "")
    text = text.str.replace("^[−–]", "-").str.replace(r"^\((.*[.,].*|\d{2,})\)$", "-${1}")
    readings = {}
    for mark, group in ((".", ","), (",", ".")):
        grouped = rf"[1-9]\d{{0,2}}(([{group} '’]\d{{3}})+|([{group}]\d\d)+[{group}]\d{{3}})"
        number = rf"(\d*|{grouped})([{mark}]\d*)?(e[+-]?\d+)?|inf|infinity"
        # A number with an exponent has no thousands, so its point is always the decimal mark.
        scientific = text.str.contains(r"^[+-]?\d*\.\d*e[+-]?\d+$").fill_null(False)
        if (scientific | text.str.contains(rf"^[+-]?({number})$")).all():
            digits = text.str.replace_all(f"[{group} '’]", "").str.replace(",", ".")
            numbers = text.zip_with(scientific, digits).cast(pl.Float64, strict=False)
            if _is_whole(numbers, text):
                readings[mark] = numbers / 100 if is_percent else numbers
    return readings
