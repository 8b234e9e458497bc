"""The n and the replicates at which a limit's row sees 5% most cheaply."""

import math
from collections.abc import Callable, Sequence

from rmt.experimenting.report import is_of_limit
from rmt.simulation.parallel.replication import independent_seeds
from rmt.verification.budget import AIM
from rmt.verification.report import RESOLUTION, Comparison, Report, judge

MAX_RERUNS = 2
# The smaller size's n, and the replicates.
Run = tuple[int, int]
Mirrored = frozenset[int]


def sharpened(
    check: Callable[[int, int, int, Mirrored], list[Comparison]],
    choose_mirrored: Callable[[int], Mirrored],
    first: Run,
    sizes: Sequence[int],
    budget: float,
    seed: int,
    false_alarm_rate: float,
) -> tuple[Report, int]:
    """The report and its limits' n. Later runs may cost `budget` times the first in all.

    Each run is fresh, and is chosen by what the rows could see, never by whether they differ.
    """

    def cost(run: Run) -> float:
        # Python's own overhead weighs on a small replicate.
        return run[1] / first[1] * (1 + 4 * (run[0] / first[0]) ** 2) / 5

    def blunt() -> list[tuple[Comparison, float]]:
        rows = judge(items, false_alarm_rate).rows
        seen = zip(items, (row.detectable_error or 0 for row in rows), strict=True)
        return [(item, error) for item, error in seen if is_of_limit(item) and error > RESOLUTION]

    def again(own: int) -> list[Comparison]:
        # A pair says little of the fluctuations, so those rows stay.
        rows = zip(items, check(n, reps, own, mirrored), strict=True)
        return [new if is_of_limit(new) or not mirrored else old for old, new in rows]

    plain, trial, paired, *seeds = independent_seeds(seed, 3 + MAX_RERUNS)
    (n, reps), mirrored = first, Mirrored()
    items = check(n, reps, plain, mirrored)
    if blunt() and (mirrored := choose_mirrored(trial)):
        reps //= 2
        items = again(paired)
    for own in seeds:
        plans = [
            {k: math.ceil(reps * more) for k in sizes if (more := _more(item, seen, k / n))}
            for item, seen in blunt()
        ]
        plans = [plan for plan in plans if any(cost(run) <= budget for run in plan.items())]
        runs = [
            (size, max(first[1] // 2, *(plan[size] for plan in plans)))
            for size in sizes
            if plans and all(size in plan for plan in plans)
        ]
        if not runs or cost(run := min(runs, key=cost)) > budget:
            break
        (n, reps), budget = run, budget - cost(run)
        items = again(own)
    return judge(items, false_alarm_rate), n


def _more(item: Comparison, seen: float, growth: float) -> float | None:
    """The factor on the replicates, if n grows by this one. None if no number would do."""
    # An allowance is partly noise, and the rest falls as 1/n.
    lasting = item.share(max(item.allowance - item.standard_error / 2, 0))
    room = AIM - lasting / growth
    return ((seen - lasting) / room) ** 2 / growth if room > 0 else None
