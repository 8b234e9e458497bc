"""Two local workers against one process, and what the choice costs a small job."""

from timing import best_time, report  # isort: skip

import subprocess
import sys
from functools import partial

import rmt


def long_study(*options):
    command = [sys.executable, "-m", "rmt", "reproduce", "table1", "--reps", "6000", *options]
    return best_time(partial(subprocess.run, command, check=True, capture_output=True))


def small_job(**options):
    return best_time(partial(rmt.simulate, rmt.MarchenkoPastur(2), 200, 1, 1, reps=600, **options))


if __name__ == "__main__":
    alone = long_study("--jobs", "1")
    report(
        "Table 1, 6000 replicates, `--jobs 2`", long_study("--jobs", "2"), "`--jobs 1`", alone, 1.7
    )
    report("The same, by default", long_study(), "`--jobs 1`", alone, 1.7)
    report("A small `simulate`, by default", small_job(), "`jobs=1`", small_job(jobs=1), 0.97)
