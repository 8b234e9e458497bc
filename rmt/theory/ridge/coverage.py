"""The coverage of a normal interval, in any arithmetic."""

from typing import Any

from rmt.theory.arithmetic.base import Arithmetic, Kind, Number

LEVEL_PERCENT = 95


def coverage(ops: Arithmetic, bias: Number, sd: Number, claimed_sd: Number) -> Number:
    """The chance that an estimate ± 1.96 `claimed_sd` holds the truth."""
    special = _special_functions(ops)
    reach = special.erfinv(ops.number(LEVEL_PERCENT) / 100) * claimed_sd / sd
    offset = abs(bias) if ops.kind != Kind.SYMPY else bias
    offset = offset / (ops.sqrt(ops.number(2)) * sd)
    return (special.erfc(offset - reach) - special.erfc(offset + reach)) / 2


def _special_functions(ops: Any) -> Any:
    if ops.kind == Kind.SYMPY:
        return ops.special
    if ops.kind == Kind.MPMATH:
        return ops.mp
    from scipy import special

    return special
