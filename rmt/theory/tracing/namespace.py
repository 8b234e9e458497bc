"""The `xp` that a traced function receives: it finds the rule for each call."""

import inspect
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from rmt._common.checks import require_size
from rmt.theory.cavity.entrywise import call
from rmt.theory.cavity.expression import Expression, constant
from rmt.theory.cavity.program import MAX_PRODUCTS
from rmt.theory.tracing import (
    arithmetic,
    block_inverses,
    blocks,
    composites,
    functions,
    low_rank,
    reductions,
    subscripts,
)
from rmt.theory.tracing import linear_algebra as algebra
from rmt.theory.tracing.arrays import Blocks, Content, Hadamard, LowRank, Traced
from rmt.theory.tracing.recorder import Dropped, Recorder, refusal
from rmt.theory.tracing.values import NOTHING, Entries, Identity, Matrix, Value, Vector, number

MAX_OPERATIONS = 100_000

_COMPARISONS = {
    "less": operator.lt,
    "less_equal": operator.le,
    "greater": operator.gt,
    "greater_equal": operator.ge,
    "equal": operator.eq,
    "not_equal": operator.ne,
}
# By numpy's name: functions of a recorder and values.
_ENTRYWISE: dict[str, Callable[..., Any]] = {
    "add": arithmetic.add,
    "multiply": arithmetic.multiply,
    "power": functions.power,
    "log": functions.log,
    "absolute": functions.absolute,
    "maximum": functions.maximum,
    "minimum": functions.minimum,
    "where": functions.where,
    "floor": functions.whole,
    "round": functions.nearest,
    **{name: functions.applying(name) for name in ("exp", "sin", "cos", "tanh", "arctan", "erf")},
    **{name: functions.comparison(holds) for name, holds in _COMPARISONS.items()},
}
# For plain values, and for arrays in parts.
_ALGEBRA: dict[str, tuple[Callable[..., Any], Callable[..., Any]]] = {
    "matmul": (algebra.matmul, blocks.matmul),
    "transpose": (algebra.transpose, blocks.transpose),
    "trace": (algebra.trace, blocks.trace),
    "diag": (algebra.diag, blocks.diag),
    "inv": (algebra.inv, block_inverses.inv),
    "log_determinant": (algebra.log_determinant, block_inverses.log_determinant),
}
_PRIMITIVES = _ENTRYWISE | {name: rules[0] for name, rules in _ALGEBRA.items()}
_COMPOSITES = composites.ENTRYWISE | composites.RULES | reductions.RULES | subscripts.RULES
# Of masks alone, these give a mask.
_KEEP_MASKS = {"multiply", "absolute", "maximum", "minimum", "transpose", "diag", "where"}
_SYNONYMS = {
    "abs": "absolute",
    "fabs": "absolute",
    "true_divide": "divide",
    "pow": "power",
    "float_power": "power",
    "remainder": "mod",
    "rint": "round",
    "invert": "bitwise_not",
    "diagonal": "diag",
    "identity": "eye",
    "concat": "concatenate",
    "positive": "copy",
    "empty": "zeros",
    "empty_like": "zeros_like",
    "amax": "max",
    "amin": "min",
}
_TYPES = {"float64": np.float64, "int64": np.int64, "bool_": np.bool_, "newaxis": None}
_MATRICES = (Matrix, Identity, LowRank, Hadamard)


