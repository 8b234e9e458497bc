"""Ridge regression's coefficients."""

import numpy as np
from numpy.typing import ArrayLike

from rmt._common.checks import Floats
from rmt.estimators.inputs import aligned, checked_data, checked_matrix
from rmt.estimators.ridge.basis import Basis
from rmt.estimators.ridge.cholesky import CholeskyRidge
from rmt.estimators.ridge.covariates import Covariates
from rmt.estimators.ridge.penalties import penalty_list, require_room


@aligned
def ridge_coefficients(
    X: ArrayLike, response: ArrayLike, lam: ArrayLike, *, intercept: bool = True
) -> Floats:
    """The β that minimises ‖y − Xβ‖² + Nλ‖β‖²: one row for each penalty, if `lam` is a list."""
    penalties, Z = penalty_list("lam", lam), Covariates(checked_matrix(X), intercept)
    require_room(len(penalties), Z.p)
    response = Z.centred(checked_data("response", response, 1, Z.n))
    if len(penalties) == 1 and (ridge := CholeskyRidge.of(Z, Z.gram(), penalties[0])):
        coefficients = ridge.slopes(response)[None]
    else:
        basis = Basis(Z)
        coordinates, _ = basis.split(response)
        coefficients = basis.slopes(coordinates / (basis.eigenvalues + penalties[:, None]))
    return coefficients if np.ndim(lam) else coefficients[0]
