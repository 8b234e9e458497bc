"""Ridge regression's coefficients."""

import numpy as np
from numpy.typing import ArrayLike

from rmt.checks import Floats
from rmt.estimators.basis import Basis, checked_data
from rmt.estimators.penalties import penalty_list


def ridge_coefficients(
    X: ArrayLike, response: ArrayLike, lam: ArrayLike, *, intercept: bool = True
) -> Floats:
    """The β that minimises ‖y − Xβ‖² + Nλ‖β‖²: one row for each penalty, if `lam` is a list."""
    penalties = penalty_list("lam", lam)
    basis = Basis(X, intercept=intercept)
    coordinates = basis.coordinates(checked_data("response", response, 1, basis.n))[0, :-1]
    dual = coordinates / (basis.eigenvalues + penalties[:, None]) @ basis.vectors.T
    coefficients = dual @ basis.without_unpenalised(basis.X) / basis.n
    return coefficients if np.ndim(lam) else coefficients[0]
