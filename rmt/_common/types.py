"""The types of public signatures.

A function that works in all three arithmetics has these overloads, in this order::

    Real -> float,  Reals -> Floats,  Precise -> Mpf,  Scalar -> Expr,  Numbers -> Any

A law's type does not record its arithmetic, so the overloads go by the other arguments.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, Protocol

import numpy as np

# Unlike a bare union, such an alias keeps its short name in help().
from typing_extensions import TypeAliasType

if TYPE_CHECKING:
    import mpmath
    import sympy


# To mypy the classes of mpmath and sympy are `Any`, which would admit text. These protocols do not.
class MpmathNumber(Protocol):
    @property
    def _mpf_(self) -> Any: ...


class SympyNumber(Protocol):
    @property
    def free_symbols(self) -> Any: ...


class Ratio(Protocol):
    """Such as a `fractions.Fraction`."""

    @property
    def denominator(self) -> int: ...


class Array(Protocol):
    """A numpy array, or a column or table of pandas or polars."""

    def __array__(self) -> Any: ...
    def __len__(self) -> int: ...


# Arguments in float64: one number, an array of them, and either.
Real = TypeAliasType("Real", float | np.floating[Any] | np.integer[Any])
RealArray = TypeAliasType("RealArray", Array | Sequence[Real | Array | Sequence[Real]])
Reals = TypeAliasType("Reals", Real | RealArray)

# Arguments in any arithmetic: one float or mpmath number, any one number, an array, and either.
Precise = TypeAliasType("Precise", Real | MpmathNumber)
Scalar = TypeAliasType("Scalar", Precise | SympyNumber | Ratio)
NumberArray = TypeAliasType("NumberArray", Array | Sequence[Scalar | Array | Sequence[Scalar]])
Numbers = TypeAliasType("Numbers", Scalar | NumberArray)

# Results. A `Value` is a number or an array in the arithmetic of the arguments.
Mpf = TypeAliasType("Mpf", "mpmath.mpf")
Expr = TypeAliasType("Expr", "sympy.Expr")
Value = TypeAliasType("Value", Any)

Seed = TypeAliasType("Seed", "int | np.integer[Any] | np.random.Generator | None")

Estimator = Literal["naive", "zprior", "debiased", "oracle", "debiased_oracle"]
