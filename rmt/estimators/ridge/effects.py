"""Four estimates of a treatment effect from one decomposition, each with a 95% interval."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from rmt._common.checks import Floats
from rmt._common.variants import NORMAL_QUANTILE
from rmt.errors import InputError
from rmt.estimators.results import Estimate
from rmt.estimators.ridge.direct import TreatmentModel, conditional_fit, direct_quantiles
from rmt.estimators.ridge.fits import Fit, fit_coordinates
from rmt.estimators.ridge.reml import RestrictedFit, restricted_fit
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

    Without `lam`, restricted likelihood chooses each ridge penalty and its noise variance.
    """

    def __init__(self, data: Rotated, lam: float | None = None) -> None:
        self.data, self.lam = data, lam

    @cached_property
    def treatment_model(self) -> TreatmentModel:
        return TreatmentModel.of(self.data)

    @cached_property
    def quantiles(self) -> Floats:
        """Of the direct prior's γ and ω."""
        return direct_quantiles(self.data, self.treatment_model)

    @cached_property
    def design_parameters(self) -> Parameters:
        """Without an outcome: ω = 1, and an outcome whose signal and noise are the treatment's."""
        data, eta = self.data, float(self.treatment_model.eta_quantiles()[1])
        noise = float(data.treatment**2 @ (eta / (data.eigenvalues + eta)) / data.dimension)
        return Parameters(eta, 1.0, eta, noise, noise)

    @cached_property
    def parameters(self) -> Parameters:
        eta, _, _, treatment_noise, _ = self.design_parameters
        model, omega = self.treatment_model, float(self.quantiles[1, 1])
        fit = conditional_fit(self.data, model, np.array([eta]), omega**2 * treatment_noise)
        noise, signal = fit.components[0].tolist()
        eta_outcome = float(model.mean_eigenvalue * noise / signal)
        return Parameters(eta, omega, eta_outcome, treatment_noise, noise)

    def direct(self) -> Estimate:
        low, median, high = self.quantiles[0].tolist()
        return Estimate(median, (high - low) / (2 * NORMAL_QUANTILE), low, high)

    def ols(self) -> Estimate:
        data = self.data
        if data.nullity < 2:
            raise InputError("the covariates leave no residual, so least squares does not exist")
        if not data.treatment[-2]:
            raise InputError("the covariates determine the treatment exactly")
        degrees, (estimate, residual) = data.nullity - 1, data.outcome[-2:] / data.treatment[-2]
        return Estimate.around(estimate, abs(residual) / degrees**0.5, 0, stdtrit(degrees, 0.975))

    def naive(self) -> Estimate:
        return self._by_likelihood() if self.lam is None else self._at_penalty("naive", self.lam)

    def zprior(self) -> Estimate:
        if self.lam is not None:
            return self._at_penalty("zprior", self.lam)
        x, a = self.data.eigenvalues, self.data.treatment
        lam = self._restricted(a).lam[0]
        if lam == 0:
            raise InputError("the fitted treatment equals the treatment, so the two are collinear")
        return self._by_likelihood(a * x / (1 + x / lam))

    def _restricted(self, *columns: Floats) -> RestrictedFit:
        x = self.data.eigenvalues[None]
        return restricted_fit(x, np.array([columns]), dimension=self.data.dimension)

    def _by_likelihood(self, *controls: Floats) -> Estimate:
        fit = self._restricted(self.data.treatment, *controls, self.data.outcome)
        return Estimate.around(fit.coefficients[0, 0], fit.posterior_sd[0, 0], fit.lam[0])

    def _at_penalty(self, estimator: str, lam: float) -> Estimate:
        data = self.data
        if lam == 0 and data.nullity > 1 and data.treatment[-2]:
            return self.ols()
        fit = self._ridge(estimator, data.outcome, lam)
        se = fit.posterior_sd * np.sqrt(self.parameters.outcome_noise)
        return Estimate.around(float(fit.estimate), float(se), lam)

    def naive_bias_per_omega(self, lam: float) -> float:
        """The naive estimate's mean error for ω = 1, given these covariates and this treatment."""
        x, eta = self.data.eigenvalues, self.design_parameters.eta
        return float(self._ridge("naive", self.data.treatment * x / (x + eta), lam).estimate)

    def _ridge(self, estimator: str, response: Floats, lam: float) -> Fit:
        x = self.data.positive
        # One null coordinate, along the treatment, is all that these fits see.
        vectors = np.pad([self.data.treatment, 0 * response, response], [(0, 0), (0, 1)])
        return fit_coordinates(estimator, x, vectors[:, : len(x) + 1], lam)
