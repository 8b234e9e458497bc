"""The one-dimensional integrals in the variances of the selection bias."""

from collections.abc import Callable

from scipy.integrate import quad

from rmt.errors import AccuracyError


def integral(function: Callable[[float], float], low: float, high: float) -> float:
    value, error, *_ = quad(function, low, high, epsabs=0, epsrel=1e-12, limit=200, full_output=1)
    if not error <= 1e-10 * abs(value):
        raise AccuracyError("the variance's integral did not converge; change the units")
    return value
