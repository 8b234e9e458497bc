"""Outliers, overlaps and the Tracy–Widom laws against sampled largest eigenvalues."""

from typing import Any

import numpy as np

from rmt._common.checks import Floats
from rmt.simulation import spiked_eigenpairs, wishart_largest
from rmt.theory import Law, MarchenkoPastur, TracyWidom, largest_eigenvalue
from rmt.verification.ensembles import Ensemble
from rmt.verification.limits import Statistic, TwoSizes, by_column, cdf_statistic
from rmt.verification.report import Check, Formula

# A largest eigenvalue's law can be N^(−1/3) from its limit, which takes this growth to halve.
EDGE_GROWTH = 16
# A replicate gives one number here, where it gives a whole spectrum elsewhere.
EDGE_REPS_FACTOR = 8
LEVELS = (0.1, 0.5, 0.9)


def spike_check(law: Any, spike: float, n: int, name: str, reps: int) -> Check:
    def draw(n: int, reps: int, seed: int) -> Floats:
        return np.column_stack(spiked_eigenpairs(law, n, spike, reps=reps, seed=seed))

    where = f"spike {spike:g}"
    cases = [("outlier", where, law.outlier(spike)), ("overlap", where, law.overlap(spike))]
    return TwoSizes(name, draw, n, reps).check(by_column(cases, unit=1))


def tracy_widom_check(ensemble: Ensemble, name: str, reps: int) -> Check:
    sizes = TwoSizes(name, ensemble.draw, ensemble.size, EDGE_REPS_FACTOR * reps, EDGE_GROWTH)
    return _distribution_check("tracy-widom", ensemble.law, sizes)


def largest_eigenvalue_check(
    law: MarchenkoPastur,
    n: int,
    beta: int,
    reps: int,
    formula: Formula = largest_eigenvalue,
) -> Check:
    """The largest sample eigenvalue, centred and scaled by `formula`, is standard Tracy–Widom."""

    def draw(n: int, reps: int, seed: int) -> Floats:
        predicted = formula(law, n, beta)
        largest = wishart_largest(n, round(law.ratio * n), beta, reps=reps, seed=seed)
        return (law.scale * largest[:, None] - predicted.loc) / predicted.scale

    name = f"Σ = {law.scale:g} · I, r={law.ratio:g}, β={beta}"
    sizes = TwoSizes(name, draw, n, EDGE_REPS_FACTOR * reps, EDGE_GROWTH)
    return _distribution_check("largest eigenvalue", TracyWidom(beta), sizes)


def _distribution_check(formula: str, law: Law, sizes: TwoSizes) -> Check:
    mean = law.mean()
    statistics = [
        *(cdf_statistic(formula, x, law.cdf(x)) for x in law.ppf(np.array(LEVELS))),
        Statistic(formula, "mean", mean, lambda draws: draws[:, 0]),
        Statistic(formula, "variance", law.var(), lambda draws: (draws[:, 0] - mean) ** 2),
    ]
    return sizes.check(statistics)
