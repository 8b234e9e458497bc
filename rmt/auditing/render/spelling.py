"""Numbers and names as every output spells them."""

import math
import re
from collections.abc import Callable, Sequence

_SMALLEST_P_VALUE = 0.001


def printable(text: str) -> str:
    """With control characters and undecodable bytes spelled out: a column's name may hold any."""
    return re.sub("[\x00-\x1f\x7f-\x9f\ud800-\udfff]", lambda c: ascii(c[0])[1:-1], text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listed(names: Sequence[str], most: int, separator: str = ", ") -> str:
    more = f"{separator}and {len(names) - most:,} more" if len(names) > most else ""
    return separator.join(names[:most]) + more


def percent(level: float) -> str:
    return f"{100 * level:.10g}%"


def p_value(value: float | None) -> str:
    if value is None:
        return ""
    return f"<{_SMALLEST_P_VALUE}" if value < _SMALLEST_P_VALUE else f"{value:.3f}"


def to_precision(size: float) -> Callable[[float], str]:
    """One number of decimals for a whole table: those that give `size` three digits."""
    if not 1e-6 < size < 1e9:
        return lambda value: f"{value:z.6g}"
    decimals = max(2 - math.floor(math.log10(size)), 0)
    return lambda value: f"{value:z,.{decimals}f}"
