"""Solves with a Gram matrix plus αI, to the few digits that a step of refinement needs."""

import numpy as np
from scipy.linalg import get_blas_funcs, get_lapack_funcs

from rmt._common.checks import Floats
from rmt.estimators.ridge.banded import Operator

_MAX_PRODUCTS, _TOLERANCE = 100, 5e-8


def cholesky_inverse(gram: np.ndarray, alpha: float, least: float) -> Operator | None:
    """In the lower triangle's own precision. None if the reciprocal condition is below `least`."""
    diagonal, reach = gram.diagonal().astype(float) + alpha, np.finfo(gram.dtype).max ** 0.6
    if not 1 / reach < diagonal.min() <= diagonal.max() < reach:
        return None
    matrix = gram.copy(order="F")
    np.fill_diagonal(matrix, diagonal)
    potrf, pocon = get_lapack_funcs(("potrf", "pocon"), dtype=gram.dtype)
    factor, failed = potrf(matrix, lower=True, overwrite_a=True, clean=False)
    if failed:
        return None
    # The penalty alone may settle it. Otherwise what counts is the matrix with a unit diagonal.
    if alpha < least * diagonal.sum():
        scaled = factor / np.sqrt(diagonal, dtype=gram.dtype)[:, None]
        if not pocon(scaled, 1, uplo="L")[0] > least:
            return None
    trsv = get_blas_funcs("trsv", dtype=gram.dtype)

    def inverse(right: Floats) -> Floats:
        size = abs(right).max() or np.float64(1)
        half = trsv(factor, right / size, lower=True)
        return size * trsv(factor, half, lower=True, trans=1)

    return inverse


def conjugate_gradients(times: Operator, alpha: float, right: Floats) -> Floats:
    """From the products `times(vector)` with the Gram matrix. Few are needed if α is large."""
    size = abs(right).max() or 1
    solution, left = np.zeros_like(right), right / size
    direction, squares = left, left @ left
    enough = _TOLERANCE**2 * squares
    for _ in range(_MAX_PRODUCTS):
        if squares <= enough:
            break
        product = times(direction) + alpha * direction
        length = squares / (direction @ product)
        solution, left = solution + length * direction, left - length * product
        previous, squares = squares, left @ left
        direction = left + squares / previous * direction
    return size * solution
