"""The few directions among the covariates that a fit at given penalties uses.

A fit sees X only through the ridge residuals of the treatment and of the clever covariate. Those
stay the same when the slopes are confined to any subspace that holds them.
"""

import numpy as np

from rmt._common.checks import Floats
from rmt._common.variants import PLUG_IN
from rmt.estimators.ridge.penalties import Penalties
from rmt.estimators.ridge.refinement import IllConditionedError, RidgeSolver

# Below this share of the treatment, a residual is a difference that has lost too many digits.
_MIN_RESIDUAL = 1e-4


def used_directions(
    estimator: str, solver: RidgeSolver, treatment: Floats, penalties: Penalties, phi: Floats | None
) -> Floats:
    """Orthonormal rows W such that XWᵀ gives the same fits as X."""
    found, treatment = [] if phi is None else [phi], solver.centred(treatment)

    def fit(response: Floats, lam: float) -> Floats:
        size = abs(response).max() or 1
        found.append(solver.slopes(response / size, lam))
        return size * solver.fitted(found[-1])

    for lam, own in zip(penalties.outcome.tolist(), penalties.treatment.tolist(), strict=True):
        fitted = fit(treatment, lam)
        residual = treatment - fitted
        if estimator in PLUG_IN:
            control = fitted if own == lam else fit(treatment, own)
            residual -= control - fit(control, lam)
        elif phi is not None:
            fit(solver.fitted(phi), lam)
        if np.linalg.norm(residual) <= _MIN_RESIDUAL * np.linalg.norm(treatment):
            raise IllConditionedError
    return np.ascontiguousarray(np.linalg.qr(np.transpose(found)).Q.T)
