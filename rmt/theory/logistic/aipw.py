"""The limiting variance of the three-split cross-fit AIPW estimator. See theory/aipw.md."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from rmt._common.checks import Floats, floats_in
from rmt._common.domains import PENALTY, SIZE, Domain, between
from rmt._common.logistic import logistic_residual
from rmt._common.types import (
    RealArray,
    Reals,
    Value,
)
from rmt.errors import InputError
from rmt.theory.logistic.mle_boundary import FOLDS, largest_ratio
from rmt.theory.logistic.quadrature import (
    LOGIT_SD,
    broadcast,
    in_blocks,
    normal_grid,
    plane,
    shaped,
)
from rmt.theory.logistic.state_evolution import INFINITE_PENALTY, RATIO, fixed_point

# f grows like exp(2ω²), which overflows near ω = 18.
MAX_OMEGA = 15
MAX_VARIANCE = 1e100
REALISTIC_N = 100_000
USABLE_MARGIN = 10
MIN_SPARE_ROWS = 10


class SplitFactors(NamedTuple):
    """What multiplies σ₀² + σ₁² in each covariance of `AipwVariance`.

    Attributes
    ----------
    single, within_pair, same_outcome, same_propensity, cyclic : float or array
        The factor in the attribute of `AipwVariance` that has the same name.

    Examples
    --------
    >>> import rmt
    >>> limit = rmt.aipw_variance(kappa=0.07, gamma=1, noise=(1, 1))
    >>> limit.single / limit.factors.single
    2.0
    """

    single: Value
    within_pair: Value
    same_outcome: Value
    same_propensity: Value
    cyclic: Value


@dataclass(frozen=True)
class AipwVariance:
    """Limits of n × a variance or covariance of AIPW, where n is the size of the whole sample.

    Attributes
    ----------
    f, total, effect : float or array
        The cross-fit estimate has `total` = (σ₀² + σ₁²) `f` + `effect`.
    f_classical, classical : float or array
        `f` and `total` at the efficiency bound, where f = 1 + exp(s²/2).
    single : float or array
        One split's variance.
    within_pair, same_outcome, same_propensity, cyclic : float or array
        Its covariance with the split that shares its evaluation, outcome or propensity fold, and
        with each of the two that share no role. With `single`, these six average to `total`.
    factors : SplitFactors
        The noise parts of those five. The first two also hold 3 × `effect`.
    omega : float or array
        The standard deviation ω of a fitted logit.
    least_n : float or array
        The size from which the limit starts to describe one data set: exp(4ω²), or the n that
        leaves each outcome fit ten spare rows if that is larger.
    usable : bool or array
        Whether n is at least ten times `least_n`.

    Examples
    --------
    >>> import rmt
    >>> limit = rmt.aipw_variance(kappa=0.07, gamma=1)
    >>> round(limit.f, 4), round(limit.f_classical, 4), round(limit.least_n), limit.usable
    (17.6764, 2.0356, 2301, True)
    """

    f: Value
    total: Value
    single: Value
    within_pair: Value
    same_outcome: Value
    same_propensity: Value
    cyclic: Value
    effect: Value
    f_classical: Value
    classical: Value
    omega: Value
    least_n: Value
    usable: Value
    factors: SplitFactors


def aipw_variance(
    kappa: Reals,
    gamma: Reals,
    lam: Reals = 0,
    *,
    noise: RealArray = (1, 1),
    signal: RealArray = (0, 0),
    correlation: Reals = 0,
    n: Reals | None = None,
) -> AipwVariance:
    """The limit of n × the variance of three-split cross-fit AIPW, with p = κn covariates.

    It is (σ₀² + σ₁²) f(κ, γ, λ) + H (Jiang, Mukherjee, Sen and Sur, arXiv:2205.10198). The f here
    is this project's own derivation. It is checked by simulation, is not a proof, and has not
    been compared with the published expression.

    The covariates are N(0, I/n), the propensity is logistic with no intercept, and each arm's
    outcome is linear and fitted by least squares. The weights are neither clipped nor normalised.
    All arguments broadcast, in float64.

    Parameters
    ----------
    kappa : float or array
        Covariates over rows, p/n. Below 1/6, so that least squares exists in each arm of a fold.
    gamma : float or array
        The root mean square of the propensity's coefficients. The true logit has sd s = γ√κ.
    lam : float or array
        The propensity's fit adds (λ/2)‖b‖² to a fold's summed loss. 0 is the MLE, and infinity
        gives constant weights.
    noise : pair of floats or arrays
        The outcome's noise variances σ₀² and σ₁², for controls and treated.
    signal : pair of floats or arrays
        The mean squares of the two arms' coefficients.
    correlation : float or array
        Of the two arms' coefficients. With `signal` it gives H.
    n : float or array, optional
        The number of rows, which only decides `usable`. By default it is 100,000.

    Returns
    -------
    AipwVariance
        `total`, `f`, their classical counterparts, and the covariances between splits.

    Examples
    --------
    >>> import rmt
    >>> rmt.aipw_variance(kappa=0.07, gamma=1, lam=[0, 0.01, 0.1, 1]).f.round(4)
    array([17.6764,  4.3191,  2.3674,  2.3966])
    """
    correlation = floats_in("correlation", correlation, between(-1, 1))
    n = floats_in("n", REALISTIC_N if n is None else n, Domain("at least 1", lambda n: n >= 1))
    kappa, s = checked_design(kappa, gamma)
    lam = floats_in("lam", lam, PENALTY)
    arms = _pair("noise", noise) | _pair("signal", signal)
    shape, _ = broadcast(kappa_and_gamma=kappa, lam=lam, **arms, correlation=correlation, n=n)

    # The costly part does not depend on the outcome model, so it is not repeated along it.
    design_shape, design = broadcast(kappa=kappa, gamma=s, lam=lam)
    limits = noise_factors(*design)
    for i in np.flatnonzero(np.isnan(limits[0]))[:1]:
        raise _refusal(*design[:, i])
    f, omega, *factors = limits.reshape(len(limits), *design_shape)

    noise_0, noise_1, signal_0, signal_1 = arms.values()
    noise = noise_0 + noise_1
    sd_0, sd_1 = np.sqrt(signal_0), np.sqrt(signal_1)
    effect = kappa * ((sd_0 - sd_1) ** 2 + 2 * (1 - correlation) * sd_0 * sd_1)
    f_classical = 1 + np.exp(s**2 / 2)
    with np.errstate(over="ignore"):
        least_n = np.maximum(np.exp(4 * omega**2), 6 * MIN_SPARE_ROWS / (1 - 6 * kappa))
    fields = {name: noise * row for name, row in zip(SplitFactors._fields, factors, strict=True)}
    fields["single"] += FOLDS * effect
    fields["within_pair"] += FOLDS * effect
    fields |= {
        "f": f,
        "total": noise * f + effect,
        "effect": effect,
        "f_classical": f_classical,
        "classical": noise * f_classical + effect,
        "omega": omega,
        "least_n": least_n,
        "usable": n / USABLE_MARGIN >= least_n,
    }
    return AipwVariance(
        **{name: shaped(np.full(shape, field), shape) for name, field in fields.items()},
        factors=SplitFactors(*(shaped(np.full(shape, factor), shape) for factor in factors)),
    )


def checked_design(kappa: Any, gamma: Any) -> tuple[Floats, Floats]:
    """κ and the true logit's standard deviation, in one shape."""
    kappa, gamma = floats_in("kappa", kappa, RATIO), floats_in("gamma", gamma, SIZE)
    shape, (kappa, gamma) = broadcast(kappa=kappa, gamma=gamma)
    if (kappa >= 1 / 6).any():
        raise InputError(
            f"kappa must be below 1/6, not {kappa.max():g}: least squares in one arm of one fold "
            "has about n/6 rows"
        )
    s = floats_in("the true logit's sd, gamma·√kappa,", gamma * np.sqrt(kappa), LOGIT_SD)
    return kappa.reshape(shape), s.reshape(shape)


