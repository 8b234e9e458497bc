"""Shrunken singular values, against the best multiple that the true signal reveals."""

import numpy as np

from rmt.multivariate.denoising import denoise
from rmt.verification.report import Check, Comparison, Formula

ROWS, COLUMNS = 60, 40
# In units of the least strength that can be detected in white noise.
STRENGTH = 3
# The formula is a limit, and errs by about one part in the number of rows and columns.
ALLOWANCE = 1 / (ROWS + COLUMNS)


def denoising_grid(reps: int) -> list[Check]:
    return [denoising_check(2 * reps)]


def denoising_check(reps: int, formula: Formula = denoise) -> Check:
    """No multiple of an optimal estimate is closer to the signal than the estimate itself."""

    def check(seed: int) -> list[Comparison]:
        rng, multiples = np.random.default_rng(seed), []
        for _ in range(reps):
            left, right = rng.normal(size=ROWS), rng.normal(size=COLUMNS)
            signal = np.outer(left - left.mean(), right)
            signal *= STRENGTH * (ROWS * COLUMNS) ** 0.25 / np.linalg.norm(signal)
            X = signal + rng.normal(size=signal.shape)
            estimate = formula(X, rank=1) - X.mean(axis=0)
            multiples.append(np.sum(estimate * signal) / np.sum(estimate**2))
        error = float(np.std(multiples, ddof=1) / np.sqrt(reps))
        setting = f"{ROWS} × {COLUMNS}, one component"
        mean = float(np.mean(multiples))
        return [
            Comparison("best multiple of denoise", setting, 1, mean, error, reps - 1, ALLOWANCE)
        ]

    return check
