"""Linero's Tables S.1 to S.4: four Gaussian-process priors for a binary treatment's effect."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from rmt.estimators.gp.fit import GPFit, KernelName, fit_gp
from rmt.simulation.models.semiparametric import EffectData, EffectDataSets, binary_sample
from rmt.verification.studies.metrics import Estimates, average_se, coverage, empirical_se, rmse
from rmt.verification.studies.study import Method, Study

KERNELS: dict[str, KernelName] = {"Naive": "naive", "IPW": "ipw", "SOP": "sop", "SOP-GP": "sop_gp"}
# Whether each is nonlinear and heterogeneous. Figure 4's comes first, so that a study of it alone
# draws the same data.
SETTINGS = {
    "Nonlinear/Heterogeneous": (True, True),
    "Nonlinear/Homogeneous": (True, False),
    "Linear/Heterogeneous": (False, True),
    "Linear/Homogeneous": (False, False),
}
Cells = tuple[float, float, float, float]


def fit_each(fit: Callable[[EffectData], GPFit], samples: EffectDataSets) -> Estimates:
    return Estimates(*np.array([(f.estimate, f.se, f.low, f.high) for f in map(fit, samples)]).T)


def _method(name: str, variant: str, standardise: bool = False, **options: Any) -> Method:
    def fit(data: EffectData) -> GPFit:
        return fit_gp(
            *data[:3], KERNELS[name], propensity=data.propensity, standardise=standardise, **options
        )

    return Method(name, variant, partial(fit_each, fit))


AS_WRITTEN = [_method(name, "as written") for name in KERNELS]
_OTHER_READINGS = [
    method
    for name in ("Naive", "IPW")
    for method in (_method(name, "standardised", True), _method(name, "no process", process=False))
]


def binary_study(n: int, p: int, title: str = "", *published: list[Cells]) -> Study:
    """`published` has a list for each of `SETTINGS`, with a row for each of `KERNELS`."""
    return Study(
        title=title,
        settings=SETTINGS,
        draw=lambda kind, rng, count: EffectDataSets(
            binary_sample(rng, n, p, *kind) for _ in range(count)
        ),
        methods=sorted(AS_WRITTEN + _OTHER_READINGS, key=lambda m: list(KERNELS).index(m.name)),
        metrics=[rmse, coverage, average_se, empirical_se],
        published={
            setting: dict(zip(KERNELS, rows, strict=True))
            for setting, rows in zip(SETTINGS, published, strict=False)
        },
        notes=(
            f"N = {n} and P = {p}, with the true propensities. The target is the effect averaged "
            "over the sample. The hyperparameters maximise the marginal likelihood, on the data "
            "as they are (as written) or on standardised X and Y (standardised). With no process, "
            "the kernel's amplitude is 0."
        ),
        block=2,
    )


TABLE_S1 = binary_study(
    250,
    5,
    "Linero's Table S.1",
    [
        (0.25, 0.94, 0.25, 0.24),
        (0.45, 0.96, 0.32, 0.44),
        (0.32, 0.97, 0.36, 0.32),
        (0.21, 0.96, 0.23, 0.21),
    ],
    [
        (0.24, 0.94, 0.24, 0.22),
        (0.46, 0.95, 0.30, 0.45),
        (0.26, 0.98, 0.31, 0.26),
        (0.19, 0.97, 0.21, 0.19),
    ],
    [
        (0.20, 0.94, 0.20, 0.20),
        (0.28, 0.95, 0.26, 0.28),
        (0.28, 0.94, 0.28, 0.27),
        (0.22, 0.94, 0.22, 0.22),
    ],
    [
        (0.19, 0.94, 0.18, 0.19),
        (0.25, 0.94, 0.24, 0.25),
        (0.20, 0.95, 0.20, 0.20),
        (0.20, 0.93, 0.19, 0.20),
    ],
)
TABLE_S2 = binary_study(
    500,
    5,
    "Linero's Table S.2",
    [
        (0.17, 0.93, 0.17, 0.17),
        (0.21, 0.93, 0.19, 0.21),
        (0.23, 0.97, 0.25, 0.23),
        (0.16, 0.93, 0.16, 0.15),
    ],
    [
        (0.17, 0.94, 0.16, 0.17),
        (0.20, 0.94, 0.19, 0.20),
        (0.20, 0.97, 0.22, 0.20),
        (0.14, 0.94, 0.14, 0.14),
    ],
    [
        (0.14, 0.96, 0.14, 0.13),
        (0.17, 0.95, 0.17, 0.17),
        (0.18, 0.97, 0.19, 0.18),
        (0.14, 0.96, 0.15, 0.14),
    ],
    [
        (0.12, 0.96, 0.13, 0.12),
        (0.16, 0.95, 0.16, 0.16),
        (0.14, 0.95, 0.14, 0.14),
        (0.12, 0.96, 0.13, 0.12),
    ],
)
TABLE_S3 = binary_study(
    250,
    20,
    "Linero's Table S.3",
    [
        (4.72, 0.01, 0.48, 2.58),
        (0.70, 0.94, 0.64, 0.66),
        (0.35, 0.95, 0.36, 0.35),
        (0.33, 0.95, 0.33, 0.33),
    ],
    [
        (4.35, 0.01, 0.44, 2.54),
        (0.67, 0.94, 0.60, 0.65),
        (0.30, 0.95, 0.31, 0.29),
        (0.29, 0.94, 0.29, 0.29),
    ],
    [
        (2.43, 0.26, 0.29, 1.52),
        (0.47, 0.95, 0.40, 0.47),
        (0.29, 0.93, 0.28, 0.29),
        (0.28, 0.93, 0.26, 0.28),
    ],
    [
        (1.91, 0.24, 0.24, 1.38),
        (0.44, 0.95, 0.34, 0.44),
        (0.22, 0.94, 0.20, 0.22),
        (0.22, 0.93, 0.20, 0.22),
    ],
)
TABLE_S4 = binary_study(
    500,
    20,
    "Linero's Table S.4",
    [
        (1.81, 0.00, 0.23, 1.17),
        (0.35, 0.95, 0.37, 0.34),
        (0.22, 0.97, 0.25, 0.22),
        (0.20, 0.94, 0.22, 0.20),
    ],
    [
        (1.72, 0.00, 0.22, 1.11),
        (0.36, 0.96, 0.36, 0.36),
        (0.19, 0.97, 0.22, 0.19),
        (0.17, 0.96, 0.19, 0.17),
    ],
    [
        (0.83, 0.53, 0.17, 0.71),
        (0.34, 0.95, 0.26, 0.33),
        (0.18, 0.97, 0.19, 0.18),
        (0.17, 0.96, 0.18, 0.17),
    ],
    [
        (0.74, 0.46, 0.14, 0.62),
        (0.33, 0.93, 0.23, 0.33),
        (0.15, 0.94, 0.14, 0.15),
        (0.14, 0.94, 0.14, 0.14),
    ],
)
