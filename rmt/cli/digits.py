"""`--digits`: exact inputs into mpmath, and its results into text."""

from contextlib import AbstractContextManager
from dataclasses import fields, replace
from fractions import Fraction
from typing import Any

import click
import numpy as np

from rmt._common.output import Table
from rmt.cli.numbers import Exact, Point
from rmt.theory import Law

MAX_DIGITS = 1000
GUARD_DIGITS = 10

# Sizes come first. A ratio stays exact where it can, since rounding it could make a tiny atom.
_ROUNDED_FIRST = ("scale", "variance", "noise_sd", "eigenvalues", "population", "ratio", "a")

digits_option = click.option(
    "--digits", type=click.IntRange(1, MAX_DIGITS), help="Compute this many digits."
)


def working_digits(digits: int) -> AbstractContextManager:
    from rmt.theory.arithmetic import precision

    return precision.working_digits(digits + GUARD_DIGITS)


def precise(value: Exact | Point) -> Any:
    from rmt.theory.arithmetic.precision import current_context

    mp = current_context()
    if isinstance(value, Point):
        return mp.mpc(*map(precise, value)) if value.imag else precise(value.real)
    return mp.fdiv(*(value.as_integer_ratio() if isinstance(value, Fraction) else (value, 1)))


def precise_law(law: Any) -> Law:
    """The law with one parameter in mpmath, which then also computes its edges and moments."""
    own = {field.name: getattr(law, field.name) for field in fields(law)}
    name = next(
        name for name in _ROUNDED_FIRST if isinstance(own.get(name), np.ndarray | Exact | int)
    )
    value = own[name]
    rounded = [precise(item) for item in value.tolist()] if np.ndim(value) else precise(value)
    return replace(law, **{name: rounded})


def in_digits(table: Table, digits: int) -> list[dict[str, Any]]:
    """The table with its numbers as text."""
    return [
        {k: v if isinstance(v, str | bool) else as_text(k, v, digits) for k, v in row.items()}
        for row in table
    ]


def as_text(name: str, value: Any, digits: int) -> str | float:
    """Text, since a JSON reader would round a number to 17 digits."""
    import mpmath

    if not mpmath.isfinite(value):
        return float(value)
    if isinstance(value, float):
        raise click.UsageError(f"{name} is computed in float64 here, so leave out --digits")
    return mpmath.nstr(value, digits)
