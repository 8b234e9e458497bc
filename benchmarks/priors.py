"""Draws of the selection bias, against recursive trees and scikit-learn's process draws."""

from timing import best_time, report  # isort: skip

import numpy as np
from scipy.special import ndtr
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF

import rmt

REPS, TREES, RECURSIVE_REPS = 1000, 200, 20
rng = np.random.default_rng(0)


def add_tree(values, X, rows, box, depth=0):
    if rng.random() >= 0.95 / (1 + depth) ** 2:
        values[rows] += rng.standard_normal()
        return
    j = rng.integers(X.shape[1])
    low, high = box.get(j, (0, 1))
    cut = rng.uniform(low, high)
    is_right = X[rows, j] > cut
    add_tree(values, X, rows[~is_right], box | {j: (low, cut)}, depth + 1)
    add_tree(values, X, rows[is_right], box | {j: (cut, high)}, depth + 1)


def recursive_bart(X):
    for _ in range(RECURSIVE_REPS):
        beta, index = forests = np.zeros((2, len(X)))
        for values in [*forests] * TREES:
            add_tree(values, X, np.arange(len(X)), {})
        yield np.average(beta, weights=ndtr(1.5 * index / TREES**0.5)) - beta.mean()


def sampled_processes(X, propensity):
    beta = GaussianProcessRegressor(RBF(1)).sample_y(X, REPS)
    return np.average(beta, axis=0, weights=propensity) - beta.mean(axis=0)


for p in (1, 10, 50):
    X = np.asfortranarray(rng.random((1024, p)))
    ours = best_time(lambda p=p: rmt.draw_selection_bias("bart", p, reps=REPS))
    theirs = best_time(lambda X=X: list(recursive_bart(X))) * REPS / RECURSIVE_REPS
    report(f"{REPS} BART draws, P = {p}", ours, "recursive trees, scaled up", theirs, 2)

X = rng.standard_normal((1000, 10))
propensity = ndtr(X[:, 0])
ours = best_time(lambda: rmt.draw_selection_bias("gp", X, propensity=propensity, reps=REPS))
theirs = best_time(lambda: sampled_processes(X, propensity))
report(f"{REPS} process draws on 1000 rows", ours, "scikit-learn", theirs, 2)
