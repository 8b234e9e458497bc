"""Ridge's risks and the penalty that likelihood selects, against simulated fits."""

from typing import Any

import numpy as np

from rmt._common.checks import Floats
from rmt._common.variants import VARIANTS
from rmt.simulation.models.penalties import ridge_losses, selected_penalties
from rmt.theory import Empirical, MarchenkoPastur, SampleCovariance
from rmt.theory.ridge.marginal_likelihood import likelihood_limit
from rmt.theory.ridge.prediction_risk import estimation_risk, prediction_risk
from rmt.verification.budget import Costly
from rmt.verification.limits import TwoSizes, by_column
from rmt.verification.report import Check, Formula

ETA = 0.4
MIN_REPS = 50
PENALTIES = np.array([0.1, ETA, 3])
SPECTRUM = np.array([0, 0.5, 2, 8])
MODEL: dict[str, Any] = {"eta": 2, "eta_outcome": 1.5, "omega": 1.5, "gamma": -0.5}


def penalty_grid(reps: int) -> list[Check]:
    return [
        Costly(ridge_check(MarchenkoPastur(0.5), "Σ = I, r=0.5", reps)),
        Costly(
            ridge_check(SampleCovariance(2, [1, 3, 10]), "Σ with eigenvalues 1, 3, 10, r=2", reps)
        ),
        *(likelihood_check(estimator, False, reps) for estimator in VARIANTS),
        likelihood_check("naive", True, reps),
    ]


def ridge_check(
    law: Any,
    name: str,
    reps: int,
    prediction: Formula = prediction_risk,
    estimation: Formula = estimation_risk,
) -> Check:
    def draw(n: int, reps: int, seed: int) -> Floats:
        return ridge_losses(law.design(n).variances, n, PENALTIES, ETA, reps, seed)

    cases = [
        (label, f"η={ETA}, λ={lam:g}", risk(law, lam, ETA))
        for label, risk in (("prediction risk", prediction), ("estimation risk", estimation))
        for lam in PENALTIES
    ]
    return TwoSizes(name, draw, 30, max(reps // 2, MIN_REPS)).check(by_column(cases))


def likelihood_check(
    estimator: str, known_noise: bool, reps: int, formula: Formula = likelihood_limit
) -> Check:
    model = MODEL | {"known_noise": known_noise}

    def draw(n: int, reps: int, seed: int) -> Floats:
        copies = n // len(SPECTRUM)
        return selected_penalties(SPECTRUM, copies, estimator, **model, reps=reps, seed=seed)

    sizes = TwoSizes("XXᵀ/N with eigenvalues 0, 0.5, 2, 8", draw, 20_000, reps)
    limit = formula(Empirical(SPECTRUM, len(SPECTRUM)), estimator, **model)
    where = f"{estimator}, noise {'known' if known_noise else 'estimated'}"
    cases = [("selected penalty", where, limit.lam)]
    if not known_noise:
        cases.append(("estimated noise", where, limit.noise))
    return sizes.check(by_column(cases))
