"""Ridge regression's coefficients."""

import numpy as np
from scipy.linalg import eigvalsh_tridiagonal, lapack

from rmt._common.checks import Floats
from rmt._common.types import RealArray, Reals
from rmt.estimators.inputs import aligned, checked_data, checked_matrix
from rmt.estimators.ridge.basis import RESOLVED, Basis
from rmt.estimators.ridge.cholesky import CholeskyRidge
from rmt.estimators.ridge.covariates import Covariates
from rmt.estimators.ridge.penalties import penalty_list, require_room


@aligned
def ridge_coefficients(
    X: RealArray, response: RealArray, lam: Reals, *, intercept: bool = True
) -> Floats:
    """The β that minimises ‖y − Xβ‖² + Nλ‖β‖².

    Parameters
    ----------
    X : array of shape (N, P)
        The covariates.
    response : array of length N
        y.
    lam : float or list
        λ, from 0 to infinity; scikit-learn's `alpha` is Nλ.
    intercept : bool
        Fit an unpenalised intercept too. It is not returned.

    Returns
    -------
    array of length P
        Or one such row for each penalty, if `lam` is a list.

    Examples
    --------
    >>> from rmt.estimators import ridge_coefficients
    >>> X = [[1, 0], [0, 1], [1, 1], [2, 1]]
    >>> ridge_coefficients(X, [3, 1, 4, 2], lam=0.5, intercept=False).round(4)
    array([1.0968, 0.7419])
    """
    penalties, Z = penalty_list("lam", lam), Covariates(checked_matrix(X), intercept)
    require_room(len(penalties), Z.p)
    response = Z.centred(checked_data("response", response, 1, Z.n))
    if len(penalties) == 1 and (ridge := CholeskyRidge.of(Z, Z.gram(), penalties[0])):
        coefficients = ridge.slopes(response)[None]
    elif len(penalties) > 1 and (path := _tridiagonal_path(Z, response, penalties)) is not None:
        coefficients = path
    else:
        basis = Basis(Z)
        coordinates, _ = basis.split(response)
        coefficients = basis.slopes(coordinates / (basis.eigenvalues + penalties[:, None]))
    return coefficients if np.asarray(lam).ndim else coefficients[0]


def _tridiagonal_path(Z: Covariates, response: Floats, penalties: Floats) -> Floats | None:
    """Solves with the Gram matrix as QTQᵀ, which takes a quarter of its eigenvectors' time.

    None unless the matrix resolves every direction, and no penalty is beyond its reach.
    """
    side = min(Z.n, Z.p)
    if side < 2 or penalties.max() >= 1e100:
        return None
    gram = Z.gram()
    if Z.intercept and not Z.is_tall:
        # Centring leaves a null vector, the ones, which the response has no part in.
        gram += gram.trace() / gram.size
    packed, diagonal, beside, tau, _ = lapack.dsytrd(gram, 1, 32 * side, overwrite_a=True)
    values = eigvalsh_tridiagonal(diagonal, beside, lapack_driver="sterf")
    if values[0] <= max(RESOLVED * values[-1], (Z.rounding * Z.norm()) ** 2):
        return None
    reflectors = np.asfortranarray(packed[1:, :-1])

    def rotated(how: str, rows: Floats) -> Floats:
        rest = lapack.dormqr("L", how, reflectors, tau, rows[:, 1:].T, 64 * (len(rows) + 65))[0]
        return np.column_stack([rows[:, 0], rest.T])

    right = rotated("T", (Z.products(response) if Z.is_tall else response)[None])[0]
    rows = [lapack.dptsv(diagonal + alpha, beside, right)[2] for alpha in Z.n * penalties]
    solved = rotated("N", np.array(rows))
    return solved if Z.is_tall else Z.products(solved)
