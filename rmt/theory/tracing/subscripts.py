"""Reading and writing `x[keys]`, and changing shapes, for every kind of traced array."""

import operator
from collections.abc import Callable
from itertools import accumulate
from typing import Any

from rmt._common.checks import shown
from rmt.theory.cavity.expression import ZERO
from rmt.theory.tracing import indexing, low_rank
from rmt.theory.tracing.arrays import Blocks, Hadamard, LowRank, Parts, Traced
from rmt.theory.tracing.blocks import (
    MAX_PARTS,
    SINGLE,
    assembled,
    blocks_of,
    cut,
    finest,
    side_by_side,
)
from rmt.theory.tracing.recorder import Dropped, refusal
from rmt.theory.tracing.values import NOT_LINEAR, Entries, Identity

_ALL = slice(None)
_ACROSS_PARTS = "this index cuts into a part of the array; take whole parts, and slice those"


def _keys(x: Traced, given: Any) -> tuple[Any, ...]:
    """One for each axis, beside those that are None."""
    keys = list(given) if isinstance(given, tuple) else [given]
    missing = x.ndim - sum(key is not None and key is not Ellipsis for key in keys)
    if missing < 0:
        raise refusal(f"these are too many indices for an array with {x.ndim} axes")
    if sum(not isinstance(key, slice | int | None) and key is not ... for key in keys) > 1:
        raise refusal("two masks or lists in one index pair their entries; write X[a][:, b]")
    at = next((i for i, key in enumerate(keys) if key is Ellipsis), len(keys))
    return (*keys[:at], *[_ALL] * missing, *keys[at + 1 :])


def _plain_key(xp: Any, key: Any) -> Any:
    if key is None:
        return None
    if not isinstance(key, slice):
        if not (key := xp.lifted(key)).content.is_boolean:
            raise refusal(indexing.ONE_ENTRY)
        return key.plain
    bounds = [x if x is None else xp.lifted(x) for x in (key.start, key.stop, key.step)]
    if any(x is not None and Dropped.TERM in x.content.dropped for x in bounds):
        raise refusal(
            "a slice that is moved by a fixed number of entries could pair each with its "
            "neighbour, which has no limit here; slice by a share alone, as in X[: N // 2]"
        )
    return slice(*(x if x is None else x.plain for x in bounds))


def _boundary(xp: Any, parts: Parts, bound: Any) -> int | None:
    """The number of parts before a slice's bound."""
    if bound is None:
        return None
    if isinstance(bound, Traced) and bound.value.order > 0:
        ends = list(accumulate(filter(None, parts), initial=ZERO))
        if None in parts or bound.value.value not in ends or Dropped.TERM in bound.content.dropped:
            raise refusal(_ACROSS_PARTS)
        return ends.index(bound.value.value)
    if any(parts[:count] if (count := _whole(bound)) >= 0 else parts[count:]):
        raise refusal(_ACROSS_PARTS)
    return count


def _whole(key: Any) -> int:
    if isinstance(key, bool) or not hasattr(key, "__index__"):
        raise refusal(f"an index must be a whole number here, not {shown(key)}")
    return operator.index(key)


def _chosen(xp: Any, parts: Parts, key: Any) -> Any:
    """The number of the part that a key takes, or a list of them."""
    if isinstance(key, list):
        return [_chosen(xp, parts, one) for one in key]
    if isinstance(key, slice):
        if key.step is not None and any(parts):
            raise refusal(_ACROSS_PARTS)
        bounds = (_boundary(xp, parts, bound) for bound in (key.start, key.stop, key.step))
        return list(range(len(parts))[slice(*bounds)])
    if any(parts[: i + 1] if (i := _whole(key)) >= 0 else parts[i:]):
        raise refusal(indexing.ONE_ENTRY)
    if not -len(parts) <= i < len(parts):
        raise refusal(f"the index {i} is past the end of {len(parts)} entries")
    return i % len(parts)


def _is_whole(parts: Parts) -> bool:
    return len(parts) == 1 and parts != SINGLE


