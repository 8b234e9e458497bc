"""Arrays, frames and vectors in one form: a matrix of floats, with text held as codes."""

import difflib
import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from rmt._common.checks import Floats, floats, require_size, shown
from rmt.errors import InputError

MAX_CELLS = 500_000_000


@dataclass
class Columns:
    names: Sequence[str]
    # NaN is a missing value. A text column holds positions in its list of `texts`.
    values: Floats
    texts: dict[int, list[str]] = field(default_factory=dict)
    # Columns that hold days since 1970.
    dates: set[int] = field(default_factory=set)
    # An array's columns go by index.
    is_array: bool = False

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

    def store(self, j: int, cells: np.ndarray) -> None:
        """Fill column j. Times are counted in days, and anything but a number is text."""
        kind = cells.dtype.kind
        if kind == "M":
            cells = cells.astype("datetime64[ms]") - np.datetime64(0, "ms")
            self.dates.add(j)
        if kind in "Mm":
            self.values[:, j] = cells / np.timedelta64(1, "D")
        elif kind in "biuf":
            self.values[:, j] = cells
            if kind == "b":
                self.texts[j] = ["False", "True"]
        else:
            codes: dict[str, int] = {}
            texts = ("" if cell is None else str(cell) for cell in cells.tolist())
            self.values[:, j] = [codes.setdefault(text, len(codes)) for text in texts]
            self.texts[j] = list(codes)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.names)}


def listed(names: Sequence[str], most: int = 10) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def check_size(rows: int, columns: int) -> None:
    require_size(f"the number of cells in {rows:,} rows by {columns:,}", rows * columns, MAX_CELLS)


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
    if is_from("polars", "DataFrame", data) or is_from("pandas", "DataFrame", data):
        return _from_frame(data)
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
    return Columns([f"x{j}" for j in range(values.shape[1])], values, is_array=True)


def vector_column(role: str, vector: Any) -> Columns:
    """A table of one column, named as the vector is or else after its role."""
    name = str(getattr(vector, "name", None) or role)
    if is_from("polars", "Series", vector) or is_from("pandas", "Series", vector):
        return _from_frame(vector.to_frame(name))
    cells = np.asarray(vector, dtype=None if hasattr(vector, "dtype") else object)
    if cells.ndim == 0 or cells.size != len(cells):
        raise InputError(f"{role} must be one column, not an array of shape {cells.shape}")
    column = Columns([name], np.empty((len(cells), 1)))
    column.store(0, cells.ravel())
    if np.ma.isMaskedArray(vector):
        column.values[np.ma.getmaskarray(vector).ravel()] = np.nan
    return column


def _from_frame(frame: Any) -> Columns:
    """The numeric columns are converted together, and only the others one at a time."""
    check_size(*frame.shape)
    names, is_pandas = column_names(frame.columns), is_from("pandas", "DataFrame", frame)
    numeric = [k.kind in "iuf" if is_pandas else k.is_numeric() for k in frame.dtypes]
    by_position = frame.iloc if is_pandas else frame
    block = frame if all(numeric) else by_position[:, numeric]
    block = block.to_numpy(float, na_value=np.nan) if is_pandas else block.cast(float).to_numpy()
    if all(numeric):
        return Columns(names, block)
    table = Columns(names, np.empty(frame.shape, order="F"))
    table.values[:, numeric] = block.reshape(len(frame), sum(numeric))
    for j in np.flatnonzero(np.logical_not(numeric)).tolist():
        series = by_position[:, j]
        is_time = series.dtype.kind in "Mm" if is_pandas else series.dtype.is_temporal()
        table.store(j, series.to_numpy() if is_time else np.fromiter(series.to_list(), object))
    return table


def declared_categorical(data: Any) -> set[int]:
    """Positions of the columns whose type says that they are categorical."""
    kinds = getattr(data, "dtypes", ())
    return {j for j, k in enumerate(kinds) if type(k).__name__.startswith(("Categorical", "Enum"))}
