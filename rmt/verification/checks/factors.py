"""What `count_factors` reports, against a factor that was planted."""

import numpy as np

from rmt.multivariate.factors import count_factors
from rmt.verification.report import Check, Comparison, Formula

ROWS, COLUMNS, SPIKE, NOISE = 200, 60, 4.0, 2.0
# The estimates are limits, and miss by a share of order 1/COLUMNS.
ALLOWANCE = 1 / COLUMNS


def factor_grid(reps: int) -> list[Check]:
    return [factor_check(reps)]


def factor_check(reps: int, count: Formula = count_factors) -> Check:
    def check(seed: int) -> list[Comparison]:
        rng = np.random.default_rng(seed)
        found, truth = np.transpose([_replicate(rng, count) for _ in range(reps)], (1, 2, 0))
        errors = (found - truth).std(axis=1, ddof=1) / reps**0.5
        names = ("count", "noise", "strength", "overlap")
        return [
            Comparison(
                "count_factors",
                f"{ROWS} × {COLUMNS}, spike {SPIKE:g}: {name}",
                float(ours),
                float(true),
                float(error),
                degrees_of_freedom=reps - 1,
                allowance=ALLOWANCE * float(true),
            )
            for name, ours, true, error in zip(
                names, found.mean(axis=1), truth.mean(axis=1), errors, strict=True
            )
        ]

    return check


def _replicate(rng: np.random.Generator, count: Formula) -> list[list[float]]:
    direction = rng.choice([-1, 1], COLUMNS) / COLUMNS**0.5
    X = rng.standard_normal((ROWS, COLUMNS))
    X += (SPIKE**0.5 - 1) * np.outer(X @ direction, direction)
    top = np.linalg.eigh(np.cov(X.T))[1][:, -1]
    fit = count(X * NOISE**0.5, level=0.001)
    first = fit.components[0]
    # The variance along the direction has mean SPIKE, and shares the estimate's sampling error.
    truth = [1, NOISE, np.var(X @ direction, ddof=1), (top @ direction) ** 2]
    return [[fit.count or 0, fit.noise, first.strength or 0, first.overlap or 0], truth]
