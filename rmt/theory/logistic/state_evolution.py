"""The limit of a logistic fit whose columns grow with its rows. See theory/aipw.md."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit

from rmt._common.checks import Floats, floats_in, require_size, whole_number
from rmt._common.domains import PENALTY, Domain
from rmt._common.logistic import logistic_residual
from rmt._common.types import (
    Reals,
    Value,
)
from rmt.errors import AccuracyError, InputError
from rmt.theory.logistic.mle_boundary import largest_ratio
from rmt.theory.logistic.quadrature import LOGIT_SD, MAX_POINTS, broadcast, in_blocks, plane, shaped

RATIO = Domain("positive, from 1e-100 to 1000", lambda ratio: (ratio >= 1e-100) & (ratio <= 1000))
MAX_FITTED_SD = 200
MAX_ITERATIONS = 1000
# Past this the fit is zero to a hundred decimal places.
INFINITE_PENALTY = 1e101
MAX_STEPS = 100
LONGEST_STEP = 0.7
# Newton's method squares the error, so the step after one this small would be rounding.
LAST_STEP = 2e-7
CAUTION = 0.5
# Of α, σ and ν in the factor before each equation's average.
FACTOR_POWERS = np.array([[-1.0, 0, 1], [0, -2, 2], [0, 0, 1]])


@dataclass(frozen=True)
class LogisticState:
    """A new unit's fitted logit is `alpha` × its true logit + normal noise of sd `sigma`.

    Attributes
    ----------
    alpha : float or array
        The factor by which the fit inflates or shrinks the true coefficients.
    sigma : float or array
        The standard deviation of the noise in a fitted logit.
    nu : float or array
        Training on a unit moves its logit by `nu` × its residual.
    omega : float or array
        The standard deviation of a fitted logit.
    ratio : float or array
        Columns over rows.

    Examples
    --------
    >>> import rmt
    >>> round(rmt.logistic_state_evolution(ratio=0.2, logit_sd=5**0.5).alpha, 3)
    1.499
    """

    alpha: Value
    sigma: Value
    nu: Value
    omega: Value
    ratio: Value

    @property
    def sur_candes(self) -> tuple[Value, Value, Value]:
        """(α★, σ★, λ★) of Sur and Candès, whose κ is `ratio` and whose γ is `logit_sd`."""
        return self.alpha, self.sigma / self.ratio**0.5, self.nu


def logistic_state_evolution(ratio: Reals, logit_sd: Reals, lam: Reals = 0) -> LogisticState:
    """The limiting inflation and noise of a logistic fit whose columns grow with its rows.

    A fold of `aipw_variance(κ, γ, λ)` has the arguments (3κ, γ√κ, 3λ). `fit_logistic` penalises
    the summed loss, so with N rows this is its limit at the penalty N × `lam`.

    Parameters
    ----------
    ratio : float or array
        Columns over rows. The covariates are independent standard normals.
    logit_sd : float or array
        The standard deviation of the true logit, up to 20.
    lam : float or array
        The fit adds (λ/2)‖b‖² to the mean logistic loss. 0 is the MLE.

    Returns
    -------
    LogisticState
        A fitted logit is `alpha` × the true one + normal noise of sd `sigma`.

    Examples
    --------
    Sur and Candès publish (1.50, 4.75, 3.03) for this setting:

    >>> import rmt
    >>> [round(x, 3) for x in rmt.logistic_state_evolution(0.2, 5**0.5).sur_candes]
    [1.499, 4.744, 3.027]
    """
    shape, (ratio, s, lam) = _checked(ratio, logit_sd, lam)
    state = fixed_point(ratio, s, lam, MAX_FITTED_SD)
    for i in np.flatnonzero(np.isnan(state[0]))[:1]:
        if lam[i] == 0 and ratio[i] >= (boundary := largest_ratio(s[i])):
            raise InputError(
                f"the data are separable, so there is no MLE: at logit_sd = {s[i]:g} the ratio "
                f"must be below {boundary:.7g}, not {ratio[i]:g}; give a penalty lam > 0"
            )
        raise _too_close(ratio[i], s[i], lam[i])
    return _state(state, ratio, s, shape)


def logistic_state_path(
    ratio: Reals, logit_sd: Reals, lam: Reals = 0, *, iterations: int = 20
) -> LogisticState:
    """The state of message passing for a logistic fit, after each step from zero.

    It tends to `logistic_state_evolution` of the same arguments, where that exists.

    Parameters
    ----------
    ratio : float or array
        Columns over rows. The covariates are independent standard normals.
    logit_sd : float or array
        The standard deviation of the true logit, up to 20.
    lam : float or array
        The fit adds (λ/2)‖b‖² to the mean logistic loss. 0 is the MLE.
    iterations : int
        The number of steps, up to 1000.

    Returns
    -------
    LogisticState
        Each attribute has a first axis for 0, 1, …, `iterations` steps.

    Examples
    --------
    >>> import rmt
    >>> rmt.logistic_state_path(0.2, 5**0.5, iterations=3).alpha.round(3)
    array([0.   , 0.565, 0.816, 0.971])
    """
    shape, (ratio, s, lam) = _checked(ratio, logit_sd, lam)
    iterations = whole_number("iterations", iterations, 0, MAX_ITERATIONS)
    require_size("iterations × points", iterations * len(s), MAX_POINTS)
    path = np.zeros((3, iterations + 1, len(s)))
    for step in range(iterations if len(s) else 0):
        alpha, sigma, nu = path[:, step]
        signal, square, curvature = in_blocks(_averages, s, alpha * s, sigma, nu)[:, :, 0].T
        gain = 1 / (lam + curvature)
        alpha, sigma = gain * signal, gain * np.sqrt(ratio * square)
        for i in np.flatnonzero(np.hypot(alpha * s, sigma) > MAX_FITTED_SD)[:1]:
            raise _too_close(ratio[i], s[i], lam[i])
        path[:, step + 1] = alpha, sigma, gain * ratio
    return _state(path, np.tile(ratio, (iterations + 1, 1)), s, (iterations + 1, *shape))


def fixed_point(ratio: Floats, s: Floats, lam: Floats, max_sd: float) -> Floats:
    """Rows α, σ and ν, by Newton's method on their logarithms; NaN where ω passes `max_sd`."""
    state = _first_guess(ratio, s, np.minimum(lam, INFINITE_PENALTY))
    state[:, lam >= INFINITE_PENALTY] = 0
    active = np.flatnonzero(lam < INFINITE_PENALTY)
    for _ in range(MAX_STEPS):
        if not active.size:
            state[:, np.hypot(state[0] * s, state[1]) > max_sd] = np.nan
            return state
        step = _newton_step(ratio[active], s[active], lam[active], *state[:, active])
        length = np.abs(step).max(axis=0)
        state[:, active] *= np.exp(step * (LONGEST_STEP / np.maximum(length, LONGEST_STEP)))
        # An iterate may overshoot a solution that is within the limit.
        escaped = np.hypot(state[0] * s, state[1])[active] > 3 * max_sd
        active = active[~(escaped | (length < LAST_STEP))]
    raise AccuracyError("the logistic state evolution did not converge; try a larger penalty")


