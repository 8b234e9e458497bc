"""The normal law of a scalar estimator."""

from typing import Any

import numpy as np

from rmt._common.checks import floats
from rmt.errors import InputError
from rmt.theory.tracing.arguments import Arguments


def least_gap(arguments: Arguments) -> float:
    """What the limit leaves out is of order N to minus this power, or less."""
    return float(min(1, *(trace.recorder.least_gap for _, trace in arguments.traces)))


def normal_law(arguments: Arguments, limit: Any, sd: Any, what: str = "the result") -> Any:
    from scipy.stats import norm

    if isinstance(limit, dict):
        return {k: normal_law(arguments, limit[k], sd[k], f"the result {k!r}") for k in limit}
    limit, sd = floats("the limit of a normal law", limit), floats("its sd", sd)
    if least_gap(arguments) <= 1 / 2:
        raise InputError(
            f"the limit drops a term of relative order N^-{least_gap(arguments):g}, which can move "
            f"{what} by as much as its standard deviation; use simulate(), or leave that term out"
        )
    if not np.all(sd > 0):
        raise InputError(
            f"{what} has no fluctuation of order 1/√n, as with a bare trace, so no normal law "
            "follows; use simulate()"
        )
    return norm(limit[()], sd[()])
