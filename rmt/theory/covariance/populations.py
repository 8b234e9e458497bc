"""The eigenvalues of the usual covariance matrices, in falling order."""

from typing import Any

import numpy as np

from rmt._common.checks import Floats, one_float, whole_number
from rmt._common.types import Real
from rmt.errors import InputError
from rmt.theory.arithmetic.dispatch import MAX_EIGENVALUES
from rmt.theory.numerics.roots import solve_increasing


def _size(p: int) -> int:
    return whole_number("p", p, least=1, most=MAX_EIGENVALUES)


def ar1(rho: Real, p: int) -> Floats:
    """The eigenvalues of the p × p matrix with entries rho^|i − j|, in O(p).

    Parameters
    ----------
    rho : float
        The correlation of neighbouring covariates, strictly between −1 and 1.
    p : int
        The number of covariates, from 1 to 10⁷.

    Returns
    -------
    array of shape (p,)
        The eigenvalues in falling order, with mean 1: a `population` for `SampleCovariance`.

    Examples
    --------
    >>> import rmt
    >>> rmt.ar1(0.5, p=3).round(4)
    array([1.8431, 0.75  , 0.4069])
    """
    rho, p = abs(one_float("rho", rho)), _size(p)
    if rho >= 1:
        raise InputError("rho must be strictly between -1 and 1")
    multiples = np.pi * np.arange(p)

    def spread(angle: Floats) -> Floats:
        return (1 - rho) ** 2 + 4 * rho * np.sin(angle / 2) ** 2

    # The inverse is tridiagonal, so the eigenvectors are sinusoids that meet its two corners.
    def phase(angle: Floats, index: Any) -> tuple[Floats, Floats]:
        corner = 2 * np.arctan2((1 - rho) * np.cos(angle / 2), (1 + rho) * np.sin(angle / 2))
        return p * angle - corner - multiples[index], p + (1 - rho) * (1 + rho) / spread(angle)

    low, high = multiples / p, (multiples + np.pi) / p
    angles = solve_increasing(phase, low, high, (low + high) / 2, 1e-14)
    return (1 - rho) * (1 + rho) / spread(angles)


def equicorrelated(rho: Real, p: int) -> Floats:
    """The eigenvalues of the p × p matrix with ones on the diagonal and rho elsewhere.

    One is 1 + (p − 1) rho, and the rest are 1 − rho.

    Parameters
    ----------
    rho : float
        The correlation of any two covariates, from −1/(p − 1) to 1.
    p : int
        The number of covariates, from 1 to 10⁷.

    Returns
    -------
    array of shape (p,)
        The eigenvalues in falling order, with mean 1: a `population` for `SampleCovariance`.

    Examples
    --------
    >>> import rmt
    >>> rmt.equicorrelated(0.5, p=3)
    array([2. , 0.5, 0.5])
    """
    rho, p = one_float("rho", rho), _size(p)
    if not -1 / max(p - 1, 1) <= rho <= 1:
        raise InputError(f"rho must be between -1/(p - 1) and 1, not {rho}")
    return np.sort(np.append(max(1 + (p - 1) * rho, 0), np.full(p - 1, 1 - rho)))[::-1]


def power_law(exponent: Real, p: int) -> Floats:
    """Eigenvalues in proportion to i^−exponent for i = 1, ..., p, with mean 1.

    Parameters
    ----------
    exponent : float
        The rate of decay. Zero gives Σ = I.
    p : int
        The number of covariates, from 1 to 10⁷.

    Returns
    -------
    array of shape (p,)
        The eigenvalues in falling order, with mean 1: a `population` for `SampleCovariance`.

    Examples
    --------
    >>> import rmt
    >>> rmt.power_law(1, p=3).round(4)
    array([1.6364, 0.8182, 0.5455])
    """
    exponent, p = one_float("exponent", exponent), _size(p)
    if exponent < 0:
        raise InputError(f"exponent must be zero or positive, not {exponent}")
    decay = np.arange(1.0, p + 1) ** -exponent
    return decay / decay.mean()
