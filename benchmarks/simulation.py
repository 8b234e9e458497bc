"""`simulate` against Cholesky fits that share one Gram matrix, and its memory at N = 1e6."""

from timing import best_time, report

# isort: split
import resource

import numpy as np
from scipy.linalg import blas, cho_factor, cho_solve

from rmt._common.design import RandomDesign
from rmt.simulation import draw_data, simulate

N, P, ETA, REPS = 500, 1000, 1.0, 200
PENALTIES = np.geomspace(0.01, 5, 20)


def cholesky_fits(X, treatment, outcome):
    """The naive and Z-prior estimates, from one factorisation for each penalty."""
    gram = blas.dsyrk(1 / N, X.T, trans=True, lower=True)
    estimates = []
    for lam in PENALTIES:
        shifted = gram.copy(order="F")
        shifted[np.diag_indices(N)] += lam
        factor = cho_factor(shifted, lower=True, overwrite_a=True, check_finite=False)
        residual = lam * cho_solve(factor, treatment, check_finite=False)
        columns = np.column_stack([treatment, treatment - residual])
        weighted = np.stack([residual, lam * cho_solve(factor, columns[:, 1], check_finite=False)])
        zprior = np.linalg.solve(weighted @ columns, weighted @ outcome)[0]
        estimates.append((residual @ outcome / (residual @ treatment), zprior))
    return estimates


def time_a_replicate(design, reps):
    return best_time(lambda: simulate(design, design.n, PENALTIES, ETA, reps=reps)) / reps


def main():
    identity = RandomDesign(N, np.ones(P))
    data = draw_data(identity, N, ETA)
    # The baseline is given its data free, and `simulate` also returns two more estimators.
    cholesky = best_time(lambda: cholesky_fits(data.X, data.treatment, data.outcome))
    for name, design, reps, goal in [
        ("Σ = I", identity, REPS, 100),
        ("5 factors", RandomDesign(N, np.ones(P), factors=5), REPS, 1),
        (f"{P} distinct variances", RandomDesign(N, np.geomspace(0.1, 10, P)), 10, 1),
    ]:
        work = f"A replicate, N = {N}, P = {P}, {len(PENALTIES)} penalties, {name}"
        report(work, time_a_replicate(design, reps), "Cholesky fits", cholesky, goal)

    # Factors make every replicate solve along the whole band, which takes the most memory.
    for name, factors in [("Σ = I", 0), ("5 factors", 5)]:
        seconds = time_a_replicate(RandomDesign(10**6, np.ones(2 * 10**6), factors), reps=2)
        gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
        print(
            f"| A replicate, N = 1e6, {name} | {1e3 * seconds:.0f} ms | | "
            f"| {gigabytes:.2f} GB at peak | 1 GB {'met' if gigabytes < 1 else 'MISSED'} |"
        )


if __name__ == "__main__":
    main()
