"""The logistic state evolution against simulated fits and steps of message passing."""

from functools import partial

import numpy as np
from scipy.special import expit

from rmt._common.checks import Floats
from rmt.estimators.logistic.fit import fit_logistic
from rmt.estimators.message_passing import message_passing_path
from rmt.simulation.models.logistic_controls import LOGISTIC_CONTROLS, logistic_controls
from rmt.simulation.parallel.replication import replicate_rows
from rmt.theory import logistic_state_evolution, logistic_state_path
from rmt.verification.budget import Costly
from rmt.verification.limits import TwoSizes, by_column
from rmt.verification.report import Check, Formula

ROWS = 200
STEP = 3
MIN_REPS = 40
NAMES = {"alpha": "α", "sigma": "σ", "nu": "ν"}


def logistic_grid(reps: int) -> list[Check]:
    reps = max(3 * reps // 8, MIN_REPS)
    return [Costly(logistic_check(0.08, 1, 0, reps)), Costly(logistic_check(0.15, 2, 0.05, reps))]


def logistic_check(
    ratio: float,
    logit_sd: float,
    lam: float,
    reps: int,
    limit: Formula = logistic_state_evolution,
    path: Formula = logistic_state_path,
) -> Check:
    def draw(rows: int, reps: int, seed: int) -> Floats:
        one = partial(_states, rows, round(ratio * rows), logit_sd, lam)
        return replicate_rows(one, 2 * len(NAMES) + LOGISTIC_CONTROLS, reps, seed)

    fitted, steps = limit(ratio, logit_sd, lam), path(ratio, logit_sd, lam, iterations=STEP)
    cases = [("logistic state evolution", NAMES[name], getattr(fitted, name)) for name in NAMES]
    cases += [
        ("message passing", f"{NAMES[name]} at step {STEP}", getattr(steps, name)[STEP])
        for name in NAMES
    ]
    setting = f"r={ratio:g}, s={logit_sd:g}, λ={lam:g}"
    return TwoSizes(setting, draw, ROWS, reps, controls=LOGISTIC_CONTROLS).check(by_column(cases))


def _states(
    rows: int, columns: int, logit_sd: float, lam: float, rng: np.random.Generator
) -> list[float]:
    """α, σ and ν of one fit, then of one step, then controls. The signal is the first column."""
    x = rng.standard_normal((rows, columns))
    y = (rng.random(rows) < expit(logit_sd * x[:, 0])).astype(float)

    def state(coefficients: Floats, nu: float) -> list[float]:
        noise = np.sqrt(columns * np.mean(coefficients[1:] ** 2))
        return [coefficients[0] / logit_sd, noise, nu]

    fit = fit_logistic(x, y, rows * lam, intercept=False).coefficients
    chances = expit(x @ fit)
    hessian = (x.T * (chances * (1 - chances))) @ x + rows * lam * np.eye(columns)
    steps = message_passing_path(x, y, lam, iterations=STEP)
    return [
        *state(fit, np.trace(np.linalg.inv(hessian))),
        *state(*(row[STEP] for row in steps)),
        *logistic_controls(x, y, np.eye(1, columns)[0], logit_sd, lam),
    ]
