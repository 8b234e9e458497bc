"""Sums along axes and what is made of them: means, variances, norms and einsum."""

import math
from collections.abc import Callable
from functools import reduce
from typing import Any

from rmt.theory.tracing import functions
from rmt.theory.tracing import linear_algebra as algebra
from rmt.theory.tracing.arrays import Content, Hadamard, Traced
from rmt.theory.tracing.blocks import assembled, blocks_of
from rmt.theory.tracing.recorder import refusal
from rmt.theory.tracing.values import NOT_LINEAR, Entries


def hadamard(xp: Any, name: str, a: Traced, b: Traced) -> Traced:
    """Entrywise products of matrices, and their sums and multiples."""
    a, b = (a, b) if isinstance(a.value, Hadamard) else (b, a)
    if name == "multiply" and not isinstance(a.value, Hadamard):
        pairs = [(a.copy(), b.copy())]
    elif name == "multiply" and isinstance(b.value, Entries):
        pairs = [(x * b, y) for x, y in a.value.pairs]
    elif name == "add" and isinstance(b.value, Hadamard):
        pairs = a.value.pairs + b.value.pairs
    elif name == "add" and getattr(b.value, "order", 0) == -math.inf:
        pairs = a.value.pairs
    else:
        raise refusal(NOT_LINEAR)
    return Traced(xp, Content(Hadamard(pairs)))


def _axes(a: Traced, axis: Any) -> list[int]:
    given = range(a.ndim) if axis is None else axis if isinstance(axis, tuple) else [axis]
    if not all(one in range(-a.ndim, a.ndim) for one in given):
        raise refusal(f"an array with {a.ndim} axes has no axis {axis}")
    return sorted(one % a.ndim for one in given)


def _cell_sum(xp: Any, x: Traced, axes: list[int]) -> Any:
    if not axes:
        return x.astype(float)
    if x.ndim == 1:
        return xp.of(algebra.summed, x)
    if isinstance(x.value, Hadamard):
        products = (a.T @ b if axes == [0] else a @ b.T for a, b in x.value.pairs)
        return sum(map(xp.trace if len(axes) == 2 else xp.diag, products))
    x = x.T if axes == [0] else x
    sums = x @ xp.ones(x.shape[1])
    return sums.sum() if len(axes) == 2 else sums


def _sum(xp: Any, a: Any, axis: Any = None, *, keepdims: bool = False) -> Traced:
    if isinstance(a, list | tuple) and axis is None and not keepdims:
        return sum((_sum(xp, x) for x in a), xp.lifted(0))
    blocks, gone = blocks_of(a := xp.lifted(a)), _axes(a, axis)
    kept = [k for k in range(a.ndim) if k not in gone]
    terms: dict[tuple[int, ...], list[Traced]] = {}
    for index, x in blocks.cells.items():
        growing = [k for k, i in enumerate(index) if blocks.axes[k][i] is not None]
        own = [n for n, k in enumerate(growing) if k in gone]
        terms.setdefault(tuple(index[k] for k in kept), []).append(_cell_sum(xp, x, own))
    result = assembled(xp, [a.axes[k] for k in kept], lambda *i: reduce(xp.add, terms[i]))
    keys = tuple(None if k in gone else slice(None) for k in range(a.ndim))
    return result[keys] if keepdims else result


def _count(a: Traced, axis: Any) -> Any:
    return math.prod(a.shape[k] for k in _axes(a, axis))


def _mean(xp: Any, a: Any, axis: Any = None, *, keepdims: bool = False) -> Traced:
    if isinstance(a, list | tuple) and a and not any(xp.lifted(x).ndim for x in a):
        return _sum(xp, a) / len(a)
    return _sum(xp, a := xp.lifted(a), axis, keepdims=keepdims) / _count(a, axis)


