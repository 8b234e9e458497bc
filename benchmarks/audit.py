"""The whole audit beside one Gram matrix with its eigendecomposition, and beside DoubleML."""

from timing import best_time, report  # isort: skip

import subprocess
import sys
import tempfile
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from double_ml import SETUP
from peers import peer_time

import rmt
from rmt.simulation import draw_data


def data(n, p):
    drawn = draw_data(rmt.MarchenkoPastur(p / n), n, eta=p / n, seed=n + p)
    return drawn.X, drawn.treatment, drawn.outcome


def whole_audit(*arguments, **options):
    """With the curves and the spectrum, which are computed when read."""
    return rmt.audit(*arguments, **options).to_dict()


def against_the_decomposition(n, p, binary=False, is_linear=False):
    """A binary treatment is a thresholded dose.

    With the dose's own outcome a nonlinear term is selected here, so AIPW is fitted twice.
    """
    X, *vectors = data(n, p)
    if binary:
        vectors[0] = vectors[0] > 0
    if is_linear:
        vectors[1] = vectors[0] + X.sum(axis=1) / p**0.5 + np.random.default_rng(0).normal(size=n)
    ours = best_time(lambda: rmt.audit(X, *vectors), 2)
    floor = best_time(lambda: np.linalg.eigh(X.T @ X if p < n else X @ X.T), 2)
    tracemalloc.start()
    rmt.audit(X, *vectors)
    peak = tracemalloc.get_traced_memory()[1] / X.nbytes
    tracemalloc.stop()
    kind = ", binary, with cross-fit AIPW" * binary + ", linear outcome" * is_linear
    work = f"`audit`, {n:,} × {p:,}{kind} (allocates {peak:.2g} times the data)"
    report(work, ours, "Gram matrix and `eigh`", floor, 1 / 10 if binary else 1 / 5)
    if not binary:
        whole = best_time(lambda: whole_audit(X, *vectors), 2)
        work = f"`audit`, {n:,} × {p:,}, with its curves and spectrum read"
        report(work, whole, "Gram matrix and `eigh`", floor, 1 / 5)


def with_factors(n, p, factors=5):
    """Few directions carry ridge here, so its curves are simulated."""
    rng = np.random.default_rng(n + p)
    X = rng.normal(size=(n, factors)) @ rng.normal(size=(factors, p)) + rng.normal(size=(n, p))
    confounder, own = rng.normal(size=(2, p)) @ X.T / p**0.5
    a = confounder + rng.normal(size=n)
    y = a + confounder + own + rng.normal(size=n)
    ours = best_time(lambda: whole_audit(X, a, y), 2)
    floor = best_time(lambda: np.linalg.eigh(X.T @ X if p < n else X @ X.T), 2)
    work = f"`audit`, {n:,} × {p:,}, {factors} factors, with its curves and spectrum read"
    report(work, ours, "Gram matrix and `eigh`", floor, 1 / 5)


def against_no_fixed_effect(n=20_000, p=50, levels=5000):
    X, a, y = data(n, p)
    plain = pd.DataFrame(X).add_prefix("x").assign(a=a, y=y)
    panel = plain.assign(unit=np.arange(n) % levels)
    floor = best_time(lambda: whole_audit(plain, "a", "y"))
    for role in ("controls", "categorical"):
        ours = best_time(partial(whole_audit, panel, "a", "y", **{role: ["unit"]}))
        work = f"`audit`, {n:,} × {p}, with {levels:,} levels in `{role}`"
        report(work, ours, "The audit without them", floor, 1 / 5)


def process_cost(*arguments):
    """The CPU seconds and peak megabytes of a new Python process."""
    # A child's peak starts at its parent's size, so a small process stands between.
    launch = (
        "import resource, subprocess, sys\n"
        "subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)\n"
        "used = resource.getrusage(resource.RUSAGE_CHILDREN)\n"
        "print(used.ru_utime + used.ru_stime, used.ru_maxrss)"
    )
    command = [sys.executable, "-c", launch, sys.executable, *arguments]
    seconds, peak = map(float, subprocess.check_output(command).split())
    return seconds, peak / (1e6 if sys.platform == "darwin" else 1e3)


def against_reading_the_file(n=200, p=50_000):
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "wide.csv"))
        header = ",".join([*(f"x{j}" for j in range(p)), "a", "y"])
        np.savetxt(path, np.column_stack(data(n, p)), "%.6f", ",", header=header, comments="")
        ours, peak = process_cost("-m", "rmt", "audit", path, "--treatment", "a", "--outcome", "y")
        floor, least = process_cost("-c", f"import polars; polars.read_csv({path!r})")
    work = f"`rmtcalc audit`, a {n} × {p:,} CSV file (CPU time; peak of {peak:,.0f} MB)"
    report(work, ours, f"`polars.read_csv` ({least:,.0f} MB)", floor, 1 / 2)


def against_double_ml():
    arrays = data(1000, 500)
    ours = best_time(lambda: whole_audit(*arrays))
    draw = "X = np.random.randn(1000, 500); a = X[:, 0] + np.random.randn(1000); y = a + X[:, 1]"
    theirs = peer_time("doubleml", f"{SETUP}\n{draw}", "fit(X, a, y + np.random.randn(1000))")
    report("`audit`, 1000 × 500", ours, "DoubleML with `RidgeCV`", theirs, 10)


if __name__ == "__main__":
    for shape in ((2000, 2000), (100_000, 200), (200, 50_000)):
        against_the_decomposition(*shape)
        with_factors(*shape)
    against_the_decomposition(100_000, 200, binary=True)
    against_the_decomposition(100_000, 200, binary=True, is_linear=True)
    against_no_fixed_effect()
    against_reading_the_file()
    against_double_ml()
