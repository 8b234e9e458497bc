"""More replicates for the checks that could not see an error of 5%."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from rmt.verification.report import RESOLUTION, Check, Comparison, Row

# Unless it is given, a check may take this many times `reps`, and no more than MOST_REPS.
REPS_BUDGET, MOST_REPS = 16, 3200
# Aim under the resolution, since the first run's standard errors are themselves estimates.
AIM = 0.85 * RESOLUTION


@dataclass(frozen=True)
class Costly:
    """A check of the grid whose second run takes seconds, and is made only on request."""

    check: Check

    def __call__(self, seed: int) -> list[Comparison]:
        return self.check(seed)


def default_max_reps(reps: int) -> int:
    return max(reps, min(REPS_BUDGET * reps, MOST_REPS))


def reps_needed(items: Sequence[Comparison], rows: Sequence[Row], reps: int, max_reps: int) -> int:
    """The replicates for one check: enough for each of its rows that `max_reps` can settle.

    The choice reads what a row could see, and never whether it differs.
    """
    needed = reps
    for item, row in zip(items, rows, strict=True):
        seen = row.detectable_error
        if seen is None or seen <= RESOLUTION or not item.standard_error:
            continue
        # An allowance is partly noise: count as lasting only what exceeds a standard error.
        lasting = item.share(max(item.allowance - item.standard_error, 0))
        if lasting < AIM:
            wanted = reps * ((seen - lasting) / (AIM - lasting)) ** 2
            if wanted * (AIM / RESOLUTION) ** 2 <= max_reps:
                needed = max(needed, reps * 2 ** math.ceil(math.log2(wanted / reps)))
    return min(needed, max_reps)
