"""All the eigenvalues of sampled Gaussian matrices: one row a replicate, in rising order.

An eigenvalue that the matrix's shape forces to be 0 or 1 is exactly that.
"""

import numpy as np
from scipy.linalg import eigvals_banded, svdvals

from rmt._common.checks import Floats, one_float, require_size, whole_number
from rmt._common.design import Design
from rmt.simulation.ensembles.band_models import (
    FixedBands,
    IsotropicBands,
    SpikedBands,
    band_model_for,
    kernel_of,
)
from rmt.simulation.ensembles.designs import HasDesign, covariates, design_of
from rmt.simulation.ensembles.tridiagonal import eigenvalues_of, hermite, jacobi
from rmt.simulation.limits import MAX_SAMPLE_SIZE, VARIANCE
from rmt.simulation.parallel.replication import replicate_rows

MAX_RANK = 5000
# Past this condition number, a Gram matrix would leave its least eigenvalue under four digits.
MAX_CONDITION = 1e12


def covariance_eigenvalues(
    law: HasDesign | Design, n: int, *, reps: int = 1, seed: int = 0
) -> Floats:
    """The P eigenvalues of XᵀX/n, for n Gaussian rows drawn from `law`.

    Parameters
    ----------
    law : GramLaw
        The covariates' law. Its ratio times n is the number of covariates, P.
    n : int
        The number of rows, N.
    reps, seed : int
        The number of matrices, and the seed that fixes them.

    Returns
    -------
    array of shape (reps, P)
        Each row rises. An eigenvalue that the shape forces to be 0 is exactly 0.

    Examples
    --------
    >>> import rmt
    >>> from rmt.simulation import covariance_eigenvalues
    >>> eigenvalues = covariance_eigenvalues(rmt.MarchenkoPastur(2), n=50, reps=3)
    >>> eigenvalues.shape, float((eigenvalues == 0).mean())
    ((3, 100), 0.5)
    """
    design = design_of(law, n)
    band_model = band_model_for(design, least_penalty=0)
    if isinstance(band_model, IsotropicBands):
        # That model is cut short for ridge fits. A spike of no excess gives the whole band.
        band_model = SpikedBands(band_model.n, band_model.p, band_model.variance, np.zeros(1))
    if not isinstance(band_model, FixedBands):
        require_size("the shorter side of X", min(n, design.p), MAX_RANK)

    def draw(rng: np.random.Generator) -> Floats:
        if band_model is None:
            X = covariates(design, "gaussian", rng)
            rank = np.count_nonzero(design.variances) + design.factors  # type: ignore[union-attr]
            positive = svdvals(X)[:rank] ** 2 / n
        elif isinstance(band_model, FixedBands):
            positive = band_model.eigenvalues
        else:
            positive = _squared_singular_values(band_model.draw(rng, 1)[0][:, 0])
        return np.append(np.zeros(design.p - len(positive)), np.sort(positive))

    return replicate_rows(draw, design.p, reps, seed)


def _squared_singular_values(bands: Floats) -> Floats:
    width, size = bands.shape
    if not bands[1:].any():
        return bands[0] ** 2
    values = eigvals_banded(kernel_of(bands[:, None]).bands[:, 0, :-1], lower=True)
    if values[-1] < MAX_CONDITION * values[0]:
        return values
    dense, columns = np.zeros((size + width, size)), np.arange(size)
    dense[columns + np.arange(width)[:, None], columns] = bands
    return svdvals(dense) ** 2


def wigner_eigenvalues(n: int, variance: float = 1, *, reps: int = 1, seed: int = 0) -> Floats:
    """The eigenvalues of symmetric Gaussian matrices.

    Parameters
    ----------
    n : int
        The order, at most 5,000.
    variance : float
        Entries off the diagonal have the variance `variance`/n.
    reps, seed : int
        The number of matrices, and the seed that fixes them.

    Returns
    -------
    array of shape (reps, n)
        Each row rises.

    Examples
    --------
    >>> from rmt.simulation import wigner_eigenvalues
    >>> wigner_eigenvalues(200)[0, [0, -1]].round()
    array([-2.,  2.])
    """
    n = whole_number("n", n, 1, MAX_RANK)
    scale = np.sqrt(one_float("variance", variance, VARIANCE))
    return scale * replicate_rows(lambda rng: eigenvalues_of(hermite(rng, n, 1, n)), n, reps, seed)


def manova_eigenvalues(p: int, n1: int, n2: int, *, reps: int = 1, seed: int = 0) -> Floats:
    """The eigenvalues of (S₁ + S₂)⁻¹S₁, where Sᵢ = XᵢᵀXᵢ and Xᵢ is Gaussian.

    They come from Edelman and Sutton's tridiagonal model.

    Parameters
    ----------
    p : int
        The columns of both matrices, at most n1 + n2.
    n1, n2 : int
        The rows of X₁ and of X₂.
    reps, seed : int
        The number of matrices, and the seed that fixes them.

    Returns
    -------
    array of shape (reps, p)
        Each row rises. An eigenvalue that the shapes force to be 0 or 1 is exactly that.

    Examples
    --------
    >>> from rmt.simulation import manova_eigenvalues
    >>> manova_eigenvalues(p=3, n1=2, n2=2)[0, [0, -1]]
    array([0., 1.])
    """
    n1, n2 = whole_number("n1", n1, 1, MAX_SAMPLE_SIZE), whole_number("n2", n2, 1, MAX_SAMPLE_SIZE)
    p = whole_number("p", p, 1, n1 + n2)
    zeros, ones = np.zeros(max(p - n1, 0)), np.ones(max(p - n2, 0))
    inner = p - len(zeros) - len(ones)
    require_size("the number of eigenvalues between 0 and 1", inner, MAX_RANK)

    def draw(rng: np.random.Generator) -> Floats:
        # Their joint density depends only on their number and on |nᵢ − p|, so a pair of full
        # rank has the same one.
        between = np.empty(0)
        if inner:
            between = eigenvalues_of(jacobi(rng, inner, abs(n1 - p), abs(n2 - p))).clip(0, 1)
        return np.concatenate([zeros, between, ones])

    return replicate_rows(draw, p, reps, seed)
