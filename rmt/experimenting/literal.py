"""An experiment's arguments as the plain numbers that simulation takes."""

import math
import numbers
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np

from rmt._common.checks import floats
from rmt._common.profiles import rational
from rmt.errors import InputError
from rmt.simulation.engines.user_function import UserFunction
from rmt.theory.tracing.arguments import Arguments

# A check's smaller simulation has sizes near the first, and none under the second if it can.
TYPICAL_SIZE, MIN_SIZE, LARGEST_SIZE = 40, 10, 250
MAX_FOLDS = 20
# A profile's largest values must fill this many entries.
FEW = 2


def literal(arguments: Arguments) -> UserFunction:
    points = [{k: _plain(k, v) for k, v in point.items()} for point in arguments.points()]
    if not points:
        raise InputError("a size or a parameter is an empty array")
    return UserFunction(
        arguments.function, arguments.sizes, points, arguments.profiles, arguments.others
    )


def _plain(name: str, value: Any) -> float:
    if getattr(value, "free_symbols", None):
        raise InputError(f"{name} is the symbol {value}, and a simulation needs a number")
    return int(value) if isinstance(value, numbers.Integral) else float(value)


def convenient_n(function: UserFunction, scale: float = 1) -> int:
    """A cheap n, at which as many folds, sizes and shares as possible are whole numbers."""
    sizes = np.array([[point[name] for name in function.sizes] for point in function.points])
    target = max(TYPICAL_SIZE / np.exp(np.log(sizes).mean(axis=1).max()), MIN_SIZE / sizes.min())
    target = max(min(scale * target, LARGEST_SIZE / sizes.max()), 2 / sizes.min())
    step = 1
    for share in _shares(function):
        if (finer := math.lcm(step, share.denominator)) <= 1.5 * target:
            step = finer
    return step * max(round(target / step), 1)


def is_coarse(function: UserFunction, point: dict[str, float], n: int) -> bool:
    """Whether one entry of a profile could hold much of its sum of squares at n."""
    for profile in function.profiles.values():
        shares = np.asarray(np.diff(profile.edges) / profile.edges[-1], float)
        sizes = abs(floats("a profile's values", profile.values)) * (shares > 0)
        if sizes.any() and shares @ (sizes / sizes.max()) ** 2 * point[profile.size] * n < FEW:
            return True
    return False


def _shares(function: UserFunction) -> Iterator[Fraction]:
    """The multiples of n that should be whole, those that matter most first."""
    points = function.points
    yield from (rational(point[name]) for point in points for name in function.sizes)
    for point in points:
        # Any small whole parameter may be a number of folds.
        first = rational(point[function.sizes[0]])
        counts = (value for name, value in point.items() if name not in function.sizes)
        yield from (first / k for k in counts if isinstance(k, int) and 1 < k <= MAX_FOLDS)
        for profile in function.profiles.values():
            if profile.values is not None:
                finest = Fraction(math.gcd(*profile.edges), int(profile.edges[-1]))
                yield rational(point[profile.size]) * finest
    yield from (rational(points[0][name]) / k for k in (2, 5, 3) for name in function.sizes)