def _read(xp: Any, x: Traced, keys: tuple[Any, ...]) -> Traced:
    value, has_new_axis = x.value, any(key is None for key in keys)
    if isinstance(value, LowRank) and not has_new_axis:
        return low_rank.indexed(xp, x, keys)
    if isinstance(value, Hadamard):
        raise refusal(NOT_LINEAR)
    is_profile = isinstance(value, Entries) and x.ndim == 1 and len(keys) <= 2
    if x.axes and (is_profile or (all(map(_is_whole, x.axes)) and not has_new_axis)):
        plain = tuple(_plain_key(xp, key) for key in keys)
        result = xp.of(lambda recorder, y: indexing.indexed(recorder, y, plain), x)
        return Traced(xp, x.content._replace(value=result.value))
    blocks, given = blocks_of(x), [key for key in keys if key is not None]
    choices: list[Any] = [
        [0] if _is_whole(parts) else _chosen(xp, parts, key)
        for parts, key in zip(x.axes, given, strict=True)
    ]

    def part(index: list[int]) -> Traced:
        inner = [
            key if _is_whole(parts) else _ALL
            for parts, key, i in zip(x.axes, given, index, strict=True)
            if parts[i] is not None
        ]
        cell = blocks.cells[tuple(index)]
        return _read(xp, cell, tuple(inner)) if inner else cell

    if [] in choices:
        raise refusal("this slice is empty")
    first = part([choice if isinstance(choice, int) else choice[0] for choice in choices])
    # For each axis of the result: its parts, and the axis of x that it comes from.
    kept: list[tuple[Parts, int | None]] = []
    sources = iter(range(x.ndim))
    for key in keys:
        if key is None:
            kept.append((SINGLE, None))
        elif _is_whole(x.axes[axis := next(sources)]):
            kept.append((first.axes[-axis], axis))
        elif isinstance(choices[axis], list):
            kept.append((tuple(x.axes[axis][i] for i in choices[axis]), axis))

    def cell(*index: int) -> Traced:
        at = {axis: i for (_, axis), i in zip(kept, index, strict=True)}
        return part([c[at[axis]] if axis in at else c for axis, c in enumerate(choices)])

    return assembled(xp, [parts for parts, _ in kept], cell)


def _written(xp: Any, x: Traced, keys: tuple[Any, ...], new: Any) -> Traced:
    old = _read(xp, x, keys)
    new = xp.zeros_like(old, float) + xp.astype(new, x.dtype)
    if new.ndim != old.ndim or any(key is None for key in keys):
        raise refusal("the sizes do not match in this assignment")
    if not isinstance(x.value, Blocks):
        if all(isinstance(key, slice) and key.start is None and key.stop is None for key in keys):
            return new
        plain = tuple(_plain_key(xp, key) for key in keys)
        return xp.of(lambda recorder, y, z: indexing.assigned(recorder, y, plain, z), x, new)
    choices: list[Any] = [
        [0] if _is_whole(parts) else _chosen(xp, parts, key)
        for parts, key in zip(x.axes, keys, strict=True)
    ]
    blocks, pieces = x.value, cut(new, old.axes)

    def cell(*index: int) -> Traced:
        pairs = list(zip(index, choices, strict=True))
        if not all(i in choice if isinstance(choice, list) else i == choice for i, choice in pairs):
            return blocks.cells[index]
        piece = pieces.cells[tuple(c.index(i) for i, c in pairs if isinstance(c, list))]
        inner = tuple(
            key if _is_whole(parts) else _ALL
            for parts, key, i in zip(x.axes, keys, index, strict=True)
            if parts[i] is not None
        )
        return _written(xp, blocks.cells[index], inner, piece) if inner else piece

    return assembled(xp, x.axes, cell)


def getitem(xp: Any, x: Traced, given: Any) -> Traced:
    keys = _keys(x, given)
    if any(isinstance(key, list) or getattr(key, "ndim", 0) for key in keys):
        return _read(xp, x, keys).copy()
    return x.viewed(lambda y: _read(xp, y, keys), lambda y, new: _written(xp, y, keys, new))