def _var(xp: Any, a: Any, axis: Any = None, *, ddof: Any = 0, keepdims: bool = False) -> Traced:
    squares = ((a := xp.lifted(a)) - _mean(xp, a, axis, keepdims=True)) ** 2
    return _sum(xp, squares, axis, keepdims=keepdims) / (_count(a, axis) - ddof)


def _cov(xp: Any, m: Any, y: Any = None, rowvar: bool = True, *, ddof: Any = 1) -> Traced:
    given = [xp.lifted(x) for x in (m, y) if x is not None]
    rows = xp.vstack([x if rowvar else x.T for x in given])
    rows = rows - rows.mean(axis=1, keepdims=True)
    return xp.squeeze(rows @ rows.T / (rows.shape[1] - ddof))


def _corrcoef(xp: Any, x: Any, y: Any = None, rowvar: bool = True) -> Traced:
    scale = xp.diag(covariance := _cov(xp, x, y, rowvar)) ** -0.5
    return scale[:, None] * covariance * scale


def _norm(xp: Any, x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Traced:
    if ord not in (None, "fro" if len(_axes(x := xp.lifted(x), axis)) == 2 else 2):
        raise refusal(
            "the norms here are a vector's length and Frobenius's; law() has a spectrum's edges"
        )
    return xp.sqrt(_sum(xp, x**2, axis, keepdims=keepdims))


def _largest(xp: Any, a: Any) -> Traced:
    cells = blocks_of(xp.lifted(a)).cells.values()
    return reduce(xp.maximum, (xp.of(functions.largest, x) for x in cells))


def _einsum(xp: Any, subscripts: str, *operands: Any, optimize: Any = False) -> Traced:
    inputs, arrow, output = subscripts.replace(" ", "").partition("->")
    if not arrow:
        output = "".join(sorted(c for c in inputs if c != "," and inputs.count(c) == 1))
    names, arrays = inputs.split(","), list(map(xp.lifted, operands))
    if list(map(len, names)) != [x.ndim for x in arrays] or not set(output) <= set(inputs):
        raise refusal("einsum needs one letter for each axis here")
    x, own = xp.lifted(1), ""
    for k, (y, other) in enumerate(zip(arrays, names, strict=True)):
        if len(set(other)) < len(other):
            y, other = xp.diag(y), other[0]
        needed = set(output).union(*names[k + 1 :])
        shared, every = set(own) & set(other), "".join(dict.fromkeys(own + other))
        if len(shared) == 1 and not shared & needed:
            (letter,) = shared
            x = (x if own[-1] == letter else x.T) @ (y if other[0] == letter else y.T)
            own = every.replace(letter, "")
        elif len(every) > 2:
            raise refusal("this einsum passes through three axes; write it with @")
        else:
            x, own = _aligned(x, own, every) * _aligned(y, other, every), every
        x = _sum(xp, x, tuple(i for i, letter in enumerate(own) if letter not in needed))
        own = "".join(letter for letter in own if letter in needed)
    return _aligned(x, own, output)


def _aligned(x: Traced, own: str, wanted: str) -> Traced:
    if own in ("", wanted) or (len(own) == 1 and own == wanted[-1]):
        return x
    return x.T if len(own) == 2 else x[:, None]


RULES: dict[str, Callable[..., Any]] = {
    "sum": _sum,
    "mean": _mean,
    "var": _var,
    "std": lambda xp, a, axis=None, *, ddof=0, keepdims=False: xp.sqrt(
        _var(xp, a, axis, ddof=ddof, keepdims=keepdims)
    ),
    "average": lambda xp, a, *, weights=None: (
        _mean(xp, a) if weights is None else _sum(xp, xp.multiply(a, weights)) / _sum(xp, weights)
    ),
    "cov": _cov,
    "corrcoef": _corrcoef,
    "norm": _norm,
    "max": _largest,
    "min": lambda xp, a: -_largest(xp, xp.negative(a)),
    "vdot": lambda xp, a, b: _sum(xp, xp.multiply(a, b)),
    "einsum": _einsum,
}
