"""v(−λ) and the naive bias under latent factors: the numbers of Linero's Figure 5."""

import math
from itertools import product
from typing import Any

import numpy as np

from rmt._common.output import Table
from rmt.theory import LatentFactor, naive_bias
from rmt.theory.ridge.effect_risk import risk_formulas
from rmt.verification.studies.grids import curve_penalties, levels

RATIOS = (0.5, 1, 2)
NOISE_SDS = (1, 0.5, 0.25, 0.05)
PENALTIES = np.geomspace(0.01, 1000, 61)


def latent_factor_curves(
    ratios: Any = RATIOS,
    noise_sds: Any = NOISE_SDS,
    lam: Any = PENALTIES,
    eta: Any = 1,
    omega: Any = 1,
    factors: int = 5,
    n: int = 200,
) -> Table:
    """Each quantity with the spikes kept at size `n`, and in the limit, which forgets them.

    `bias_finite` is the finite-sample bias, where the others are Theorem 1's.
    """
    lam = curve_penalties(lam)
    table = []
    for ratio, noise_sd in product(levels("ratios", ratios), levels("noise_sds", noise_sds)):
        columns = {"lam": lam}
        for suffix, size in (("", n), ("_limit", math.inf)):
            law = LatentFactor(ratio, noise_sd, factors, size)
            columns[f"v{suffix}"] = law.companion().stieltjes(-lam)
            columns[f"bias{suffix}"] = naive_bias(law, lam, eta, omega)
            if size == n:
                finite = risk_formulas(law, "naive", n, lam, eta, omega)
                columns["bias_finite"] = finite.bias
        setting = {"ratio": ratio, "noise_sd": noise_sd, "factors": factors, "n": n}
        setting["eta"] = float(eta)
        for values in np.column_stack(list(columns.values())).tolist():
            table.append(setting | dict(zip(columns, values, strict=True)))
    return table
