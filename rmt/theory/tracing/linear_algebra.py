"""Matrix products, inverses and reductions of traced values."""

from dataclasses import replace
from fractions import Fraction
from typing import Any

from rmt.theory.cavity import program
from rmt.theory.cavity.expression import ZERO, total
from rmt.theory.cavity.program import Inverse, LogDeterminant, Origin, Slope
from rmt.theory.cavity.rules import SINGULAR
from rmt.theory.tracing.arithmetic import multiply
from rmt.theory.tracing.functions import diagonal_entries, is_diagonal
from rmt.theory.tracing.indexing import selected
from rmt.theory.tracing.recorder import Recorder, refusal, users_line
from rmt.theory.tracing.values import (
    UNIT,
    Entries,
    Identity,
    Matrix,
    Products,
    Value,
    Vector,
    as_matrix,
    as_vector,
    common_space,
    diagonal,
    is_scalar,
)


def transpose(recorder: Recorder, x: Value) -> Value:
    if isinstance(x, Matrix):
        return Matrix(program.transposed(x.value), x.order, x.columns, x.rows)
    if isinstance(x, Entries) and x.layout != "flat":
        return replace(x, layout="row" if x.layout == "column" else "column")
    return x


def matmul(recorder: Recorder, a: Value, b: Value) -> Value:
    if is_scalar(a) or is_scalar(b):
        raise refusal("@ takes vectors and matrices, not a scalar")
    if not isinstance(a, Matrix | Identity):
        if isinstance(b, Matrix | Identity):
            return matmul(recorder, transpose(recorder, b), a)
        products: Any = multiply(recorder, a, b)
        return summed(recorder, products)
    a = as_matrix(recorder, a)
    if not isinstance(b, Matrix | Identity):
        b = as_vector(recorder, b, a.columns)
        return Vector(program.applied(a.value, b.value), a.order + b.order, a.rows)
    b = as_matrix(recorder, b)
    common_space(recorder, a.columns, b.rows)
    return Matrix(program.matrix_product(a.value, b.value), a.order + b.order, a.rows, b.columns)


def square(recorder: Recorder, x: Value) -> Matrix:
    x = as_matrix(recorder, x)
    common_space(recorder, x.rows, x.columns)
    return x


def _inverse_node(recorder: Recorder, x: Matrix) -> Inverse:
    if not x.value:
        raise refusal(SINGULAR)
    if is_diagonal(x) and (entries := diagonal_entries(recorder, x, "").value):
        recorder.require_finite(entries**-1, SINGULAR, x.rows)
    node = recorder.graph.node(Inverse, x.value, x.rows)
    recorder.lines.setdefault(node, users_line())
    return node


def inv(recorder: Recorder, x: Value) -> Matrix:
    x = square(recorder, x)
    return Matrix(program.as_matrix(_inverse_node(recorder, x)), -x.order, x.rows, x.rows)


def pinv(recorder: Recorder, x: Value) -> Value:
    """Of a matrix of full rank."""
    x = as_matrix(recorder, x)
    adjoint, excess = transpose(recorder, x), recorder.sign(x.rows.length - x.columns.length)
    if excess > 0:
        return matmul(recorder, inv(recorder, matmul(recorder, adjoint, x)), adjoint)
    if excess == 0 and x.rows.resolved() == x.columns.resolved():
        return inv(recorder, x)
    return matmul(recorder, adjoint, inv(recorder, matmul(recorder, x, adjoint)))


def log_determinant(recorder: Recorder, x: Value) -> Entries:
    x = square(recorder, x)
    value = recorder.graph.node(LogDeterminant, _inverse_node(recorder, x)).expression
    return Entries(value + recorder.log_n.expression * x.rows.length * Fraction(x.order), 1)


def trace(recorder: Recorder, x: Value) -> Entries:
    x = square(recorder, x)
    return Entries(program.trace_of(recorder.graph, x.value, x.rows), x.order + 1)


def diag(recorder: Recorder, x: Value) -> Value:
    """A matrix's diagonal tends to a function of the profiles."""
    if isinstance(x, Entries) and x.space and x.layout == "flat":
        return diagonal(recorder, x, x.space)
    if isinstance(x, Vector | Products):
        raise refusal("a diagonal of random entries has no limit by these rules; use a Profile")
    x = square(recorder, x)
    if is_diagonal(x):
        return diagonal_entries(recorder, x, "")
    probe = program.source(recorder.graph, x.rows, Origin.PROBE)
    image = program.applied(x.value, probe)
    value = recorder.graph.node(Slope, image, probe[0][0]).expression if image else ZERO
    return Entries(value, x.order, x.rows)


def summed(recorder: Recorder, x: Entries | Vector | Products) -> Entries:
    if isinstance(x, Entries):
        if x.space is None:
            return x
        number, varying = x.value.split()
        if part := selected(recorder, replace(x, value=varying)):
            return Entries(number * part.length, x.order + 1)
        x = replace(x, layout="flat")
    assert x.space is not None
    if isinstance(x, Products):
        pairs = x.value
    else:
        pairs = ((as_vector(recorder, x, x.space).value, as_vector(recorder, UNIT, x.space).value),)
    return Entries(total(program.inner(a, b) for a, b in pairs), x.order + 1)
