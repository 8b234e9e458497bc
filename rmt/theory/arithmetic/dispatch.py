"""The type of the arguments chooses the arithmetic."""

from typing import Any

import numpy as np

from rmt._common.checks import require_count, require_unmasked, shown
from rmt._common.domains import POSITIVE, SCALE, SIZE, Domain
from rmt.errors import InputError
from rmt.theory.arithmetic.base import Arithmetic, Kind, is_number, kind_of
from rmt.theory.arithmetic.floats import FLOATS

MAX_EIGENVALUES = 10**7


def arithmetic_for(*values: Any, least: Kind = Kind.FLOAT) -> Arithmetic:
    """A backend is imported here, so that a float call loads neither sympy nor mpmath."""
    kind = max(least, kind_of(values))
    if kind == Kind.FLOAT:
        return FLOATS
    if kind == Kind.MPMATH:
        from rmt.theory.arithmetic.multiprecision import PreciseArithmetic

        return PreciseArithmetic()
    from rmt.theory.arithmetic.exact import ExactArithmetic

    return ExactArithmetic()


def check_parameter(name: str, value: Any, domain: Domain) -> None:
    """A law's parameter is one number of any kind, and numerical ones must suit float64 too."""
    if not is_number(value):
        raise InputError(f"{name} must be one number, not {shown(value)}")
    ops = arithmetic_for(value)
    ops.argument(name, value, domain)
    if ops.kind == Kind.MPMATH:
        if value and not float(value):
            raise InputError(f"{name} is {value}, too small for float64, which solvers start from")
        FLOATS.argument(name, float(value), domain)


def parameter_list(name: str, values: Any, domain: Domain) -> Any:
    """A checked, read-only copy: float64, or objects where the numbers are more than floats."""
    require_count(name, values, MAX_EIGENVALUES)
    require_unmasked(name, values)
    try:
        array = np.array(values)
    except ValueError:
        raise InputError(f"{name} must be a list of numbers") from None
    if array.ndim != 1 or not array.size:
        shape = "empty" if array.ndim == 1 else f"of shape {array.shape}"
        raise InputError(f"{name} must be a list of one or more numbers, but it is {shape}")
    require_count(name, array, MAX_EIGENVALUES)
    if array.dtype == object:
        for value in array:
            check_parameter(name, value, domain)
    else:
        array = FLOATS.argument(name, array, domain)
    array.flags.writeable = False
    return array


def eigenvalue_list(name: str, values: Any) -> Any:
    eigenvalues = parameter_list(name, values, SIZE)
    if kind_of(eigenvalues) != Kind.SYMPY:
        check_parameter(f"the largest value in {name}", eigenvalues.max(), SCALE)
    return eigenvalues


def weight_list(weights: Any, of: str, count: int) -> Any:
    weights = parameter_list("weights", np.ones(count) if weights is None else weights, SIZE)
    if len(weights) != count:
        raise InputError(f"weights has {len(weights)} entries, but {of} has {count}")
    if not (weights != 0).any():
        raise InputError("weights must not all be zero")
    if kind_of(weights) != Kind.SYMPY:
        check_parameter("the largest of the weights", weights.max(), POSITIVE)
    return weights
