"""The penalty that maximises the marginal likelihood."""

import numpy as np
from numpy.typing import ArrayLike

from rmt.checks import Floats, finite_floats
from rmt.errors import InputError
from rmt.estimators.basis import Basis, checked_data

# This far beyond the spectrum the likelihood has reached its limit, and a maximum is at the end.
MARGIN = 1e9
STEPS_A_DECADE = 8


def likelihood_penalty(
    X: ArrayLike,
    response: ArrayLike,
    unpenalised: ArrayLike | None = None,
    noise_variance: float | None = 1.0,
) -> float:
    """The λ that maximises the restricted likelihood of response ~ N(Uγ, σ²(I + XXᵀ/(Nλ))).

    U is `unpenalised`, one column or several; no intercept is added. σ² is `noise_variance`, or
    is estimated where that is None. A maximum at either end gives 0 or infinity.
    """
    from scipy.optimize import brentq

    if noise_variance is not None and not finite_floats("noise_variance", noise_variance, 0) > 0:
        raise InputError(f"noise_variance must be positive or None, not {noise_variance}")
    basis = Basis(X, unpenalised)
    response = checked_data("response", response, 1, basis.n)
    _require_identified(basis, response, noise_variance)
    squares = basis.coordinates(response)[0] ** 2
    x = np.append(basis.eigenvalues, 0.0)

    def deviance_and_slope(log_lam: float) -> tuple[float, float]:
        lam = np.exp(log_lam)
        fitted_share, weighted = x / (x + lam), squares * (lam / (x + lam))
        noise = noise_variance or weighted.sum() / basis.dimension
        deviance = np.log1p(x / lam).sum() + weighted.sum() / noise
        return (
            deviance + basis.dimension * np.log(noise),
            fitted_share @ (weighted / noise - 1),
        )

    grid = _log_penalty_grid(basis, squares, noise_variance)
    rising = np.array([deviance_and_slope(point)[1] > 0 for point in grid])
    minima = {
        brentq(lambda point: deviance_and_slope(point)[1], grid[i], grid[i + 1])
        for i in np.flatnonzero(~rising[:-1] & rising[1:])
    }
    candidates = {point: float(np.exp(point)) for point in minima}
    if rising[0]:
        candidates[grid[0]] = 0.0
    if not rising[-1]:
        candidates[grid[-1]] = np.inf
    return candidates[min(candidates, key=lambda point: deviance_and_slope(point)[0])]


def _require_identified(basis: Basis, response: Floats, noise_variance: float | None) -> None:
    x = basis.eigenvalues
    if len(x) == 0:
        raise InputError("the penalty is not identified: X is zero beside the unpenalised columns")
    if noise_variance is not None:
        return
    if len(x) == basis.dimension and basis.is_rounding_error(x - x.mean(), x):
        raise InputError("XXᵀ has a single eigenvalue, so the penalty needs a noise_variance")
    if basis.is_rounding_error(basis.without_unpenalised(response), response):
        raise InputError("response is zero beside the unpenalised columns, so it has no noise")


def _log_penalty_grid(basis: Basis, squares: Floats, noise_variance: float | None) -> Floats:
    """A grid that reaches further down when the noise is a small part of the response."""
    noise = noise_variance or squares[-1] / basis.dimension or squares.sum()
    signal = np.log(max(noise, squares.sum())) - np.log(noise)
    low = np.log(basis.eigenvalues.min() / MARGIN) - signal
    high = np.log(basis.eigenvalues.max() * MARGIN)
    if high - low > np.log(np.finfo(float).max) / 2:
        raise InputError("noise_variance is too small beside the response; rescale one of them")
    return np.arange(low, high, np.log(10) / STEPS_A_DECADE)
