"""Matrices with terms of finite rank, as centring and outer products make them."""

import math
from collections.abc import Callable
from typing import Any

from rmt._common.checks import require_size
from rmt.theory.tracing.arrays import Content, LowRank, Traced
from rmt.theory.tracing.recorder import Dropped, refusal
from rmt.theory.tracing.values import NOT_LINEAR, Entries, Matrix, Vector

MAX_RANK = 50


def _split(x: Traced) -> LowRank:
    return x.value if isinstance(x.value, LowRank) else LowRank(x, [])


def _joined(xp: Any, base: Traced, pairs: list[tuple[Traced, Traced]]) -> Traced:
    kept = [(u.copy(), v.copy()) for u, v in pairs if u.value.order + v.value.order > -math.inf]
    require_size("the number of outer products in one matrix", len(kept), MAX_RANK)
    return Traced(xp, Content(LowRank(base.copy(), kept))) if kept else base


def outer(xp: Any, u: Traced, v: Traced) -> Traced:
    if not all(isinstance(x.value, Entries | Vector) for x in (u, v)):
        raise refusal(NOT_LINEAR)
    return _joined(xp, xp.traced(Matrix((), -math.inf, u.value.space, v.value.space)), [(u, v)])


def _add(xp: Any, a: Traced, b: Traced) -> Traced:
    first, second = _split(a), _split(b)
    return _joined(xp, first.base + second.base, first.pairs + second.pairs)


def _multiply(xp: Any, a: Traced, b: Traced) -> Traced:
    matrix, factor = (a.value, b) if isinstance(a.value, LowRank) else (b.value, a)
    base, flat = matrix.base * factor, factor.ravel() if factor.ndim else factor
    if factor.value.layout == "column":
        return _joined(xp, base, [(u * flat, v) for u, v in matrix.pairs])
    return _joined(xp, base, [(u, v * flat) for u, v in matrix.pairs])


def _transpose(xp: Any, a: Traced) -> Traced:
    return _joined(xp, a.value.base.T, [(v, u) for u, v in a.value.pairs])


def _matmul(xp: Any, a: Traced, b: Traced) -> Traced:
    if a.ndim < 2:
        return b.T @ a
    first, second = _split(a), _split(b)
    if b.ndim < 2:
        return sum((u * (v @ b) for u, v in first.pairs), first.base @ b)
    pairs = [(a @ u, v) for u, v in second.pairs] + [(u, v @ second.base) for u, v in first.pairs]
    return _joined(xp, first.base @ second.base, pairs)


def _trace(xp: Any, a: Traced) -> Traced:
    return sum((u @ v for u, v in a.value.pairs), xp.trace(a.value.base))


def _diag(xp: Any, a: Traced) -> Traced:
    """Smaller terms are left out here, so that what remains is a function of profiles."""
    entries = xp.diag(a.value.base)
    for term in (u * v for u, v in a.value.pairs):
        if (gap := entries.value.order - term.value.order) > 0:
            xp.recorder.drop(Dropped.TERM, gap)
            entries = Traced(xp, entries.content._replace(dropped=Dropped.TERM))
        else:
            entries = entries + term
    return entries


def _woodbury(xp: Any, a: Traced) -> tuple[Traced, Traced, Traced, Traced]:
    """For B + UVᵀ: B⁻¹, B⁻¹U, V and I + VᵀB⁻¹U."""
    inverse = xp.inv(a.value.base)
    U, V = (xp.column_stack(vectors) for vectors in zip(*a.value.pairs, strict=True))
    solved = inverse @ U
    return inverse, solved, V, xp.eye(len(a.value.pairs)) + V.T @ solved


def _inv(xp: Any, a: Traced) -> Traced:
    inverse, solved, V, capacitance = _woodbury(xp, a)
    return inverse - solved @ xp.inv(capacitance) @ (V.T @ inverse)


def _log_determinant(xp: Any, a: Traced) -> Traced:
    return xp.log_determinant(a.value.base) + xp.log_determinant(_woodbury(xp, a)[3])


def indexed(xp: Any, a: Traced, keys: tuple[Any, ...]) -> Traced:
    rows, columns = (*keys, slice(None))[:2]
    return _joined(xp, a.value.base[keys], [(u[rows], v[columns]) for u, v in a.value.pairs])


RULES: dict[str, Callable[..., Traced]] = {
    "add": _add,
    "multiply": _multiply,
    "transpose": _transpose,
    "matmul": _matmul,
    "trace": _trace,
    "diag": _diag,
    "inv": _inv,
    "log_determinant": _log_determinant,
}
