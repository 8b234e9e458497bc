"""Arrays in parts: a fixed number of entries or columns, or several sizes side by side."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise, product
from typing import Any

from rmt._common.checks import require_size
from rmt.theory.cavity.expression import ZERO, total
from rmt.theory.tracing import low_rank
from rmt.theory.tracing.arrays import Blocks, Content, Parts, Traced
from rmt.theory.tracing.recorder import refusal
from rmt.theory.tracing.values import NOT_LINEAR, Entries, Identity

MAX_PARTS = 50
SINGLE: Parts = (None,)
MISMATCH = (
    "the sizes do not match: these arrays are not made of the same parts; an array of a fixed "
    "length cannot grow with N, so draw it from rng, make it with xp, or pass it in as a Profile"
)


def blocks_of(x: Traced) -> Blocks:
    if isinstance(x.value, Blocks):
        return x.value
    is_upright = isinstance(x.value, Entries) and x.value.layout != "flat"
    return Blocks(x.axes, {(0,) * x.ndim: laid_out(x, "flat") if is_upright else x})


def laid_out(x: Traced, layout: Any) -> Traced:
    if not isinstance(x.value, Entries):
        raise refusal(NOT_LINEAR)
    return Traced(x.xp, x.content._replace(value=replace(x.value, layout=layout)))


def assembled(xp: Any, axes: Sequence[Parts], cell: Callable[..., Any]) -> Traced:
    """`cell` takes a part's number on each axis."""
    if len(axes) > 2 or not all(axes):
        raise refusal("an array here has one axis or two, and is not empty")
    for parts in axes:
        require_size("the number of fixed entries along one axis", len(parts), MAX_PARTS)
    indices = product(*(range(len(parts)) for parts in axes))
    cells = {index: Traced(xp, xp.lifted(cell(*index)).content) for index in indices}
    if all(len(parts) == 1 and parts != SINGLE for parts in axes):
        return cells[(0,) * len(axes)]
    is_boolean = all(x.content.is_boolean for x in cells.values())
    return Traced(xp, Content(Blocks(tuple(axes), cells), is_boolean))


def sizes_at(xp: Any, axes: Sequence[Parts], index: Sequence[int]) -> list[Traced]:
    """A cell's shape."""
    lengths = (parts[i] for parts, i in zip(axes, index, strict=True))
    return [xp.size_of(length) for length in lengths if length is not None]


def _pattern(parts: Parts) -> list[bool]:
    return [length is None for length in parts]


def finest(candidates: Sequence[Parts]) -> Parts:
    return max(candidates, key=lambda parts: (len(parts), parts != SINGLE))


def cut(x: Traced, axes: Sequence[Parts]) -> Blocks:
    """The same array, in these parts."""
    xp, value, own = x.xp, x.value, blocks_of(x)
    if list(map(_pattern, own.axes)) == list(map(_pattern, axes)):
        return own
    for had, wanted in zip(own.axes, axes, strict=True):
        if _pattern(had) != _pattern(wanted):
            gap = total(filter(None, had)) - total(filter(None, wanted))
            if len(had) > 1 or had == SINGLE or xp.recorder.with_numbers(gap):
                raise refusal(MISMATCH)
    if isinstance(value, Identity):
        number, parts = xp.traced(Entries(value.value, value.order)), finest(axes)

        def cell(*index: int) -> Any:
            shape = sizes_at(xp, (parts, parts), index)
            if index[0] != index[1]:
                return xp.zeros(shape)
            return number * xp.eye(shape[0]) if shape else number

        return blocks_of(assembled(xp, (parts, parts), cell))
    if isinstance(value, Entries) and value.value.split()[0] == value.value:
        number = Traced(xp, x.content._replace(value=Entries(value.value, value.order)))
        return blocks_of(assembled(xp, axes, lambda *i: xp.full(sizes_at(xp, axes, i), number)))

    def sliced(*index: int) -> Traced:
        source, keys = [], []
        for had, wanted, i in zip(own.axes, axes, index, strict=True):
            if _pattern(had) == _pattern(wanted):
                source.append(i)
                keys += [] if had[i] is None else [slice(None)]
            elif None in wanted:
                raise refusal(MISMATCH)
            else:
                ends = list(pairwise(accumulate(filter(None, wanted), initial=ZERO)))[i]
                source.append(0)
                keys.append(slice(*map(xp.size_of, ends)))
        return own.cells[tuple(source)][tuple(keys)]

    return blocks_of(assembled(xp, axes, sliced))


