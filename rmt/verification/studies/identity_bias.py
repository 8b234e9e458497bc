"""Both biases for Σ = I: the numbers of Linero's Figure 1 and supplementary Figure 1."""

from collections.abc import Callable, Iterable
from itertools import product
from typing import Any

import numpy as np

from rmt._common.checks import Floats, whole_number
from rmt._common.output import Table
from rmt.estimators import likelihood_penalty
from rmt.simulation import draw_data, simulate
from rmt.simulation.parallel.replication import independent_seeds
from rmt.theory import GramLaw, MarchenkoPastur
from rmt.verification.checks.bias import BIAS_FORMULAS
from rmt.verification.studies.grids import curve_penalties, levels

ETAS = (0.4, 2)
RATIOS = (0.25, 0.5, 1, 2)
PENALTIES = np.geomspace(0.01, 5, 150)
SIMULATED_PENALTIES = 12

# Estimator, penalty, bias and, where the bias is simulated, its standard error.
Point = tuple[str, float, float, float | None]


def estimated_penalties(
    etas: Any = ETAS,
    ratios: Any = RATIOS,
    lam: Any = PENALTIES,
    omega: Any = 1,
    n: int = 500,
    seed: int = 0,
) -> Table:
    """The curves, and on each the point that marginal likelihood picks in one data set."""

    def points(law: GramLaw, eta: float, lam: Floats, seed: int) -> Iterable[Point]:
        data = draw_data(law, n, eta, float(omega), seed=seed)
        penalties = {
            "naive": likelihood_penalty(data.X, data.outcome, unpenalised=data.treatment),
            "zprior": likelihood_penalty(data.X, data.treatment),
        }
        for name, penalty in penalties.items():
            yield name, float(penalty), float(BIAS_FORMULAS[name](law, penalty, eta, omega)), None

    return _curves_and_points(etas, ratios, lam, omega, seed, points)


def simulated_bias(
    etas: Any = ETAS,
    ratios: Any = RATIOS,
    lam: Any = PENALTIES,
    omega: Any = 1,
    n: int = 500,
    reps: int = 200,
    seed: int = 0,
) -> Table:
    """The curves, and the mean error of simulated fits at evenly spaced penalties."""
    whole_number("reps", reps, least=2)

    def points(law: GramLaw, eta: float, lam: Floats, seed: int) -> Iterable[Point]:
        spaced = np.linspace(lam[0], lam[-1], SIMULATED_PENALTIES)
        fits = simulate(law, n, spaced, eta, float(omega), reps=reps, seed=seed)
        for name in BIAS_FORMULAS:
            means = np.column_stack([spaced, fits[name].bias, fits[name].bias_se])
            for penalty, bias, standard_error in means.tolist():
                yield name, penalty, bias, standard_error

    return _curves_and_points(etas, ratios, lam, omega, seed, points)


def _curves_and_points(
    etas: Any,
    ratios: Any,
    lam: Any,
    omega: Any,
    seed: int,
    points: Callable[[GramLaw, float, Floats, int], Iterable[Point]],
) -> Table:
    lam = curve_penalties(lam)
    panels = list(product(levels("etas", etas), levels("ratios", ratios)))
    rows: list[tuple] = []
    for (eta, ratio), panel_seed in zip(panels, independent_seeds(seed, len(panels)), strict=True):
        law = MarchenkoPastur(ratio)
        for name, formula in BIAS_FORMULAS.items():
            curve = np.column_stack([lam, formula(law, lam, eta, omega)]).tolist()
            rows += [(eta, ratio, "curve", name, *values, None) for values in curve]
        rows += [(eta, ratio, "point", *point) for point in points(law, eta, lam, panel_seed)]
    names = ("eta", "ratio", "kind", "estimator", "lam", "bias", "standard_error")
    return [dict(zip(names, row, strict=True)) for row in rows]
