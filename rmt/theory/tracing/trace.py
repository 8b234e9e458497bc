"""One call of a user's function on stand-ins, and the limits that it gives."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from rmt.errors import InputError
from rmt.theory.cavity.expression import ZERO, Derivative, Expression, Symbol
from rmt.theory.cavity.gradient import scaled_variance
from rmt.theory.cavity.limits import Limits
from rmt.theory.cavity.program import ProfileSymbol
from rmt.theory.cavity.rules import Guard, derive
from rmt.theory.cavity.setting import Setting
from rmt.theory.cavity.spaces import Space
from rmt.theory.tracing.arrays import Traced, value_of
from rmt.theory.tracing.functions import order_name
from rmt.theory.tracing.namespace import Generator, Namespace
from rmt.theory.tracing.recorder import Diverges, Recorder, line_of
from rmt.theory.tracing.values import Entries, Identity, Matrix, Value, is_scalar

MAX_BRANCHES = 1000


@dataclass
class Trace:
    """`results` has the key None unless the function returned a dict. `line` starts errors."""

    recorder: Recorder
    results: dict[Any, Value]
    line: str

    @cached_property
    def scalars(self) -> list[Expression]:
        return [self._scalar(name, value) for name, value in self.results.items()]

    @cached_property
    def limits(self) -> Limits:
        return self.derive(self.scalars)

    @cached_property
    def scaled_variances(self) -> Limits:
        """The limits of N · Var."""
        return self.derive(list(map(scaled_variance, self.scalars)), self.recorder.kinks)

    def derive(self, values: list[Expression], guards: list[Guard] | None = None) -> Limits:
        recorder = self.recorder
        everything = [*recorder.guards.values(), *(guards or [])]
        # Once it is known to cancel, log N may be any number.
        return derive(values, everything, recorder.lines, recorder.fixed | {recorder.log_n: ZERO})

    def _scalar(self, name: Any, x: Value) -> Expression:
        what = self.line + ("the result" if name is None else f"the result {name!r}")
        if isinstance(x, Matrix | Identity):
            raise InputError(f"{what} is a matrix: ask for its law(), or return a trace over N")
        if not (isinstance(x, Entries) and is_scalar(x)):
            raise InputError(f"{what} is a vector: return a scalar, such as its mean square")
        if x.order not in (0, -math.inf):
            size = order_name(abs(x.order))
            trend, remedy = ("grows", "divide") if x.order > 0 else ("vanishes", "multiply")
            if not self.derive([x.value]).expressions[0]:
                raise InputError(
                    f"{what} has terms of order {order_name(x.order)} that cancel or average out, "
                    f"and what is left has no limit by these rules; {remedy} by {size}, and see "
                    "sd() for its fluctuations"
                )
            raise InputError(f"{what} {trend} like {order_name(x.order)}; {remedy} it by {size}")
        if Derivative(self.recorder.log_n)(x.value):
            raise InputError(f"{what} grows like log N; scale each logarithm's argument by N")
        return x.value


def traces(
    function: Callable[..., Any], sizes: list[str], setting: Setting, others: Mapping[str, Any]
) -> Iterator[tuple[Any, Trace]]:
    """A trace for each set of points that take the same branches, after those points' indices.

    `others` are the arguments that are passed as they are.
    """
    pending: list[Any] = [np.arange(setting.shape[0]) if setting.shape else ()]
    for _ in range(2 * MAX_BRANCHES):
        if not pending:
            return
        points = pending.pop()
        try:
            yield points, _trace(function, sizes, setting.at(points), others)
        except Diverges as branch:
            pending += [points[~branch.is_first], points[branch.is_first]]
    raise InputError(f"the points take more than {MAX_BRANCHES:,} paths through the function")


def _trace(
    function: Callable[..., Any], sizes: list[str], setting: Setting, others: Mapping[str, Any]
) -> Trace:
    recorder = Recorder(sizes, setting)
    graph, axes, xp = recorder.graph, recorder.axes, Namespace(recorder)
    given = {name: Entries(axis.length, 1) for name, axis in axes.items()}
    for name in setting.values:
        if name not in axes:
            given[name] = Entries(graph.node(Symbol, name, False).expression)
    for name, profile in setting.profiles.items():
        given[name] = Entries(
            graph.node(ProfileSymbol, name).expression, 0, Space(axes[profile.size])
        )
    result = function(xp, Generator(xp), **others, **{k: xp.traced(v) for k, v in given.items()})

    code = getattr(function, "__code__", None)
    last = code and max((line for _, _, line in code.co_lines() if line), default=None)
    line = line_of(code.co_filename, last) if code else ""
    results = result if isinstance(result, Mapping) else {None: result}
    if not results or not all(isinstance(x, Traced | int | float) for x in results.values()):
        raise InputError(f"{line}an experiment returns a scalar, a dict of scalars or a matrix")
    return Trace(recorder, {name: value_of(x) for name, x in results.items()}, line)
