"""The naive and direct estimators' RMSE under latent factors: the numbers of Linero's Figure 6."""

from typing import Any

from rmt._common.checks import whole_number
from rmt._common.output import Table
from rmt.errors import InputError
from rmt.simulation.models.rotated import factor_data
from rmt.verification.studies.grids import levels
from rmt.verification.studies.metrics import rmse
from rmt.verification.studies.ridge_table import DIRECT_PLUG_IN, DIRECT_TRUE_PHI, NAIVE
from rmt.verification.studies.study import Study

LARGEST_SIZE = 5000
LARGEST_NOISE_SD = 1000


def factor_rmse(
    noise_sds: Any = (0.05, 0.25, 0.5, 1, 2, 4),
    factors: int = 5,
    n: int = 200,
    reps: int = 200,
    seed: int = 0,
) -> Table:
    """P = N, and every hyperparameter is by restricted likelihood."""
    n = whole_number("n", n, 10, LARGEST_SIZE)
    factors = whole_number("factors", factors, 1, n // 2)
    noise_sds = sorted(levels("noise_sds", noise_sds))
    if noise_sds[0] < 0 or noise_sds[-1] > LARGEST_NOISE_SD:
        raise InputError(f"noise_sds must be from 0 to {LARGEST_NOISE_SD}")
    study = Study(
        title="Linero's Figure 6",
        settings={noise_sd: noise_sd for noise_sd in noise_sds},
        draw=lambda noise_sd, rng, count: factor_data(rng, count, n, n, factors, noise_sd),
        methods=[NAIVE, DIRECT_PLUG_IN, DIRECT_TRUE_PHI],
        metrics=[rmse],
    )
    names = ("factors", "n", "noise_sd", "method", "variant", "rmse", "standard_error")
    return [
        dict(zip(names, (factors, n, *key, *rmse(*run)), strict=True))
        for key, run in study.run(reps, seed).items()
    ]
