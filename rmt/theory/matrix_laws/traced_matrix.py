"""The matrix that an experiment returns: checked, measured, and given its resolvent."""

import math
from functools import cached_property
from typing import Any

from rmt.errors import InputError
from rmt.theory.arithmetic.base import Kind
from rmt.theory.cavity import program
from rmt.theory.cavity.expression import ONE, ZERO, Expression, Symbol, total
from rmt.theory.cavity.graph import reachable
from rmt.theory.cavity.numerical import evaluate
from rmt.theory.cavity.rules import resolvent_of
from rmt.theory.matrix_laws.equations import Equations
from rmt.theory.tracing.arguments import Arguments
from rmt.theory.tracing.functions import order_name
from rmt.theory.tracing.values import Identity, Matrix, as_matrix, common_space

# More digits than a float holds, so that constants reach the equations correctly rounded.
_DIGITS = 17
# Parameters that are equal but for their rounding leave this much of ‖M − Mᵀ‖²/‖M‖².
_ASYMMETRY = 1e-28


class TracedMatrix:
    """`length` is its order over n. `mean` and `variance` are those of its eigenvalues."""

    def __init__(self, arguments: Arguments) -> None:
        if arguments.shape:
            raise InputError("a law needs one value of each size and parameter, not an array")
        if arguments.kind != Kind.FLOAT:
            raise InputError("an experiment's law is float64 only; use float sizes and parameters")
        ((_, self._trace),), self._setting = arguments.traces, arguments.setting
        self._graph, self._what = self._trace.recorder.graph, self._trace.line + "the result"
        matrix = self._square_matrix()
        self._matrix, self._space = matrix.value, matrix.rows

        mean = program.trace_of(self._graph, self._matrix, self._space) / self._space.length
        skew = _less(self._matrix, program.transposed(self._matrix))
        spread = self._mean_square(_less(self._matrix, self._identity(mean)))
        self.length, self.mean, self.variance, asymmetry = self._limits(
            [self._space.length, mean, spread, self._mean_square(skew)]
        )
        if asymmetry > _ASYMMETRY * (self.variance + self.mean**2):
            raise InputError(
                f"{self._what} is not symmetric, so its eigenvalues need not be real; return "
                "M @ M.T for its squared singular values, or (M + M.T) / 2"
            )
        self._require_order_one(matrix)

    @cached_property
    def equations(self) -> Equations:
        z = self._graph.node(Symbol, "the spectral parameter", False)
        # A multiple of the identity is taken from z, where it rounds nothing else.
        offset = total(number for word, number in self._matrix if not word.factors)
        shifted = _less(self._matrix, self._identity(offset + z.expression))
        inverse = self._graph.node(program.Inverse, shifted, self._space)
        recorder = self._trace.recorder
        resolvent = resolvent_of(inverse, recorder.fixed | {recorder.log_n: ZERO})
        return Equations(
            resolvent, z, self._limits([offset])[0], self._setting, self.length, _DIGITS
        )

    def _square_matrix(self) -> Matrix:
        result, recorder = self._trace.results.get(None), self._trace.recorder
        if not isinstance(result, Matrix | Identity):
            raise InputError(f"{self._what} must be one symmetric matrix for law(); see limit()")
        matrix = as_matrix(recorder, result)
        try:
            common_space(recorder, matrix.rows, matrix.columns)
        except InputError:
            raise InputError(
                f"{self._what} is not square, on one set of rows; return M @ M.T for its squared "
                "singular values"
            ) from None
        return matrix

    def _require_order_one(self, matrix: Matrix) -> None:
        if matrix.order not in (0, -math.inf):
            if not (self.variance or self.mean):
                raise InputError(
                    f"{self._what} has terms of order {order_name(matrix.order)} that cancel, and "
                    "what is left has no limit by these rules"
                )
            trend, remedy = ("grow", "divide") if matrix.order > 0 else ("vanish", "multiply")
            raise InputError(
                f"{self._what} has eigenvalues that {trend} like {order_name(matrix.order)}; "
                f"{remedy} it by {order_name(abs(matrix.order))}"
            )
        if self._trace.recorder.log_n in reachable(program.parts_of(matrix.value)):
            raise InputError(f"{self._what} holds log N; scale each logarithm's argument by N")

    def _identity(self, number: Expression) -> program.Matrix:
        return program.scaled(program.diagonal(self._graph, ONE), number)

    def _mean_square(self, matrix: program.Matrix) -> Expression:
        probe = program.source(self._graph, self._space, program.Origin.PROBE)
        image = program.applied(matrix, probe)
        return program.inner(image, image) / self._space.length

    def _limits(self, values: list[Expression]) -> list[Any]:
        return list(map(float, evaluate(self._trace.derive(values), self._setting, _DIGITS)))


def _less(a: program.Matrix, b: program.Matrix) -> program.Matrix:
    return program.combined([*a, *program.scaled(b, -ONE)])
