"""Ridge at one penalty, from a Cholesky factor of the smaller Gram matrix."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from rmt._common.checks import Floats
from rmt.estimators.linalg import cholesky_solve
from rmt.estimators.ridge.covariates import Covariates

# Reciprocal condition numbers, of the matrix scaled to a unit diagonal. Below the first, a solve
# is corrected once against X itself. Below the second, a decomposition keeps more digits.
_ACCURATE, _USABLE = 1e-2, 1e-6
# A penalty this far from the spectrum is one of the limits, which the decomposition takes.
_MAX_RATIO = 1e30


@dataclass(frozen=True, eq=False)
class CholeskyRidge:
    covariates: Covariates
    alpha: float
    factor: Floats
    is_accurate: bool

    @classmethod
    def of(cls, covariates: Covariates, gram: Floats, lam: float) -> "CholeskyRidge | None":
        """Overwrites `gram`. None where the factor would lose too many digits."""
        alpha, trace = covariates.n * float(lam), gram.trace()
        if alpha and not trace / _MAX_RATIO < alpha < trace * _MAX_RATIO:
            return None
        if covariates.intercept and not covariates.is_tall:
            # Centring leaves a null vector, the ones, which no right-hand side has a part in.
            gram += trace / gram.size
        diagonal = gram.diagonal() + alpha
        if diagonal.min() <= covariates.rounding**2 * trace:
            return None
        np.fill_diagonal(gram, diagonal)
        factor, failed = lapack.dpotrf(gram, lower=True, overwrite_a=True, clean=False)
        if failed:
            return None
        # The penalty alone may bound the condition number well enough.
        rcond = alpha / diagonal.max()
        if rcond < _ACCURATE:
            rcond = lapack.dpocon(factor / np.sqrt(diagonal)[:, None], 1, uplo="L")[0]
        return cls(covariates, alpha, factor, rcond >= _ACCURATE) if rcond > _USABLE else None

    def slopes(self, response: Floats) -> Floats:
        """The β that minimises ‖y − Zβ‖² + α‖β‖², for a centred y."""
        solution = self._solution(response)
        return solution if self.covariates.is_tall else self.covariates.products(solution)

    def residual(self, response: Floats) -> Floats:
        """y − Zβ."""
        if self.covariates.is_tall:
            return response - self.covariates.fitted(self._solution(response))
        return self.alpha * self._solution(response)

    def _solution(self, response: Floats) -> Floats:
        """(ZᵀZ + α)⁻¹Zᵀy for a tall Z, and (ZZᵀ + α)⁻¹y for a wide one."""
        Z = self.covariates
        solution = cholesky_solve(self.factor, Z.products(response) if Z.is_tall else response)
        if self.is_accurate:
            return solution
        left = response - Z.fitted(solution if Z.is_tall else Z.products(solution))
        left = Z.products(left) if Z.is_tall else left
        return solution + cholesky_solve(self.factor, left - self.alpha * solution)
