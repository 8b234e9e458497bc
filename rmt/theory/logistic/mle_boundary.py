"""Where the logistic maximum-likelihood estimate exists (Candès and Sur)."""

import math
from typing import overload

import numpy as np
from scipy.special import expit, ndtr

from rmt._common.checks import Floats, floats_in, require_count
from rmt._common.domains import between
from rmt._common.minimise import scan_and_minimise
from rmt._common.types import (
    Real,
    RealArray,
    Reals,
)
from rmt.errors import InputError
from rmt.theory.logistic.quadrature import LOGIT_SD, MAX_LOGIT_SD, MAX_POINTS, normal_grid, shaped

FOLDS = 3
# At this γ the boundary has s = 15, within MAX_LOGIT_SD.
MAX_GAMMA = 100


@overload
def mle_boundary(logit_sd: Real | None = None, *, gamma: Real | None = None) -> float: ...
@overload
def mle_boundary(
    logit_sd: RealArray | None = None, *, gamma: RealArray | None = None
) -> Floats: ...
def mle_boundary(logit_sd: Reals | None = None, *, gamma: Reals | None = None) -> float | Floats:
    """The ratio of columns to rows past which logistic data are separable, so have no MLE.

    It is the least value over t of E[2ℓ(sG) (Z − tG)₊²], for the logistic function ℓ and
    independent standard normal G and Z (Candès and Sur). Give one of the two arguments.

    Parameters
    ----------
    logit_sd : float or array, optional
        The standard deviation s of the true logit, up to 20.
    gamma : float or array, optional
        The γ of `aipw_variance`, where s = γ√κ, up to 100.

    Returns
    -------
    float or array
        The ratio. With `gamma`, the largest κ = p/n at which a third of the sample has an MLE.

    Examples
    --------
    >>> import rmt
    >>> round(rmt.mle_boundary(logit_sd=5**0.5), 6)
    0.325589
    """
    if (logit_sd is None) == (gamma is None):
        raise InputError("give either logit_sd or gamma")
    require_count("logit_sd", logit_sd, MAX_POINTS)
    require_count("gamma", gamma, MAX_POINTS)
    if gamma is None:
        values = floats_in("logit_sd", logit_sd, LOGIT_SD)
    else:
        values = floats_in("gamma", gamma, between(0, MAX_GAMMA))
    boundary = largest_ratio if gamma is None else _largest_kappa
    return shaped(np.array([boundary(value) for value in values.flat]), values.shape)


def largest_ratio(s: float) -> float:
    """The least value over t of E[2ℓ(sG) (Z − tG)₊²], for independent normal G and Z."""
    nodes, weights = normal_grid(max(2 * s, 2))
    weights = 2 * weights * expit(s * nodes)

    def mean_square(t: float) -> float:
        a = t * nodes
        density = np.exp(-(a**2) / 2) / math.sqrt(2 * math.pi)
        return float(weights @ ((1 + a**2) * ndtr(-a) - a * density))

    # It is convex, and least at a t below s.
    return mean_square(scan_and_minimise(mean_square, np.array([0, s])))


def _largest_kappa(gamma: float) -> float:
    from scipy.optimize import brentq

    def room(kappa: float) -> float:
        return largest_ratio(min(gamma * math.sqrt(kappa), MAX_LOGIT_SD)) - FOLDS * kappa

    return brentq(room, 0, 1 / FOLDS, xtol=1e-15)
