"""Files that say what their columns mean: Stata, SPSS, and Parquet from pandas."""

import json
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any, cast

import polars as pl

from rmt.auditing.tables.columns import check_size, numeral
from rmt.auditing.tables.spellings import NO_ANSWER, key
from rmt.errors import InputError


class Table(pl.DataFrame):
    """A frame, with what its file says that a column's type cannot hold."""

    source: str | None = None
    variable_labels: Mapping[str, str] = {}
    value_labels: Mapping[str, dict[float, str]] = {}
    index_columns: tuple[str, ...] = ()

    @classmethod
    def of(cls, frame: pl.DataFrame) -> "Table":
        """The constructor would visit every column."""
        frame.__class__ = cls
        return cast(Table, frame)


def read_stata_or_spss(path: Path, encoding: str | None) -> Table:
    """The library reads Stata's .a to .z and SPSS's user-missing values as null."""
    import pyreadstat

    read: Any = pyreadstat.read_dta if path.suffix.lower() == ".dta" else pyreadstat.read_sav
    try:
        _, about = read(path, metadataonly=True, encoding=encoding, output_format="dict")
        check_size(about.number_rows or 0, about.number_columns)
        frame, about = read(path, encoding=encoding, output_format="polars")
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise InputError(
            f"{path} is damaged, is not a {path.suffix} file, or needs --encoding ({error})"
        ) from None
    value_labels = {
        name: _distinct({code: text for code, text in labels.items() if not isinstance(code, str)})
        for name, labels in about.variable_value_labels.items()
        if frame[name].dtype.is_numeric()
    }
    table = Table.of(frame.with_columns(_named(frame[name], x) for name, x in value_labels.items()))
    table.variable_labels = {name: x for name, x in about.column_names_to_labels.items() if x}
    table.value_labels = value_labels
    return table


def _distinct(labels: dict[float, str]) -> dict[float, str]:
    """In the order of the codes. Two codes with one label stay two levels."""
    uses = Counter(map(key, labels.values()))
    return {
        float(code): " ".join(text.split()) + f" ({numeral(code)})" * (uses[key(text)] > 1)
        for code, text in sorted(labels.items())
    }


def _named(column: pl.Series, labels: dict[float, str]) -> pl.Series:
    """Categories if every value has a label. An age with 99 labelled "Refused" stays a number."""
    numbers = column.cast(pl.Float64).fill_nan(None)
    used = set(numbers.drop_nulls().unique())
    if not used <= labels.keys() or all(NO_ANSWER.search(labels[code]) for code in used):
        return column
    return numbers.replace_strict(labels, return_dtype=pl.Enum(list(labels.values())))


def read_parquet(path: Path) -> Table:
    scan = pl.scan_parquet(path, glob=False)
    check_size(scan.select(pl.len()).collect().item(), len(scan.collect_schema()))
    frame = scan.collect()
    with path.open("rb") as file:
        about = json.loads(pl.read_parquet_metadata(file).get("pandas", "{}"))
    # A tool that drops or renames a column may leave the description as it was.
    described = {str(x.get("field_name", x["name"])): x for x in about.get("columns", ())}
    described = {name: described[name] for name in frame.columns if name in described}
    index = [name for name in about.get("index_columns", ()) if str(name) in described]
    unnamed = [name for name in index if name.startswith("__index_level_")]
    declared = {
        name: bool((x["metadata"] or {}).get("ordered"))
        for name, x in described.items()
        if x["pandas_type"] == "categorical"
    }
    # R's arrow package stores a factor in the same way, with no description.
    declared |= {
        x: False for x, kind in frame.schema.items() if kind == pl.Categorical and not about
    }
    frame = frame.with_columns(_categories(path, frame[x], order) for x, order in declared.items())
    table = Table.of(
        frame[:, [name not in unnamed for name in frame.columns]] if unnamed else frame
    )
    table.index_columns = tuple(name for name in index if name not in unnamed)
    return table


def _categories(path: Path, column: pl.Series, is_ordered: bool) -> pl.Series:
    """Text keeps its order in the file's dictionary, which polars does not show. Numbers do not."""
    if column.dtype not in (pl.Categorical, pl.String, pl.Enum):
        values = column.drop_nulls().unique().sort()
        levels = [numeral(x) if isinstance(x, float) else str(x) for x in values]
        return column.replace_strict(values, levels, return_dtype=pl.Enum(levels))
    from pyarrow.parquet import ParquetFile

    with ParquetFile(path, read_dictionary=[column.name]) as file:
        stored = file.read([column.name]).column(0)
        keeps_order = bool({b"pandas", b"r"} & (file.schema_arrow.metadata or {}).keys())
    levels = list(dict.fromkeys(x for part in stored.chunks for x in part.dictionary.to_pylist()))
    # Writers other than pandas and R list unordered levels as the rows bring them.
    if is_ordered or stored.type.ordered or (keeps_order and levels != sorted(levels)):
        return column.cast(pl.String).cast(pl.Enum(levels))
    return column.cast(pl.Categorical)
