"""An experiment's limits as floats or mpmath numbers, in the shape of its arguments."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from rmt.theory.arithmetic.base import Kind
from rmt.theory.cavity.limits import Limits
from rmt.theory.cavity.numerical import FLOAT_DIGITS, evaluate
from rmt.theory.tracing.arguments import Arguments
from rmt.theory.tracing.trace import Trace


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
        values = evaluate(limits_of(trace), arguments.setting.at(points), digits)
        found[points] = convert(values) if convert else values
    return dict(zip(names, found.T, strict=True))
