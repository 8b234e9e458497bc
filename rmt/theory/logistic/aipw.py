"""The limiting variance of the three-split cross-fit AIPW estimator. See theory/aipw.md."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from rmt._common.checks import Floats, floats_in
from rmt._common.domains import PENALTY, SIZE, Domain, between
from rmt._common.logistic import logistic_residual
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
    """What multiplies σ₀² + σ₁² in each covariance of `AipwVariance`."""

    single: Any
    within_pair: Any
    same_outcome: Any
    same_propensity: Any
    cyclic: Any


@dataclass(frozen=True)
class AipwVariance:
    """Limits of n × a variance or covariance, where n is the size of the whole sample.

    `total` = (σ₀² + σ₁²) `f` + `effect` is the cross-fit estimate's, and `classical` has
    `f_classical` in place of `f`. `single` is one split's variance. Its covariances are with the
    split that has the same evaluation fold (`within_pair`), the same outcome fold, the same
    propensity fold, and each of two that share no role (`cyclic`). These six average to `total`.
    `factors` holds their noise parts; the first two also hold 3 × `effect`.

    `omega` is the standard deviation of a fitted logit. The limit describes a data set whose size
    is well above `least_n`, and `usable` says whether n is at least ten times that.
    """

    f: Any
    total: Any
    single: Any
    within_pair: Any
    same_outcome: Any
    same_propensity: Any
    cyclic: Any
    effect: Any
    f_classical: Any
    classical: Any
    omega: Any
    least_n: Any
    usable: Any
    factors: SplitFactors


def aipw_variance(
    kappa: Any,
    gamma: Any,
    lam: Any = 0,
    *,
    noise: Any = (1, 1),
    signal: Any = (0, 0),
    correlation: Any = 0,
    n: Any = None,
) -> AipwVariance:
    """The limit of n × the variance of cross-fit AIPW with p = `kappa` · n covariates.

    Covariates are N(0, I/n), and the propensity's coefficients have rms `gamma`. Its fit minimises
    a fold's summed loss + `lam` × ‖b‖²/2. `noise` and `signal` are pairs, for controls
    and treated: the outcome's noise variance, and its coefficients' mean square. `correlation` is
    that of the two arms' coefficients. `n` only decides `usable`, and is 100,000 unless given.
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
