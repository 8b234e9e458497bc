"""The propensity's penalty that gives cross-fit AIPW its least variance."""

from typing import Any

import numpy as np

from rmt._common.checks import Floats
from rmt.theory.logistic.aipw import checked_design, noise_factors
from rmt.theory.logistic.quadrature import shaped

SCAN = np.array([0, *np.geomspace(1e-6, 1e3, 37), np.inf])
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
    from scipy.optimize import minimize_scalar

    def log_f(lam: Floats) -> Floats:
        f = noise_factors(np.full_like(lam, kappa), np.full_like(lam, s), lam)[0]
        return np.log(np.nan_to_num(f, nan=np.finfo(float).max))

    scanned = log_f(SCAN)
    least = int(scanned.argmin())
    # The angle arctan λ puts both ends of the range at a finite distance.
    bounds = np.arctan(SCAN[[max(least - 1, 0), min(least + 1, len(SCAN) - 1)]])
    found = minimize_scalar(
        lambda angle: log_f(np.tan([angle]))[0], bounds=bounds, options={"xatol": 1e-12}
    )
    return float(np.tan(found.x) if found.fun < scanned[least] - MIN_GAIN else SCAN[least])
