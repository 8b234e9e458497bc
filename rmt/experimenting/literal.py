"""An experiment's arguments as the plain numbers that simulation takes."""

import numbers
from typing import Any

from rmt.errors import InputError
from rmt.simulation.engines.user_function import UserFunction
from rmt.theory.tracing.arguments import Arguments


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
