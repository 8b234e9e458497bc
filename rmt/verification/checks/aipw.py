"""The AIPW variance and its covariances against the estimator's exact weights."""

from dataclasses import replace
from functools import partial

from rmt.simulation.models.aipw import AipwModel, noise_factors, split_covariances
from rmt.simulation.parallel.replication import independent_seeds
from rmt.theory import aipw_variance
from rmt.verification.budget import Costly
from rmt.verification.extrapolation import GROWTH, average, extrapolate
from rmt.verification.report import Check, Comparison, Formula


def aipw_grid(reps: int, formula: Formula = aipw_variance) -> list[Check]:
    check = partial(_in_the_limit, formula, max(reps // 4, 30))
    return [
        Costly(partial(check, AipwModel(0.02, 5, 1200), 0)),
        Costly(partial(check, AipwModel(0.1, 3, 450), 0.1)),
        Costly(partial(check, AipwModel(0.05, 10, 600, "genotype"), 0.3)),
    ]


def _in_the_limit(
    formula: Formula, reps: int, model: AipwModel, lam: float, seed: int
) -> list[Comparison]:
    models = model, replace(model, n=GROWTH * model.n)
    small, large = (
        noise_factors(split_covariances(sized, [lam], reps, seed=own)[:, 0])
        for sized, own in zip(models, independent_seeds(seed, 2), strict=True)
    )
    limit = formula(model.kappa, model.gamma, lam)
    setting = (
        f"{model.covariates} covariates, κ={model.kappa:g}, γ={model.gamma:g}, λ={lam:g}, "
        f"n={model.n} and {GROWTH * model.n}"
    )
    comparisons = []
    for name, theory in ({"f": limit.f} | limit.factors._asdict()).items():
        found = extrapolate(average(small[name]), average(large[name]))
        label = "AIPW variance" if name == "f" else "AIPW covariances"
        comparisons += found.compare(label, f"{name}, {setting}", theory, unit=limit.f)
    return comparisons
