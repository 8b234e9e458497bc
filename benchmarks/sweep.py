"""Every public function and command at three sizes, on fresh random inputs.

With arguments, only the cases whose name or module holds one of them.
"""

from timing import best_time  # isort: skip

import contextlib
import pkgutil
import subprocess
import sys
import tempfile
import tracemalloc
from importlib import import_module

import cases
import numpy as np
from peers import peer_time

BUDGET = 0.15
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


def seconds(job):
    if isinstance(job, tuple):
        return peer_time(*job)
    if isinstance(job, list):
        return best_time(lambda: subprocess.check_output(command(job)), BUDGET)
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


def readable(time):
    scale, unit = (1e6, "µs") if time < 1e-3 else (1e3, "ms") if time < 1 else (1, "s")
    return f"{float(f'{time * scale:.2g}'):g} {unit}"


def row(case, rng):
    jobs = [case.build(rng, size) for size in (case.least, case.usual, 10 * case.usual)]
    if callable(jobs[0]):
        jobs[0]()  # Imports are not the function's cost.
    least, usual, large = map(seconds, jobs)
    growth = f"{large / usual:.1f}×" + " MISSED" * (large / usual > SLACK * 10**case.power)
    peer = ""
    if case.peer:
        ours = {case.least: least, case.usual: usual} if case.least == 1 else {case.usual: usual}
        ratios = [seconds(case.peer[1](rng, size)) / time for size, time in ours.items()]
        peer = " / ".join(f"{float(f'{ratio:.2g}'):,g}×" for ratio in ratios)
        peer += f" {case.peer[0]}" + " MISSED" * (min(ratios) < 2)
    cells = [f"`{case.name}`", case.arithmetic, f"{case.least:,} / {case.usual:,} {case.unit}"]
    cells += [*map(readable, (least, usual, large)), growth, f"{megabytes(jobs[-1]):.0f}", peer]
    return f"| {' | '.join(cells)} |"


def all_cases():
    for module in pkgutil.iter_modules(cases.__path__):
        for case in import_module(f"cases.{module.name}").CASES:
            yield module.name, case


if __name__ == "__main__":
    print("| Work | Arithmetic | Sizes | Least | Usual | Tenfold | Growth | MB | Against a peer |")
    print("|---" * 9 + "|")
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        for module, case in all_cases():
            if any(word in f"{module} {case.name}" for word in sys.argv[1:] or [""]):
                print(row(case, np.random.default_rng()), flush=True)
