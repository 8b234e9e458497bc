"""numpy's functions that are written in simpler ones. Each takes the namespace first."""

import math
import operator
from collections.abc import Callable
from functools import reduce
from typing import Any, NamedTuple, NoReturn

import numpy as np

from rmt._common.checks import require_size
from rmt.theory.cavity.expression import ONE, ZERO
from rmt.theory.tracing import block_inverses, blocks, functions
from rmt.theory.tracing import linear_algebra as algebra
from rmt.theory.tracing.arrays import Blocks, Hadamard, LowRank, Parts, Traced
from rmt.theory.tracing.recorder import refusal
from rmt.theory.tracing.subscripts import unwritable
from rmt.theory.tracing.values import Entries, Identity, Matrix, length_of, space_of


class SlogdetResult(NamedTuple):
    sign: Any
    logabsdet: Any


class Unavailable(Traced):
    """A part of a function's result that has no limit here. It is refused only if it is used."""

    def __init__(self, xp: Any, what: str) -> None:
        self.xp, self._what = xp, what

    @property
    def content(self) -> NoReturn:
        raise refusal(f"{self._what} cannot be traced")


def axes_of(xp: Any, shape: Any) -> list[Parts]:
    def parts(size: Traced) -> Parts:
        if size.ndim or size.value.order != 0:
            return (length_of(xp.recorder, size.plain),)
        require_size("a dimension that is not one of the sizes", int(size), blocks.MAX_PARTS)
        return blocks.SINGLE * operator.index(size)

    return [parts(xp.lifted(n)) for n in (shape if isinstance(shape, tuple | list) else [shape])]


def _full(xp: Any, shape: Any, fill_value: Any, dtype: Any = None) -> Traced:
    axes = axes_of(xp, shape)

    def zeros(*index: int) -> Any:
        spaces = [space_of(xp.recorder, n.value.value) for n in blocks.sizes_at(xp, axes, index)]
        if len(spaces) == 2:
            return xp.traced(Matrix((), -math.inf, *spaces))
        return xp.traced(Entries(ZERO, -math.inf, spaces[0] if spaces else None))

    entry = xp.lifted(fill_value)
    return _astype(xp, blocks.assembled(xp, axes, zeros) + entry, dtype or entry.dtype)


def _zeros_like(xp: Any, a: Any, dtype: Any = None) -> Traced:
    """On the same rows as `a`, which its shape does not tell."""
    match (a := xp.lifted(a)).value:
        case Blocks(axes, cells):
            return blocks.assembled(xp, axes, lambda *i: _zeros_like(xp, cells[i], dtype))
        case LowRank(base) | Hadamard([(base, _), *_]):
            return _zeros_like(xp, base, dtype)
        case Matrix() | Identity():
            return 0 * a
    zeros = Entries(ZERO, -math.inf, a.value.space, getattr(a.value, "layout", "flat"))
    return _astype(xp, xp.traced(zeros), dtype or a.dtype)


def _eye(xp: Any, N: Any, *, dtype: Any = None) -> Traced:
    (parts,) = axes_of(xp, [N])
    if parts and parts[0] is not None:
        return xp.traced(Identity(ONE, 0, parts[0]))
    return blocks.assembled(xp, (parts, parts), lambda i, j: int(i == j))


def _astype(xp: Any, a: Any, dtype: Any) -> Traced:
    a, kind = xp.lifted(a), np.dtype(dtype).kind
    if kind not in "biuf":
        raise refusal(f"the arrays here are real, not {np.dtype(dtype)}")
    if kind == "b":
        return a.copy() if a.content.is_boolean else xp.lifted(a != 0)
    if isinstance(a.value, Blocks):
        return blocks.assembled(xp, a.axes, lambda *i: _astype(xp, a.value.cells[i], dtype))
    if kind == "f" or a.content.is_boolean:
        return xp.flagged(a, False)
    return xp.floor(a) if not a.ndim and a.value.order > 0 else xp.sign(a) * xp.floor(abs(a))


def _asarray(xp: Any, a: Any, dtype: Any = None) -> Traced:
    a = xp.lifted(a)
    return a if dtype is None or np.dtype(dtype) == a.dtype else _astype(xp, a, dtype)


def _logical(formula: Callable[..., Any], is_bitwise: bool = False) -> Callable[..., Any]:
    def rule(xp: Any, *arrays: Any) -> Traced:
        if is_bitwise and not all(xp.lifted(x).content.is_boolean for x in arrays):
            raise refusal("&, |, ^ and ~ take masks here, such as fold == 0")
        return xp.flagged(formula(*(_astype(xp, x, bool).astype(float) for x in arrays)), True)

    return rule


def _clipped(xp: Any, x: Any, a_min: Any = None, a_max: Any = None) -> Any:
    x = x if a_min is None else xp.maximum(x, a_min)
    return x if a_max is None else xp.minimum(x, a_max)


def _subtract(xp: Any, a: Any, b: Any) -> Traced:
    a, b = xp.lifted(a), xp.lifted(b)
    if a.content.is_boolean and b.content.is_boolean:
        raise refusal("numpy does not subtract masks; write a & ~b")
    return a + -1 * b


