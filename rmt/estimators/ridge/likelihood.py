"""The penalty that maximises the marginal likelihood."""

import numpy as np
from numpy.typing import ArrayLike

from rmt._common.checks import Floats, finite_floats
from rmt.errors import InputError
from rmt.estimators.inputs import aligned, checked_data
from rmt.estimators.ridge.basis import Basis
from rmt.estimators.ridge.reml import restricted_fit


@aligned
def likelihood_penalty(
    X: ArrayLike,
    response: ArrayLike,
    unpenalised: ArrayLike | None = None,
    noise_variance: float | None = 1.0,
) -> float:
    """The λ that maximises the restricted likelihood of response ~ N(Uγ, σ²(I + XXᵀ/(Nλ))).

    U is `unpenalised`, one column or several; no intercept is added. σ² is `noise_variance`, or
    is estimated where that is None. A maximum at either end gives 0 or infinity.
    """
    if noise_variance is not None:
        noise_variance = float(finite_floats("noise_variance", noise_variance, 0))
        if noise_variance <= 0:
            raise InputError(f"noise_variance must be positive or None, not {noise_variance:g}")
    basis = Basis(X, unpenalised)
    response = checked_data("response", response, 1, basis.n)
    _require_identified(basis, response, noise_variance)
    fit = restricted_fit(
        np.append(basis.eigenvalues, 0.0)[None],
        basis.coordinates(response)[None],
        dimension=basis.dimension,
        noise_variance=noise_variance,
    )
    return float(fit.lam[0])


def _require_identified(basis: Basis, response: Floats, noise_variance: float | None) -> None:
    x = basis.eigenvalues
    if noise_variance is not None:
        return
    if len(x) == basis.dimension and basis.is_rounding_error(x - x.mean(), x):
        raise InputError("XXᵀ has a single eigenvalue, so the penalty needs a noise_variance")
    if basis.is_rounding_error(basis.without_unpenalised(response), response):
        raise InputError("response is zero beside the unpenalised columns, so it has no noise")
