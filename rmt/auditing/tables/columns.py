"""Arrays, frames and vectors in one form: a matrix of floats, with text held as codes."""

import difflib
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from rmt._common.checks import Floats, floats, require_size, shown
from rmt.auditing.tables.spellings import tidy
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
    # Columns declared to hold categories, and those among them whose `texts` have a declared order.
    categorical: set[int] = field(default_factory=set)
    ordered: set[int] = field(default_factory=set)
    # Columns that were a pandas index.
    index: set[int] = field(default_factory=set)
    value_labels: Mapping[str, dict[float, str]] = field(default_factory=dict)

    def find(self, role: str, keys: Any) -> list[int]:
        """Positions of one column or several, each once."""
        keys = () if keys is None else keys
        keys = keys if np.iterable(keys) and not np.isscalar(keys) else [keys]
        return list(dict.fromkeys(self.position(role, key) for key in keys))

    def position(self, role: str, key: Any) -> int:
        if self.is_array:
            width = len(self.names)
            is_index = isinstance(key, int | np.integer) and not isinstance(key, bool)
            if is_index and -width <= key < width:
                return int(key) % width
            raise InputError(f"{role}: {shown(key)} is not a column index from 0 to {width - 1}")
        name = tidy(str(key))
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

    def store(self, j: int, cells: np.ndarray, levels: Sequence[Any] = ()) -> None:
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
            codes = {text: i for i, text in enumerate(dict.fromkeys(map(_text, levels)))}
            texts = map(_text, cells.tolist())
            self.values[:, j] = [codes.setdefault(text, len(codes)) for text in texts]
            self.texts[j] = list(codes)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.names)}


def _text(cell: Any) -> str:
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    if isinstance(cell, float):
        return numeral(cell)
    return "" if cell is None or cell is np.ma.masked else str(cell)


def numeral(number: float) -> str:
    return repr(float(number)).removesuffix(".0")


def listed(names: Sequence[str], most: int = 10) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def check_size(rows: int, columns: int) -> None:
    require_size(f"the number of cells in {rows:,} rows by {columns:,}", rows * columns, MAX_CELLS)


def column_names(labels: Sequence[Any]) -> list[str]:
    """Labels as distinct names. An empty one is named as pandas names it."""
    names = [tidy(str(label)) or f"Unnamed: {i}" for i, label in enumerate(labels)]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"more than one column is named {listed(repeated)}; rename or delete one")
    return names


def is_from(library: str, kind: str, value: Any) -> bool:
    """`isinstance`, without importing a library that the caller does not use."""
    return isinstance(value, getattr(sys.modules.get(library), kind, ()))


def table_columns(data: Any, role: str = "data") -> Columns:
    if is_from("polars", "LazyFrame", data):
        data = data.collect()
    if is_from("pyarrow", "Table", data):
        import polars as pl

        data = pl.DataFrame(data)
    if is_from("pandas", "DataFrame", data):
        # A named index can be asked for as a column can, such as a panel's units.
        levels = [x for x in data.index.names if x is not None and x not in data.columns]
        index = {str(name): data.index.get_level_values(name).array for name in levels}
        return _from_frame(data.assign(**index) if index else data, list(index))
    if is_from("polars", "DataFrame", data):
        table = _from_frame(data, getattr(data, "index_columns", ()))
        table.value_labels = getattr(data, "value_labels", {})
        return table
    if isinstance(data, list | tuple) and any(map(np.ma.isMaskedArray, data)):
        data = np.ma.array(data)
    if isinstance(data, np.ndarray) and data.ndim == 2:
        check_size(*data.shape)
    try:
        if np.ma.isMaskedArray(data):
            values = floats(role, data.filled(0))
            values = np.where(data.mask, np.nan, values)
        else:
            values = floats(role, data)
    except InputError:
        raise InputError(
            f"{role} must be a dense matrix of real numbers, a pandas or polars frame, or a path"
        ) from None
    if values.ndim != 2:
        raise InputError(f"{role} must have rows and columns, not the shape {values.shape}")
    return Columns([f"x{j}" for j in range(values.shape[1])], values, is_array=True)


def vector_column(role: str, vector: Any) -> Columns:
    """A table of one column, named as the vector is or else after its role."""
    name = str(getattr(vector, "name", None) or role)
    if is_from("polars", "Series", vector) or is_from("pandas", "Series", vector):
        return _from_frame(vector.to_frame(name))
    if is_from("pandas", "Categorical", vector) or is_from("pandas", "Index", vector):
        return _from_frame(sys.modules["pandas"].DataFrame({name: vector}))
    cells = np.asarray(vector, dtype=None if hasattr(vector, "dtype") else object)
    if cells.ndim == 0 or cells.size != len(cells):
        raise InputError(f"{role} must be one column, not an array of shape {cells.shape}")
    column = Columns([name], np.empty((len(cells), 1)))
    column.store(0, cells.ravel())
    if np.ma.isMaskedArray(vector):
        # The cells under a mask are no levels either.
        if 0 in column.texts:
            column.store(0, np.where(vector.mask, "", cells.astype(object)).ravel())
        else:
            column.values[np.ma.getmaskarray(vector).ravel()] = np.nan
    return column


def _from_frame(frame: Any, index: Sequence[str] = ()) -> Columns:
    """The numeric columns are converted together, and only the others one at a time."""
    check_size(*frame.shape)
    names, is_pandas = column_names(frame.columns), is_from("pandas", "DataFrame", frame)
    numeric = [k.kind in "iuf" if is_pandas else k.is_numeric() for k in frame.dtypes]
    by_position = frame.iloc if is_pandas else frame
    block = frame if all(numeric) else by_position[:, numeric]
    if is_pandas:
        block = block.to_numpy(float, na_value=np.nan)
    else:
        block = block.cast(sys.modules["polars"].Float64).to_numpy()
    table = Columns(names, block if all(numeric) else np.empty(frame.shape, order="F"))
    table.index = {j for j, name in enumerate(names if index else ()) if name in index}
    if all(numeric):
        return table
    table.values[:, numeric] = block.reshape(len(frame), sum(numeric))
    for j in np.flatnonzero(np.logical_not(numeric)).tolist():
        (_store_pandas if is_pandas else _store_polars)(table, j, by_position[:, j])
    return table


def _store_pandas(table: Columns, j: int, series: Any) -> None:
    levels = []
    if str(series.dtype).startswith("dictionary"):
        series = series.array.__arrow_array__().to_pandas()
    if series.dtype.name == "category":
        table.categorical.add(j)
        levels = series.cat.categories.tolist()
        # pandas sorts the levels of text itself, so only another order is the user's.
        is_default = all(isinstance(x, str) for x in levels) and levels == sorted(levels)
        if series.cat.ordered or not is_default:
            table.ordered.add(j)
    if series.dtype.kind in "Mm":
        if getattr(series.dtype, "tz", None) or "tz=" in str(series.dtype):
            series = series.dt.tz_localize(None)
        table.store(j, series.astype(f"{series.dtype.kind}8[us]").to_numpy())
    else:
        table.store(j, np.fromiter(series.to_list(), object), levels)


def _store_polars(table: Columns, j: int, series: Any) -> None:
    kind, levels = type(series.dtype).__name__, []
    if kind in ("Categorical", "Enum"):
        table.categorical.add(j)
    if kind == "Enum":
        table.ordered.add(j)
        levels = series.dtype.categories.to_list()
    is_time = series.dtype.is_temporal()
    table.store(j, series.to_numpy() if is_time else np.fromiter(series.to_list(), object), levels)
