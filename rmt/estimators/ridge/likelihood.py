"""The penalty that maximises the marginal likelihood."""

import numpy as np
from scipy import linalg

from rmt._common.checks import Floats, one_float
from rmt._common.domains import POSITIVE
from rmt._common.types import RealArray
from rmt.errors import InputError
from rmt.estimators.inputs import aligned, checked_data, checked_matrix
from rmt.estimators.ridge.basis import Basis
from rmt.estimators.ridge.covariates import Covariates
from rmt.estimators.ridge.reml import fit_reml


@aligned
def likelihood_penalty(
    X: RealArray,
    response: RealArray,
    unpenalised: RealArray | None = None,
    noise_variance: float | None = 1.0,
) -> float:
    """The λ that maximises the restricted likelihood of response ~ N(Uγ, σ²(I + XXᵀ/(Nλ))).

    Parameters
    ----------
    X : array of shape (N, P)
        The covariates.
    response : array of length N
        An outcome, or a treatment.
    unpenalised : array of shape (N,) or (N, K), optional
        U. No intercept is added.
    noise_variance : float or None
        σ², which is estimated if this is None.

    Returns
    -------
    float
        0 or infinity, where the maximum lies at an end.

    Examples
    --------
    >>> from rmt.estimators import likelihood_penalty
    >>> round(likelihood_penalty([[1], [1], [1], [1]], [1, 1, 1, 1]), 4)
    0.3333
    """
    if noise_variance is not None:
        noise_variance = one_float("noise_variance", noise_variance, POSITIVE)
    X = checked_data("X", checked_matrix(X), 2)
    response, free = checked_data("response", response, 1, len(X)), np.empty((len(X), 0))
    if unpenalised is not None:
        free = checked_data("unpenalised", unpenalised, None, len(X)).reshape(len(X), -1)
        lengths = np.linalg.norm(free, axis=0)
        free = linalg.orth(free / np.where(lengths > 0, lengths, 1))
    Z = Covariates(_residuals(X, free), intercept=False)
    basis, residual = Basis(Z, free.shape[1], float(np.linalg.norm(X))), _residuals(response, free)
    x = basis.eigenvalues
    if noise_variance is None:
        if not basis.nullity and Z.is_rounding_error(x - x.mean(), x):
            raise InputError("XXᵀ has a single eigenvalue, so the penalty needs a noise_variance")
        if Z.is_rounding_error(residual, response):
            raise InputError("response is zero beside the unpenalised columns, so it has no noise")
    inside, null = basis.split(residual)
    outside = np.linalg.norm(null) * (basis.nullity and not Z.is_rounding_error(null, response))
    columns = np.append(inside, outside)[None, None]
    fit = fit_reml(np.append(x, 0)[None], columns, basis.dimension, noise_variance)
    return float(fit.lam[0])


def _residuals(columns: Floats, orthonormal: Floats) -> Floats:
    # The second pass removes what rounding leaves of a large component, such as a large mean.
    for _ in range(2 if orthonormal.size else 0):
        columns = columns - orthonormal @ (orthonormal.T @ columns)
    return columns
