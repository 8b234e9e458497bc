"""Outliers, overlaps and the Tracy–Widom laws against sampled largest eigenvalues."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from rmt._common.checks import Floats
from rmt.simulation import spiked_eigenpairs
from rmt.simulation.ensembles.edge_draws import CONTROLS, EdgeModel
from rmt.theory import Law, MarchenkoPastur, TracyWidom, largest_eigenvalue
from rmt.verification.ensembles import SeededSampler
from rmt.verification.extrapolation import sd_terms
from rmt.verification.limits import Statistic, TwoSizes, by_column, cdf_statistic
from rmt.verification.report import Check, Formula

# A largest eigenvalue's law can be N^(−1/3) from its limit, which takes this growth to halve.
EDGE_GROWTH = 8
# A replicate gives one number here, where it gives a whole spectrum elsewhere.
EDGE_REPS_FACTOR, MAX_EDGE_REPS = 100, 400_000
TAIL, LEVELS = 0.1, (0.6, 0.9)


def spike_check(law: Any, spike: float, n: int, name: str, reps: int) -> Check:
    def draw(n: int, reps: int, seed: int) -> Floats:
        return np.column_stack(spiked_eigenpairs(law, n, spike, reps=reps, seed=seed))

    where = f"spike {spike:g}"
    cases = [("outlier", where, law.outlier(spike)), ("overlap", where, law.overlap(spike))]
    return TwoSizes(name, draw, n, reps).check(by_column(cases, unit=1))


def tracy_widom_check(law: TracyWidom, n: int, reps: int, claim: Law | None = None) -> Check:
    """Wigner matrices, centred and scaled for `law`, against `claim` or else `law` itself."""

    def draw(n: int, reps: int, seed: int) -> Floats:
        draws = EdgeModel.wigner(n, law.beta).draws(reps, seed)
        draws[:, :1] = law._sample_eigenvalues(_Drawn(reps, seed, draws[:, :1]), n)
        return draws

    return _distribution_check("tracy-widom", claim or law, f"β={law.beta}", draw, n, reps)


@dataclass(frozen=True)
class _Drawn(SeededSampler):
    largest: Floats

    def wigner_largest(self, n: int, beta: int) -> Floats:
        return self.largest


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
        draws = EdgeModel.singular(n, round(law.ratio * n), beta).draws(reps, seed)
        draws[:, 0] = (law.scale * draws[:, 0] ** 2 - predicted.loc) / predicted.scale
        return draws

    name = f"Σ = {law.scale:g} · I, r={law.ratio:g}, β={beta}"
    return _distribution_check("largest eigenvalue", TracyWidom(beta), name, draw, n, reps)


def _distribution_check(
    formula: str, law: Law, name: str, draw: Callable[[int, int, int], Floats], n: int, reps: int
) -> Check:
    count = min(EDGE_REPS_FACTOR * reps, MAX_EDGE_REPS)
    sizes = TwoSizes(name, draw, n, count, EDGE_GROWTH, controls=CONTROLS)
    sd = float(law.var()) ** 0.5
    statistics = [
        Statistic(formula, f"quantile at {TAIL:g}", law.ppf(TAIL), _tail_quantile, 4 * sd),
        *(cdf_statistic(formula, x, law.cdf(x)) for x in law.ppf(np.array(LEVELS))),
        Statistic(formula, "mean", law.mean(), np.ravel, 4 * sd),
        Statistic(formula, "sd", sd, lambda draws: sd_terms(draws.ravel())),
    ]
    return sizes.check(statistics)


def _tail_quantile(draws: Floats) -> Floats:
    """Terms whose mean is the sample's quantile, and has its standard error."""
    below, quantile, above = np.quantile(draws, [0.8 * TAIL, TAIL, 1.2 * TAIL])
    return quantile + (TAIL - (draws.ravel() <= quantile)) * (above - below) / (0.4 * TAIL)
