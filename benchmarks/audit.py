"""The whole audit beside one Gram matrix with its eigendecomposition, and beside DoubleML."""

from timing import best_time, report  # isort: skip

import tracemalloc

import numpy as np
from double_ml import SETUP
from peers import peer_time

import rmt
from rmt.simulation import draw_data


def data(n, p):
    drawn = draw_data(rmt.MarchenkoPastur(p / n), n, eta=p / n, seed=n + p)
    return drawn.X, drawn.treatment, drawn.outcome


def against_the_decomposition(n, p, binary=False):
    X, *vectors = data(n, p)
    if binary:
        vectors[0] = vectors[0] > 0
    ours = best_time(lambda: rmt.audit(X, *vectors).to_dict(), 2)
    floor = best_time(lambda: np.linalg.eigh(X.T @ X if p < n else X @ X.T), 2)
    tracemalloc.start()
    rmt.audit(X, *vectors)
    peak = tracemalloc.get_traced_memory()[1] / X.nbytes
    tracemalloc.stop()
    kind = ", binary, with cross-fit AIPW" * binary
    work = f"`audit`, {n:,} × {p:,}{kind} (allocates {peak:.2g} times the data)"
    report(work, ours, "Gram matrix and `eigh`", floor, 1 / 3)


def against_double_ml():
    arrays = data(1000, 500)
    ours = best_time(lambda: rmt.audit(*arrays).to_dict())
    draw = "X = np.random.randn(1000, 500); a = X[:, 0] + np.random.randn(1000); y = a + X[:, 1]"
    theirs = peer_time("doubleml", f"{SETUP}\n{draw}", "fit(X, a, y + np.random.randn(1000))")
    report("`audit`, 1000 × 500", ours, "DoubleML with `RidgeCV`", theirs, 10)


if __name__ == "__main__":
    for shape in ((2000, 2000), (100_000, 200), (200, 50_000)):
        against_the_decomposition(*shape)
    against_the_decomposition(100_000, 200, binary=True)
    against_double_ml()
