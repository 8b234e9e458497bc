"""Four estimates of a treatment effect from one decomposition, under white noise."""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rmt._common.checks import Floats
from rmt._common.variants import NAIVE, ZPRIOR, Target, Variant
from rmt.errors import InputError
from rmt.estimators.results import Estimate
from rmt.estimators.ridge.given_penalty import Fit, fit_path
from rmt.estimators.ridge.mixture import Mixture
from rmt.estimators.ridge.penalties import Penalties
from rmt.estimators.ridge.prior import TreatmentModel, conditional_fit, direct_quantiles
from rmt.estimators.ridge.reml import RemlFit, fit_reml
from rmt.estimators.ridge.rotation import Rotated

METHODS = ("ols", "naive", "zprior", "direct")


class Parameters(NamedTuple):
    """The fitted model, under the names of `rmt.risk`'s arguments."""

    eta: float
    omega: float
    eta_outcome: float
    treatment_noise: float
    outcome_noise: float


class Effects:
    """Each method raises an InputError that says why, where its estimate does not exist.

    Without `lam`, REML chooses each ridge penalty and its noise variance. Given the number of
    `columns`, the variances are `modelled` without the tied rows of a wide table.
    """

    def __init__(
        self, data: Rotated, lam: float | None = None, level: float = 0.95, columns: int = 0
    ) -> None:
        self.data, self.lam, self.level = data, lam, level
        self.modelled = data.without_ties() if columns >= data.dimension else data

    @cached_property
    def treatment_model(self) -> TreatmentModel:
        return TreatmentModel.of(self.modelled)

    @cached_property
    def quantiles(self) -> Floats:
        """Of the direct prior's γ and ω."""
        return direct_quantiles(self.modelled, self.treatment_model)

    @cached_property
    def design_parameters(self) -> Parameters:
        """Without an outcome: ω = 1, and an outcome whose signal and noise are the treatment's."""
        data, eta = self.modelled, float(self.treatment_model.eta_quantiles()[1])
        noise = float(data.treatment**2 @ (eta / (data.eigenvalues + eta)) / data.dimension)
        return Parameters(eta, 1.0, eta, noise, noise)

    @cached_property
    def parameters(self) -> Parameters:
        eta, _, _, treatment_noise, _ = self.design_parameters
        model, omega = self.treatment_model, float(self.quantiles[1, 1])
        fit = conditional_fit(self.modelled, model, np.array([eta]), omega**2 * treatment_noise)
        noise, signal = fit.components[0].tolist()
        eta_outcome = float(model.mean_eigenvalue * noise / signal)
        return Parameters(eta, omega, eta_outcome, treatment_noise, noise)

    def direct(self) -> Estimate:
        """The direct prior alone, with every covariate penalised."""
        model = self.treatment_model
        fit = conditional_fit(self.modelled, model, model.eta)
        law = Mixture(model.weights, fit.estimates[:, 0], fit.sds[:, 0], fit.degrees[:, 0])
        return law.estimate(self.level)

    def ols(self) -> Estimate:
        data = self.data
        if data.nullity < 2:
            raise InputError("the covariates leave no residual, so least squares does not exist")
        if not data.treatment[-2]:
            raise InputError("the covariates determine the treatment exactly")
        degrees, (estimate, residual) = data.nullity - 1, data.outcome[-2:] / data.treatment[-2]
        return Estimate.around(
            estimate, abs(residual) / degrees**0.5, 0, level=self.level, degrees=degrees
        )

    def naive(self) -> Estimate:
        return self._without_sd(NAIVE)

    def zprior(self) -> Estimate:
        return self._without_sd(ZPRIOR)

    def _without_sd(self, variant: Variant) -> Estimate:
        fit = self.ridge(variant)
        return Estimate(fit.estimate, fit.se, fit.low, fit.high, lam=fit.lam, p_value=fit.p_value)

    def ridge(self, variant: Variant) -> Fit:
        """At a given penalty, the noise variance is the direct prior's."""
        data = self.data
        if not len(data.positive):
            raise InputError("the controls leave no covariate to penalise")
        if self.lam is None:
            lam, noise, effects, sds = (part[0] for part in fit_effect(self.modelled, variant))
            found = Estimate.around(effects[0], sds[0], lam, level=self.level)
            return Fit(**vars(found), posterior_sd=float(sds[0] / np.sqrt(noise)))
        fit = fit_path(variant, data, Penalties.checked(self.lam, None)).first()
        if self.lam == 0 and data.nullity > 1 and data.treatment[-2]:
            return replace(fit, **vars(self.ols()))
        se = fit.posterior_sd * np.sqrt(self.parameters.outcome_noise)
        return replace(fit, **vars(Estimate.around(fit.estimate, se, self.lam, level=self.level)))

    def naive_bias_per_omega(self, lam: float) -> float:
        """The naive estimate's mean error for ω = 1, given these covariates and this treatment."""
        x, eta = self.data.eigenvalues, self.design_parameters.eta
        expected = replace(self.data, outcome=self.data.treatment * x / (x + eta))
        return fit_path(NAIVE, expected, Penalties.checked(lam, None)).first().estimate


def fit_effect(
    data: Rotated,
    variant: Variant,
    lam_treatment: float | None = None,
    noise_variance: float | None = None,
) -> RemlFit:
    """The outcome model by REML, for each data set. Its first coefficient is the effect.

    Â's penalty is `lam_treatment`, or is chosen by REML too. `noise_variance` is the treatment's,
    in that first stage. Left unknown, it can send the penalty to 0 when P ≫ N, and Â to A.
    """
    x, treatment, outcome = np.atleast_2d(data.eigenvalues, data.treatment, data.outcome)
    columns = [treatment]
    if variant.target is Target.TRUE_RESIDUAL:
        assert data.signal is not None
        signal = np.atleast_2d(data.signal)
        columns = [treatment - signal, signal]
    elif variant.target is Target.FITTED_RESIDUAL:
        known = data.treatment_penalties
        if lam_treatment is None and noise_variance not in known:
            first_stage = fit_reml(x, treatment[:, None], data.dimension, noise_variance)
            known[noise_variance] = first_stage.lam[:, None]
        lam = known[noise_variance] if lam_treatment is None else lam_treatment
        if not np.all(lam):
            raise InputError("the fitted treatment equals the treatment, so the two are collinear")
        residual = treatment / (1 + x / lam)
        # This is λÂ, which keeps its direction where λ is infinite and Â is zero.
        columns = [residual, x * residual]
    regressors = columns[: 1 + variant.has_control]
    return fit_reml(x, np.stack([*regressors, outcome], axis=1), data.dimension)
