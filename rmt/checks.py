"""Checks of users' arguments, shared by every layer."""

import operator
from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rmt.errors import InputError

Floats = NDArray[np.float64]


def whole_number(name: str, value: Any, least: int = 0, most: float = np.inf) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise InputError(f"{name} must be a whole number, not {value!r}") from None
    if number < least:
        raise InputError(f"{name} must be at least {least}, not {number}")
    if number > most:
        raise InputError(f"{name} is {number}, past the limit of {most:,}")
    return number


def one_of(name: str, value: Any, choices: Collection[Any]) -> Any:
    if value not in tuple(choices):
        raise InputError(f"{name} must be one of {', '.join(map(str, choices))}, not {value!r}")
    return value


def floats(name: str, value: Any) -> Floats:
    """`value` as a float64 array of any shape."""
    try:
        array = np.asarray(value)
        if array.dtype.kind in "biufO" and value is not None:
            return array.astype(float, copy=False)
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(f"{name} must be a real number or a rectangular array of them")


def finite_floats(name: str, value: Any, ndim: int | None = None) -> Floats:
    array = floats(name, value)
    if ndim is not None and array.ndim != ndim:
        wanted = ("one number", "a list of numbers", "a matrix")[ndim]
        raise InputError(f"{name} must be {wanted}, not an array of shape {array.shape}")
    if not np.isfinite(array).all():
        raise InputError(f"{name} must be finite, but it holds NaN or infinity")
    return array
