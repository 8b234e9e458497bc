"""The propensity's penalty that gives cross-fit AIPW its least variance."""

from typing import Any, overload

import numpy as np

from rmt._common.checks import Floats
from rmt._common.minimise import scan_and_minimise
from rmt._common.types import (
    Real,
    Reals,
)
from rmt.theory.logistic.aipw import checked_design, noise_factors
from rmt.theory.logistic.quadrature import shaped

# The angle arctan λ puts both ends of the range at a finite distance.
ANGLES = np.arctan([0, *np.geomspace(1e-6, 1e3, 37), np.inf])
# A fall in f that is smaller than this may be rounding.
MIN_GAIN = 1e-13


@overload
def best_aipw_penalty(kappa: Real, gamma: Real) -> float: ...
@overload
def best_aipw_penalty(kappa: Reals, gamma: Reals) -> Floats: ...
def best_aipw_penalty(kappa: Reals, gamma: Reals) -> float | Floats:
    """The propensity's penalty at which `aipw_variance` is least, for every outcome model.

    Parameters
    ----------
    kappa : float or array
        Covariates over rows, p/n. Below 1/6, so that least squares exists in each arm of a fold.
    gamma : float or array
        The root mean square of the propensity's coefficients. The true logit has sd s = γ√κ.

    Returns
    -------
    float or array
        The λ, from 0 to infinity, of a fit that adds (λ/2)‖b‖² to a fold's summed loss.

    Examples
    --------
    >>> import rmt
    >>> round(rmt.best_aipw_penalty(kappa=0.07, gamma=1), 4)
    0.1589
    """
    kappa, s = checked_design(kappa, gamma)
    best = [_best(*point) for point in zip(kappa.flat, s.flat, strict=True)]
    return shaped(np.array(best), kappa.shape)


def _best(kappa: float, s: float) -> float:
    def log_f(angles: Floats | float) -> Any:
        lam = np.atleast_1d(np.tan(angles))
        f = noise_factors(np.full_like(lam, kappa), np.full_like(lam, s), lam)[0]
        return np.log(np.nan_to_num(f, nan=np.finfo(float).max)).squeeze()

    angle = scan_and_minimise(log_f, ANGLES, log_f(ANGLES), tolerance=1e-12, min_gain=MIN_GAIN)
    return np.inf if angle == ANGLES[-1] else np.tan(angle)