def _matrix_power(xp: Any, a: Any, n: Any) -> Traced:
    factor = a if (n := operator.index(n)) >= 0 else xp.inv(a)
    return reduce(operator.matmul, (factor for _ in range(abs(n))), xp.eye(a.shape[0]))


def _pinv(xp: Any, a: Any) -> Traced:
    """Of a matrix of full rank."""
    if not isinstance((a := xp.lifted(a)).value, Blocks | LowRank) and blocks.SINGLE not in a.axes:
        return xp.of(algebra.pinv, a)
    if a.ndim == 2 and a.shape[0] >= a.shape[1]:
        return xp.solve(a.T @ a, a.T)
    return a.T @ xp.inv(a @ a.T)


def _cholesky(xp: Any, a: Any) -> Traced:
    if any(map(any, (a := xp.lifted(a)).axes)):
        return xp.of(functions.diagonal_root, a)
    cells = blocks.square(a).cells
    root: dict[Any, Any] = {}
    for i, j in sorted(cells):
        rest = cells[i, j] - sum(root[i, k] * root[j, k] for k in range(j)) if j <= i else 0
        root[i, j] = xp.sqrt(rest) if j >= i else rest / root[j, j]
    return blocks.assembled(xp, a.axes, lambda *index: root[index])


def _slogdet(xp: Any, a: Any) -> SlogdetResult:
    return SlogdetResult(Unavailable(xp, "a determinant's sign"), xp.log_determinant(a))


def _diag(xp: Any, v: Any) -> Traced:
    if (v := xp.lifted(v)).ndim == 2:
        return v.viewed(lambda x: xp.primitive("diag", x), unwritable)
    return xp.primitive("diag", v)


def _transpose(xp: Any, a: Any) -> Traced:
    return xp.lifted(a).viewed(lambda x: xp.primitive("transpose", x), lambda _, new: new.T)


def _dot(xp: Any, a: Any, b: Any) -> Traced:
    a, b = xp.lifted(a), xp.lifted(b)
    return a @ b if a.ndim and b.ndim else a * b


_LOGIC: dict[str, Callable[..., Any]] = {
    "not": lambda x: 1 - x,
    "and": lambda x, y: x * y,
    "or": lambda x, y: x + y - x * y,
    "xor": lambda x, y: x + y - 2 * x * y,
}
# Their arguments are arrays by the time that they are called.
ENTRYWISE: dict[str, Callable[..., Any]] = {
    "negative": lambda xp, x: -1 * x,
    "divide": lambda xp, x, y: x * y**-1,
    "floor_divide": lambda xp, x, y: xp.floor(x / y),
    "sqrt": lambda xp, x: x**0.5,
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
}
RULES: dict[str, Callable[..., Any]] = {
    **{f"logical_{name}": _logical(formula) for name, formula in _LOGIC.items()},
    **{f"bitwise_{name}": _logical(formula, True) for name, formula in _LOGIC.items()},
    "subtract": _subtract,
    "clip": _clipped,
    "transpose": _transpose,
    "diag": _diag,
    "dot": _dot,
    "inner": lambda xp, a, b: xp.dot(a, xp.transpose(b)),
    "outer": lambda xp, a, b: xp.ravel(a)[:, None] * xp.ravel(b)[None, :],
    "multi_dot": lambda xp, arrays: reduce(operator.matmul, arrays),
    "matrix_power": _matrix_power,
    "solve": lambda xp, a, b: xp.inv(a) @ b,
    "pinv": _pinv,
    "lstsq": lambda xp, a, b, rcond=None: (
        xp.pinv(a) @ b,
        *[Unavailable(xp, "lstsq's extras")] * 3,
    ),
    "cholesky": _cholesky,
    "det": lambda xp, a: block_inverses.determinant(xp, xp.lifted(a)),
    "slogdet": _slogdet,
    "copy": lambda xp, a: Traced(xp, xp.lifted(a).content),
    "astype": _astype,
    "asarray": _asarray,
    "array": lambda xp, a, dtype=None: _asarray(xp, a, dtype).copy(),
    "shape": lambda xp, a: xp.lifted(a).shape,
    "ndim": lambda xp, a: xp.lifted(a).ndim,
    "size": lambda xp, a: xp.lifted(a).size,
    "isscalar": lambda xp, a: not xp.lifted(a).ndim,
    "eye": _eye,
    "full": _full,
    "ones": lambda xp, shape, dtype=None: _full(xp, shape, 1, dtype),
    "zeros": lambda xp, shape, dtype=None: _full(xp, shape, 0, dtype),
    "zeros_like": _zeros_like,
    "ones_like": lambda xp, a, dtype=None: xp.full_like(a, 1, dtype),
    "full_like": lambda xp, a, fill_value, dtype=None: _astype(
        xp, _zeros_like(xp, a, float) + fill_value, dtype or xp.lifted(a).dtype
    ),
}
