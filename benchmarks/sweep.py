"""Every public function and command at three sizes, on fresh random inputs.

With arguments, only the cases whose name or module holds one of them.
"""

from timing import best_time, duration  # isort: skip

import contextlib
import subprocess
import sys
import tempfile
import tracemalloc
from timeit import timeit

import numpy as np
from cases import commands, fits, formulas, laws, simulation, symbolic
from peers import peer_time

BUDGET = 0.15
BRIEF, BATCH = 5e-5, 30
# Caches, logarithms and noise may add this factor to a job's own growth.
SLACK = 2
# A child's peak starts from its parent's, so a small process stands between.
PEAK_OF_CHILD = (
    "import resource, subprocess, sys\n"
    "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)\n"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def command(arguments):
    return [sys.executable, "-m", "rmt", *map(str, arguments)]


def seconds(job, expected=1):
    """A job of microseconds is timed in batches. A peer's is `expected` to be like ours."""
    if isinstance(job, tuple):
        package, setup, expression = job
        if expected < BRIEF:
            return peer_time(package, setup, f"[{expression} for _ in range({BATCH})]") / BATCH
        return peer_time(*job)
    if isinstance(job, list):
        return best_time(lambda: subprocess.check_output(command(job)), BUDGET)
    if (first := timeit(job, number=1)) > 5 * BUDGET:
        return first
    if first < 4 * BRIEF:
        return best_time(lambda: [job() for _ in range(BATCH)], BUDGET) / BATCH
    return best_time(job, BUDGET)


def megabytes(job):
    if isinstance(job, list):
        kilobytes = subprocess.check_output([sys.executable, "-c", PEAK_OF_CHILD, *command(job)])
        return int(kilobytes) / 1e3
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def row(case, rng):
    jobs = [case.build(rng, size) for size in (case.least, case.usual, 10 * case.usual)]
    if callable(jobs[0]):
        jobs[0]()  # Imports are not the function's cost.
    least, usual, large = map(seconds, jobs)
    growth = f"{large / usual:.1f}×" + " MISSED" * (large / usual > SLACK * 10**case.power)
    peer = ""
    if case.peer:
        ours = {case.least: least, case.usual: usual} if case.least == 1 else {case.usual: usual}
        ratios = [seconds(case.peer[1](rng, size), time) / time for size, time in ours.items()]
        peer = " / ".join(f"{float(f'{ratio:.2g}'):,g}×" for ratio in ratios)
        peer += f" {case.peer[0]}" + " MISSED" * (min(ratios) < case.goal)
    # Tracing slows work on Python objects tenfold, and there it is time that runs out first.
    is_traced = large < 1 or case.arithmetic not in ("mpmath", "sympy")
    memory = f"{megabytes(jobs[-1]):.0f}" if is_traced else ""
    cells = [f"`{case.name}`", case.arithmetic, f"{case.least:,} / {case.usual:,} {case.unit}"]
    cells += [*map(duration, (least, usual, large)), growth, memory, peer]
    return f"| {' | '.join(cells)} |"


def all_cases():
    for module in (commands, fits, formulas, laws, simulation, symbolic):
        for case in module.CASES:
            yield module.__name__, case


if __name__ == "__main__":
    print("| Work | Arithmetic | Sizes | Least | Usual | Tenfold | Growth | MB | Against a peer |")
    print("|---" * 9 + "|")
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        for module, case in all_cases():
            if any(word in f"{module} {case.name}" for word in sys.argv[1:] or [""]):
                print(row(case, np.random.default_rng()), flush=True)