def _first_guess(ratio: Floats, s: Floats, lam: Floats) -> Floats:
    """The classical limit, with a curvature that falls as overfitting sets in."""
    classical = 0.25 / np.sqrt(1 + s**2 / 3)
    gain = 1 / (lam + classical * np.maximum(1 - 1.8 * ratio, 0.3))
    nu = gain * ratio
    damped = gain / (1 + 0.8 * nu * classical)
    return np.array([damped * classical, damped * np.sqrt(ratio * classical), nu])


def _newton_step(
    ratio: Floats, s: Floats, lam: Floats, alpha: Floats, sigma: Floats, nu: Floats
) -> Floats:
    averages = in_blocks(_averages, s, alpha * s, sigma, nu)
    averages[:, 2, 0] += lam
    values = averages[:, :, 0]
    gain = nu / ratio
    # Each equation says that one of these products is 1.
    factors = np.array([gain / alpha, (gain / sigma) ** 2 * ratio, gain]).T
    misfit = np.log(factors * values)[:, :, None]
    # Near separation the Jacobian is almost singular. Extra weight on the factors turns the step
    # towards that of message passing, and vanishes with the misfit.
    weight = 1 + CAUTION * np.abs(misfit).max(axis=1, keepdims=True)
    jacobian = averages[:, :, 1:] / values[:, :, None] + weight * FACTOR_POWERS
    return np.linalg.solve(jacobian, -misfit)[:, :, 0].T


def _averages(s: Floats, mu: Floats, sigma: Floats, nu: Floats) -> Floats:
    """2E[ℓ′R], 2E[ℓR²] and 2E[ℓ · (−R′)], each with its derivatives in log μ, log σ and log ν."""
    grid = plane(s, mu, sigma)
    treated = expit(grid.true)
    moments = 2 * np.array([grid.across_weights, grid.across_weights * grid.across]).T
    level = treated @ moments
    slope = level - (treated * treated) @ moments
    tilts = np.array([slope, level, level])
    mass, across = tilts[..., 0], tilts[..., 1]

    nu = nu[:, None]
    residual = logistic_residual(grid.fitted, nu)
    spread = residual * (1 - residual)
    damping = 1 / (1 + nu * spread)
    curvature = spread * damping
    values = np.array([residual, residual * residual, curvature])
    slopes = -curvature * np.array(
        [np.ones_like(residual), 2 * residual, (1 - 2 * residual) * damping * damping]
    )

    along = mass * grid.along
    by_nu = slopes * residual
    by_nu[2] -= curvature * curvature
    integrands = [
        mass * values,
        mu[:, None] * slopes * (grid.cos * along + grid.sin * across),
        sigma[:, None] * slopes * (grid.sin * along - grid.cos * across),
        nu * mass * by_nu,
    ]
    return (np.array(integrands) @ grid.along_weights).T


def _checked(ratio: Any, logit_sd: Any, lam: Any) -> tuple[tuple[int, ...], Floats]:
    ratio, s = floats_in("ratio", ratio, RATIO), floats_in("logit_sd", logit_sd, LOGIT_SD)
    return broadcast(ratio=ratio, logit_sd=s, lam=floats_in("lam", lam, PENALTY))


def _state(state: Floats, ratio: Floats, s: Floats, shape: tuple[int, ...]) -> LogisticState:
    alpha, sigma, nu = state
    fields = alpha, sigma, nu, np.hypot(alpha * s, sigma), ratio
    return LogisticState(*(shaped(field, shape) for field in fields))


def _too_close(ratio: float, s: float, lam: float) -> InputError:
    return InputError(
        f"at ratio = {ratio:g}, logit_sd = {s:g} and lam = {lam:g} the fit all but separates the "
        f"data: the fitted logit's standard deviation is past the limit of {MAX_FITTED_SD}; "
        "try a larger penalty"
    )
