"""The memory that a function will take, judged from its growth at smaller sizes."""

import math
import tracemalloc
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from rmt._common.processes import has_other_threads, run_apart
from rmt.errors import InputError

MAX_REPLICATE_BYTES = 2 * 10**9
# Even a cube of this side fits.
SAFE_SIDE, FIRST_SIDE = 500, 32
# Past this, arrays outweigh Python's own objects.
TELLING_BYTES = 10**6


def affordable_entries(run: Callable[[int], object], n: int, side: int) -> int:
    """About how many numbers `run(n)` holds at once, where its largest size is `side`."""
    if side <= SAFE_SIDE:
        return side**2
    forecast = partial(_forecast, run, n, int(math.log2(side / FIRST_SIDE)))
    # Allocations are traced for the whole process.
    is_shared = has_other_threads() or tracemalloc.is_tracing()
    needed = run_apart(forecast, forecast) if is_shared else forecast()
    if needed > MAX_REPLICATE_BYTES:
        raise InputError(
            f"at n = {n:,} a replicate would take about {needed / 1e9:,.1f} GB, past the limit of "
            f"{MAX_REPLICATE_BYTES / 1e9:g} GB; use a smaller n"
        )
    return int(needed) // 8


def _forecast(run: Callable[[int], object], n: int, halvings: int) -> float:
    before = peak = 0
    for left in range(halvings, 0, -1):
        before, peak = peak, _peak(partial(run, max(n >> left, 1)))
        if before > TELLING_BYTES and (power := round(math.log2(max(peak / before, 1)))):
            return peak * 2.0 ** (power * left)
    return 4.0 * peak


def _peak(run: Callable[[], object]) -> int:
    was_tracing = tracemalloc.is_tracing()
    tracemalloc.start()
    try:
        tracemalloc.reset_peak()
        held = tracemalloc.get_traced_memory()[0]
        # A fold can be empty at a size that the user never asked for.
        with suppress(Exception), warnings.catch_warnings(action="ignore"):
            run()
        return tracemalloc.get_traced_memory()[1] - held
    finally:
        if not was_tracing:
            tracemalloc.stop()
