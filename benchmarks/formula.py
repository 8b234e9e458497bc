"""`rmtcalc formula` in a new process, beside the cost of importing sympy."""

from timing import best_time, report  # isort: skip

import subprocess
import sys

FORMULAS = [
    "naive-bias",
    "zprior-bias --latex",
    "zprior-bias --form m",
    "zprior-bias --noise-sd sigma --form explicit",
    "zprior-bias --population 1,3,10",
    "zprior-bias --form H --latex",
    "zprior-sd --population s1,s2 --latex",
    "zprior-sd --population 1,3,10 --format json",
    "prediction-risk --form explicit",
    "estimation-risk --population s1,s2",
    "transform --form explicit",
    "psi --jk 3,3",
    "zprior-bias --limit lam=0",
    "zprior-bias --limit noise_sd=0",
]


def process_time(*arguments):
    return best_time(lambda: subprocess.check_output([sys.executable, *arguments]), budget=2)


if __name__ == "__main__":
    baseline = process_time("-c", "import sympy")
    for line in FORMULAS:
        ours = process_time("-m", "rmt", "formula", *line.split())
        report(f"`rmtcalc formula {line}`", ours, "`import sympy`", baseline, 1 / 3)
