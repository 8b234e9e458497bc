"""Approximate message passing for the logistic fit. See theory/aipw.md."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from rmt._common.checks import Floats, one_float, require_size, whole_number
from rmt._common.domains import SIZE
from rmt._common.logistic import logistic_residual
from rmt._common.types import RealArray
from rmt.errors import AccuracyError, InputError
from rmt.estimators.inputs import checked_data

MAX_ITERATIONS = 5000
MAX_PATH_ENTRIES = 50_000_000
TOLERANCE = 1e-11
# Far past the logits of any fit that exists, and far short of overflow.
MAX_LOGIT = 1e6


class Iterates(NamedTuple):
    """One row of `coefficients`, and one Onsager coefficient `nu`, for each step from 0.

    Attributes
    ----------
    coefficients : array of shape (iterations + 1, P)
        The fit after each step.
    nu : array of length iterations + 1
        The weight of the last residual in each step's logits.

    Examples
    --------
    >>> import numpy as np
    >>> from rmt.estimators import message_passing_path
    >>> rng = np.random.default_rng(0)
    >>> X, treated = rng.normal(size=(300, 2)), rng.random(300) < 0.5
    >>> message_passing_path(X, treated, iterations=3).nu.shape
    (4,)
    """

    coefficients: Floats
    nu: Floats


def message_passing_path(
    x: RealArray, y: RealArray, lam: float = 0, *, iterations: int = 20
) -> Iterates:
    """The first steps towards the minimum of the mean logistic loss + (`lam`/2)‖b‖².

    They follow `rmt.logistic_state_path`.

    Parameters
    ----------
    x : array of shape (N, P)
        With independent entries of mean 0 and variance 1. There is no intercept.
    y : array of length N
        Of 0 and 1.
    lam : float
        Adds (λ/2)‖b‖² to the mean loss, so `fit_logistic`'s penalty is N times this.
    iterations : int
        The number of steps, at most 5,000.

    Returns
    -------
    Iterates
        A row of `coefficients`, and an Onsager coefficient `nu`, for each step from 0.

    Examples
    --------
    >>> import numpy as np
    >>> from rmt.estimators import message_passing_path
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(300, 2))
    >>> treated = rng.logistic(size=300) < X[:, 0]
    >>> message_passing_path(X, treated, iterations=3).coefficients.shape
    (4, 2)
    """
    x, y, lam = _checked(x, y, lam)
    iterations = whole_number("iterations", iterations, 0, MAX_ITERATIONS)
    require_size("iterations × columns", iterations * x.shape[1], MAX_PATH_ENTRIES)
    coefficients, nu = zip(*islice(_steps(x, y, lam), iterations + 1), strict=True)
    return Iterates(np.array(coefficients), np.array(nu))


def message_passing_fit(x: RealArray, y: RealArray, lam: float = 0) -> Floats:
    """The coefficients at which the steps of `message_passing_path` come to rest.

    Parameters
    ----------
    x : array of shape (N, P)
        With independent entries of mean 0 and variance 1. There is no intercept.
    y : array of length N
        Of 0 and 1.
    lam : float
        Adds (λ/2)‖b‖² to the mean loss, so `fit_logistic`'s penalty is N times this.

    Returns
    -------
    array of length P

    Examples
    --------
    >>> import numpy as np
    >>> from rmt.estimators import fit_logistic, message_passing_fit
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(300, 2))
    >>> treated = rng.logistic(size=300) < X[:, 0]
    >>> newton = fit_logistic(X, treated, lam=300 * 0.1, intercept=False)
    >>> np.allclose(message_passing_fit(X, treated, lam=0.1), newton.coefficients)
    True
    """
    x, y, lam = _checked(x, y, lam)
    for coefficients, nu in islice(_steps(x, y, lam), 0, MAX_ITERATIONS, 5):
        logits = x @ coefficients
        if lam == 0 and (logits * (2 * y - 1) > 0).all():
            raise InputError("the data are separable, so there is no MLE; give a penalty lam > 0")
        gradient = x.T @ (expit(logits) - y) / len(y) + lam * coefficients
        # The gradient over the mean curvature, ratio/ν, estimates the distance left.
        distance = np.linalg.norm(gradient) * nu * len(y) / x.shape[1]
        if nu > 0 and distance <= TOLERANCE * np.linalg.norm(coefficients):
            return coefficients
    raise _no_convergence()


def _steps(x: Floats, y: Floats, lam: float) -> Iterator[tuple[Floats, float]]:
    rows, columns = x.shape
    sign = 2 * y - 1
    coefficients, residuals, nu = np.zeros(columns), np.zeros(rows), 0.0
    while True:
        yield coefficients, nu
        # Onsager's term takes each unit's own pull out of its logit.
        left_out = x @ coefficients - nu * residuals
        if not max(np.abs(left_out).max(), nu) < MAX_LOGIT:
            raise _no_convergence()
        misfit = logistic_residual(sign * left_out, nu)
        residuals = sign * misfit
        spread = misfit * (1 - misfit)
        curvature = float(np.mean(spread / (1 + nu * spread)))
        if curvature + lam < 1 / MAX_LOGIT**2:
            raise _no_convergence()
        coefficients = (curvature * coefficients + x.T @ residuals / rows) / (curvature + lam)
        nu = columns / rows / (curvature + lam)


def _checked(x: RealArray, y: RealArray, lam: float) -> tuple[Floats, Floats, float]:
    x = checked_data("x", x, 2)
    y = checked_data("y", y, 1, len(x))
    if not np.isin(y, (0, 1)).all():
        raise InputError("y must hold only 0 and 1")
    return x, y, one_float("lam", lam, SIZE)


def _no_convergence() -> AccuracyError:
    return AccuracyError(
        "message passing did not converge: it needs independent columns of mean 0 and variance 1, "
        "and data that are not close to separable; standardise x or try a larger penalty"
    )
