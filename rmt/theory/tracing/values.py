"""What a traced array can be. Each is N^order times something of order one."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from numbers import Real
from typing import Any, Literal

import numpy as np

from rmt._common.checks import shown
from rmt._common.profiles import rational
from rmt.theory.cavity import program
from rmt.theory.cavity.expression import ONE, ZERO, Expression, constant
from rmt.theory.cavity.program import Origin
from rmt.theory.cavity.spaces import WHOLE, Axis, Space, mask_of
from rmt.theory.tracing.recorder import Dropped, Recorder, refusal

# Only a literal zero has the order −∞. A difference that cancels keeps its terms' order, since
# terms of a lower one may have been dropped from it.
Order = Fraction | int | float
HALF = Fraction(1, 2)


@dataclass(frozen=True)
class Entries:
    """A scalar or, on a `space`, a function of profiles. A "column" or "row" has a second axis."""

    value: Expression
    order: Order = 0
    space: Space | None = None
    layout: Literal["flat", "column", "row"] = "flat"


@dataclass(frozen=True)
class Vector:
    """`order` is that of an entry."""

    value: program.Vector
    order: Order
    space: Space


@dataclass(frozen=True)
class Products:
    """A sum of entrywise products of two vectors, which may be weighted and summed."""

    value: tuple[tuple[program.Vector, program.Vector], ...]
    order: Order
    space: Space


@dataclass(frozen=True)
class Matrix:
    """`order` is that of the largest singular value."""

    value: program.Matrix
    order: Order
    rows: Space
    columns: Space


@dataclass(frozen=True)
class Identity:
    """A multiple of `eye`, which fits any space of its length."""

    value: Expression
    order: Order
    length: Expression


Value = Entries | Vector | Products | Matrix | Identity
NOTHING = Entries(ZERO, -math.inf)
UNIT = Entries(ONE)


def is_scalar(x: Value) -> bool:
    return isinstance(x, Entries) and x.space is None


def number(given: Any) -> Entries:
    if isinstance(given, np.ndarray) and not given.ndim:
        given = given.item()
    if isinstance(given, int) or (isinstance(given, Real | np.bool_) and math.isfinite(given)):
        return Entries(constant(rational(given + 0))) if given else NOTHING
    raise refusal(f"{shown(given)} is not a finite real number or an array of the experiment")


def leading(recorder: Recorder, a: Any, b: Any) -> list[Any]:
    """Of two terms of a sum, those that count in the limit."""
    if a.order == b.order:
        return [a, b]
    recorder.drop(Dropped.TERM, abs(a.order - b.order))
    return [a if a.order > b.order else b]


def length_of(recorder: Recorder, size: Value) -> Expression:
    if not (isinstance(size, Entries) and size.space is None and size.order == 1):
        raise refusal(
            "a dimension must be one of the sizes or a multiple of them, such as N or N // 2, "
            "or a small fixed number"
        )
    is_computed = all(size.value != axis.length for axis in recorder.axes.values())
    if is_computed and recorder.sign(size.value) <= 0:
        raise refusal("this dimension is not positive")
    return size.value


def space_of(recorder: Recorder, length: Expression) -> Space:
    for axis in recorder.axes.values():
        if axis.length == length:
            return Space(axis)
    return Space(Axis(length))


def common_space(recorder: Recorder, a: Space, b: Space) -> Space:
    """Where two arrays meet. An axis of a computed length becomes the other's alias."""
    first, second = a.resolved(), b.resolved()
    if first == second:
        return a
    lengths = [recorder.with_numbers(space.length) for space in (first, second)]
    if lengths[0] - lengths[1]:
        raise refusal(f"the sizes do not match: {size_name(first)} against {size_name(second)}")
    for free, other in ((first, second), (second, first)):
        fits = other.intervals == WHOLE or not free.axis.is_sliced
        if not free.axis.name and free.intervals == WHOLE and fits and free.axis is not other.axis:
            other.axis.is_sliced |= free.axis.is_sliced
            free.axis.alias = other
            return a
    raise refusal(
        "these arrays are equally long but hold different rows, whose pairing has no limit here; "
        "draw each part as an array of its own"
    )


def size_name(space: Space) -> str:
    def term_name(term: Expression) -> str:
        names = [getattr(atom, "name", "(…)") + f"^{k}" * (k != 1) for atom, k in term.factors]
        return "·".join([str(term.coefficient)] * (term.coefficient != 1) + names)

    return " + ".join(map(term_name, space.length.terms())).replace("+ -", "- ")


def as_vector(recorder: Recorder, x: Value, space: Space) -> Vector:
    """A scalar or a profile is a multiple of the vector of ones."""
    if isinstance(x, Vector):
        return replace(x, space=common_space(recorder, x.space, space))
    if isinstance(x, Products):
        raise refusal(NOT_LINEAR)
    if not isinstance(x, Entries) or x.layout != "flat":
        raise refusal("a vector is needed here, not a matrix")
    space = common_space(recorder, x.space or space, space)
    ones = program.source(recorder.graph, space, Origin.ONES)
    return Vector(program.scaled(ones, x.value), x.order, space)


def as_matrix(recorder: Recorder, x: Value) -> Matrix:
    if isinstance(x, Identity):
        return diagonal(recorder, Entries(x.value, x.order), space_of(recorder, x.length))
    if not isinstance(x, Matrix):
        raise refusal("a matrix is needed here")
    return x


def diagonal(recorder: Recorder, x: Entries, space: Space) -> Matrix:
    entries = x.value * mask_of(recorder.graph, space)
    return Matrix(program.diagonal(recorder.graph, entries), x.order, space, space)


NOT_LINEAR = (
    "this is an entrywise function of a random array, which has no limit by these rules; they "
    "allow sums, matrix products and inverses, and the sum or mean of a product of two vectors"
)
