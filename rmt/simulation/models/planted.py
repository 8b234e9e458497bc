"""The audit's estimators on data with a known effect, for one matrix of covariates."""

from contextlib import suppress
from functools import partial

import numpy as np

from rmt._common.checks import Floats
from rmt._common.output import Table
from rmt.errors import InputError
from rmt.estimators.direct.posterior import needs_no_prior
from rmt.estimators.direct.spectrum import leading_count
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
    like: Rotated,
    model: Parameters,
    lam: float | None,
    reps: int,
    seed: int = 0,
    *,
    columns: int = 0,
    level: float = 0.95,
) -> Table:
    """A row for each method, over the replicates where it exists. X has this many `columns`.

    "direct" takes the steps that the spectrum decides. The planted effects are dense and linear,
    and the noise is white, which leaves its other steps nothing to find.
    """
    count = leading_count(like.positive, like.dimension, max(columns, len(like.positive)))
    found = replicate_each(partial(_fits, like, model, lam, level, count), reps, seed, block=20)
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


def _fits(
    like: Rotated,
    model: Parameters,
    lam: float | None,
    level: float,
    components: int,
    rng: np.random.Generator,
) -> Floats:
    data = planted_data(like, model, rng)
    effects, rank = Effects(data, lam, level), len(data.positive)
    arrays = data.eigenvalues, data.treatment, data.outcome
    x, treatment, outcome = np.delete(arrays, np.s_[rank - components : rank], axis=1)
    rest = Effects(Rotated(x, treatment, outcome, data.nullity), lam, level)
    direct = effects.ols if needs_no_prior(data) else rest.direct
    fits = np.full((len(METHODS), 3), np.nan)
    for row, method in zip(fits, METHODS, strict=True):
        with suppress(InputError):
            found = direct() if method == "direct" else getattr(effects, method)()
            row[:] = found.estimate, found.low, found.high
    return fits