class Namespace:
    """numpy's functions by their names, those of `numpy.linalg` too."""

    def __init__(self, recorder: Recorder) -> None:
        self.recorder, self.linalg, self._operations = recorder, self, 0

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name == "pi":
            return self.traced(Entries(call(self.recorder.graph, "pi")))
        if name in ("r_", "c_"):
            return _Joiner(self.hstack if name == "r_" else self.column_stack)
        if name in ("random", "inf", "nan"):
            raise refusal(f"xp.{name} has no limit here; draw from rng, and keep numbers finite")
        return self.exp(1) if name == "e" else _TYPES.get(name, partial(self.call, name))

    def traced(self, value: Value) -> Traced:
        return Traced(self, Content(value))

    def size_of(self, length: Expression) -> Traced:
        return self.traced(Entries(length, 1) if length else NOTHING)

    def flagged(self, x: Traced, is_boolean: bool) -> Traced:
        if isinstance(x.value, Blocks):
            cells = x.value.cells
            return blocks.assembled(self, x.axes, lambda *i: self.flagged(cells[i], is_boolean))
        return Traced(self, x.content._replace(is_boolean=is_boolean))

    def lifted(self, x: Any) -> Traced:
        """Any argument as an array."""
        if isinstance(x, Traced):
            if x.xp is not self:
                raise refusal("this array is left from an earlier call of the function")
            return x
        if isinstance(x, list | tuple) or (isinstance(x, np.ndarray) and x.ndim):
            if len(x) > blocks.MAX_PARTS:
                raise refusal(blocks.MISMATCH)
            return subscripts.stack(self, x)
        return Traced(self, Content(number(x), isinstance(x, bool | np.bool_)))

    def of(self, primitive: Callable[..., Any], *arrays: Traced) -> Any:
        """Applies a function of the recorder and plain values."""
        recorder, values, dropped = self.recorder, [x.plain for x in arrays], Dropped.NOTHING
        for x in arrays:
            if x.content.dropped is not Dropped.NOTHING:
                dropped |= x.content.dropped
        recorder.dropped = dropped
        result = primitive(recorder, *values)
        if isinstance(result, bool):
            return result
        if isinstance(result, Vector | Matrix):
            require_size("the number of terms in one array", len(result.value), MAX_PRODUCTS)
        return Traced(self, Content(result, False, recorder.dropped))

    def call(self, name: str, /, *args: Any, **options: Any) -> Any:
        self._operations += 1
        if self._operations > MAX_OPERATIONS:
            raise refusal(
                f"the function takes more than {MAX_OPERATIONS:,} steps; shorten its loops"
            )
        self.recorder.note_frame()
        key = _SYNONYMS.get(name, name)
        if (function := _COMPOSITES.get(key) or _PRIMITIVES.get(key)) is None:
            raise refusal(f"{name} is not among the operations whose limit is known")
        try:
            if key not in _COMPOSITES:
                return self.primitive(key, *map(self.lifted, args), **options)
            given = map(self.lifted, args) if key in composites.ENTRYWISE else args
            return function(self, *given, **options)
        except TypeError:
            try:
                inspect.signature(function).bind(self, *args, **options)
            except TypeError as mismatch:
                error = mismatch
            raise refusal(f"{name} is not traced with these arguments: {error}") from None

    def primitive(self, name: str, *arrays: Traced) -> Any:
        values = [x.value for x in arrays]
        kinds = set(map(type, values))
        is_mask = all(x.content.is_boolean for x in arrays[name == "where" :])
        if is_mask and name == "add":
            return self.logical_or(*arrays)
        if is_mask and name == "matmul":
            raise refusal("numpy's product of two masks is a truth value; write (a & b).sum()")
        if Blocks in kinds or _broadcasts(name, values):
            if name in _ALGEBRA:
                return _ALGEBRA[name][1](self, *arrays)
            return blocks.entrywise(self, name, *arrays)
        if (
            not kinds.isdisjoint(_MATRICES)
            and (result := self._on_matrices(name, arrays)) is not None
        ):
            return result
        result = self.of(_PRIMITIVES[name], *arrays)
        if isinstance(result, Traced) and (
            name in _COMPARISONS or (is_mask and name in _KEEP_MASKS)
        ):
            return self.flagged(result, True)
        return result

    def _on_matrices(self, name: str, arrays: Any) -> Traced | None:
        values = [x.value for x in arrays]
        if name == "power" and values[1] == Entries(constant(2)):
            return arrays[0] * arrays[0]
        if name == "multiply" and all(isinstance(x, _MATRICES) for x in values):
            if all(isinstance(x, Matrix | Identity) for x in values) and any(
                map(functions.is_diagonal, values)
            ):
                return self.diag(self.diag(arrays[0]) * self.diag(arrays[1]))
            return reductions.hadamard(self, name, *arrays)
        if any(isinstance(x, Hadamard) for x in values):
            return reductions.hadamard(self, name, *arrays) if len(arrays) == 2 else None
        if name in low_rank.RULES and any(isinstance(x, LowRank) for x in values):
            is_scaling = name != "multiply" or any(isinstance(x, Entries) for x in values)
            return low_rank.RULES[name](self, *arrays) if is_scaling else None
        return None


def _broadcasts(name: str, values: list[Any]) -> bool:
    """Whether a number, a column or a row must be spread over a matrix."""
    layouts = {getattr(x, "layout", "flat") for x in values if getattr(x, "space", None)}
    is_upright = not layouts <= {"flat"}
    if name == "matmul":
        return is_upright
    if name not in ("add", "multiply"):
        return False
    if is_upright and len(layouts) > 1:
        return True
    return name == "add" and sum(isinstance(x, _MATRICES) for x in values) == 1


class _Joiner:
    """`xp.r_` and `xp.c_`."""

    def __init__(self, join: Callable[..., Any]) -> None:
        self._join = join

    def __getitem__(self, arrays: Any) -> Any:
        return self._join(arrays if isinstance(arrays, tuple) else [arrays])
