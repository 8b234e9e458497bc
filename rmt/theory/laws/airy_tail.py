"""The far upper tail of the Tracy–Widom laws, from the asymptotic series of Ai.

With ζ = ⅔ s^(3/2), every function here is exp(−rate · ζ) s^power times a series in s^(−3/2).
"""

import math

import numpy as np
from numpy.polynomial.polynomial import polyval

from rmt._common.checks import Floats

# From here up, the series are right to every digit.
FAR = 40.0
_TERMS = 14


def _tail_integral(series: Floats, rate: int, power: float) -> Floats:
    """The series of the integral from s to ∞, whose power is lower by ½."""
    result = series / rate
    for k in range(1, _TERMS):
        result[k] += (power + 1 - 1.5 * k) * result[k - 1] / rate
    return result


def _squared(series: Floats) -> Floats:
    return np.convolve(series, series)[:_TERMS]


def log_upper_tail(beta: int, s: Floats) -> Floats:
    """log(1 − F) for s ≥ FAR, where Painlevé's q is Ai and 1 − F is −log F."""
    k = np.arange(1, _TERMS)
    airy = np.cumprod(np.append(1, -(6 * k - 5) * (6 * k - 1) / (48 * k)))
    area = _tail_integral(airy, 1, -1 / 4)
    energy = _tail_integral(_tail_integral(_squared(airy), 2, -1 / 2), 2, -1)
    rate, power, series = {
        1: (1, -3 / 4, area / (4 * math.sqrt(math.pi))),
        2: (2, -3 / 2, energy / (4 * math.pi)),
        # The leading terms cancel.
        4: (2, -3, (energy - _squared(area) / 4)[1:] / (8 * math.pi)),
    }[beta]
    return -rate * 2 / 3 * s**1.5 + power * np.log(s) + np.log(polyval(s**-1.5, series))
