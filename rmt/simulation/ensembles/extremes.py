"""The largest eigenvalue of sampled Gaussian matrices, one for each replicate."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import eigh, eigh_tridiagonal, eigvalsh_tridiagonal

from rmt._common.checks import Floats, one_float, one_of, require_size, whole_number
from rmt._common.design import Design, RandomDesign
from rmt.errors import InputError
from rmt.simulation.ensembles.band_models import bartlett
from rmt.simulation.ensembles.designs import HasDesign, design_of
from rmt.simulation.ensembles.spectra import MAX_RANK
from rmt.simulation.ensembles.tridiagonal import Tridiagonal, hermite, laguerre
from rmt.simulation.limits import MAX_SAMPLE_SIZE, VARIANCE, require_room
from rmt.simulation.parallel.replication import replicate_rows

BETAS = (1, 2, 4)
# The top eigenvector of a tridiagonal model decays like the Airy function of row/∛size.
AIRY_LENGTHS = 14


class Eigenpairs(NamedTuple):
    """The largest sample eigenvalue, and its eigenvector's squared cosine with the spike's.

    Attributes
    ----------
    outlier, overlap : array of length reps
        The eigenvalue and the squared cosine, in each replicate.

    Examples
    --------
    >>> import rmt
    >>> pairs = rmt.simulation.spiked_eigenpairs(rmt.MarchenkoPastur(1), n=100, spike=5, reps=3)
    >>> pairs.outlier.shape
    (3,)
    """

    outlier: Floats
    overlap: Floats


def wigner_largest(n: int, beta: int = 1, *, reps: int = 1, seed: int = 0) -> Floats:
    """The largest eigenvalue of self-adjoint Gaussian matrices.

    It comes from the first 14 ∛n rows of Dumitriu and Edelman's tridiagonal model.

    Parameters
    ----------
    n : int
        The order, at most 10,000,000. Entries off the diagonal have variance 1/n.
    beta : {1, 2, 4}
        For real, complex or quaternion entries.
    reps, seed : int
        The number of matrices, and the seed that fixes them.

    Returns
    -------
    array of length `reps`

    Examples
    --------
    >>> from rmt.simulation import wigner_largest
    >>> wigner_largest(10_000, reps=2).round(1)
    array([2., 2.])
    """
    n, beta = whole_number("n", n, 1, MAX_SAMPLE_SIZE), one_of("beta", beta, BETAS)
    return _largest(lambda rng, depth: hermite(rng, n, beta, depth), n, reps, seed)


def wishart_largest(n: int, p: int, beta: int = 1, *, reps: int = 1, seed: int = 0) -> Floats:
    """The largest eigenvalue of X*X/n, where X has Gaussian entries of unit variance.

    Parameters
    ----------
    n, p : int
        The rows and columns of X, each at most 10,000,000.
    beta : {1, 2, 4}
        For real, complex or quaternion entries.
    reps, seed : int
        The number of matrices, and the seed that fixes them.

    Returns
    -------
    array of length `reps`

    Examples
    --------
    >>> from rmt.simulation import wishart_largest
    >>> wishart_largest(10_000, 10_000, reps=2).round(1)
    array([4., 4.])
    """
    n, p = whole_number("n", n, 1, MAX_SAMPLE_SIZE), whole_number("p", p, 1, MAX_SAMPLE_SIZE)
    one_of("beta", beta, BETAS)
    return _largest(lambda rng, depth: laguerre(rng, n, p, beta, depth), min(n + 1, p), reps, seed)


def _largest(
    model: Callable[[np.random.Generator, int], Tridiagonal], size: int, reps: int, seed: int
) -> Floats:
    depth = min(size, math.ceil(AIRY_LENGTHS * size ** (1 / 3)))
    return replicate_rows(
        lambda rng: eigvalsh_tridiagonal(*model(rng, depth), **_top_of(depth)), 1, reps, seed
    ).ravel()


def _top_of(size: int) -> dict[str, Any]:
    return {"select": "i", "select_range": (size - 1, size - 1), "check_finite": False}


def spiked_eigenpairs(
    law: HasDesign | Design, n: int, spike: float, *, reps: int = 1, seed: int = 0
) -> Eigenpairs:
    """The largest eigenvalue of XᵀX/n and its eigenvector's overlap, under one spike.

    Parameters
    ----------
    law : GramLaw
        The covariates' law. Its ratio times n is the number of covariates, P.
    n : int
        The number of rows, N.
    spike : float
        The variance of one more covariate.
    reps, seed : int
        The number of matrices, and the seed that fixes them.

    Returns
    -------
    Eigenpairs
        `outlier` is the eigenvalue, and `overlap` its eigenvector's squared cosine with that
        covariate. Each has length `reps`.

    Examples
    --------
    >>> import rmt
    >>> from rmt.simulation import spiked_eigenpairs
    >>> spiked_eigenpairs(rmt.MarchenkoPastur(1), n=10_000, spike=5).overlap.round(2) > 0.7
    array([ True])
    """
    design = design_of(law, n)
    if not isinstance(design, RandomDesign) or design.factors:
        raise InputError("a spike needs a law with a population spectrum and no factors")
    variances = np.append(one_float("spike", spike, VARIANCE), design.variances)
    if np.ptp(design.variances) == 0:
        draw = _over_white_noise
    else:
        draw = _over_any_bulk
        require_size("the number of covariates", design.p, MAX_RANK)
        require_room("this covariance", design.p * min(n, design.p))
    return Eigenpairs(*replicate_rows(lambda rng: draw(rng, n, variances), 2, reps, seed).T)


def _over_white_noise(rng: np.random.Generator, n: int, variances: Floats) -> list[float]:
    size = min(n + 1, len(variances))
    diagonal, beside = laguerre(rng, n, len(variances), 1, size)
    scales = np.sqrt(variances[:size])
    diagonal, beside = diagonal * scales**2, beside * scales[:-1] * scales[1:]
    values, vectors = eigh_tridiagonal(diagonal, beside, **_top_of(size))
    return [values[0], vectors[0, 0] ** 2]


def _over_any_bulk(rng: np.random.Generator, n: int, variances: Floats) -> list[float]:
    p = len(variances)
    root = np.sqrt(variances / n)[:, None] * bartlett(rng, p, n)
    values, vectors = eigh(root @ root.T, subset_by_index=(p - 1, p - 1))
    return [values[0], vectors[0, 0] ** 2]
