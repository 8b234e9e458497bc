"""More replicates for the checks that could not see an error of 5%."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice

from rmt.simulation.parallel.replication import independent_seeds
from rmt.simulation.parallel.workers import run_tasks
from rmt.verification.report import RESOLUTION, Check, Comparison, Report, Row, judge

# Unless it is given, a check may take this many times `reps`, and no more than MAX_REPS.
REPS_BUDGET, MAX_REPS = 16, 3200
# Aim under the resolution, since the first run's standard errors are themselves estimates.
AIM = 0.85 * RESOLUTION


@dataclass(frozen=True)
class Costly:
    """A check whose second run takes seconds, and is made only on request."""

    check: Check

    def __call__(self, seed: int) -> list[Comparison]:
        return self.check(seed)


def default_max_reps(reps: int) -> int:
    return max(reps, min(REPS_BUDGET * reps, MAX_REPS))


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


def settle(
    checks_at: Callable[[int], list[Check]],
    reps: int,
    max_reps: int,
    seed: int,
    false_alarm_rate: float,
    share_checks: bool,
    spare_costly: bool = False,
) -> Report:
    """Run every check, then replace the blunt ones by fresh runs with more replicates."""

    def run(checks: list[Check], seeds: list[int]) -> list[list[Comparison]]:
        if share_checks and checks:
            return run_tasks(lambda i: checks[i](seeds[i]), [1] * len(checks))
        return [check(own) for check, own in zip(checks, seeds, strict=True)]

    def report() -> Report:
        return judge([item for items in found for item in items], false_alarm_rate)

    count = len(checks_at(reps))
    seeds = independent_seeds(seed, 2 * count)
    found = run(checks_at(reps), seeds[:count])
    rows = iter(report().rows)
    needs = [reps_needed(items, list(islice(rows, len(items))), reps, max_reps) for items in found]
    spared = [spare_costly and isinstance(check, Costly) for check in checks_at(reps)]
    blunt = [i for i in range(count) if needs[i] > reps and not spared[i]]
    again = run([checks_at(needs[i])[i] for i in blunt], [seeds[count + i] for i in blunt])
    for i, items in zip(blunt, again, strict=True):
        found[i] = items
    return report()