def entrywise(xp: Any, name: str, *arrays: Traced) -> Traced:
    """With numpy's broadcasting."""
    ndim = max(x.ndim for x in arrays)
    shapes = [(SINGLE,) * (ndim - x.ndim) + x.axes for x in arrays]
    axes = [finest(candidates) for candidates in zip(*shapes, strict=True)]
    operands = []
    for x, shape in zip(arrays, shapes, strict=True):
        wanted = [had if had == SINGLE else parts for had, parts in zip(shape, axes, strict=True)]
        operands.append((cut(x, wanted[ndim - x.ndim :]), wanted))

    def cell(*index: int) -> Any:
        cells, grows = [], []
        for blocks, wanted in operands:
            at = [i if len(parts) > 1 else 0 for i, parts in zip(index, wanted, strict=True)]
            cells.append(blocks.cells[tuple(at[ndim - len(blocks.axes) :])])
            grows.append(tuple(parts[i] is not None for i, parts in zip(at, wanted, strict=True)))
        if len(shape := sizes_at(xp, axes, index)) < 2:
            return xp.call(name, *cells)
        return _matrix_cell(xp, name, cells, grows, shape)

    return assembled(xp, axes, cell)


def _matrix_cell(xp: Any, name: str, cells: list[Traced], grows: list[Any], shape: Any) -> Traced:
    column, row = (True, False), (False, True)
    if name == "add":

        def spread(x: Traced, kind: Any) -> Traced:
            u, v = map(xp.ones, shape)
            return x if all(kind) else low_rank.outer(xp, *((x, v) if kind[0] else (u, x * v)))

        return xp.add(*map(spread, cells, grows))
    if name == "multiply" and set(grows) == {column, row}:
        return low_rank.outer(xp, cells[grows.index(column)], cells[grows.index(row)])
    if set(grows) >= {column, row}:
        raise refusal("a column and a row make a matrix here only by their sum or product")
    pairs = zip(cells, grows, strict=True)
    return xp.call(name, *(laid_out(x, "column") if kind == column else x for x, kind in pairs))


def transpose(xp: Any, x: Traced) -> Traced:
    return assembled(xp, x.axes[::-1], lambda *index: x.value.cells[index[::-1]].T)


def matmul(xp: Any, a: Traced, b: Traced) -> Traced:
    if not (a.ndim and b.ndim):
        raise refusal("@ takes vectors and matrices, not a scalar")
    inner = finest([a.axes[-1], b.axes[0]])
    left, right = cut(a, (*a.axes[:-1], inner)), cut(b, (inner, *b.axes[1:]))

    def term(k: int, index: tuple[int, ...]) -> Traced:
        x, y = left.cells[(*index[: a.ndim - 1], k)], right.cells[(k, *index[a.ndim - 1 :])]
        if inner[k] is not None:
            return x @ y
        return low_rank.outer(xp, x, y) if x.ndim and y.ndim else x * y

    axes = (*left.axes[:-1], *right.axes[1:])
    return assembled(xp, axes, lambda *index: sum(term(k, index) for k in range(len(inner))))


def square(x: Traced) -> Blocks:
    if x.ndim != 2:
        raise refusal("a matrix is needed here")
    return cut(x, [finest(x.axes)] * 2)


def diag(xp: Any, x: Traced) -> Traced:
    def same(cell: Traced) -> Traced:
        return xp.diag(cell) if cell.ndim else cell

    if x.ndim == 2:
        blocks = square(x)
        return assembled(xp, blocks.axes[:1], lambda i: same(blocks.cells[i, i]))
    axes, cells = x.axes * 2, x.value.cells
    return assembled(
        xp, axes, lambda i, j: same(cells[i,]) if i == j else xp.zeros(sizes_at(xp, axes, (i, j)))
    )


def trace(xp: Any, x: Traced) -> Any:
    cells = square(x).cells.items()
    return sum(xp.trace(cell) if cell.ndim else cell for (i, j), cell in cells if i == j)


def side_by_side(xp: Any, arrays: list[Traced], axis: int) -> Traced:
    axes = [finest(candidates) for candidates in zip(*(x.axes for x in arrays), strict=True)]
    pieces = []
    for x in arrays:
        blocks = cut(x, [*axes[:axis], x.axes[axis], *axes[axis + 1 :]])
        pieces += [(blocks, i) for i in range(len(blocks.axes[axis]))]
    axes[axis] = tuple(blocks.axes[axis][i] for blocks, i in pieces)
    for other, parts in enumerate(axes):
        for blocks, _ in pieces if other != axis else ():
            pairs = zip(filter(None, parts), filter(None, blocks.axes[other]), strict=True)
            if any(xp.recorder.with_numbers(a - b) for a, b in pairs):
                raise refusal("the sizes do not match along the axis that is not joined")

    def cell(*index: int) -> Traced:
        blocks, i = pieces[index[axis]]
        return blocks.cells[(*index[:axis], i, *index[axis + 1 :])]

    return assembled(xp, axes, cell)
