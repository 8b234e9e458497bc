"""The direct prior, with the treatment model's signal share integrated out.

Given η, the outcome's mean along an eigenvalue x is (γ + ωg)A, with g = x/(x + η).
theory/direct-prior.md has the model, the priors and the reasons for them.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import stdtr, stdtrit

from rmt._common.checks import Floats
from rmt.errors import InputError
from rmt.estimators.ridge.rotation import Rotated

QUANTILES = np.array([0.025, 0.5, 0.975])
_NODES = 24
_NEGLIGIBLE_LOG_WEIGHT = 8
_ROUNDS = 16


@dataclass(frozen=True, eq=False)
class TreatmentModel:
    """The posterior of η on a grid, under a uniform prior on the signal's share of Var A."""

    eta: Floats
    weights: Floats
    mean_eigenvalue: float

    @classmethod
    def of(cls, data: Rotated) -> "TreatmentModel":
        if not len(data.positive):
            raise InputError("the controls leave no covariate to penalise")
        mean = float(data.counts @ data.eigenvalues / data.dimension)

        def log_posterior(log_odds: Floats) -> Floats:
            variances = 1 + np.outer(np.exp(log_odds), data.eigenvalues / mean)
            misfit = data.dimension * np.log((1 / variances) @ data.treatment**2)
            prior = log_odds - 2 * np.logaddexp(0, log_odds)
            return prior - (np.log(variances) @ data.counts + misfit) / 2

        grid = np.linspace(-16, 30, 47)
        for _ in range(3):
            heights = log_posterior(grid)
            held = np.flatnonzero(heights > heights.max() - _NEGLIGIBLE_LOG_WEIGHT)
            low, high = grid.take([held[0] - 1, held[-1] + 1], mode="clip")
            grid = np.linspace(low, high, _NODES)
        weights = np.exp((heights := log_posterior(grid)) - heights.max())
        return cls(mean / np.exp(grid), weights / weights.sum(), mean)

    def eta_quantiles(self) -> Floats:
        """Falling, so that the signal's share rises."""
        return np.exp(
            np.interp(QUANTILES, np.cumsum(self.weights) - self.weights / 2, np.log(self.eta))
        )

    def share(self, eta: Any) -> Any:
        return self.mean_eigenvalue / (self.mean_eigenvalue + eta)


class Conditional(NamedTuple):
    """A row for each η. The columns are γ and ω, except in `components`."""

    estimates: Floats
    sds: Floats
    degrees: Floats
    # The noise variance, and the variance that the outcome's own signal adds on average.
    components: Floats
    # On each coordinate: the outcome's precision; the two regressors times that; and the weights
    # of the outcome in the two estimates. The last two are per unit of the treatment.
    precisions: Floats
    weighted: Floats
    influence: Floats


def direct_quantiles(data: Rotated, model: TreatmentModel) -> Floats:
    """The posterior's `QUANTILES`: one row for γ, and one for ω."""
    fit = conditional_fit(data, model, model.eta)
    laws = zip(fit.estimates.T, fit.sds.T, fit.degrees.T, strict=True)
    return np.array([mixture_quantiles(model.weights, *law, QUANTILES) for law in laws])


def mixture_quantiles(
    weights: Floats, centres: Floats, sds: Floats, degrees: Floats, levels: Floats
) -> Floats:
    """Of a mixture of t laws. Each lies among those of the components."""
    ends = centres + sds * stdtrit(degrees, levels[:, None])
    if len(weights) == 1:
        return ends[:, 0]

    def excess(point: float, level: float) -> float:
        return stdtr(degrees, (point - centres) / sds) @ weights - level

    brackets = zip((ends - sds / 100).min(1), (ends + sds / 100).max(1), levels, strict=True)
    return np.array(
        [brentq(excess, *bracket[:2], bracket[2:], 1e-13 * sds.min()) for bracket in brackets]
    )


