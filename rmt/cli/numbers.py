"""Numbers as typed on the command line. A decimal is exact: 0.1 is 1/10."""

import math
import re
from collections.abc import Callable
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

Exact = Fraction | float

MAX_CHARACTERS = 1100
MAX_EXPONENT = 100
MAX_POINTS = 100_000

# Three digits of exponent at most, so that Fraction never builds a huge power of ten.
_NUMBER = re.compile(r"[+-]?(\d+/0*[1-9]\d*|(\d+\.?\d*|\.\d+)(e[+-]?\d{1,3})?)", re.ASCII)


def number(text: str) -> Exact:
    """A decimal, a fraction such as 1/3, or inf."""
    text = text.strip().lower()
    if text in ("inf", "infinity"):
        return math.inf
    if len(text) <= MAX_CHARACTERS and _NUMBER.fullmatch(text):
        value = Fraction(text)
        if value == 0 or Fraction(1, 10**MAX_EXPONENT) <= abs(value) <= 10**MAX_EXPONENT:
            return value
    raise ValueError(
        f"{text[:40]!r} is not a number such as 0.5, 1/3, 2e-3 or inf "
        f"with a size from 1e-{MAX_EXPONENT} to 1e{MAX_EXPONENT}"
    )


def numbers(text: str) -> list[Exact]:
    """Numbers separated by commas, or a range: FIRST:LAST:COUNT is even in the logarithm, and
    FIRST..LAST:COUNT is even.
    """
    if ":" not in text:
        return [number(item) for item in text.split(",")]
    is_even = ".." in text
    parts = [number(item) for item in text.replace("..", ":", 1).split(":")]
    least = -math.inf if is_even else 0
    if len(parts) != 3 or not all(least < part < math.inf for part in parts):
        raise ValueError(
            "a range is FIRST:LAST:COUNT, all positive and finite, as in 0.01:5:50, "
            "or FIRST..LAST:COUNT for even steps, as in -2..2:41"
        )
    first, last, count = parts
    if count % 1 or not 2 <= count <= MAX_POINTS:
        raise ValueError(f"a range has a whole number of points, from 2 to {MAX_POINTS:,}")
    if is_even:
        return [first + (last - first) * step / (count - 1) for step in range(int(count))]
    inner = np.geomspace(float(first), float(last), int(count))[1:-1]
    # Short decimals, so that the point that is printed is the point that was computed.
    return [first, *(Fraction(f"{point:.12g}") for point in inner), last]


def pair(text: str, parse: Callable[[str], list[Any]] = numbers) -> list[Any]:
    if text.count(",") != 1:
        raise ValueError("give two numbers with a comma between them")
    return parse(text)


def orders(text: str) -> list[int]:
    values = numbers(text)
    if not all(0 <= value < math.inf and value % 1 == 0 for value in values):
        raise ValueError("give whole numbers from 0 up, such as 1,2,3")
    return [int(value) for value in values]


class Point(NamedTuple):
    """A point of the complex plane."""

    real: Exact
    imag: Exact = 0


def points(text: str) -> list[Point]:
    """As `numbers`, but an item of a list may be complex: 1+0.5i, -2j."""
    if ":" in text:
        return [Point(value) for value in numbers(text)]
    return [_point(item.strip().lower()) for item in text.split(",")]


def _point(text: str) -> Point:
    if not text.endswith(("i", "j")):
        return Point(number(text))
    # The last sign that is not an exponent's starts the imaginary part.
    start = max((sign.start() for sign in re.finditer(r"(?<!e)[+-]", text)), default=0)
    real, imag = text[:start], text[start:-1]
    return Point(number(real or "0"), number(f"{imag}1" if imag in ("", "+", "-") else imag))
