"""The propensity's penalty that gives cross-fit AIPW its least variance."""

from typing import Any

import numpy as np

from rmt._common.checks import Floats
from rmt._common.minimise import scan_and_minimise
from rmt.theory.logistic.aipw import checked_design, noise_factors
from rmt.theory.logistic.quadrature import shaped

# The angle arctan λ puts both ends of the range at a finite distance.
ANGLES = np.arctan([0, *np.geomspace(1e-6, 1e3, 37), np.inf])
# A fall in f that is smaller than this may be rounding.
MIN_GAIN = 1e-13


def best_aipw_penalty(kappa: Any, gamma: Any) -> Any:
    """The `lam`, from 0 to infinity, at which `aipw_variance(kappa, gamma, lam)` is least.

    It is the same for every outcome model.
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
