"""A gallery of estimators written in numpy, for `rmt.Experiment`.

Each function is one replicate. It takes `xp` (numpy), a generator, its sizes and its parameters.
`SIZES` has proportions that suit each one, which `rmtcalc limit` uses unless given others.
"""

from rmt.experiments.instruments import two_stage_least_squares
from rmt.experiments.regression import (
    gcv,
    generalised_ridge,
    least_squares,
    random_features,
    ridge_risk,
    ridgeless_risk,
)
from rmt.experiments.spectra import separable_covariance
from rmt.experiments.treatment import debiased, dml, naive, penalised_treatment, zprior

SIZES: dict[str, dict[str, float]] = {
    "naive": {"N": 1, "P": 2},
    "zprior": {"N": 1, "P": 2},
    "debiased": {"N": 1, "P": 2},
    "penalised_treatment": {"N": 1, "P": 2},
    "dml": {"N": 1, "P": 0.5},
    "two_stage_least_squares": {"N": 1, "P": 0.5},
    "least_squares": {"N": 1, "P": 0.5},
    "ridgeless_risk": {"N": 1, "P": 2},
    "ridge_risk": {"N": 1, "P": 2},
    "generalised_ridge": {"N": 1, "P": 2},
    "gcv": {"N": 1, "P": 2},
    "random_features": {"N": 1, "P": 0.5, "M": 1.5},
    "separable_covariance": {"N": 1, "P": 0.5},
}

__all__ = [
    "SIZES",
    "debiased",
    "dml",
    "gcv",
    "generalised_ridge",
    "least_squares",
    "naive",
    "penalised_treatment",
    "random_features",
    "ridge_risk",
    "ridgeless_risk",
    "separable_covariance",
    "two_stage_least_squares",
    "zprior",
]
