"""The stand-in for a numpy array."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn

from rmt.theory.tracing import functions, indexing
from rmt.theory.tracing.recorder import refusal
from rmt.theory.tracing.values import Entries, Identity, Matrix, Value, is_scalar, number

if TYPE_CHECKING:
    from rmt.theory.tracing.namespace import Namespace


def value_of(x: Any) -> Value:
    return x.value if isinstance(x, Traced) else number(x)


def _operator(name: str, is_reflected: bool = False) -> Callable[..., Any]:
    def method(self: "Traced", *others: Any) -> Any:
        return self.xp.call(name, *((*others, self) if is_reflected else (self, *others)))

    return method


class Traced:
    def __init__(self, xp: "Namespace", value: Value) -> None:
        self.xp, self.value = xp, value

    __add__ = __radd__ = _operator("add")
    __mul__ = __rmul__ = _operator("multiply")
    __sub__, __rsub__ = _operator("subtract"), _operator("subtract", True)
    __truediv__, __rtruediv__ = _operator("divide"), _operator("divide", True)
    __floordiv__, __rfloordiv__ = _operator("floor_divide"), _operator("floor_divide", True)
    __pow__, __rpow__ = _operator("power"), _operator("power", True)
    __matmul__, __rmatmul__ = _operator("matmul"), _operator("matmul", True)
    __lt__, __le__ = _operator("less"), _operator("less_equal")
    __gt__, __ge__ = _operator("greater"), _operator("greater_equal")
    __neg__, __abs__, __round__ = _operator("negative"), _operator("absolute"), _operator("round")
    __and__, __or__ = _operator("logical_and"), _operator("logical_or")
    __invert__, __mod__ = _operator("logical_not"), _operator("mod")
    __floor__, __ceil__, __pos__ = _operator("floor"), _operator("ceil"), _operator("asarray")
    T = property(_operator("transpose"))

    def __eq__(self, other: Any) -> Any:
        return not isinstance(other, str | None) and self.xp.call("equal", self, other)

    def __ne__(self, other: Any) -> Any:
        return isinstance(other, str | None) or self.xp.call("not_equal", self, other)

    def __getattr__(self, name: str) -> Any:
        if name in (
            "sum",
            "mean",
            "var",
            "std",
            "dot",
            "trace",
            "diagonal",
            "copy",
            "clip",
            "transpose",
        ):
            return lambda *args, **options: self.xp.call(name, self, *args, **options)
        if name.startswith("_"):
            raise AttributeError(name)
        raise refusal(f"an array's {name} is not among the operations whose limit is known")

    def astype(self, _: Any) -> "Traced":
        return self.xp.call("asarray", self, dtype=_)

    @property
    def shape(self) -> tuple[Any, ...]:
        match self.value:
            case Matrix(rows=rows, columns=columns):
                lengths = [rows.length, columns.length]
            case Identity(length=length):
                lengths = [length, length]
            case x:
                lengths = [x.space.length] if x.space else []
        shape = tuple(self.xp.traced(Entries(length, 1)) for length in lengths)
        layout = getattr(self.value, "layout", "flat")
        return {"flat": shape, "column": (*shape, 1), "row": (1, *shape)}[layout]

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> Any:
        return math.prod(self.shape)

    def __getitem__(self, keys: Any) -> "Traced":
        def read(key: Any) -> Any:
            if isinstance(key, slice):
                return slice(*map(read, (key.start, key.stop, key.step)))
            return slice(None) if key is Ellipsis else None if key is None else value_of(key)

        keys = tuple(map(read, keys if isinstance(keys, tuple) else (keys,)))
        return self.xp.traced(indexing.indexed(self.xp.recorder, self.value, keys))

    def __bool__(self) -> bool:
        return functions.truth(self.xp.recorder, self.value)

    def _plain_number(self) -> Any:
        if not (
            isinstance(x := self.value, Entries) and is_scalar(x) and x.order in (0, -math.inf)
        ):
            raise refusal(
                "a size or an array is no plain number here, since N is infinite; write "
                "round(0.8 * N) for int(0.8 * N), use xp's functions for math's, and do not "
                "loop over rows"
            )
        return self.xp.recorder.number(x.value, "this plain number")

    def __float__(self) -> float:
        return float(self._plain_number())

    def __int__(self) -> int:
        return int(self._plain_number())

    def __index__(self) -> int:
        if (value := self._plain_number()).denominator != 1:
            raise refusal(f"a whole number is needed here, not {float(value):g}")
        return int(value)

    def __len__(self) -> NoReturn:
        raise refusal("len() must be a plain number, and N is infinite here; write x.shape[0]")

    def __iter__(self) -> NoReturn:
        raise refusal("a loop over entries or rows has no end here; use matrix products")

    def __setitem__(self, *_: Any) -> NoReturn:
        raise refusal("arrays are not changed in place here; use a mask or xp.concatenate")

    def __array__(self, *_: Any, **__: Any) -> NoReturn:
        raise refusal("this needs a real array, and N is infinite here; use the functions of xp")

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        name = ufunc.__name__ if method == "__call__" else f"{ufunc.__name__}.{method}"
        return self.xp.call(name, *inputs, **options)

    def __array_function__(self, function: Any, _: Any, args: Any, options: Any) -> Any:
        return self.xp.call(function.__name__, *args, **options)

    def __repr__(self) -> str:
        return f"<traced {type(self.value).__name__.lower()}>"
