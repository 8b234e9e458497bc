"""Ridge regression's coefficients."""

from contextlib import suppress

import numpy as np
from numpy.typing import ArrayLike

from rmt._common.checks import Floats, flag
from rmt.estimators.inputs import aligned, checked_data, checked_matrix
from rmt.estimators.ridge.basis import Basis
from rmt.estimators.ridge.penalties import penalty_list, require_room
from rmt.estimators.ridge.refinement import IllConditionedError, RidgeSolver, refinement_pays


@aligned
def ridge_coefficients(
    X: ArrayLike, response: ArrayLike, lam: ArrayLike, *, intercept: bool = True
) -> Floats:
    """The β that minimises ‖y − Xβ‖² + Nλ‖β‖²: one row for each penalty, if `lam` is a list."""
    penalties, X = penalty_list("lam", lam), checked_data("X", checked_matrix(X), 2)
    require_room(len(penalties), X.shape[1])
    response = checked_data("response", response, 1, len(X))
    coefficients = _path(X, response, penalties, flag("intercept", intercept))
    return coefficients if np.ndim(lam) else coefficients[0]


def _path(X: Floats, response: Floats, penalties: Floats, intercept: bool) -> Floats:
    if refinement_pays(X, len(penalties)):
        with suppress(IllConditionedError):
            solver = RidgeSolver(X, intercept)
            return np.array([solver.slopes(response, lam) for lam in penalties.tolist()])
    basis = Basis(X, intercept=intercept)
    coordinates = basis.coordinates(response)[0, :-1]
    return basis.slopes(coordinates / (basis.eigenvalues + penalties[:, None]))
