"""Checks of users' arguments, shared by every layer."""

import math
import operator
import reprlib
import sys
from collections.abc import Collection, Hashable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rmt._common.domains import FINITE, Domain
from rmt.errors import InputError

Floats = NDArray[np.float64]

MAX_NUMBERS = 4 * 10**9

_NO_GAPS = Domain("finite, with no NaN or infinity", FINITE.holds)
_BRIEF = reprlib.Repr()
_BRIEF.maxstring = _BRIEF.maxother = _MAX_SHOWN = 100


def shown(value: Any) -> str:
    """A user's value, short enough for a message."""
    if isinstance(value, int) and abs(value) > 10**30:
        return f"{'-' * (value < 0)}1e{math.log10(abs(value)):.0f} or so"
    if isinstance(value, np.ndarray) and value.size > 1:
        return f"an array of shape {value.shape}"
    # reprlib bounds each part of a nested list, not their sum.
    text = _BRIEF.repr(value.item() if isinstance(value, np.number) else value)
    return text if len(text) <= _MAX_SHOWN else f"{text[: _MAX_SHOWN - 3]}..."


def whole_number(name: str, value: Any, least: int = 0, most: float = np.inf) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise InputError(f"{name} must be a whole number, not {shown(value)}") from None
    if number < least:
        raise InputError(f"{name} must be at least {least}, not {shown(number)}")
    require_size(name, number, most)
    return number


def require_size(what: str, count: float, limit: float) -> None:
    """Refuse a job past a stated limit, before it takes time or memory."""
    if count > limit:
        raise InputError(f"{what} is {shown(count)}, past the limit of {limit:,}")


def one_of(name: str, value: Any, choices: Collection[Any]) -> Any:
    """The choice that equals `value`."""
    if isinstance(value, Hashable):
        for choice in choices:
            if value == choice:
                return choice
    raise InputError(f"{name} must be one of {', '.join(map(str, choices))}, not {shown(value)}")


def flag(name: str, value: Any) -> bool:
    return one_of(name, value, (True, False))


def require_count(name: str, value: Any, most: int = MAX_NUMBERS) -> None:
    """Refuse too many numbers before any copy: a range or a broadcast view costs nothing yet."""
    if isinstance(value, np.ndarray):
        count = value.size
    elif isinstance(value, range):
        count = (value.stop - value.start) // value.step
    else:
        count = len(value) if isinstance(value, list | tuple) else 1
    require_size(f"the length of {name}", count, most)


def require_unmasked(name: str, value: Any) -> None:
    """A masked entry is missing, and numpy's conversions would use the number under the mask."""
    if ma := sys.modules.get("numpy.ma"):
        is_list = isinstance(value, list | tuple)
        if is_list and set(map(type, value)) <= {float, int}:
            return
        for part in value if is_list else [value]:
            if isinstance(part, ma.MaskedArray) and ma.is_masked(part):
                raise InputError(
                    f"{name} has masked entries, which are missing values; drop or fill them first"
                )


def floats(name: str, value: Any) -> Floats:
    """`value` as a float64 array of any shape."""
    require_count(name, value)
    require_unmasked(name, value)
    try:
        array = np.asarray(value)
        if array.dtype.kind in "biuf":
            return array.astype(float, copy=False)
        if array.dtype == object and _are_real(array):
            # Callers judge infinity and NaN, and name the argument.
            with np.errstate(over="ignore", invalid="ignore"):
                return array.astype(float)
    except (TypeError, ValueError, OverflowError):
        pass
    for label in getattr(value, "columns", ()):
        if np.ndim(column := value[label]) == 1:
            floats(f"column {shown(label)} of {name}", column)
    raise InputError(
        f"{name} must be a real number or a rectangular array of them, with no text or gap"
    )


def _are_real(objects: NDArray[Any]) -> bool:
    # numpy would read None as NaN, parse text, and drop an imaginary part.
    others = (type(None), str, bytes, np.complexfloating, np.datetime64)
    return not any(issubclass(kind, others) for kind in set(map(type, objects.flat)))


def floats_in(name: str, value: Any, domain: Domain, ndim: int | None = None) -> Floats:
    """`value` as a float64 array whose entries all lie in `domain`."""
    array = floats(name, value)
    if ndim is not None and array.ndim != ndim:
        wanted = ("one number", "a list of numbers", "a matrix")[ndim]
        raise InputError(f"{name} must be {wanted}, not an array of shape {array.shape}")
    # A domain is an interval, and NaN spreads to both extremes.
    for extreme in (array.min(), array.max()) if array.size else ():
        if not domain.holds(extreme):
            raise domain.refuse(name, extreme)
    return array


def one_float(name: str, value: Any, domain: Domain = FINITE) -> float:
    return float(floats_in(name, value, domain, ndim=0))


def finite_floats(name: str, value: Any, ndim: int | None = None) -> Floats:
    return floats_in(name, value, _NO_GAPS, ndim)
