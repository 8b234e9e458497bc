"""Sums and entrywise products of traced values, with numpy's broadcasting."""

from dataclasses import replace

from rmt.theory.cavity import program
from rmt.theory.cavity.expression import ONE, Expression, total
from rmt.theory.tracing.recorder import Recorder, refusal
from rmt.theory.tracing.values import (
    NOT_LINEAR,
    UNIT,
    Entries,
    Identity,
    Matrix,
    Order,
    Products,
    Value,
    Vector,
    as_matrix,
    as_vector,
    common_space,
    diagonal,
    leading,
)


def broadcast(recorder: Recorder, value: Expression, order: Order, *inputs: Entries) -> Entries:
    """An entrywise result, in the shape that its inputs give it."""
    profiles = [x for x in inputs if x.space]
    if not profiles:
        return Entries(value, order)
    for other in profiles[1:]:
        if (other.layout == "column") != (profiles[0].layout == "column"):
            raise refusal(
                "a column and a row of profiles make no matrix here; scale X by each in turn"
            )
        common_space(recorder, profiles[0].space, other.space)  # type: ignore[arg-type]
    return replace(max(profiles, key=lambda x: x.layout != "flat"), value=value, order=order)


def add(recorder: Recorder, a: Value, b: Value) -> Value:
    if isinstance(a, Entries) and isinstance(b, Entries):
        kept = leading(recorder, a, b)
        return broadcast(recorder, total(x.value for x in kept), kept[0].order, a, b)
    if isinstance(a, Identity) and isinstance(b, Identity) and a.length == b.length:
        kept = leading(recorder, a, b)
        return Identity(total(x.value for x in kept), kept[0].order, a.length)
    if isinstance(a, Matrix | Identity) or isinstance(b, Matrix | Identity):
        return _add_matrices(recorder, a, b)
    space = next(x.space for x in (a, b) if isinstance(x, Vector | Products))
    if isinstance(a, Products) or isinstance(b, Products):
        terms = [
            x if isinstance(x, Products) else _times(recorder, as_vector(recorder, x, space), UNIT)
            for x in (a, b)
        ]
        common_space(recorder, terms[0].space, terms[1].space)
        kept = leading(recorder, *terms)
        return Products(tuple(pair for x in kept for pair in x.value), kept[0].order, space)
    kept = leading(recorder, as_vector(recorder, a, space), as_vector(recorder, b, space))
    return Vector(program.combined(pair for x in kept for pair in x.value), kept[0].order, space)


def _add_matrices(recorder: Recorder, a: Value, b: Value) -> Value:
    a, b = as_matrix(recorder, a), as_matrix(recorder, b)
    rows, columns = (
        common_space(recorder, a.rows, b.rows),
        common_space(recorder, a.columns, b.columns),
    )
    kept = leading(recorder, a, b)
    return Matrix(
        program.combined(pair for x in kept for pair in x.value), kept[0].order, rows, columns
    )


def negative(recorder: Recorder, x: Value) -> Value:
    return multiply(recorder, Entries(-ONE), x)


def subtract(recorder: Recorder, a: Value, b: Value) -> Value:
    return add(recorder, a, negative(recorder, b))


def multiply(recorder: Recorder, a: Value, b: Value) -> Value:
    if isinstance(b, Entries) and not isinstance(a, Entries):
        a, b = b, a
    order = a.order + b.order
    if isinstance(a, Vector) and isinstance(b, Vector):
        return _times(recorder, a, b)
    if not isinstance(a, Entries):
        raise refusal(NOT_LINEAR)
    if isinstance(b, Entries):
        return broadcast(recorder, a.value * b.value, order, a, b)
    if isinstance(b, Identity) and a.space is None:
        return Identity(a.value * b.value, order, b.length)
    if isinstance(b, Matrix | Identity):
        return _scaled_matrix(recorder, a, as_matrix(recorder, b))
    if a.layout != "flat":
        raise refusal("a column or row of a profile multiplies a matrix, not a vector")
    space = common_space(recorder, b.space, a.space or b.space)
    if isinstance(b, Vector):
        return Vector(program.scaled(b.value, a.value), order, space)
    return Products(tuple((program.scaled(u, a.value), v) for u, v in b.value), order, space)


def _times(recorder: Recorder, a: Vector, b: Value) -> Products:
    b = as_vector(recorder, b, a.space)
    return Products(((a.value, b.value),), a.order + b.order, a.space)


def _scaled_matrix(recorder: Recorder, a: Entries, b: Matrix) -> Matrix:
    if a.space is None:
        value = program.scaled(b.value, a.value)
    else:
        is_column = a.layout == "column"
        space = common_space(recorder, b.rows if is_column else b.columns, a.space)
        factors = [diagonal(recorder, a, space).value, b.value]
        value = program.matrix_product(*(factors if is_column else factors[::-1]))
    return replace(b, value=value, order=a.order + b.order)