def noise_factors(kappa: Floats, s: Floats, lam: Floats) -> Floats:
    """Rows f, ω and the five `SplitFactors`; NaN where there is no fit with ω ≤ MAX_OMEGA."""
    state = fixed_point(FOLDS * kappa, s, FOLDS * np.minimum(lam, INFINITE_PENALTY), MAX_OMEGA)
    rows = np.full((7, len(s)), np.nan)
    found = ~np.isnan(state[0])
    if found.any():
        rows[:, found] = _from_state(kappa[found], s[found], *state[:, found])
    return rows


def _from_state(kappa: Floats, s: Floats, alpha: Floats, sigma: Floats, nu: Floats) -> list[Floats]:
    mu, variance = alpha * s, sigma**2
    e, j_once, j_twice, l_once, b_plain, b_once = in_blocks(_shifted_averages, s, mu, sigma, nu).T
    omega_squared = mu**2 + variance
    growth = np.exp(omega_squared / 2)
    d = growth * j_once
    k = -nu * (b_plain + growth * b_once)
    b0, b1 = 0.5 + d, e + growth * l_once
    v0, v1 = 0.5 - d, -b1
    determinant = 0.25 - e**2
    u = ((v0**2 + v1**2) / 2 - 2 * e * v0 * v1) / determinant
    v = ((v0 * b0 + v1 * b1) / 2 - e * (v0 * b1 + v1 * b0)) / determinant

    squared_odds = np.exp(2 * omega_squared) * j_twice
    e1 = 0.5 + 2 * d + squared_odds
    e2 = 0.5 + 2 * d + squared_odds * np.exp(-variance)
    own_noise, trained = 2 * variance * d**2, 2 * d * k
    q1 = (u + own_noise + 6 * kappa * (0.5 + squared_odds)) / (1 - 6 * kappa)
    q2 = (u + 2 * trained) / (1 - 6 * kappa)
    c1, c2 = v - own_noise, v - trained
    f = (e1 + e2 + q1 + q2) / 2 + c1 + c2
    return [f, np.sqrt(omega_squared), 3 * (e1 + q1), 3 * e2, 3 * q2, 6 * c1, 3 * c2]


