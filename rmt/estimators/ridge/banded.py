"""Solves with many positive-definite banded matrices at once."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import lapack

from rmt._common.checks import Floats
from rmt.errors import AccuracyError

Operator = Callable[[Floats], Floats]

# LAPACK waits on each row before the next; across this many matrices numpy's loops are faster.
FEWEST_FOR_SWEEP = 400


def banded_solver(bands: Floats, shifts: Floats) -> Operator:
    """Solve with each matrix plus each multiple of I. The axes are those of `Kernel`."""
    many = bands.shape[1] * len(shifts) >= FEWEST_FOR_SWEEP
    return sweep_solver(bands, shifts) if many else lapack_solver(bands, shifts)


def lapack_solver(bands: Floats, shifts: Floats) -> Operator:
    """One Cholesky factorisation, with the matrices as the blocks of one long band."""
    packed = np.repeat(np.moveaxis(bands, 0, -1)[:, None], len(shifts), axis=1)
    packed[..., 0] += shifts[:, None]
    factor, failed = lapack.dpbtrf(packed.reshape(-1, len(bands)).T, lower=True, overwrite_ab=True)
    _require_positive(not failed)

    def solve(vectors: Floats) -> Floats:
        sides = np.broadcast_to(vectors, (*vectors.shape[:-3], *packed.shape[:-1]))
        solution, _ = lapack.dpbtrs(factor, sides.reshape(-1, factor.shape[1]).T, lower=True)
        return solution.T.reshape(sides.shape)

    return solve


def sweep_solver(bands: Floats, shifts: Floats) -> Operator:
    """LDLᵀ, one row at a time, with each step taken in all the matrices together."""
    width, count, size = bands.shape
    factor = np.empty((size, width, count, len(shifts)))
    factor[:] = np.moveaxis(bands, -1, 0)[..., None]
    factor[:, 0] += shifts
    with np.errstate(all="ignore"):
        for j, column in enumerate(factor):
            multipliers = column[1:] / column[0]
            for d in range(1, min(width, size - j)):
                factor[j + d, : width - d] -= multipliers[d - 1] * column[d:]
            column[1:] = multipliers
    _require_positive(factor[:, 0].min() > 0)

    def substitute(vectors: Floats) -> Floats:
        rows = np.zeros((size + width - 1, count, len(shifts)))
        rows[:size] = np.moveaxis(vectors, -1, 0)
        for j, column in enumerate(factor):
            rows[j + 1 : j + width] -= column[1:] * rows[j]
        rows[:size] /= factor[:, 0]
        for j in reversed(range(size)):
            row = rows[j]
            for term in factor[j, 1:] * rows[j + 1 : j + width]:
                row -= term
        return np.moveaxis(rows[:size], 0, -1)

    def solve(vectors: Floats) -> Floats:
        solution = np.empty((*vectors.shape[:-3], count, len(shifts), size))
        for index in np.ndindex(vectors.shape[:-3]):
            solution[index] = substitute(vectors[index])
        return solution

    return solve


def _require_positive(positive: bool) -> None:
    if not positive:
        raise AccuracyError("XXᵀ/N + lam is singular to working precision; use a larger penalty")