def setitem(xp: Any, x: Traced, given: Any, new: Any) -> Traced:
    keys = _keys(x, given)
    is_uniform = isinstance(x.value, Identity) or (
        isinstance(x.value, Entries) and x.value.value.split()[0] == x.value.value
    )
    if is_uniform and keys and all(type(key) is int and abs(key) < MAX_PARTS for key in keys):
        # As for a penalty that spares the intercept: the entry becomes a part of its own.
        parts = SINGLE * (max(*keys, -1) + 1) + finest(x.axes) + SINGLE * -min(*keys, 0)
        cells = cut(x, [parts] * x.ndim).cells
        x = assembled(xp, [parts] * x.ndim, lambda *index: cells[index])
    return _written(xp, x, keys, new)


def unwritable(*_: Any) -> Traced:
    raise refusal("this changes another array through a view of it; take a copy() first")


def ravel(xp: Any, x: Any) -> Traced:
    if (x := xp.lifted(x)).ndim < 2:
        return x if x.ndim else x[None]
    if SINGLE in x.axes:
        return x[0] if x.axes[0] == SINGLE else x[:, 0]
    if any(x.axes[0]):
        raise refusal("a matrix has no limit as one long vector; use its sum, mean or norm")
    return x.viewed(lambda y: concatenate(xp, list(y)), unwritable)


def squeeze(xp: Any, x: Any) -> Traced:
    return (x := xp.lifted(x))[tuple(0 if parts == SINGLE else _ALL for parts in x.axes)]


def reshape(xp: Any, x: Any, *shape: Any) -> Traced:
    sizes = shape[0] if len(shape) == 1 and isinstance(shape[0], tuple | list) else shape
    keys = tuple(None if isinstance(size, int) and size == 1 else _ALL for size in sizes)
    if keys.count(_ALL) != 1:
        raise refusal("reshape makes a vector, a column or a row here")
    return ravel(xp, x)[keys]


def concatenate(xp: Any, arrays: Any, axis: int = 0) -> Traced:
    arrays = list(map(xp.lifted, arrays))
    if len({x.ndim for x in arrays}) != 1 or axis not in range(-arrays[0].ndim, arrays[0].ndim):
        raise refusal("concatenate takes vectors, or matrices, and one of their axes")
    axis %= arrays[0].ndim
    is_plain = not any(isinstance(x.value, Blocks | LowRank) or SINGLE in x.axes for x in arrays)
    if is_plain and indexing.are_slices([x.plain for x in arrays], axis):
        result = xp.of(lambda r, *parts: indexing.concatenated(r, list(parts), axis), *arrays)
        return xp.flagged(result, all(x.content.is_boolean for x in arrays))
    return side_by_side(xp, arrays, axis)


def stack(xp: Any, arrays: Any, axis: int = 0) -> Traced:
    keys = (None, ...) if axis == 0 else (..., None)
    return concatenate(xp, [xp.lifted(x)[keys] for x in arrays], 0 if axis == 0 else -1)


def _at_least_2d(xp: Any, x: Any) -> Traced:
    return (x := xp.lifted(x))[(None,) * (2 - x.ndim)]


def _block(xp: Any, rows: Any) -> Traced:
    if not isinstance(rows[0], list):
        return xp.hstack(rows)
    return xp.vstack([xp.hstack([_at_least_2d(xp, x) for x in row]) for row in rows])


RULES: dict[str, Callable[..., Any]] = {
    "getitem": getitem,
    "setitem": setitem,
    "ravel": ravel,
    "flatten": lambda xp, a: ravel(xp, a).copy(),
    "squeeze": squeeze,
    "item": squeeze,
    "reshape": reshape,
    "concatenate": concatenate,
    "stack": stack,
    "block": _block,
    "atleast_2d": _at_least_2d,
    "append": lambda xp, a, values: concatenate(xp, [ravel(xp, a), ravel(xp, values)]),
    "vstack": lambda xp, arrays: concatenate(xp, [_at_least_2d(xp, x) for x in arrays]),
    "hstack": lambda xp, arrays: concatenate(
        xp, [x if x.ndim else x[None] for x in map(xp.lifted, arrays)], -1
    ),
    "column_stack": lambda xp, arrays: concatenate(
        xp, [x if x.ndim == 2 else _at_least_2d(xp, x).T for x in map(xp.lifted, arrays)], 1
    ),
}
