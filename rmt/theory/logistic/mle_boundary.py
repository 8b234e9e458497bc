"""Where the logistic maximum-likelihood estimate exists (Candès and Sur)."""

import math
from typing import Any

import numpy as np

from rmt._common.checks import require_count
from rmt._common.logistic import logistic
from rmt.errors import AccuracyError, InputError
from rmt.theory.logistic.quadrature import (
    MAX_LOGIT_SD,
    MAX_POINTS,
    nonnegative,
    normal_grid,
    shaped,
)

FOLDS = 3
# At this γ the boundary has s = 15, within MAX_LOGIT_SD.
MAX_GAMMA = 100
MAX_STEPS = 100


def mle_boundary(logit_sd: Any = None, *, gamma: Any = None) -> Any:
    """The ratio of columns to rows past which logistic data are separable, so have no MLE.

    `logit_sd` is the standard deviation s of the true logit. With `gamma` instead, the result is
    the largest κ = p/n at which a third of the sample has an MLE, where s = γ√κ.
    """
    if (logit_sd is None) == (gamma is None):
        raise InputError("give either logit_sd or gamma")
    require_count("logit_sd", logit_sd, MAX_POINTS)
    require_count("gamma", gamma, MAX_POINTS)
    if gamma is None:
        values = nonnegative("logit_sd", logit_sd, MAX_LOGIT_SD)
    else:
        values = nonnegative("gamma", gamma, MAX_GAMMA)
    boundary = largest_ratio if gamma is None else _largest_kappa
    return shaped(np.array([boundary(value) for value in values.flat]), values.shape)


def largest_ratio(s: float) -> float:
    """Newton's method on the convex function t ↦ E[2ℓ(sG) ψ(tG)], ψ(a) = E(Z − a)₊²."""
    from scipy.special import ndtr

    nodes, weights = normal_grid(max(2 * s, 2))
    weights = 2 * weights * logistic(s * nodes)
    t = 0.0
    for _ in range(MAX_STEPS):
        a = t * nodes
        tail = ndtr(-a)
        excess = np.exp(-(a**2) / 2) / math.sqrt(2 * math.pi) - a * tail
        step = (weights @ (nodes * excess)) / (weights @ (nodes**2 * tail))
        if abs(step) < 1e-9:
            return float(weights @ (tail - a * excess))
        t += step
    raise AccuracyError(f"the boundary of separation was not found at logit_sd = {s:g}")


def _largest_kappa(gamma: float) -> float:
    from scipy.optimize import brentq

    def room(kappa: float) -> float:
        return largest_ratio(min(gamma * math.sqrt(kappa), MAX_LOGIT_SD)) - FOLDS * kappa

    return brentq(room, 0, 1 / FOLDS, xtol=1e-15)
