"""An experiment's limits as floats or mpmath numbers, in the shape of its arguments."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from rmt.errors import InputError
from rmt.theory.arithmetic.base import Kind
from rmt.theory.cavity.limits import Limits
from rmt.theory.cavity.numerical import FLOAT_DIGITS, evaluate
from rmt.theory.tracing.arguments import Arguments
from rmt.theory.tracing.trace import Trace, located


def numerical_values(
    arguments: Arguments, limits_of: Callable[[Trace], Limits], kind: Kind
) -> dict[Any, Any]:
    """For each of the function's results, a flat array over the points."""
    digits, convert = FLOAT_DIGITS, None
    if kind == Kind.MPMATH:
        from rmt.theory.arithmetic.precision import current_context

        mp = current_context()
        digits = max(mp.dps + 2, FLOAT_DIGITS + 1)
        convert = np.frompyfunc(lambda value: mp.mpf(str(value)), 1, 1)
    names = arguments.names
    found = np.empty((math.prod(arguments.shape), len(names)), object if convert else float)
    for points, trace in arguments.traces:
        try:
            values = evaluate(limits_of(trace), arguments.setting.at(points), digits)
        except InputError as error:
            raise located(error, trace.line) from None
        except OverflowError:
            raise InputError(f"{trace.line}a constant is past the largest float, 1e308") from None
        found[points] = convert(values) if convert else values
    return dict(zip(names, found.T, strict=True))
