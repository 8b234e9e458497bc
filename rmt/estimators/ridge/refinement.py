"""Ridge slopes at a few penalties, by iterative refinement of rough solves.

Each residual is taken from X itself in float64. The result therefore has full accuracy, although
the solves use a Gram matrix in single precision where that will do.
"""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from scipy.linalg import get_blas_funcs

from rmt._common.checks import Floats
from rmt.estimators.linalg import block_length
from rmt.estimators.ridge.banded import Operator
from rmt.estimators.ridge.rough_solves import cholesky_inverse, conjugate_gradients
from rmt.estimators.scaling import column_means

# One decomposition serves every penalty, and costs less unless X has this many columns for each.
_COLUMNS_A_PENALTY = 24
# Each precision's least reciprocal condition number. Past the last, an SVD keeps more digits.
_PRECISIONS = {np.float32: 1e-4, np.float64: 1e-6}
# From these sides up, a Gram matrix costs more than the products with X that a heavy penalty
# needs: the first if X stays in the cache.
_MIN_SIDES_FOR_PRODUCTS, _CACHED_ENTRIES = (256, 768), 3_000_000
_MAX_STEPS, _TOLERANCE = 10, 1e-14
# Past this multiple of a column's deviations, its mean costs digits in products with X as given.
_LARGEST_MEAN = 4

# The slopes after each step, and the size of the error before it.
Steps = Iterator[tuple[Floats, float]]


class IllConditionedError(Exception):
    """The problem needs a decomposition."""


def refinement_pays(X: Floats, penalties: int) -> bool:
    return min(X.shape) >= _COLUMNS_A_PENALTY * penalties


class RidgeSolver:
    """For a checked X. `X` is that matrix, or a centred copy where its means are large."""

    def __init__(self, X: Floats, intercept: bool) -> None:
        self.X, self._intercept, self._is_tall = X, intercept, X.shape[1] < len(X)
        self._means = column_means(X) if intercept else np.zeros(X.shape[1])
        self._grams: dict[type, np.ndarray] = {}
        self._inverses: dict[float, Operator] = {}
        # A precision that suits one penalty suits every larger one.
        self._least_suited = dict.fromkeys(_PRECISIONS, np.inf)
        deviations = X[:: max(len(X) // 16, 1)] - self._means
        self._mean_eigenvalue = (
            float(np.vdot(deviations, deviations)) / deviations.size * max(X.shape)
        )
        if (abs(self._means) > _LARGEST_MEAN * abs(deviations).max(axis=0)).any():
            self.X = X - self._means
            self._means = column_means(self.X)

    def centred(self, values: Floats) -> Floats:
        return values - values.sum() / len(values) if self._intercept else values

    def fitted(self, slopes: Floats) -> Floats:
        return self.centred(self.X @ slopes)

    def slopes(self, response: Floats, lam: float) -> Floats:
        """The β that minimises ‖y − Xβ‖² + Nλ‖β‖²."""
        X, y, alpha = self.X, self.centred(self.centred(response)), len(self.X) * lam
        if alpha not in self._inverses:
            self._inverses[alpha] = self._inverse(alpha)
        inverse = self._inverses[alpha]
        steps = _tall_steps if self._is_tall else _wide_steps
        return _converged(steps(X, y, alpha, inverse, self.centred))

    def _inverse(self, alpha: float) -> Operator:
        is_large = min(self.X.shape) >= _MIN_SIDES_FOR_PRODUCTS[self.X.size > _CACHED_ENTRIES]
        if is_large and not self._grams and 1 < alpha / (self._mean_eigenvalue or np.inf) < 1e100:
            return lambda right: conjugate_gradients(self._times, alpha, right)
        for precision, least in _PRECISIONS.items():
            with np.errstate(all="ignore"):
                if precision not in self._grams:
                    self._grams[precision] = self._gram(precision)
                least *= alpha < self._least_suited[precision]
                if inverse := cholesky_inverse(self._grams[precision], alpha, least):
                    self._least_suited[precision] = min(alpha, self._least_suited[precision])
                    return inverse
        raise IllConditionedError

    def _times(self, vector: Floats) -> Floats:
        if self._is_tall:
            return self.fitted(vector) @ self.X
        return self.fitted(self.centred(vector) @ self.X)

    def _gram(self, precision: type) -> np.ndarray:
        """The lower triangle of the smaller Gram matrix, from blocks that stay in the cache."""
        X, side = self.X, min(self.X.shape)
        step = block_length(side)
        gram: np.ndarray = np.zeros((side, side), precision, order="F")
        syrk = get_blas_funcs("syrk", dtype=precision)
        means: np.ndarray = self._means.astype(precision)
        for start in range(0, max(X.shape), step):
            part = slice(start, start + step)
            block: np.ndarray = X[part] if self._is_tall else X[:, part]
            block = block.astype(precision, order="C")
            if self._intercept:
                block -= means if self._is_tall else means[part]
            gram = syrk(1, block.T, 1, gram, not self._is_tall, lower=True, overwrite_c=True)
        if self._intercept and not self._is_tall:
            # Centring leaves a null vector, the ones, which no right-hand side has a part in.
            gram += gram.trace() / side**2
        return gram


def _tall_steps(X: Floats, y: Floats, alpha: float, inverse: Operator, centred: Operator) -> Steps:
    """Errors are measured in the matrix's own norm, which no change of units alters."""
    slopes, left = np.zeros(X.shape[1]), y @ X
    while True:
        slopes += (step := inverse(left))
        yield slopes, float(abs(left @ step)) ** 0.5
        left = centred(y - X @ slopes) @ X - alpha * slopes


def _wide_steps(X: Floats, y: Floats, alpha: float, inverse: Operator, centred: Operator) -> Steps:
    """β = Xᵀu is summed step by step, so that the next residual sees its rounding error."""
    slopes, dual, left = np.zeros(X.shape[1]), np.zeros(len(X)), y
    while True:
        dual += (step := centred(inverse(left)))
        slopes += step @ X
        yield slopes, float(np.linalg.norm(left))
        left = centred(y - X @ slopes - alpha * dual)


def _converged(steps: Steps) -> Floats:
    whole = previous = next(steps)[1]
    for slopes, error in islice(steps, _MAX_STEPS):
        # The last step has shrunk the error as the one before did.
        if error * error <= _TOLERANCE * whole * previous:
            return slopes
        if error > previous / 4:
            break
        previous = error
    raise IllConditionedError
