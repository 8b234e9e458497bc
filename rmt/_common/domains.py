"""The values that each kind of argument may take."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from rmt.errors import InputError

# Inside these magnitudes no step of a formula leaves the range of float64.
SMALLEST, LARGEST = 1e-30, 1e30


@dataclass(frozen=True)
class Domain:
    """`holds` works on numbers and arrays alike, and is false for NaN."""

    description: str
    holds: Callable[[Any], Any]
    is_magnitude: bool = False
    allows_complex: bool = False

    def refuse(self, name: str, value: Any) -> InputError:
        text = str(value)
        text = text if len(text) <= 100 else f"{text[:97]}..."
        return InputError(f"{name} must be {self.description}, not {text}")


FINITE = Domain("a finite number", lambda x: abs(x) < math.inf)
REAL = Domain("a real number", lambda x: x <= math.inf)
COMPLEX = Domain("a finite number", FINITE.holds, is_magnitude=True, allows_complex=True)
POSITIVE = Domain("positive and finite", lambda x: (x > 0) & (x < math.inf), is_magnitude=True)
SIZE = Domain("zero or positive, and finite", lambda x: (x >= 0) & (x < math.inf))
SCALE = Domain(SIZE.description, SIZE.holds, is_magnitude=True)
PENALTY = Domain("zero, positive or infinite", lambda x: x >= 0, is_magnitude=True)
SIGNED = Domain("a finite number", FINITE.holds, is_magnitude=True)
SIGNED_PENALTY = Domain("a real number or infinity", lambda x: x > -math.inf, is_magnitude=True)
SAMPLE_SIZE = Domain("between 2 and 1e12", lambda x: (x >= 2) & (x <= 10**12))
PROBABILITY = Domain("between 0 and 1", lambda x: (x >= 0) & (x <= 1))


def between(low: float, high: float) -> Domain:
    return Domain(f"from {low:g} to {high:g}", lambda x: (x >= low) & (x <= high))
