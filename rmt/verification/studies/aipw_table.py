"""Coverage of cross-fit AIPW's corrected and classical intervals."""

from operator import attrgetter
from typing import NamedTuple

import numpy as np

from rmt._common.checks import Floats
from rmt.estimators import fit_aipw
from rmt.estimators.logistic.fit import LogisticPenalty
from rmt.simulation.models.aipw import AipwModel
from rmt.theory import aipw_variance
from rmt.verification.studies.metrics import Estimates, average_se, coverage, rmse
from rmt.verification.studies.study import Method, Study

ROWS, GAMMA = 3000, 2


class Setting(NamedTuple):
    model: AipwModel
    lam: LogisticPenalty


class Fits(NamedTuple):
    corrected: Estimates
    scores: Estimates
    bound: Estimates
    truth: Floats


def draw(setting: Setting, rng: np.random.Generator, count: int) -> Fits:
    """All intervals come from one fit, so the data sets are fitted as they are drawn."""
    ends, rows = attrgetter(*Estimates._fields), []
    for _ in range(count):
        fit = fit_aipw(*setting.model.draw(rng)[:3], setting.lam, intercept=False, seed=None)
        rows.append([ends(fit), ends(fit.classical)])
    corrected, scores = np.moveaxis(np.array(rows), 0, -1)
    model = setting.model
    # The bound does not depend on the penalty.
    bound = aipw_variance(model.kappa, model.gamma, 1, signal=(1, 1)).classical
    at_bound = Estimates.normal(corrected[0], np.full(count, np.sqrt(bound / model.n)))
    return Fits(Estimates(*corrected), Estimates(*scores), at_bound, np.zeros(count))


def predict(setting: Setting, method: Method) -> list[float | None]:
    model, lam = setting
    if isinstance(lam, str):
        return [None] * 3
    sd = (aipw_variance(model.kappa, model.gamma, lam, signal=(1, 1)).total / model.n) ** 0.5
    return [0.95, sd, sd] if method.name == "Corrected" else [None, None, sd]


def _named(
    kappa: float, lam: LogisticPenalty, covariates: str = "gaussian", n: int = ROWS
) -> tuple[str, Setting]:
    penalty = {0: "MLE", "loo": "leave-one-out λ"}.get(lam, f"λ={lam}")
    name = f"κ={kappa}, {penalty}, n={n}" + f", {covariates}" * (covariates != "gaussian")
    return name, Setting(AipwModel(kappa, GAMMA, n, covariates), lam)


AIPW_COVERAGE = Study(
    title="Coverage of cross-fit AIPW",
    settings=dict(
        [
            *(_named(kappa, 0) for kappa in (0.02, 0.04, 0.05)),
            _named(0.06, 0, n=6000),
            *(_named(kappa, 0.02) for kappa in (0.04, 0.07, 0.1)),
            *(_named(kappa, 0.3) for kappa in (0.02, 0.1)),
            _named(0.05, "loo"),
            _named(0.05, 0, "uniform"),
            _named(0.05, 0, "genotype"),
        ]
    ),
    draw=draw,
    methods=[
        Method("Corrected", "", attrgetter("corrected")),
        Method("Classical", "score variance", attrgetter("scores")),
        Method("Classical", "efficiency bound", attrgetter("bound")),
    ],
    metrics=[coverage, average_se, rmse],
    theory=predict,
    notes=(
        f"The slides print no table, so the settings are our own choice: γ = {GAMMA}, unit noise, "
        "and uncorrelated outcome coefficients of mean square 1. The theory is the limit n → ∞. "
        "One classical interval uses the sample variance of the rows' scores, as software does. "
        "The other uses the true efficiency bound, as the slides do."
    ),
    reps=1000,
    block=10,
)
