"""The paper's ridge methods, under each reading of its clever covariate."""

from dataclasses import dataclass

from rmt.estimators.ridge.empirical_bayes import RotatedData, fit_effect
from rmt.verification.studies.metrics import Estimates
from rmt.verification.studies.study import Method


@dataclass(frozen=True)
class Ridge:
    estimator: str
    lam_treatment: float | None = None

    def __call__(self, data: RotatedData) -> Estimates:
        fit = fit_effect(data, self.estimator, self.lam_treatment)
        return Estimates.normal(fit.coefficients[:, 0], fit.posterior_sd[:, 0])


NAIVE = Method("Naive", "", Ridge("naive"))
DIRECT_TRUE_PHI = Method("Direct", "true φ", Ridge("oracle"))
DIRECT_PLUG_IN = Method("Direct", "plug-in", Ridge("zprior"))
