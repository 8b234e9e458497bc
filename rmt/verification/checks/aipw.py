"""The AIPW variance and its covariances against the estimator's exact weights."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from rmt.simulation.models.aipw import AipwModel, controlled_factors
from rmt.simulation.parallel.replication import independent_seeds
from rmt.theory import aipw_variance
from rmt.verification.budget import Costly
from rmt.verification.extrapolation import GROWTH, controlled_average, extrapolate
from rmt.verification.report import Check, Comparison, Formula

# A jackknife with controls needs this many replicates for its t interval to hold.
MIN_REPS = 40
# The other covariances are small differences, except where a penalty leaves much imbalance.
LARGE_TERMS = ("f", "within_pair")


def aipw_grid(reps: int, formula: Formula = aipw_variance) -> list[Check]:
    few, more = (partial(_in_the_limit, formula, max(reps // k, MIN_REPS)) for k in (5, 3))
    return [
        Costly(partial(few, AipwModel(0.02, 2, 1500), 0, LARGE_TERMS)),
        Costly(partial(more, AipwModel(0.02, 25, 1200), 0.1, None)),
        Costly(partial(more, AipwModel(0.05, 10, 600, "genotype"), 0.3, LARGE_TERMS)),
    ]


def _in_the_limit(
    formula: Formula,
    reps: int,
    model: AipwModel,
    lam: float,
    names: Sequence[str] | None,
    seed: int,
) -> list[Comparison]:
    models = model, replace(model, n=GROWTH * model.n)
    samples = [
        controlled_factors(sized, lam, reps, own)
        for sized, own in zip(models, independent_seeds(seed, 2), strict=True)
    ]
    limit = formula(model.kappa, model.gamma, lam)
    setting = (
        f"{model.covariates} covariates, κ={model.kappa:g}, γ={model.gamma:g}, λ={lam:g}, "
        f"n={model.n} and {GROWTH * model.n}"
    )
    comparisons = []
    theory = {"f": limit.f} | limit.factors._asdict()
    for name in names or theory:
        means = (controlled_average(factors[name], controls) for factors, controls in samples)
        found = extrapolate(*means)
        label = "AIPW variance" if name == "f" else "AIPW covariances"
        comparisons += found.compare(label, f"{name}, {setting}", theory[name], unit=limit.f)
    return comparisons
