"""The `xp` and `rng` that a traced function receives."""

import inspect
import math
import operator
from collections.abc import Callable
from functools import partial, reduce
from typing import Any, NamedTuple

from rmt.theory.cavity import program
from rmt.theory.cavity.entrywise import call
from rmt.theory.cavity.expression import ONE
from rmt.theory.cavity.program import Gaussian, Origin
from rmt.theory.tracing import arithmetic, functions, indexing
from rmt.theory.tracing import linear_algebra as algebra
from rmt.theory.tracing.arrays import Traced, value_of
from rmt.theory.tracing.recorder import Recorder, refusal
from rmt.theory.tracing.values import (
    HALF,
    UNIT,
    Entries,
    Identity,
    Matrix,
    Value,
    Vector,
    diagonal,
    length_of,
    space_of,
)

# By numpy's name: functions of a recorder and values.
PRIMITIVES: dict[str, Callable[..., Any]] = {
    "add": arithmetic.add,
    "subtract": arithmetic.subtract,
    "multiply": arithmetic.multiply,
    "negative": arithmetic.negative,
    "divide": functions.divide,
    "floor_divide": functions.floor_divide,
    "power": functions.power,
    "sqrt": functions.sqrt,
    "log": functions.log,
    "absolute": functions.absolute,
    "maximum": functions.maximum,
    "minimum": functions.minimum,
    "where": functions.where,
    "floor": functions.whole,
    "round": functions.nearest,
    **{name: functions.applying(name) for name in ("exp", "sin", "cos", "tanh", "arctan", "erf")},
    "less": functions.comparison(operator.lt),
    "less_equal": functions.comparison(operator.le),
    "greater": functions.comparison(operator.gt),
    "greater_equal": functions.comparison(operator.ge),
    "equal": functions.comparison(operator.eq),
    "not_equal": functions.comparison(operator.ne),
    "matmul": algebra.matmul,
    "dot": algebra.dot,
    "transpose": algebra.transpose,
    "trace": algebra.trace,
    "diag": algebra.diag,
    "inv": algebra.inv,
    "pinv": algebra.pinv,
    "solve": algebra.solve,
}
# Functions of the namespace and the user's arguments, written in the primitives.
COMPOSITES: dict[str, Callable[..., Any]] = {
    "square": lambda xp, x: x**2,
    "reciprocal": lambda xp, x: 1 / x,
    "cbrt": lambda xp, x: x * xp.where(x == 0, 0, abs(x) ** (-2 / 3)),
    "exp2": lambda xp, x: 2**x,
    "expm1": lambda xp, x: xp.exp(x) - 1,
    "log1p": lambda xp, x: xp.log(1 + x),
    "log2": lambda xp, x: xp.log(x) / xp.log(2),
    "log10": lambda xp, x: xp.log(x) / xp.log(10),
    "tan": lambda xp, x: xp.sin(x) / xp.cos(x),
    "sinh": lambda xp, x: (xp.exp(x) - xp.exp(-x)) / 2,
    "cosh": lambda xp, x: (xp.exp(x) + xp.exp(-x)) / 2,
    "arcsin": lambda xp, x: 2 * xp.arctan(x / (1 + xp.sqrt(1 - x**2))),
    "arccos": lambda xp, x: xp.pi / 2 - xp.arcsin(x),
    "arcsinh": lambda xp, x: xp.log(x + xp.sqrt(x**2 + 1)),
    "arccosh": lambda xp, x: xp.log(x + xp.sqrt(x**2 - 1)),
    "arctanh": lambda xp, x: xp.log((1 + x) / (1 - x)) / 2,
    "expit": lambda xp, x: 1 / (1 + xp.exp(-x)),
    "hypot": lambda xp, x, y: xp.sqrt(x**2 + y**2),
    "logaddexp": lambda xp, x, y: xp.log(xp.exp(x) + xp.exp(y)),
    "sign": lambda xp, x: 1 * (x > 0) - 1 * (x < 0),
    "ceil": lambda xp, x: -xp.floor(-x),
    "mod": lambda xp, x, y: x - y * (x // y),
    "clip": lambda xp, x, a_min=None, a_max=None: _clipped(xp, x, a_min, a_max),
    "logical_not": lambda xp, x: 1 - x,
    "logical_and": lambda xp, x, y: x * y,
    "logical_or": lambda xp, x, y: x + y - x * y,
    "inner": lambda xp, a, b: xp.dot(a, b.T),
    "multi_dot": lambda xp, arrays: reduce(operator.matmul, arrays),
    "matrix_power": lambda xp, a, n: _matrix_power(xp, a, operator.index(n)),
    "lstsq": lambda xp, a, b, rcond=None: (xp.pinv(a) @ b, *[Unavailable("lstsq's extras")] * 3),
    "slogdet": lambda xp, a: SlogdetResult(
        Unavailable("a determinant's sign"), xp.of(algebra.log_determinant, a)
    ),
    "norm": lambda xp, x, ord=None: xp.of(partial(algebra.norm, kind=ord), x),
    "sum": lambda xp, a, axis=None: xp.reduced(algebra.summed, a, axis),
    "mean": lambda xp, a, axis=None: xp.reduced(algebra.mean, a, axis),
    "average": lambda xp, a, weights=None: (
        xp.mean(a) if weights is None else a @ weights / weights.sum()
    ),
    "var": lambda xp, a, ddof=0: xp.mean((a - xp.mean(a)) ** 2),
    "std": lambda xp, a, ddof=0: xp.sqrt(xp.var(a)),
    "asarray": lambda xp, a, dtype=None: _converted(xp, a, dtype),
    "eye": lambda xp, N, dtype=None: xp.of(lambda r, n: Identity(ONE, 0, length_of(r, n)), N),
    "full": lambda xp, shape, fill_value, dtype=None: xp.filled(shape, fill_value),
    "ones": lambda xp, shape, dtype=None: xp.filled(shape, 1),
    "zeros": lambda xp, shape, dtype=None: xp.filled(shape, 0),
    "ones_like": lambda xp, a, dtype=None: xp.filled(a.shape, 1),
    "zeros_like": lambda xp, a, dtype=None: 0 * a,
    "concatenate": lambda xp, arrays, axis=0: xp.of(
        lambda recorder, *parts: indexing.concatenated(recorder, list(parts), axis), *arrays
    ),
    "vstack": lambda xp, arrays: xp.concatenate(_matrices(arrays)),
    "hstack": lambda xp, arrays: xp.concatenate(arrays, axis=-1),
}
SYNONYMS = {
    "abs": "absolute",
    "fabs": "absolute",
    "true_divide": "divide",
    "pow": "power",
    "float_power": "power",
    "remainder": "mod",
    "rint": "round",
    "invert": "logical_not",
    "vdot": "dot",
    "diagonal": "diag",
    "identity": "eye",
    "concat": "concatenate",
    "array": "asarray",
    "copy": "asarray",
    "positive": "asarray",
    "float64": "asarray",
}


class SlogdetResult(NamedTuple):
    sign: Any
    logabsdet: Any


class Unavailable(Traced):
    """A part of a function's result that has no limit here. It is refused only if it is used."""

    def __init__(self, what: str) -> None:
        self._what = what

    def __getattr__(self, name: str) -> Any:
        raise refusal(f"{self._what} cannot be traced")


class Namespace:
    """numpy's functions by their names, those of `numpy.linalg` too."""

    newaxis = None

    def __init__(self, recorder: Recorder) -> None:
        self.recorder, self.linalg = recorder, self

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name in ("pi", "e"):
            return (
                self.exp(1)
                if name == "e"
                else self.traced(Entries(call(self.recorder.graph, "pi")))
            )
        return partial(self.call, name)

    def traced(self, value: Value | bool) -> Any:
        return value if isinstance(value, bool) else Traced(self, value)

    def of(self, primitive: Callable[..., Any], *args: Any) -> Any:
        return self.traced(primitive(self.recorder, *map(value_of, args)))

    def call(self, name: str, /, *args: Any, **options: Any) -> Any:
        key = SYNONYMS.get(name, name)
        if key not in PRIMITIVES and key not in COMPOSITES:
            raise refusal(f"{name} is not among the operations whose limit is known")
        function = PRIMITIVES.get(key) or COMPOSITES[key]
        try:
            if key in PRIMITIVES:
                return self.traced(function(self.recorder, *map(value_of, args), **options))
            return function(self, *args, **options)
        except TypeError:
            try:
                inspect.signature(function).bind(self, *args, **options)
            except TypeError as error:
                raise refusal(f"{name} is not traced with these arguments: {error}") from None
            raise

    def reduced(self, primitive: Callable[..., Any], a: Any, axis: int | None) -> Any:
        if isinstance(a, list | tuple):
            return sum(a) / (len(a) if primitive is algebra.mean else 1)
        if axis is None or a.ndim < 2:
            return self.of(primitive, a)
        a = a if axis in (1, -1) else a.T
        return a @ self.ones(a.shape[1]) / (a.shape[1] if primitive is algebra.mean else 1)

    def spaces(self, shape: Any) -> list[Any]:
        sizes = shape if isinstance(shape, tuple | list) else [shape]
        if len(sizes) > 2:
            raise refusal("an array here has one axis or two")
        return [space_of(self.recorder, length_of(self.recorder, value_of(size))) for size in sizes]

    def filled(self, shape: Any, entry: Any) -> Any:
        spaces = self.spaces(shape)
        if len(spaces) < 2:
            return self.traced(Entries(ONE, 0, *spaces)) * entry
        return self.traced(Matrix((), -math.inf, *spaces)) + entry


class Generator:
    """The draws of `numpy.random.Generator` that have a limit."""

    def __init__(self, xp: Namespace) -> None:
        self._xp = xp

    def standard_normal(self, size: Any = None, dtype: Any = None) -> Any:
        recorder = self._xp.recorder
        if size is None or not (spaces := self._xp.spaces(size)):
            raise refusal("a single random number has no limit; draw a vector, or use a parameter")
        graph, index = recorder.graph, recorder.next_index()
        if len(spaces) == 1:
            vector = program.source(graph, spaces[0], Origin.DRAWN, index)
            return self._xp.traced(Vector(vector, 0, spaces[0]))
        whole = program.as_matrix(
            graph.node(Gaussian, index, spaces[0].axis, spaces[1].axis, False)
        )
        rows, columns = (diagonal(recorder, UNIT, space).value for space in spaces)
        return self._xp.traced(Matrix(program.matrix_product(rows, whole, columns), HALF, *spaces))

    def normal(self, loc: Any = 0, scale: Any = 1, size: Any = None) -> Any:
        if size is None:
            size = next((x.shape for x in (loc, scale) if isinstance(x, Traced) and x.ndim), None)
        self._xp.sqrt(scale)  # numpy refuses a negative scale.
        return loc + scale * self.standard_normal(size)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        raise refusal(f"rng.{name} has no rule here; the draws are standard_normal and normal")


def _clipped(xp: Namespace, x: Any, low: Any, high: Any) -> Any:
    x = x if low is None else xp.maximum(x, low)
    return x if high is None else xp.minimum(x, high)


def _matrix_power(xp: Namespace, a: Any, n: int) -> Any:
    factor = a if n >= 0 else xp.inv(a)
    return reduce(operator.matmul, (factor for _ in range(abs(n))), xp.eye(a.shape[0]))


def _converted(xp: Namespace, a: Any, dtype: Any) -> Any:
    if dtype is bool:
        return a != 0
    if dtype is int:
        return xp.sign(a) * xp.floor(abs(a))
    return xp.traced(value_of(a))


def _matrices(arrays: Any) -> Any:
    if any(array.ndim != 2 for array in arrays):
        raise refusal("vstack takes matrices here; keep a fixed number of vectors in a list")
    return arrays
