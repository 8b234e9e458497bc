"""Solved and printed formulas, against the unsolved equations of auto-fpt's three larger examples.

AUTO_FPT is the path of a clone of that tool. Without it, our times are printed alone.
"""

from timing import best_time, duration, report  # isort: skip

import os
import subprocess
import sys
from functools import partial

from peers import peer_python
from sympy.core.cache import clear_cache

import rmt

ANY = rmt.Profile("P")


def ridge(xp, rng, N, P, lam, s, signal):
    X = rng.standard_normal((N, P)) * xp.sqrt(s)
    beta = rng.standard_normal(P) * xp.sqrt(signal / P)
    R = xp.linalg.inv(X.T @ X + N * lam * xp.eye(P))
    bias, noise = R @ X.T @ X @ beta - beta, R @ X.T @ rng.standard_normal(N)
    return {"bias": bias @ (s * bias), "variance": noise @ (s * noise)}


def two_covariances(xp, rng, P, N, M, lam, s, t):
    X, Y = rng.standard_normal((N, P)) * xp.sqrt(s), rng.standard_normal((M, P)) * xp.sqrt(t)
    return xp.trace(xp.linalg.inv(X.T @ X / N + Y.T @ Y / M + lam * xp.eye(P))) / P


def random_features(xp, rng, N, P, M, lam, beta, zeta):
    X, W = rng.standard_normal((P, N)), rng.standard_normal((M, P))
    F = xp.sqrt(zeta / P) * W @ X + xp.sqrt(beta) * rng.standard_normal((M, N))
    R = xp.linalg.inv(F.T @ F / M + lam * xp.eye(N))
    return {"trace": xp.trace(R) / N, "weighted": xp.trace(X.T @ X @ R) / (N * P)}


EXAMPLES = {
    "ridge-regression-error": (
        "Ridge's bias and variance, any Σ and signal",
        partial(rmt.Experiment, ridge, {"N": 1, "P": 2}, lam=1, s=ANY, signal=ANY),
    ),
    "subordination": (
        "The resolvent of a sum of two sample covariances",
        partial(rmt.Experiment, two_covariances, {"P": 1, "N": 2, "M": 3}, lam=1, s=ANY, t=ANY),
    ),
    "random-features": (
        "Two traces for random features, F = WX + Θ",
        partial(rmt.Experiment, random_features, {"N": 1, "P": 2, "M": 3}, lam=1, beta=1, zeta=2),
    ),
}


def printed(experiment):
    clear_cache()
    result = experiment().formula()
    return [formula.text() for formula in (result.values() if type(result) is dict else [result])]


def peer_seconds(clone, *arguments):
    python = peer_python("auto-fpt", ["sympy==1.12", "numpy==1.26.4"])
    run = partial(subprocess.run, [python, *arguments], cwd=clone, capture_output=True, check=True)
    return best_time(run, 0.5)


if __name__ == "__main__":
    clone = os.environ.get("AUTO_FPT")
    imports = clone and peer_seconds(clone, "-c", "import numpy, sympy")
    for example, (work, experiment) in EXAMPLES.items():
        ours = best_time(partial(printed, experiment))
        if clone:
            theirs = peer_seconds(clone, "-m", f"examples.{example}") - imports
            report(work, ours, "auto-fpt's equations, less its imports", theirs, 10)
        else:
            print(f"| {work} | {duration(ours)} | auto-fpt, not installed | | | |")
    if not clone:
        print("Set AUTO_FPT to a clone of auto-fpt to time it.", file=sys.stderr)
