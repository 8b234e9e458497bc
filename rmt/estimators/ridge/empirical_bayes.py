"""The ridge estimators of a treatment effect, with hyperparameters by restricted likelihood."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rmt._common.checks import Floats, one_of
from rmt._common.variants import ESTIMATORS, PLUG_IN, TRUE_PHI
from rmt.estimators.ridge.reml import RestrictedFit, restricted_fit


@dataclass(frozen=True, eq=False)
class RotatedData:
    """Data sets on all the eigenvectors of their XXᵀ/N, with the axes (data set, coordinate).

    `signal` is Xφ, and `truth` holds each data set's γ. The treatment's noise variance is 1.
    """

    eigenvalues: Floats
    signal: Floats
    treatment: Floats
    outcome: Floats
    truth: Floats

    @cached_property
    def treatment_penalty(self) -> Floats:
        # An unknown noise variance can send this penalty to 0 when P ≫ N, and Â to A.
        return restricted_fit(self.eigenvalues, self.treatment[:, None], noise_variance=1).lam


def fit_effect(
    data: RotatedData, estimator: str, lam_treatment: float | None = None
) -> RestrictedFit:
    """The outcome model's fit, whose first coefficient is the treatment effect.

    A plug-in estimator's treatment penalty is estimated too, unless it is given.
    """
    one_of("estimator", estimator, ESTIMATORS)
    x, columns = data.eigenvalues, [data.treatment]
    if estimator in TRUE_PHI:
        columns = [data.treatment - data.signal, data.signal]
    elif estimator in PLUG_IN:
        lam = data.treatment_penalty[:, None] if lam_treatment is None else lam_treatment
        residual = data.treatment / (1 + x / lam)
        # This is λÂ, which keeps its direction where λ is infinite and Â is zero.
        columns = [residual, x * residual]
    if estimator.startswith("debiased"):
        columns = columns[:1]
    return restricted_fit(x, np.stack([*columns, data.outcome], axis=1))
