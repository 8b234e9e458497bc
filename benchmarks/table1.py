"""`reproduce("table1")` against the same study with one eigendecomposition for each fit."""

from timing import best_time, report

# isort: split
import time

import numpy as np
from scipy.linalg import blas, eigh
from scipy.optimize import minimize_scalar

from rmt.verification.studies import reproduce
from rmt.verification.studies.ridge_table import ETA, TABLE_1, N, P

# The baseline's time is linear in the replicates, so it runs only these.
BASELINE_REPS = 20


def fit(gram, columns, noise=None):
    """The penalty, coefficients and fitted values for the last column on the others."""
    x, vectors = eigh(gram, driver="evd", check_finite=False)
    rotated = vectors.T @ np.column_stack(columns)
    degrees = N - len(columns) + 1

    def factor(lam):
        return np.linalg.cholesky(rotated.T * (lam / (x + lam)) @ rotated)

    def deviance(log_lam):
        *pivots, squares = factor(np.exp(log_lam)).diagonal() ** 2
        misfit = squares / noise if noise else degrees * np.log(squares)
        return np.log1p(x / np.exp(log_lam)).sum() + np.log(pivots).sum() + misfit

    lam = np.exp(minimize_scalar(deviance, bounds=(-10, 10)).x)
    lower = factor(lam)
    return lam, np.linalg.solve(lower[:-1, :-1].T, lower[-1, :-1]), x, vectors


def baseline(rng):
    """One replicate of each setting. Its fits share X and the Gram matrix."""
    one = np.ones(N)
    for effects in TABLE_1.settings.values():
        gamma, omega = rng.normal(effects[:2], effects.sd)
        X = rng.standard_normal((N, P))
        signal = X.sum(axis=1) / P**0.5
        A = signal + rng.standard_normal(N)
        Y = gamma * A + omega * signal + X @ rng.normal(0, P**-0.5, P) + rng.standard_normal(N)
        gram = blas.dsyrk(1 / N, X.T, trans=True, lower=True)
        lam, (mean,), x, vectors = fit(gram, [one, A], noise=1)
        plug_ins = [vectors @ (x / (x + mu) * ((A - mean) @ vectors)) for mu in (lam, ETA)]
        fit(gram, [one, A, Y])
        for clever in (signal, *plug_ins):
            fit(gram, [one, A, clever, Y])
            fit(gram, [one, A - clever, Y])


def main():
    rng = np.random.default_rng(0)
    theirs = best_time(lambda: [baseline(rng) for _ in range(BASELINE_REPS)])
    theirs *= TABLE_1.reps / BASELINE_REPS
    start = time.perf_counter()
    reproduce("table1")
    whole = time.perf_counter() - start
    simulation = best_time(lambda: TABLE_1.run(TABLE_1.reps))
    for work, ours in [("Table 1", simulation), ("Table 1 with its theory column", whole)]:
        report(f"{work}, 200 replicates", ours, "An eigendecomposition a fit", theirs, 10)


if __name__ == "__main__":
    main()
