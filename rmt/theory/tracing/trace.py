"""One call of a user's function on stand-ins, and the limits that it gives."""

import math
import re
import traceback
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from rmt._common.checks import require_size
from rmt.errors import InputError
from rmt.theory.cavity.entrywise import Call
from rmt.theory.cavity.expression import ZERO, Derivative, Expression, Symbol, atoms_in
from rmt.theory.cavity.gradient import scaled_variance
from rmt.theory.cavity.graph import reachable
from rmt.theory.cavity.limits import Limits
from rmt.theory.cavity.program import MAX_PRODUCTS, Measure, Product, ProfileSymbol
from rmt.theory.cavity.rules import Guard, derive
from rmt.theory.cavity.setting import Setting
from rmt.theory.cavity.spaces import Space
from rmt.theory.tracing.arrays import Blocks, LowRank, Traced
from rmt.theory.tracing.draws import Generator
from rmt.theory.tracing.functions import order_name
from rmt.theory.tracing.namespace import Namespace
from rmt.theory.tracing.recorder import Diverges, Recorder, is_users, line_of
from rmt.theory.tracing.values import Entries, Identity, Matrix, Value, is_scalar

MAX_BRANCHES = 1000
_LINE = re.compile(r"[^,]*, line \d+(, `.*`)?: ")
_STEPS = ("sign", "floor")
_HAS_LOG = "changes with log N; scale each logarithm's argument by N"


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
        fixed = recorder.fixed | {recorder.log_n: ZERO}
        try:
            self._check(reachable(atoms_in(values)))
            return derive(values, everything, recorder.lines, fixed)
        except InputError as error:
            raise located(error, self.line) from None

    def _check(self, nodes: list[Any]) -> None:
        """Before the derivation, whose time grows as the cube of the products."""
        factors = [node.factor for node in nodes if isinstance(node, Product)]
        count = sum(getattr(factor, "products", 1) > 0 for factor in factors)
        require_size("the number of products with random matrices", count, MAX_PRODUCTS)
        # No derivative shows a log N inside a random array or a step function.
        opaque = [
            node
            for node in nodes
            if isinstance(node, Measure) or (isinstance(node, Call) and node.name in _STEPS)
        ]
        if self.recorder.log_n in reachable(opaque):
            raise InputError(f"the result {_HAS_LOG}")

    def _scalar(self, name: Any, x: Value) -> Expression:
        what = self.line + ("the result" if name is None else f"the result {name!r}")
        if isinstance(x, Matrix | Identity):
            raise InputError(f"{what} is a matrix: ask for its law(), or return a trace over N")
        if not (isinstance(x, Entries) and is_scalar(x)):
            raise InputError(f"{what} is a vector: return a scalar, such as its mean square")
        if x.order <= 0 and Derivative(self.recorder.log_n)(x.value):
            raise InputError(f"{what} {_HAS_LOG}")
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
    try:
        result = function(
            xp, Generator(xp), **others, **{k: xp.traced(v) for k, v in given.items()}
        )
    except InputError as error:
        frames = [pair for pair in traceback.walk_tb(error.__traceback__) if is_users(pair[0])]
        lines = [line_of(frame.f_code.co_filename, number) for frame, number in frames]
        raise located(error, lines[-1] if lines else "") from None
    frame, recorder.frame = recorder.frame, None
    line = line_of(frame.f_code.co_filename, frame.f_lineno) if frame else ""
    results = result if isinstance(result, Mapping) else {None: result}
    if not results or not all(isinstance(x, Traced | Real) for x in results.values()):
        raise InputError(f"{line}an experiment returns a scalar, a dict of scalars or a matrix")
    try:
        return Trace(recorder, {name: _result(xp.lifted(x)) for name, x in results.items()}, line)
    except InputError as error:
        raise InputError(line + _LINE.sub("", str(error))) from None


def _result(x: Traced) -> Value:
    if isinstance(x.value, Blocks):
        raise InputError("the result is an array in parts: return its entries as a dict of scalars")
    # A term of finite rank does not change a spectrum's limit.
    return x.value.base.plain if isinstance(x.value, LowRank) else x.plain


def located(error: InputError, line: str) -> InputError:
    return error if _LINE.match(str(error)) else type(error)(line + str(error))
