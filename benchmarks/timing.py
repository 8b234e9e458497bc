"""Side-by-side timing. Import this before numpy: it pins BLAS to one thread."""

import os
import time

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[variable] = "1"


def best_time(job, budget=1.0):
    """The fastest of the runs that fit in `budget` seconds (at least two, unless one is slow)."""
    best, total, runs = float("inf"), 0, 0
    while total < budget or (runs < 2 and total < 5 * budget):
        start = time.perf_counter()
        job()
        seconds = time.perf_counter() - start
        best, total, runs = min(best, seconds), total + seconds, runs + 1
    return best


def rounded(value):
    return f"{float(f'{value:.3g}'):,.10g}"


def duration(seconds):
    scale, unit = (1e6, "µs") if seconds < 1e-3 else (1e3, "ms") if seconds < 1 else (1, "s")
    return f"{rounded(seconds * scale)} {unit}"


def report(work, ours, baseline, theirs, goal):
    """Print one Markdown row: both times, their ratio, and the ratio aimed at."""
    verdict = "met" if theirs / ours >= goal else "MISSED"
    print(
        f"| {work} | {duration(ours)} | {baseline} | {duration(theirs)} "
        f"| {rounded(theirs / ours)}× | {rounded(goal)}× {verdict} |",
        flush=True,
    )
