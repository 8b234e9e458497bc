import numpy as np
import pytest

from rmt import AccuracyError
from rmt.estimators.ridge.banded import lapack_solver, sweep_solver
from rmt.estimators.ridge.kernel import Kernel

SHIFTS = np.array([0.1, 1, 10])


def banded_matrices(width, size=7, count=2):
    rng = np.random.default_rng(width)
    roots = np.triu(np.tril(rng.normal(size=(count, size, size))), 1 - width)
    matrices = roots @ roots.mT
    bands = [np.pad(matrices.diagonal(-d, 1, 2), ((0, 0), (0, d))) for d in range(width)]
    return matrices, np.array(bands), rng.normal(size=(2, count, len(SHIFTS), size))


@pytest.mark.parametrize("width", [1, 2, 3, 7])
def test_products_match_dense_ones(width):
    matrices, bands, vectors = banded_matrices(width)
    np.testing.assert_allclose(Kernel(bands).times(vectors), vectors @ matrices)


@pytest.mark.parametrize("solver", [lapack_solver, sweep_solver])
@pytest.mark.parametrize("width", [2, 3, 7])
def test_solves_match_dense_ones(solver, width):
    matrices, bands, vectors = banded_matrices(width)
    shifted = matrices[:, None] + SHIFTS[:, None, None] * np.eye(7)
    expected = np.linalg.solve(shifted, vectors[..., None])[..., 0]
    np.testing.assert_allclose(solver(bands, SHIFTS)(vectors), expected)


@pytest.mark.parametrize("solver", [lapack_solver, sweep_solver])
def test_a_singular_matrix_is_refused(solver):
    with pytest.raises(AccuracyError, match="singular"):
        solver(np.array([[[1.0, 1, 1]], [[1, 0, 0]]]), np.array([1e-60]))
