"""The stand-in for a numpy array."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

from rmt.theory.cavity.expression import Expression, total
from rmt.theory.tracing import functions
from rmt.theory.tracing.recorder import Dropped, refusal
from rmt.theory.tracing.values import NOT_LINEAR, Identity, Matrix, Value

if TYPE_CHECKING:
    from rmt.theory.tracing.namespace import Namespace

# The lengths of an axis's parts. None is a single entry.
Parts = tuple[Expression | None, ...]
_METHODS = {"sum", "mean", "var", "std", "max", "min", "dot", "trace", "diagonal", "transpose"}
_METHODS |= {"copy", "clip", "astype", "ravel", "flatten", "squeeze", "reshape", "item", "round"}


@dataclass(frozen=True, eq=False)
class Blocks:
    """An array in parts. A cell has an axis for each of its parts that is not a single entry."""

    axes: tuple[Parts, ...]
    cells: dict[tuple[int, ...], "Traced"]


@dataclass(frozen=True, eq=False)
class LowRank:
    """A matrix plus a fixed number of terms uvᵀ."""

    base: "Traced"
    pairs: list[tuple["Traced", "Traced"]]


@dataclass(frozen=True, eq=False)
class Hadamard:
    """A sum of entrywise products of two matrices, which may be weighted and summed."""

    pairs: list[tuple["Traced", "Traced"]]


class Content(NamedTuple):
    value: Any
    is_boolean: bool = False
    dropped: Dropped = Dropped.NOTHING


class View(NamedTuple):
    """As in numpy, a slice or a transpose shares its entries with the `base`."""

    base: "Traced"
    read: Callable[["Traced"], "Traced"]
    # From the base and the view's new entries, the base's.
    write: Callable[["Traced", "Traced"], "Traced"]


def _operator(name: str, is_reflected: bool = False) -> Callable[..., Any]:
    def method(self: "Traced", *others: Any) -> Any:
        return self.xp.call(name, *((*others, self) if is_reflected else (self, *others)))

    return method


def _operators(name: str) -> tuple[Callable[..., Any], ...]:
    """Plain, reflected and in place."""

    def in_place(self: "Traced", other: Any) -> Any:
        result = self.xp.call(name, self, other)
        if not self.axes:
            return result
        self.store(result)
        return self

    return _operator(name), _operator(name, True), in_place


class Traced:
    def __init__(self, xp: "Namespace", content: Content) -> None:
        self.xp, self._content = xp, content
        self._view: View | None = None
        self._seen: Content | None = None

    __add__, __radd__, __iadd__ = _operators("add")
    __sub__, __rsub__, __isub__ = _operators("subtract")
    __mul__, __rmul__, __imul__ = _operators("multiply")
    __truediv__, __rtruediv__, __itruediv__ = _operators("divide")
    __floordiv__, __rfloordiv__, __ifloordiv__ = _operators("floor_divide")
    __mod__, __rmod__, __imod__ = _operators("mod")
    __pow__, __rpow__, __ipow__ = _operators("power")
    __matmul__, __rmatmul__, __imatmul__ = _operators("matmul")
    __and__, __rand__, __iand__ = _operators("bitwise_and")
    __or__, __ror__, __ior__ = _operators("bitwise_or")
    __xor__, __rxor__, __ixor__ = _operators("bitwise_xor")
    __lt__, __le__ = _operator("less"), _operator("less_equal")
    __gt__, __ge__ = _operator("greater"), _operator("greater_equal")
    __neg__, __abs__, __round__ = _operator("negative"), _operator("absolute"), _operator("round")
    __floor__, __ceil__, __pos__ = _operator("floor"), _operator("ceil"), _operator("copy")
    __invert__, __getitem__ = _operator("invert"), _operator("getitem")
    T = property(_operator("transpose"))

    @property
    def content(self) -> Content:
        if self._view and (now := self._view.base.content) is not self._seen:
            self._content, self._seen = self._view.read(self._view.base).content, now
        return self._content

    @property
    def value(self) -> Any:
        return self.content.value

    @property
    def plain(self) -> Value:
        """For an operation that has no rule for an array in parts."""
        if isinstance(value := self.value, Blocks):
            raise refusal("this is not traced for an array in parts; apply it to each part")
        if isinstance(value, LowRank | Hadamard):
            raise refusal(NOT_LINEAR)
        return value

    def viewed(self, read: Callable[..., Any], write: Callable[..., Any]) -> "Traced":
        result = Traced(self.xp, read(self).content)
        if result.axes:
            result._view, result._seen = View(self, read, write), self.content
        return result

    def store(self, new: "Traced") -> None:
        if self._view:
            self._view.base.store(self._view.write(self._view.base, new))
        else:
            self._content = new.astype(bool if self._content.is_boolean else float).content

    def __setitem__(self, keys: Any, new: Any) -> None:
        self.store(self.xp.call("setitem", self, keys, new))

    def __eq__(self, other: Any) -> Any:
        return not isinstance(other, str | None) and self.xp.call("equal", self, other)

    def __ne__(self, other: Any) -> Any:
        return isinstance(other, str | None) or self.xp.call("not_equal", self, other)

    def __hash__(self) -> int:
        return hash(float(self))

    def __getattr__(self, name: str) -> Any:
        if name in _METHODS:
            return lambda *args, **options: self.xp.call(name, self, *args, **options)
        if name.startswith("_"):
            raise AttributeError(name)
        raise refusal(f"an array's {name} is not among the operations whose limit is known")

    @property
    def axes(self) -> tuple[Parts, ...]:
        match self.value:
            case Matrix(rows=rows, columns=columns):
                return (rows.length,), (columns.length,)
            case Identity(length=length):
                return (length,), (length,)
            case Blocks(axes):
                return axes
            case LowRank(base) | Hadamard([(base, _), *_]):
                return base.axes
        if self.value.space is None:
            return ()
        parts = (self.value.space.length,)
        shapes = {"flat": (parts,), "column": (parts, (None,)), "row": ((None,), parts)}
        return shapes[getattr(self.value, "layout", "flat")]

    @property
    def shape(self) -> tuple[Any, ...]:
        def size(parts: Parts) -> Any:
            lengths = [length for length in parts if length is not None]
            if not lengths:
                return len(parts)
            return self.xp.size_of(total(lengths)) + (len(parts) - len(lengths))

        return tuple(map(size, self.axes))

    @property
    def ndim(self) -> int:
        return len(self.axes)

    @property
    def size(self) -> Any:
        return math.prod(self.shape)

    @property
    def dtype(self) -> type:
        return bool if self.content.is_boolean else float

    def __bool__(self) -> bool:
        return self.xp.of(functions.truth, self)

    def _plain_number(self) -> Any:
        if self.axes or self.value.order not in (0, -math.inf):
            raise refusal(
                "a size or an array is no plain number here, since N is infinite; write "
                "round(0.8 * N) for int(0.8 * N), use xp's functions for math's, and do not "
                "loop over rows"
            )
        number = self.xp.recorder.number(self.value.value, "this plain number")
        if self.content.dropped:
            raise refusal("this plain number depends on terms that vanish beside N")
        return number

    def __float__(self) -> float:
        return float(self._plain_number())

    def __int__(self) -> int:
        return int(self._plain_number())

    def __index__(self) -> int:
        if (value := self._plain_number()).denominator != 1:
            raise refusal(f"a whole number is needed here, not {float(value):g}")
        return int(value)

    def __len__(self) -> int:
        if not (self.axes and isinstance(length := self.shape[0], int)):
            raise refusal("len() must be a plain number, and N is infinite here; write x.shape[0]")
        return length

    def __iter__(self) -> Iterator["Traced"]:
        if not (self.axes and isinstance(self.shape[0], int)):
            raise refusal("a loop over entries or rows has no end here; use matrix products")
        return (self[i] for i in range(len(self)))

    def __array__(self, *_: Any, **__: Any) -> NoReturn:
        raise refusal("this needs a real array, and N is infinite here; use the functions of xp")

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        name = ufunc.__name__ if method == "__call__" else f"{ufunc.__name__}.{method}"
        return self.xp.call(name, *inputs, **options)

    def __array_function__(self, function: Any, _: Any, args: Any, options: Any) -> Any:
        return self.xp.call(function.__name__, *args, **options)

    def __format__(self, _: str) -> str:
        return repr(self)

    def __repr__(self) -> str:
        return f"<traced {type(self.value).__name__.lower()}>"
