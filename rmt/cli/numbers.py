"""Numbers as typed on the command line. A decimal is exact: 0.1 is 1/10."""

import math
import re
from fractions import Fraction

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
    """Numbers separated by commas, or FIRST:LAST:COUNT for a range even in the logarithm."""
    if ":" not in text:
        return [number(item) for item in text.split(",")]
    parts = [number(item) for item in text.split(":")]
    if len(parts) != 3 or not all(0 < part < math.inf for part in parts):
        raise ValueError("a range is FIRST:LAST:COUNT, all positive and finite, as in 0.01:5:50")
    first, last, count = parts
    if count % 1 or not 2 <= count <= MAX_POINTS:
        raise ValueError(f"a range has a whole number of points, from 2 to {MAX_POINTS:,}")
    inner = np.geomspace(float(first), float(last), int(count))[1:-1]
    # Short decimals, so that the point that is printed is the point that was computed.
    return [first, *(Fraction(f"{point:.12g}") for point in inner), last]
