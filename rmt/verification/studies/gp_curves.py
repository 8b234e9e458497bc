"""The numbers of Linero's Figures 4 and 7."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from rmt._common.checks import one_of, whole_number
from rmt._common.output import Table
from rmt.errors import InputError
from rmt.estimators.gp.fit import GPFit, GPPrior, fit_gp_continuous
from rmt.simulation.models.semiparametric import EffectData, EffectDataSets, manifold_sample
from rmt.verification.studies.gp_tables import AS_WRITTEN, SETTINGS, binary_study, fit_each
from rmt.verification.studies.grids import covariate_counts, levels
from rmt.verification.studies.metrics import average_se, bias, coverage, rmse
from rmt.verification.studies.study import Method, Study

MIN_ROWS, LARGEST_SIZE = 50, 5000
LARGEST_NOISE_SD = 1000
METRICS = (bias, coverage, rmse, average_se)
_PRIORS: dict[str, GPPrior] = {"Naive": "naive", "Direct": "direct"}
_HYPERPARAMETERS: dict[str, dict[str, Any]] = {
    "true": {
        "hyperparameters": (2, 1, 1),
        "treatment_hyperparameters": (1, 1, 1),
        "intercept": False,
        "standardise": False,
    },
    "fitted": {"screen": False},
}


def kernel_comparison(
    covariates: Any = (5, 20), n: int = 250, reps: int = 200, seed: int = 0
) -> Table:
    """Figure 4: the tables' nonlinear, heterogeneous setting, on the same data sets."""
    n, first = whole_number("n", n, MIN_ROWS, LARGEST_SIZE), dict([*SETTINGS.items()][:1])
    table = []
    for p in sorted(covariate_counts(covariates, 5, LARGEST_SIZE)):
        study = replace(binary_study(n, p), settings=first, methods=AS_WRITTEN)
        table += [{"n": n, "p": p, **row} for _, row in _summaries(study, reps, seed)]
    return table


def manifold_curves(
    noise_sds: Any = (2**-7, 2**-6, 2**-5, 2**-4, 2**-3, 2**-2),
    covariates: Any = (10, 200),
    n: int = 300,
    hyperparameters: str = "true",
    reps: int = 200,
    seed: int = 0,
) -> Table:
    """Figure 7. The priors have the "true" hyperparameters, or "fitted" ones, with no screening."""
    n = whole_number("n", n, MIN_ROWS, LARGEST_SIZE)
    options = _HYPERPARAMETERS[one_of("hyperparameters", hyperparameters, _HYPERPARAMETERS)]
    noise_sds = sorted(levels("noise_sds", noise_sds, most=16))
    if noise_sds[0] <= 0 or noise_sds[-1] > LARGEST_NOISE_SD:
        raise InputError(f"noise_sds must be positive, and at most {LARGEST_NOISE_SD}")

    def method(name: str) -> Method:
        def fit(data: EffectData) -> GPFit:
            return fit_gp_continuous(*data[:3], _PRIORS[name], **options)

        return Method(name, "", partial(fit_each, fit))

    counts = sorted(covariate_counts(covariates, 1, LARGEST_SIZE))
    study = Study(
        title="Linero's Figure 7",
        settings={(p, sd): (p, sd) for p in counts for sd in noise_sds},
        draw=lambda pair, rng, count: EffectDataSets(
            manifold_sample(rng, n, *pair) for _ in range(count)
        ),
        methods=[method("Naive"), method("Direct")],
        metrics=METRICS,
        block=2,
    )
    return [
        {"n": n, "hyperparameters": hyperparameters, "p": p, "noise_sd": noise_sd, **row}
        for (p, noise_sd), row in _summaries(study, reps, seed)
    ]


def _summaries(study: Study, reps: int, seed: int) -> Iterator[tuple[Any, dict[str, Any]]]:
    for (setting, method, _), run in study.run(reps, seed).items():
        for metric in METRICS:
            names = "method", "metric", "value", "standard_error"
            yield setting, dict(zip(names, (method, metric.__name__, *metric(*run)), strict=True))
