"""Inverses and determinants of matrices in parts: Schur complements, and then cofactors."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from rmt._common.checks import require_size
from rmt.theory.tracing.arrays import Blocks, Traced
from rmt.theory.tracing.blocks import assembled, blocks_of, square
from rmt.theory.tracing.recorder import refusal

MAX_FIXED_ROWS = 6
_SINGULAR = "this inverse does not exist in the limit, since a determinant tends to zero"


def _minors(blocks: Blocks) -> Callable[..., Any]:
    """By rows and columns. Cofactors need no pivot, which could be zero at some parameters."""
    if any(blocks.axes[0]):
        raise refusal("a determinant grows or vanishes exponentially with N; use slogdet")
    require_size("the number of fixed rows in one inverse", len(blocks.axes[0]), MAX_FIXED_ROWS)

    @cache
    def minor(rows: tuple[int, ...], columns: tuple[int, ...]) -> Any:
        if not rows:
            return 1
        return sum(
            (-1) ** k * blocks.cells[rows[0], j] * minor(rows[1:], _without(columns, j))
            for k, j in enumerate(columns)
        )

    return minor


def _without(numbers: Sequence[int], left_out: int) -> tuple[int, ...]:
    return tuple(number for number in numbers if number != left_out)


def determinant(xp: Any, x: Traced) -> Traced:
    every = tuple(range(len((blocks := square(x)).axes[0])))
    return _minors(blocks)(every, every)


def _regular(xp: Any, value: Traced) -> Traced:
    if not value.value.value:
        raise refusal(_SINGULAR)
    xp.recorder.require_finite(value.value.value**-1, _SINGULAR)
    return value


def _quarters(xp: Any, blocks: Blocks) -> tuple[int, list[Traced]]:
    """The first part that grows, and the matrix split into that part and the rest."""
    parts = blocks.axes[0]
    first = next(i for i, length in enumerate(parts) if length is not None)
    groups = (first,), _without(range(len(parts)), first)

    def quarter(rows: Any, columns: Any) -> Traced:
        axes = [tuple(parts[i] for i in group) for group in (rows, columns)]
        return assembled(xp, axes, lambda i, j: blocks.cells[rows[i], columns[j]])

    return first, [quarter(rows, columns) for rows in groups for columns in groups]


def inv(xp: Any, x: Traced) -> Traced:
    blocks = square(x)
    if not any(blocks.axes[0]):
        minor, every = _minors(blocks), tuple(range(len(blocks.axes[0])))
        scale = 1 / _regular(xp, minor(every, every))
        return assembled(
            xp,
            blocks.axes,
            lambda i, j: (-1) ** (i + j) * scale * minor(_without(every, j), _without(every, i)),
        )
    first, (A, B, C, D) = _quarters(xp, blocks)
    inverse = xp.inv(A)
    right, left = inverse @ B, C @ inverse
    corner = xp.inv(D - C @ right)
    quarters = [[inverse + right @ corner @ left, -right @ corner], [-corner @ left, corner]]

    def cell(*index: int) -> Traced:
        quarter = quarters[index[0] != first][index[1] != first]
        return blocks_of(quarter).cells[tuple(0 if i == first else i - (i > first) for i in index)]

    return assembled(xp, blocks.axes, cell)


def log_determinant(xp: Any, x: Traced) -> Traced:
    if not any((blocks := square(x)).axes[0]):
        return xp.log(_regular(xp, determinant(xp, x)) ** 2) / 2
    A, B, C, D = _quarters(xp, blocks)[1]
    return xp.log_determinant(A) + xp.log_determinant(D - C @ xp.inv(A) @ B)
