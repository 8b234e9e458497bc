"""Slices by a share of a size, masks, and putting the parts together again."""

import math
from dataclasses import replace
from itertools import combinations
from typing import Any

from rmt.theory.cavity import program
from rmt.theory.cavity.expression import (
    ONE,
    ZERO,
    Expression,
    Rational,
    Substitution,
    atoms_in,
    total,
)
from rmt.theory.cavity.graph import reachable
from rmt.theory.cavity.spaces import Mask, Space, joined, mask_of, segments_of
from rmt.theory.tracing.arithmetic import add, multiply, subtract
from rmt.theory.tracing.recorder import Recorder, refusal
from rmt.theory.tracing.values import (
    Entries,
    Identity,
    Matrix,
    Products,
    Value,
    as_matrix,
    as_vector,
    common_space,
    is_scalar,
)

_ALL = slice(None)
ONE_ENTRY = (
    "one entry or a fixed number of them has no limit; slice by a share of a size, as in "
    "X[: N // 2], or by a profile's mask, as in X[fold == 0]"
)


def selected(recorder: Recorder, test: Entries) -> Space | None:
    """Where a combination of masks is 1. None unless it is 0 everywhere else."""
    assert test.space is not None
    key = test.value, test.space.resolved()
    if key not in recorder.selections:
        recorder.selections[key] = _selected(*key)
    return test.space if recorder.selections[key] == key[1] else recorder.selections[key]


def _selected(test: Expression, space: Space) -> Space | None:
    masks = [node.space for node in reachable(atoms_in([test])) if isinstance(node, Mask)]
    kept: list[Any] = []
    for segment in segments_of(space.axis, [space, *masks]):
        if space in segment.inside:

            def on_segment(atom: Any, inside: Any = segment.inside) -> Any:
                return (ONE if atom.space in inside else ZERO) if isinstance(atom, Mask) else None

            try:
                value = Substitution(on_segment)(test)
            except ZeroDivisionError:
                return None
            if value not in (ZERO, ONE):
                return None
            kept += segment.space.intervals if value else ()
    part = space.within(joined(sorted(kept)))
    space.axis.is_sliced |= part != space
    return part


def _share(recorder: Recorder, space: Space, bound: Any, default: int) -> Rational:
    if bound is None:
        return default
    if not is_scalar(bound) or bound.order not in (1, -math.inf):
        raise refusal(ONE_ENTRY)
    share = recorder.number(bound.value / space.length, "this slice")
    return min(max(share + (share < 0), 0), 1)


def _part(recorder: Recorder, space: Space, key: Any) -> Space:
    if isinstance(key, slice):
        if key.step is not None:
            raise refusal("a slice here has no step; slice by a share of a size, as in X[: N // 2]")
        if key.start is None and key.stop is None:
            return space
        space = space.resolved()
        space.axis.is_sliced = True
        return space.between(
            _share(recorder, space, key.start, 0), _share(recorder, space, key.stop, 1)
        )
    if isinstance(key, Entries) and key.space and key.order in (0, -math.inf):
        if part := selected(recorder, replace(key, space=common_space(recorder, space, key.space))):
            return part
        raise refusal(
            "an index must compare a profile itself with a number; multiply by any other mask"
        )
    raise refusal(ONE_ENTRY)


def _restricted(recorder: Recorder, x: Any, key: Any, side: str = "space") -> Any:
    whole = getattr(x, side)
    if (part := _part(recorder, whole, key)) is whole:
        return x
    if not isinstance(x, Entries):
        layout: Any = "column" if side == "rows" else "flat"
        x = multiply(recorder, Entries(mask_of(recorder.graph, part), 0, whole, layout), x)
    return replace(x, **{side: part})


def indexed(recorder: Recorder, x: Value, keys: tuple[Any, ...]) -> Value:
    """`keys` holds None, slices of values, and masks."""
    if isinstance(x, Matrix | Identity) and len(keys) <= 2:
        x = as_matrix(recorder, x)
        for key, side in zip(keys, ("rows", "columns"), strict=False):
            x = _restricted(recorder, x, key, side)
        return x
    if isinstance(x, Entries) and x.layout == "flat" and len(keys) <= 2 and None in keys:
        key = next((key for key in keys if key is not None), _ALL)
        return replace(_restricted(recorder, x, key), layout="row" if keys[0] is None else "column")
    return _restricted(recorder, x, keys[0])


def assigned(recorder: Recorder, x: Any, keys: tuple[Any, ...], new: Any) -> Value:
    """`x` with `new` in place of `x[keys]`, whose spaces `new` has."""

    def embedded(part: Any) -> Any:
        if isinstance(x, Matrix | Identity):
            return replace(part, rows=whole.rows, columns=whole.columns)
        if isinstance(part, Entries):
            part = replace(part, value=part.value * mask_of(recorder.graph, old.space))
        return replace(part, space=x.space)

    whole = as_matrix(recorder, x) if isinstance(x, Identity) else x
    old: Any = indexed(recorder, whole, keys)
    if isinstance(x, Matrix | Identity):
        new = as_matrix(recorder, new)
    return add(recorder, subtract(recorder, whole, embedded(old)), embedded(new))


def are_slices(parts: list[Any], axis: int) -> bool:
    """Whether these are different slices of one size, of one order in N."""
    if len({type(x) is Products for x in parts}) > 1 or any(type(x) is Identity for x in parts):
        return False
    side = ("rows", "columns")[axis] if isinstance(parts[0], Matrix) else "space"
    spaces = [getattr(x, side).resolved() for x in parts]
    return len({x.order for x in parts} - {-math.inf}) < 2 and not any(
        a.axis is not b.axis or a.within(b.intervals).intervals for a, b in combinations(spaces, 2)
    )


def concatenated(recorder: Recorder, parts: list[Any], axis: int) -> Value:
    """Of parts that `are_slices`."""
    is_matrix = isinstance(parts[0], Matrix)
    side, other = ("columns", "rows") if axis else ("rows", "columns")
    spaces = [getattr(x, side if is_matrix else "space").resolved() for x in parts]
    space = Space(
        spaces[0].axis, joined(interval for part in spaces for interval in part.intervals)
    )
    order = max(x.order for x in parts)
    if all(isinstance(x, Entries) for x in parts):
        terms = (x.value * mask_of(recorder.graph, x.space) for x in parts)
        return replace(parts[0], value=total(terms), order=order, space=space)
    if all(isinstance(x, Products) for x in parts):
        return Products(tuple(pair for x in parts for pair in x.value), order, space)
    if is_matrix:
        for x in parts:
            common_space(recorder, getattr(parts[0], other), getattr(x, other))
    else:
        parts, side = [as_vector(recorder, x, x.space) for x in parts], "space"
    value = program.combined(pair for x in parts for pair in x.value)
    return replace(parts[0], value=value, order=order, **{side: space})
