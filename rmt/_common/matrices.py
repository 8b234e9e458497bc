"""Passes over a large matrix in blocks, and the rounding error of its Gram matrix."""

from collections.abc import Iterator

import numpy as np

from rmt._common.checks import Floats

_CACHED_ENTRIES = 50_000
# A block that lies in many runs of memory needs long ones, or the processor waits for each.
_ENTRIES, _SCATTERED_ENTRIES, _MIN_ROWS = 100_000, 1_000_000, 500
_GRAM_ROUNDING = 3e-15


def row_blocks(X: Floats) -> list[slice]:
    """Each fits the processor's cache, so that several passes over it cost little more than one."""
    step = max(_CACHED_ENTRIES // X.shape[1], 1)
    return [slice(start, start + step) for start in range(0, len(X), step)]


def product_blocks(tall: Floats) -> list[slice]:
    """Runs of rows that are long enough for quick matrix products."""
    n, p = tall.shape
    entries = _ENTRIES if tall.flags.c_contiguous else _SCATTERED_ENTRIES
    step = max(entries // p, _MIN_ROWS, p)
    return [slice(start, start + step) for start in range(0, n, step)]


def buffered_blocks(tall: Floats, dtype: type = np.float64) -> Iterator[tuple[slice, Floats]]:
    """Each of `product_blocks`, with the one buffer cut to its shape."""
    parts = product_blocks(tall)
    buffer: Floats = np.empty_like(tall[parts[0]], dtype)
    return ((part, buffer[: len(tall) - part.start]) for part in parts)


def gram_rounding(rising: Floats) -> float:
    """The size up to which an eigenvalue of a Gram matrix is an exact relation's rounding error."""
    return float(_GRAM_ROUNDING * np.sqrt(len(rising)) * rising[-1])
