"""Arrays, frames and vectors in one form: a matrix of floats, with text held as codes."""

import difflib
import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from rmt._common.checks import Floats, floats, shown
from rmt.errors import InputError

MAX_CELLS = 500_000_000


class NumberedNames(Sequence[str]):
    """x0, x1, ... for the columns of an array, each made when it is asked for."""

    def __init__(self, positions: Any) -> None:
        self.positions = positions

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, index: Any) -> Any:
        chosen = self.positions[index]
        return NumberedNames(chosen) if isinstance(index, slice) else f"x{chosen}"


@dataclass
class Columns:
    names: Sequence[str]
    # NaN is a missing value. A text column holds positions in its list of `texts`.
    values: Floats
    texts: dict[int, list[str]] = field(default_factory=dict)
    # Columns that hold days since 1970.
    dates: set[int] = field(default_factory=set)

    @property
    def is_array(self) -> bool:
        return isinstance(self.names, NumberedNames)

    def find(self, role: str, keys: Any) -> list[int]:
        """Positions of one column or several, each once."""
        keys = keys if np.iterable(keys) and not np.isscalar(keys) else [keys]
        return list(dict.fromkeys(self.position(role, key) for key in keys))

    def position(self, role: str, key: Any) -> int:
        if self.is_array:
            width = len(self.names)
            is_index = isinstance(key, int | np.integer) and not isinstance(key, bool)
            if is_index and -width <= key < width:
                return int(key) % width
            raise InputError(f"{role}: {shown(key)} is not a column index from 0 to {width - 1}")
        name = str(key).strip()
        if name in self._positions:
            return self._positions[name]
        folded = [known.casefold() for known in self.names]
        if folded.count(name.casefold()) == 1:
            return folded.index(name.casefold())
        if close := difflib.get_close_matches(name.casefold(), folded, 1):
            hint = f"did you mean {self.names[folded.index(close[0])]!r}?"
        else:
            hint = f"the columns are {listed(self.names)}"
        raise InputError(f"{role}: there is no column {shown(name)}; {hint}")

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.names)}


def listed(names: Sequence[str], most: int = 10) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def check_size(rows: int, columns: int) -> None:
    if rows * columns > MAX_CELLS:
        raise InputError(
            f"{rows:,} rows by {columns:,} columns is past the limit of {MAX_CELLS:,} cells"
        )


def column_names(labels: Sequence[Any]) -> list[str]:
    """Labels as distinct names. An empty one is named as pandas names it."""
    names = [str(label).strip() or f"Unnamed: {i}" for i, label in enumerate(labels)]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"more than one column is named {listed(repeated)}; rename or delete one")
    return names


def is_from(library: str, kind: str, value: Any) -> bool:
    """`isinstance`, without importing a library that the caller does not use."""
    return isinstance(value, getattr(sys.modules.get(library), kind, ()))


def table_columns(data: Any) -> Columns:
    if is_from("polars", "LazyFrame", data):
        data = data.collect()
    if is_from("polars", "DataFrame", data):
        return _from_polars(data)
    if is_from("pandas", "DataFrame", data):
        return _from_pandas(data)
    if np.ma.isMaskedArray(data):
        data = np.ma.filled(data.astype(float), np.nan)
    if isinstance(data, np.ndarray) and data.ndim == 2:
        check_size(*data.shape)
    try:
        values = floats("data", data)
    except InputError:
        raise InputError(
            "data must be a dense matrix of real numbers, a pandas or polars frame, or a path"
        ) from None
    if values.ndim != 2:
        raise InputError(f"data must have rows and columns, not the shape {values.shape}")
    return Columns(NumberedNames(range(values.shape[1])), values)


def vector_column(role: str, vector: Any) -> Columns:
    """A table of one column, named as the vector is or else after its role."""
    name = str(getattr(vector, "name", None) or role)
    if is_from("polars", "Series", vector) or is_from("pandas", "Series", vector):
        column = table_columns(vector.to_frame(name))
    else:
        cells = np.asarray(vector, dtype=None if hasattr(vector, "dtype") else object)
        if cells.ndim == 0 or cells.size != len(cells):
            raise InputError(f"{role} must be one column, not an array of shape {cells.shape}")
        column = Columns([name], np.empty((len(cells), 1)))
        missing: Any = np.ma.getmaskarray(vector).ravel() if np.ma.isMaskedArray(vector) else []
        if cells.dtype.kind in "biuf":
            column.values[:, 0] = cells.ravel()
            if cells.dtype.kind == "b":
                column.texts[0] = ["False", "True"]
        else:
            _store_text(column, 0, cells.ravel().tolist())
        column.values[missing] = np.nan
    return column


def _from_polars(frame: Any) -> Columns:
    import polars as pl

    check_size(*frame.shape)
    table = Columns(column_names(frame.columns), np.empty(frame.shape, order="F"))
    for j, series in enumerate(frame.get_columns()):
        kind = series.dtype
        if kind.is_decimal() or kind in (pl.Null, pl.Int128):
            table.values[:, j] = series.cast(pl.Float64).to_numpy()
        elif kind.is_numeric():
            table.values[:, j] = series.to_numpy()
        elif kind in (pl.Date, pl.Datetime):
            table.values[:, j] = series.dt.epoch("ms").to_numpy() / 86_400_000
            table.dates.add(j)
        elif kind == pl.Duration:
            table.values[:, j] = series.dt.total_microseconds().to_numpy() / 86_400_000_000
        else:
            _store_text(table, j, series.to_list())
    return table


def _from_pandas(frame: Any) -> Columns:
    check_size(*frame.shape)
    kinds = np.array([dtype.kind for dtype in frame.dtypes])
    numeric = np.isin(kinds, list("iuf"))
    names = column_names(frame.columns)
    if numeric.all():
        return Columns(names, frame.to_numpy(float, na_value=np.nan))
    table = Columns(names, np.empty(frame.shape, order="F"))
    table.values[:, numeric] = frame.iloc[:, numeric].to_numpy(float, na_value=np.nan)
    for j in np.flatnonzero(~numeric).tolist():
        series = frame.iloc[:, j]
        if kinds[j] == "M":
            moments = series.dt.tz_localize(None).to_numpy("datetime64[ms]")
            table.values[:, j] = (moments - np.datetime64(0, "ms")) / np.timedelta64(1, "D")
            table.dates.add(j)
        elif kinds[j] == "m":
            table.values[:, j] = series.dt.total_seconds().to_numpy(float) / 86_400
        else:
            _store_text(table, j, series.astype(object).where(series.notna(), None).tolist())
    return table


def declared_categorical(data: Any) -> set[int]:
    """Positions of the columns whose type says that they are categorical."""
    kinds = getattr(data, "dtypes", ())
    return {j for j, k in enumerate(kinds) if type(k).__name__.startswith(("Categorical", "Enum"))}


def _store_text(table: Columns, j: int, cells: list[Any]) -> None:
    codes: dict[str, int] = {}
    table.values[:, j] = [
        codes.setdefault("" if cell is None else str(cell), len(codes)) for cell in cells
    ]
    table.texts[j] = list(codes)
