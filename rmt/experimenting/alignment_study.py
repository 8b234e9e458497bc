"""Three estimators' bias, as the signal moves from Σ's top eigenvectors to its bottom ones."""

from itertools import product
from typing import Any

import numpy as np

from rmt._common.checks import whole_number
from rmt._common.output import Table
from rmt._common.profiles import Profile
from rmt.experimenting.experiment import Experiment
from rmt.experiments import dml, naive, zprior
from rmt.simulation.parallel.replication import independent_seeds
from rmt.verification.studies.grids import curve_penalties

RATIOS = (0.5, 2)
POPULATION = np.array([10, 1, 0.1])
SUPPORTS = {"top": [1, 0, 0], "all": [1, 1, 1], "bottom": [0, 0, 1]}
PENALTIES = np.geomspace(0.01, 100, 81)
# The fits are literal, so they are few and small. The folds and Σ's thirds divide these rows.
SIMULATED_ROWS = 120
SIMULATED_QUANTILES = (0.25, 0.5, 0.75)
COLUMNS = ("signal", "ratio", "eta", "kind", "estimator", "lam", "bias", "standard_error")


def bias_by_alignment(
    lam: Any = PENALTIES, eta: Any = 1, omega: Any = 1, reps: int = 40, seed: int = 0
) -> Table:
    """The limits, and the mean error of simulated fits at three penalties.

    The signal is scaled so that Xφ has the variance ratio/η, wherever it lies.
    """
    lam, reps = curve_penalties(lam), whole_number("reps", reps, least=2)
    marked = np.exp(np.quantile(np.log(lam[[0, -1]]), SIMULATED_QUANTILES))
    model = {"lam": lam, "eta": float(eta), "omega": float(omega), "s": Profile("P", POPULATION)}
    curves = list(product(RATIOS, SUPPORTS.items(), (naive, zprior, dml)))
    rows: list[tuple] = []
    for (ratio, (place, support), fit), own_seed in zip(
        curves, independent_seeds(seed, len(curves)), strict=True
    ):
        signal = Profile("P", np.divide(support, np.mean(POPULATION * support)))
        experiment = Experiment(fit, {"N": 1, "P": ratio}, signal=signal, **model)
        panel = place, ratio, float(eta)
        curve = np.column_stack([lam, experiment.limit()])
        rows += [(*panel, "curve", fit.__name__, *values, None) for values in curve.tolist()]
        errors = experiment.replace(lam=marked).simulate(SIMULATED_ROWS, reps, own_seed)
        points = np.column_stack([marked, errors.mean(0), errors.std(0, ddof=1) / reps**0.5])
        rows += [(*panel, "point", fit.__name__, *values) for values in points.tolist()]
    return [dict(zip(COLUMNS, row, strict=True)) for row in rows]
