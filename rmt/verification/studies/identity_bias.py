"""Both biases across penalties: the numbers of Linero's Figure 1 and supplementary Figure 1."""

import math
from collections.abc import Callable, Iterable, Mapping
from itertools import product
from typing import Any

import numpy as np

from rmt._common.checks import Floats, shown, whole_number
from rmt._common.output import Table
from rmt.errors import InputError
from rmt.estimators import likelihood_penalty
from rmt.simulation import draw_data, simulate
from rmt.simulation.parallel.replication import independent_seeds
from rmt.theory import GramLaw, MarchenkoPastur
from rmt.verification.checks.bias import BIAS_FORMULAS
from rmt.verification.studies.grids import MAX_LEVELS, curve_penalties, levels

ETAS = (0.4, 2)
RATIOS = (0.25, 0.5, 1, 2)
PENALTIES = np.geomspace(0.01, 5, 150)
SIMULATED_PENALTIES = 12
ROWS = 500

# Estimator, penalty, bias and, where the bias is simulated, its standard error.
Point = tuple[str, float, float, float | None]
# Each law, after the cell that holds its title if it has one.
Laws = list[tuple[dict[str, str], GramLaw]]


def estimated_penalties(
    etas: Any = ETAS,
    ratios: Any = RATIOS,
    lam: Any = PENALTIES,
    omega: Any = 1,
    n: int | None = None,
    seed: int = 0,
    law: GramLaw | Mapping[str, GramLaw] | None = None,
) -> Table:
    """The curves, and on each the point that marginal likelihood picks in one data set.

    `law` takes the place of Σ = I at `ratios`.
    """

    def points(law: GramLaw, eta: float, lam: Floats, seed: int) -> Iterable[Point]:
        own_rows = ROWS if law.n in (None, math.inf) else law.n
        data = draw_data(law, own_rows if n is None else n, eta, float(omega), seed=seed)
        penalties = {
            "naive": likelihood_penalty(data.X, data.outcome, unpenalised=data.treatment),
            "zprior": likelihood_penalty(data.X, data.treatment),
        }
        for name, penalty in penalties.items():
            yield name, float(penalty), float(BIAS_FORMULAS[name](law, penalty, eta, omega)), None

    laws = _identity_laws(ratios) if law is None else _given_laws(law, ROWS if n is None else n)
    return _curves_and_points(etas, laws, lam, omega, seed, points)


def simulated_bias(
    etas: Any = ETAS,
    ratios: Any = RATIOS,
    lam: Any = PENALTIES,
    omega: Any = 1,
    n: int = ROWS,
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

    return _curves_and_points(etas, _identity_laws(ratios), lam, omega, seed, points)


def _identity_laws(ratios: Any) -> Laws:
    return [({}, MarchenkoPastur(ratio)) for ratio in levels("ratios", ratios)]


def _given_laws(given: GramLaw | Mapping[str, GramLaw], n: int) -> Laws:
    laws: Laws
    if isinstance(given, Mapping):
        whole_number("the number of laws", len(given), 1, MAX_LEVELS)
        laws = [({"law": title}, law) for title, law in given.items()]
    else:
        laws = [({}, given)]
    for _, law in laws:
        if not isinstance(law, GramLaw):
            raise InputError(
                "law must be the spectrum of XᵀX/N, such as MarchenkoPastur(2), "
                f"or a dict of them by title, not {shown(law)}"
            )
        law._require_floats("a figure")
    return [(title, law._with_rows(n)) for title, law in laws]


def _curves_and_points(
    etas: Any,
    laws: Laws,
    lam: Any,
    omega: Any,
    seed: int,
    points: Callable[[GramLaw, float, Floats, int], Iterable[Point]],
) -> Table:
    lam = curve_penalties(lam)
    panels = list(product(levels("etas", etas), laws))
    seeds = independent_seeds(seed, len(panels))
    names = ("eta", "ratio", "kind", "estimator", "lam", "bias", "standard_error")
    table = []
    for (eta, (title, law)), panel_seed in zip(panels, seeds, strict=True):
        ratio = float(law.ratio)
        rows: list[tuple] = []
        for name, formula in BIAS_FORMULAS.items():
            curve = np.column_stack([lam, formula(law, lam, eta, omega)]).tolist()
            rows += [(eta, ratio, "curve", name, *values, None) for values in curve]
        rows += [(eta, ratio, "point", *point) for point in points(law, eta, lam, panel_seed)]
        table += [title | dict(zip(names, row, strict=True)) for row in rows]
    return table
