"""The audit's estimators on data with a known effect, for one matrix of covariates."""

from contextlib import suppress
from functools import partial

import numpy as np

from rmt._common.checks import Floats
from rmt._common.output import Table
from rmt.errors import InputError
from rmt.estimators.ridge.effects import METHODS, Effects, Parameters
from rmt.estimators.ridge.rotation import Rotated
from rmt.simulation.parallel.replication import replicate_each


def planted_data(like: Rotated, model: Parameters, rng: np.random.Generator) -> Rotated:
    """Normal effects and noise with γ = 0, drawn on the eigenvectors of the covariates."""
    x, nullity = like.positive, like.nullity
    signal, noise, rest = rng.standard_normal((3, len(x)))
    signal *= np.sqrt(x / model.eta)
    sd_a, sd_y = np.sqrt([model.treatment_noise, model.outcome_noise])
    outcome = model.omega * sd_a * signal + sd_y * np.sqrt(1 + x / model.eta_outcome) * rest
    lengths = np.sqrt(2 * rng.standard_gamma(np.maximum([nullity, nullity - 1], 0) / 2))
    outside = np.array([[lengths[0], rng.standard_normal()], [0, lengths[1]]]) * [sd_a, sd_y]
    return Rotated.of(x, nullity, np.column_stack([sd_a * (signal + noise), outcome]), outside)


def planted_performance(
    like: Rotated, model: Parameters, lam: float | None, reps: int, seed: int = 0
) -> Table:
    """A row for each method, over the replicates where it exists."""
    found = replicate_each(partial(_fits, like, model, lam), reps, seed, block=20)
    table = []
    for method, fits in zip(METHODS, found.swapaxes(0, 1), strict=True):
        error, low, high = fits[~np.isnan(fits[:, 0])].T
        if len(error):
            row = {
                "estimator": method,
                "reps": len(error),
                "bias": float(error.mean()),
                "rmse": float(np.sqrt(np.mean(error**2))),
                "coverage": float(np.mean((low <= 0) & (high >= 0))),
                "width": float(np.mean(high - low)),
            }
            table.append(row)
    return table


def _fits(like: Rotated, model: Parameters, lam: float | None, rng: np.random.Generator) -> Floats:
    effects = Effects(planted_data(like, model, rng), lam)
    fits = np.full((len(METHODS), 3), np.nan)
    for row, method in zip(fits, METHODS, strict=True):
        with suppress(InputError):
            found = getattr(effects, method)()
            row[:] = found.estimate, found.low, found.high
    return fits
