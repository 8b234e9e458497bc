"""Users' arrays, checked for the fits."""

import inspect
import sys
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import numpy as np

from rmt._common.checks import Floats, finite_floats, floats, require_size
from rmt._common.labels import require_aligned
from rmt._common.types import RealArray, Reals
from rmt.errors import InputError

LARGEST_ENTRY = 1e50
MAX_SHORTER_SIDE = 15_000
MAX_ENTRIES = 2_000_000_000
_BY_ROW = (
    *("X", "treatment", "outcome", "y", "response", "unpenalised", "propensity"),
    *("cluster", "weights", "sample_weight", "controls", "fixed_effects", "folds"),
)

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def _require_quantities(name: str, value: Any) -> None:
    """numpy would read numbered categories as a dose, and forget their declared order."""
    if (pandas := sys.modules.get("pandas")) is None:
        return
    is_frame = isinstance(value, pandas.DataFrame)
    for label, kind in value.dtypes.items() if is_frame else [("", getattr(value, "dtype", None))]:
        levels = kind.categories if isinstance(kind, pandas.CategoricalDtype) else None
        if levels is not None and (len(levels) > 2 or not levels.is_monotonic_increasing):
            raise InputError(
                f"{f'column {label!r} of ' * is_frame}{name} holds categories; give it as numbers "
                "or 0/1 indicators, or use rmt.audit, which encodes it"
            )


def by_column(vector: Any, X: Any) -> Any:
    """A Series in the order of X's columns, if its labels are theirs. Others stay as they are."""
    if _is_series(vector) and hasattr(X, "columns"):
        columns = list(X.columns)
        if vector.index.is_unique and set(vector.index) == set(columns):
            return vector.loc[columns].to_numpy()
    return vector


def _is_series(value: Any) -> bool:
    return isinstance(value, getattr(sys.modules.get("pandas"), "Series", ()))


def aligned(fit: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """`fit`, after `require_aligned` on its arguments that have an entry for each row.

    `phi` has one for each column, and is put in their order.
    """
    names = list(inspect.signature(fit).parameters)

    @wraps(fit)
    def checked(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        given = dict(zip(names, arguments, strict=False)) | options
        require_aligned(**{name: given[name] for name in _BY_ROW if name in given})
        for name in given.keys() & {"X", "treatment", "outcome", "y", "controls"}:
            _require_quantities(name, given[name])
        if _is_series(given.get("phi")):
            given["phi"] = by_column(given["phi"], given.get("X"))
            if "phi" in options:
                options["phi"] = given["phi"]
            else:
                arguments = tuple(given[name] for name in names[: len(arguments)])  # type: ignore[assignment]
        return fit(*arguments, **options)

    return checked


def checked_matrix(X: RealArray | RealArray, most_columns: float = np.inf) -> Floats:
    """Checks the shape alone, so that a matrix past a limit is refused before any pass over it."""
    X = floats("X", X)
    if X.ndim != 2:
        raise InputError(f"X must be a matrix, not an array of shape {X.shape}")
    if not X.size:
        raise InputError(f"X must be a non-empty matrix, not an array of shape {X.shape}")
    require_size("the number of covariates", X.shape[1], most_columns)
    require_size("the lesser of the numbers of rows and covariates", min(X.shape), MAX_SHORTER_SIDE)
    require_size("the number of entries of X", X.size, MAX_ENTRIES)
    return X


def checked_data(
    name: str, value: Reals | RealArray, ndim: int | None, rows: int | None = None
) -> Floats:
    array = floats(name, value)
    if array.ndim != ndim:
        finite_floats(name, array, ndim)
    if array.ndim not in (1, 2) or array.size == 0:
        raise InputError(f"{name} must be a non-empty list or matrix, not of shape {array.shape}")
    if rows is not None and len(array) != rows:
        raise InputError(f"{name} has {len(array)} rows, but X has {rows}")
    # One pass clears nearly all data.
    entries = array.ravel("K")
    with np.errstate(all="ignore"):
        if array.size / LARGEST_ENTRY**2 < entries @ entries < LARGEST_ENTRY**2:
            return array
    size = np.abs(finite_floats(name, array)).max()
    if size and not 1 / LARGEST_ENTRY <= size <= LARGEST_ENTRY:
        raise InputError(f"{name} has entries of size {size:.1e}; rescale it")
    return array


def checked_phi(phi: RealArray | RealArray | None, X: Floats) -> Floats:
    if _is_series(phi) and list(phi.index) != list(range(len(phi))):  # type: ignore[union-attr, arg-type]
        raise InputError(
            "phi has labels that are not the names of X's columns; give X as a frame with those "
            "columns, or phi as an array in the order of X's"
        )
    slopes = checked_data("phi", phi, 1)  # type: ignore[arg-type]
    if len(slopes) != X.shape[1]:
        raise InputError(f"phi has {len(slopes)} entries, but X has {X.shape[1]} columns")
    return slopes
