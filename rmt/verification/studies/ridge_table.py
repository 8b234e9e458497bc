"""Linero's Table 1: the direct, debiased and naive ridge priors at N = 200 and P = 1000."""

from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.polynomial.hermite_e import hermegauss

from rmt._common.checks import Floats
from rmt._common.variants import NORMAL_QUANTILE, VARIANTS, Target
from rmt.estimators.ridge.effects import fit_effect
from rmt.estimators.ridge.rotation import Rotated
from rmt.simulation.models.rotated import dense_data
from rmt.theory import MarchenkoPastur
from rmt.theory.arithmetic.dispatch import arithmetic_for
from rmt.theory.ridge import coverage as normal
from rmt.theory.ridge.effect_risk import risk_formulas
from rmt.theory.ridge.marginal_likelihood import likelihood_limit
from rmt.verification.studies.metrics import Estimates, average_se, coverage, rmse, width
from rmt.verification.studies.study import Method, Study

N, P = 200, 1000
ETA = P / N  # φ and b both have length 1.
# In standard deviations. Coverage falls steeply as a bias grows, so that direction needs more.
STEEP_NODES, SMOOTH_NODES = np.arange(0.1, 5, 0.2), 4


@dataclass(frozen=True)
class Ridge:
    estimator: str
    lam_treatment: float | None = None

    def __call__(self, data: Rotated) -> Estimates:
        fit = fit_effect(data, VARIANTS[self.estimator], self.lam_treatment, noise_variance=1)
        return Estimates.normal(fit.coefficients[:, 0], fit.posterior_sd[:, 0])


NAIVE = Method("Naive", "", Ridge("naive"))
DIRECT_TRUE_PHI = Method("Direct", "true φ", Ridge("oracle"))
DIRECT_PLUG_IN = Method("Direct", "plug-in", Ridge("zprior"))


class Coefficients(NamedTuple):
    """γ and ω are independent normal variables with these means and this standard deviation."""

    gamma: float
    omega: float
    sd: float = 0

    def quadrature(self, debiased: bool) -> tuple[Floats, Floats, Floats]:
        """Values of γ and ω, and their weights. Random effects must have means of zero.

        The metrics are even in (γ, ω). A debiased estimator's bias follows γ + ω; the others'
        follows ω, and they ignore γ.
        """
        if not self.sd:
            return np.array([self.gamma]), np.array([self.omega]), np.ones(1)
        across, masses = hermegauss(SMOOTH_NODES if debiased else 1)
        gamma, omega = (self.sd * axis.ravel() for axis in np.meshgrid(across, STEEP_NODES))
        if debiased:
            gamma, omega = (omega + gamma) / np.sqrt(2), (omega - gamma) / np.sqrt(2)
        weights = np.outer(np.exp(-(STEEP_NODES**2) / 2), masses).ravel()
        return gamma, omega, weights / weights.sum()


def draw(effects: Coefficients, rng: np.random.Generator, count: int) -> Rotated:
    gamma, omega = rng.normal([[effects.gamma], [effects.omega]], effects.sd, (2, count))
    return dense_data(rng, N, P, gamma, omega)


def predict(effects: Coefficients, method: Method) -> list[float]:
    assert isinstance(method.fit, Ridge)
    return _limiting_metrics(effects, method.fit.estimator)


@cache
def _limiting_metrics(effects: Coefficients, estimator: str) -> list[float]:
    """The metrics with the penalties and the noise variance at their limits."""
    law, variant = MarchenkoPastur(P / N), VARIANTS[estimator]
    is_debiased = variant.target is not Target.TREATMENT and not variant.has_control
    gamma, omega, weights = effects.quadrature(debiased=is_debiased)
    model: dict[str, Any] = {"eta": ETA, "omega": omega, "gamma": gamma}
    if variant.target is Target.FITTED_RESIDUAL:
        model["lam_treatment"] = ETA
    limit = likelihood_limit(law, variant.name, **model)
    risk = risk_formulas(law, estimator, N, limit.lam, **model)
    se = risk.posterior_sd * np.sqrt(limit.noise)
    ops = arithmetic_for(se)
    covered = normal.coverage(ops, risk.bias, risk.sd, se)
    means = weights @ np.transpose([covered, 2 * NORMAL_QUANTILE * se, se, risk.rmse**2])
    return [*means[:-1].tolist(), float(np.sqrt(means[-1]))]


TABLE_1 = Study(
    title="Linero's Table 1",
    settings={
        "Random": Coefficients(0, 0, sd=1),
        "Fixed": Coefficients(2, -0.5),
        "Debiased": Coefficients(2, -2),
        "Naive": Coefficients(2, 0),
    },
    draw=draw,
    methods=[
        DIRECT_TRUE_PHI,
        DIRECT_PLUG_IN,
        Method("Direct", "plug-in at η", Ridge("zprior", ETA)),
        Method("Debiased", "true φ", Ridge("debiased_oracle")),
        Method("Debiased", "plug-in", Ridge("debiased")),
        Method("Debiased", "plug-in at η", Ridge("debiased", ETA)),
        NAIVE,
    ],
    metrics=[coverage, width, average_se, rmse],
    published={
        "Random": {
            "Direct": (0.94, 0.39, 0.10, 0.10),
            "Debiased": (0.94, 0.51, 0.13, 0.12),
            "Naive": (0.19, 0.31, 0.08, 0.49),
        },
        "Fixed": {
            "Direct": (0.95, 0.39, 0.10, 0.11),
            "Debiased": (0.94, 0.54, 0.13, 0.14),
            "Naive": (0.12, 0.29, 0.07, 0.25),
        },
        "Debiased": {
            "Direct": (0.96, 0.39, 0.10, 0.11),
            "Debiased": (0.95, 0.39, 0.10, 0.11),
            "Naive": (0.00, 0.40, 0.10, 0.96),
        },
        "Naive": {
            "Direct": (0.95, 0.39, 0.10, 0.11),
            "Debiased": (0.93, 0.63, 0.16, 0.16),
            "Naive": (0.90, 0.28, 0.07, 0.08),
        },
    },
    theory=predict,
    notes=(
        "N = 200 and P = 1000. Random draws γ and ω from N(0, 1). Fixed, Debiased and Naive have "
        "γ = 2 and ω = −0.5, −2 and 0. The clever covariate is Xφ (true φ), or a ridge fit of the "
        "treatment with its penalty estimated (plug-in) or ideal (plug-in at η). The outcome "
        "model's penalty and noise variance maximise the restricted likelihood, and the theory "
        "holds them at their limits."
    ),
)