def _shifted_averages(s: Floats, mu: Floats, sigma: Floats, nu: Floats) -> Floats:
    """Columns L(0), J(μ), J(2μ), L(μ), B(0) and B(μ)."""
    shifts = np.multiply.outer([0, 1, 2], mu)[:, :, None]
    nodes, weights = normal_grid(s.max(), np.minimum(s, 2 * mu).max())
    moved = nodes - shifts
    treated = expit(s[:, None] * moved)
    level, moment = treated @ weights, (treated * moved) @ weights

    grid = plane(s, mu, sigma, np.minimum(s, mu).max())
    mass = expit(grid.true - (s[:, None] * shifts[:2])[..., None]) @ grid.across_weights
    residual = logistic_residual(grid.fitted - mu[:, None] * shifts[:2], nu[:, None])
    in_sample = (mass * residual) @ grid.along_weights
    return np.array([moment[0], level[1], level[2], moment[1], *in_sample]).T


def _pair(name: str, value: Any) -> dict[str, Floats]:
    try:
        control, treated = [] if isinstance(value, set | dict | bytes) else value
    except (TypeError, ValueError):
        raise InputError(f"{name} must be a pair of variances: (controls, treated)") from None
    return {
        f"{name}[{arm}]": floats_in(name, variance, between(0, MAX_VARIANCE))
        for arm, variance in enumerate((control, treated))
    }


def _refusal(kappa: float, s: float, lam: float) -> InputError:
    where = f"at kappa = {kappa:g}, gamma = {s / kappa**0.5:g} and lam = {lam:g}"
    if lam == 0 and FOLDS * kappa >= (boundary := largest_ratio(s)):
        return InputError(
            f"{where} a fold is separable, so the propensity has no MLE: 3·kappa must be below "
            f"{boundary:.7g}, the boundary at this logit sd; give a penalty lam > 0"
        )
    return InputError(
        f"{where} the fitted logit's standard deviation ω is past the limit of {MAX_OMEGA}, and "
        "the variance grows like exp(2ω²); try a larger penalty"
    )
