"""The paper's ridge methods, under each reading of its clever covariate."""

from dataclasses import dataclass

from rmt._common.variants import variant_named
from rmt.estimators.ridge.effects import fit_effect
from rmt.estimators.ridge.rotation import Rotated
from rmt.verification.studies.metrics import Estimates
from rmt.verification.studies.study import Method


@dataclass(frozen=True)
class Ridge:
    estimator: str
    lam_treatment: float | None = None

    def __call__(self, data: Rotated) -> Estimates:
        fit = fit_effect(data, variant_named(self.estimator), self.lam_treatment, noise_variance=1)
        return Estimates.normal(fit.coefficients[:, 0], fit.posterior_sd[:, 0])


NAIVE = Method("Naive", "", Ridge("naive"))
DIRECT_TRUE_PHI = Method("Direct", "true φ", Ridge("oracle"))
DIRECT_PLUG_IN = Method("Direct", "plug-in", Ridge("zprior"))
