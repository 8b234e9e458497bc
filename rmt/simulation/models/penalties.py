"""Ridge's losses, and the penalty that restricted likelihood selects, in simulated data."""

import numpy as np

from rmt._common.checks import Floats
from rmt._common.variants import Target, variant_named
from rmt.estimators.ridge.reml import fit_reml
from rmt.simulation.parallel.replication import generator, replicate_rows


def ridge_losses(
    variances: Floats, n: int, lam: Floats, eta: float, reps: int, seed: int
) -> Floats:
    """A row a replicate: the prediction loss at each penalty, then the estimation loss at each.

    A fit is linear in β and the noise, so fits to their unit vectors give its mean loss given X.
    """
    p = len(variances)

    def draw(rng: np.random.Generator) -> Floats:
        X = rng.standard_normal((n, p)) * np.sqrt(variances)
        kernel, squares = X @ X.T, np.empty((len(lam), p))
        for row, penalty in enumerate(lam):
            by_noise = X.T @ np.linalg.inv(kernel + n * penalty * np.eye(n))
            by_beta = (by_noise @ X - np.eye(p)) / np.sqrt(n * eta)
            squares[row] = np.vecdot(by_noise, by_noise) + np.vecdot(by_beta, by_beta)
        return np.append(1 + squares @ variances, squares.sum(axis=1))

    return replicate_rows(draw, 2 * len(lam), reps, seed)


def selected_penalties(
    eigenvalues: Floats,
    copies: int,
    estimator: str,
    *,
    eta: float,
    eta_outcome: float,
    omega: float,
    gamma: float,
    known_noise: bool,
    reps: int,
    seed: int,
) -> Floats:
    """A row a replicate: REML's λ, and the estimated noise variance.

    XXᵀ/N has `copies` of each eigenvalue, and the treatment is fitted with the penalty `eta`.
    """
    x, n = np.repeat(eigenvalues, 4), copies * len(eigenvalues)
    phi, nu, b, epsilon = _four_vectors(generator(seed), reps, len(eigenvalues), copies)
    mean = np.sqrt(x / eta) * phi
    treatment = mean + nu
    outcome = gamma * treatment + omega * mean + np.sqrt(x / eta_outcome) * b + epsilon
    variant = variant_named(estimator)
    control = {
        Target.TREATMENT: 0 * mean,
        Target.TRUE_RESIDUAL: mean,
        Target.FITTED_RESIDUAL: treatment * x / (x + eta),
    }[variant.target]
    regressors = [treatment - control, control][: 1 + variant.has_control]
    columns, noise = np.stack([*regressors, outcome], axis=1), 1 if known_noise else None
    fit = fit_reml(np.tile(x, (reps, 1)), columns, n, noise, multiplicity=copies / 4)
    return np.column_stack([fit.lam, fit.noise])


def _four_vectors(rng: np.random.Generator, reps: int, spaces: int, copies: int) -> Floats:
    """Standard normal vectors, each eigenspace turned so that four coordinates hold them all."""
    factor = np.tril(rng.standard_normal((reps, spaces, 4, 4)), -1)
    factor[..., range(4), range(4)] = np.sqrt(
        rng.chisquare(copies - np.arange(4), factor.shape[:3])
    )
    return np.moveaxis(factor, 2, 0).reshape(4, reps, -1)