def conditional_fit(
    data: Rotated, model: TreatmentModel, eta: Floats, known_variance: float | None = None
) -> Conditional:
    """Weighted least squares at each η, with the weights fitted by restricted likelihood.

    The uncertainty of Xφ adds ω²σ_a² g to the outcome's variance. That factor of g is fitted
    freely unless `known_variance` gives it.
    """
    x, a, counts = data.eigenvalues, data.treatment, data.counts
    squares = a * a
    slope = a @ data.outcome / squares.sum()
    y = data.outcome - slope * a
    if y @ y < 1e-24 * (data.outcome @ data.outcome):
        raise InputError("the outcome is an exact multiple of the treatment, plus a constant")
    g, share = x / (x + eta[:, None]), model.share(eta)
    prior = np.zeros((len(eta), 2, 2))
    prior[:, 1, 1] = share * (1 - share) * squares.sum() / (y @ y)
    mean_g = g @ counts / data.dimension
    shapes = np.stack([g**0, g * 0 + x / model.mean_eigenvalue, g / mean_g[:, None]], axis=1)
    free = 3 if known_variance is None else 2
    sizes = np.full((len(eta), 3), y @ y / data.dimension / 3)
    sizes[:, free:] = ((known_variance or 0) * mean_g)[:, None]
    design, least = np.stack([g**0, g], axis=1), 1e-15 * sizes[:, :1]

    for _ in range(_ROUNDS):
        precisions = 1 / (sizes[:, None] @ shapes)
        weighted = design * precisions
        covariance = _inverse((weighted * squares) @ design.mT + prior)
        coefficients = covariance @ (weighted @ (a * y))[..., None]
        influence = covariance @ weighted
        leverage = (influence * design).sum(axis=1, keepdims=True) * squares
        misfit = (y - (coefficients.mT @ design) * a) ** 2 * precisions
        shares = shapes * precisions * sizes[..., None]
        seen, expected = ((shares @ part.mT)[:, :free, 0] for part in (misfit, counts - leverage))
        # The added terms are a uniform prior on the shares, which keeps each off its boundary.
        pull = 2 * free * sizes[:, :free] / sizes[:, :free].sum(axis=1, keepdims=True)
        sizes[:, :free] = np.maximum(sizes[:, :free] * (seen + 2) / (expected + pull), least)

    variances, degrees = _allowing_for_weights(
        covariance,
        influence * a / np.sqrt(precisions),
        design * a * np.sqrt(precisions),
        shares,
        counts,
    )
    estimates, sds = coefficients[..., 0] + [slope, 0], np.sqrt(variances)
    return Conditional(estimates, sds, degrees, sizes[:, :2], precisions[:, 0], weighted, influence)


def _inverse(matrices: Floats) -> Floats:
    """Of 2 × 2 matrices that may be singular to rounding."""
    (a, b), (_, d) = np.moveaxis(matrices, 0, -1)
    determinant = np.maximum(a * d - b * b, 1e-15 * a * d)
    return np.moveaxis(np.array([[d, -b], [-b, a]]) / determinant, -1, 0)


def _allowing_for_weights(
    covariance: Floats, influence: Floats, design: Floats, shares: Floats, counts: Floats
) -> tuple[Floats, Floats]:
    """Kenward and Roger's variances and degrees of freedom, from whitened arrays."""
    spread = np.linalg.inv((shares * counts) @ shares.mT / 2 + np.eye(3) / 2)[:, None]
    plain = covariance.diagonal(axis1=1, axis2=2)
    tilted = influence[:, :, None] * shares[:, None]
    along = tilted @ design.mT[:, None]
    extra = tilted @ tilted.mT - along @ covariance[:, None] @ along.mT
    gradient = tilted @ influence[..., None]
    degrees = 2 * plain**2 / (gradient.mT @ spread @ gradient)[..., 0, 0]
    inflation = np.maximum(2 * (spread * extra).sum(axis=(2, 3)), 0)
    return plain + inflation, degrees.clip(1, counts.sum() - 2)
