"""Users' arrays, checked for the fits."""

import inspect
import sys
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from rmt._common.checks import Floats, finite_floats, floats, require_size
from rmt.errors import InputError

LARGEST_ENTRY = 1e50
MAX_SHORTER_SIDE = 15_000
MAX_ENTRIES = 2_000_000_000
_BY_ROW = ("X", "treatment", "outcome", "y", "response", "unpenalised", "propensity")

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def require_aligned(**given: Any) -> None:
    """Rows are matched by position, which pandas objects with different indexes do not mean."""
    if pandas := sys.modules.get("pandas"):
        kinds = pandas.Series, pandas.DataFrame
        names = [name for name, value in given.items() if isinstance(value, kinds)]
        for name in names[1:]:
            if not given[name].index.equals(given[names[0]].index):
                raise InputError(
                    f"{name} and {names[0]} have different indexes; align them, or pass an array"
                )


def aligned(fit: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """`fit`, after `require_aligned` on its arguments that have an entry for each row."""
    names = list(inspect.signature(fit).parameters)

    @wraps(fit)
    def checked(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        given = dict(zip(names, arguments, strict=False)) | options
        require_aligned(**{name: given[name] for name in _BY_ROW if name in given})
        return fit(*arguments, **options)

    return checked


def checked_matrix(X: ArrayLike, most_columns: float = np.inf) -> Floats:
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


def checked_data(name: str, value: ArrayLike, ndim: int | None, rows: int | None = None) -> Floats:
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


def checked_phi(phi: ArrayLike | None, X: Floats) -> Floats:
    slopes = checked_data("phi", phi, 1)  # type: ignore[arg-type]
    if len(slopes) != X.shape[1]:
        raise InputError(f"phi has {len(slopes)} entries, but X has {X.shape[1]} columns")
    return slopes
