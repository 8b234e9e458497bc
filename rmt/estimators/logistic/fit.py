"""Logistic regression by maximum likelihood or ridge, with approximate leave-one-out."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from rmt._common.checks import Floats, flag, one_float, shown
from rmt._common.domains import SIZE
from rmt._common.types import RealArray
from rmt.errors import AccuracyError, InputError
from rmt.estimators.inputs import aligned, checked_data, checked_matrix
from rmt.estimators.linalg import MAX_COLUMNS, Inverse, gram
from rmt.estimators.logistic.leave_one_out import leave_one_out_penalty
from rmt.estimators.scaling import Design, standardised

LogisticPenalty = float | Literal["loo"]
# The last step changes no logit by more than this.
TOLERANCE = 1e-8
# Gradient steps before the first true Hessian, and between later ones.
_FIRST_STEPS, _LATER_STEPS, _MAX_HESSIANS = 30, 4, 40
# Past this logit a row has too little curvature for gradient steps to notice its drift.
_SATURATED_LOGIT = 12


class SeparationError(InputError):
    """The logistic likelihood has no maximum.

    Examples
    --------
    >>> from rmt.estimators import SeparationError, fit_logistic
    >>> try:
    ...     fit_logistic([[1], [2], [3], [4]], [0, 0, 1, 1])
    ... except SeparationError:
    ...     print("no MLE")
    no MLE
    """

    def __str__(self) -> str:
        return (
            "the covariates separate the treated rows from the controls, wholly or in part (as a "
            "rare indicator can), so the logistic MLE does not exist; give a positive lam or "
            'lam="loo", or use fewer covariates'
        )


@dataclass(frozen=True, eq=False)
class LogisticFit:
    """A logistic regression. It keeps a standardised copy of X, which the fits of one path share.

    Attributes
    ----------
    coefficients : array of length P
        In X's own units.
    intercept : float
        0 if none was fitted.
    lam : float
        The penalty on the summed loss, as given or chosen.
    loo_loss : float
        The mean approximate leave-one-out log loss, computed when first read.

    Examples
    --------
    >>> from rmt.estimators import fit_logistic
    >>> X, treatment = [[0], [0], [0], [1], [1], [1]], [0, 0, 1, 0, 1, 1]
    >>> round(fit_logistic(X, treatment).intercept, 4)
    -0.6931
    """

    coefficients: Floats
    intercept: float
    lam: float
    _model: "Logistic" = field(repr=False)

    @cached_property
    def loo_loss(self) -> float:
        """The approximate leave-one-out log loss, averaged over the rows."""
        return self._model.loo_loss() / len(self._model.Z)


def fit_logistic(
    X: RealArray, treatment: RealArray, lam: LogisticPenalty = 0, *, intercept: bool = True
) -> LogisticFit:
    """The b that minimises the summed log loss plus (λ/2)‖b‖².

    Parameters
    ----------
    X : array of shape (N, P)
        The covariates.
    treatment : array of length N
        Of 0 and 1.
    lam : float or "loo"
        0 is the MLE, and "loo" chooses by approximate leave-one-out. `message_passing_fit` and
        `rmt.logistic_state_evolution` penalise the mean loss, so this is N times theirs.
    intercept : bool
        Add an unpenalised intercept.

    Returns
    -------
    LogisticFit

    Raises
    ------
    SeparationError
        If `lam` is 0 and there is no MLE.

    Examples
    --------
    >>> from rmt.estimators import fit_logistic
    >>> X, treatment = [[0], [0], [0], [1], [1], [1]], [0, 0, 1, 0, 1, 1]
    >>> fit_logistic(X, treatment).coefficients.round(4)
    array([1.3863])
    """
    return logistic_path(X, treatment, [lam], intercept=intercept)[0]


@aligned
def logistic_path(
    X: RealArray, treatment: RealArray, lams: Sequence[LogisticPenalty], *, intercept: bool = True
) -> list[LogisticFit]:
    """`fit_logistic` at each penalty. Each fit starts from the one before.

    Parameters
    ----------
    X : array of shape (N, P)
        The covariates.
    treatment : array of length N
        Of 0 and 1.
    lams : list of float or "loo"
        Penalties on the summed log loss.
    intercept : bool
        Add an unpenalised intercept.

    Returns
    -------
    list of LogisticFit

    Examples
    --------
    >>> from rmt.estimators import logistic_path
    >>> X, treatment = [[0], [0], [0], [1], [1], [1]], [0, 0, 1, 0, 1, 1]
    >>> [fit.lam for fit in logistic_path(X, treatment, [1, 0])]
    [1.0, 0.0]
    """
    X, penalties = checked_matrix(X, MAX_COLUMNS), checked_penalties(lams)
    is_treated = checked_treatment(treatment, len(X))
    design = standardised(X)
    model, fits = Logistic(design, is_treated, gram(design.Z), intercept), []
    for lam in penalties:
        chosen = leave_one_out_penalty([model]) if lam is None else lam
        found = model.fit(chosen)
        slopes = found[1:] / design.scales
        constant = float(found[0] - design.means @ slopes) if model.intercept else 0.0
        fits.append(LogisticFit(slopes, constant, chosen, copy(model)))
    return fits


def checked_treatment(treatment: RealArray, rows: int) -> NDArray[np.bool_]:
    values = checked_data("treatment", treatment, 1, rows)
    if not ((values == 0) | (values == 1)).all() or not np.ptp(values):
        raise InputError("treatment must hold both 0 and 1, and nothing else")
    return values == 1


def checked_penalties(lams: Any) -> list[float | None]:
    """None stands for "loo"."""
    if isinstance(lams, str) or not np.iterable(lams) or not len(lams := list(lams)):
        raise InputError("the penalties must be a non-empty list")
    if unknown := [lam for lam in lams if isinstance(lam, str) and lam != "loo"]:
        raise InputError(f'lam must be a non-negative number or "loo", not {shown(unknown[0])}')
    return [None if isinstance(lam, str) else one_float("lam", lam, SIZE) for lam in lams]


class Logistic:
    """One sample's fits, as coefficients of the design's Z. It remembers the last one."""

    def __init__(
        self,
        design: Design,
        is_treated: NDArray[np.bool_],
        products: Floats,
        intercept: bool,
        unpenalised: int = 0,
        loo_rows: int | None = None,
    ) -> None:
        """`products` is the lower triangle of ZᵀZ. The first `unpenalised` covariates are free.

        With `loo_rows`, the cost of leaving a row out is averaged over that many rows of each arm.
        """
        if unpenalised:
            # A penalised fit exists just where the free columns' own MLE does.
            free, size = design.leading(unpenalised), unpenalised + 1
            free = free._replace(Z=free.Z.copy())
            Logistic(free, is_treated, products[:size, :size], intercept).fit(0, 1e-4)
        self.Z, self.scales, self.signs = (
            design.Z,
            design.scales[unpenalised:],
            2.0 * is_treated - 1,
        )
        self._loo_rows = loo_rows or len(self.Z)
        self.intercept = flag("intercept", intercept)
        # Without an intercept, the coefficient of the ones only undoes the centring.
        self._shift = design.means / design.scales
        self._unit_penalty = np.append([0.0] * (self.intercept + unpenalised), self.scales**-2)
        self._gram = self._free_matrix(products)
        self._free = np.zeros(len(self._gram))
        if self.intercept:
            self._free[0] = np.log(is_treated.sum() / (~is_treated).sum())
        self._margins = self.signs * self._free[0]
        self._penalty = 0 * self._unit_penalty

    def start_from(self, larger: "Logistic") -> None:
        """Resume the last fit of the same rows, with more columns after these."""
        self._free = larger._free[: len(self._free)]
        self._margins = self.signs * (self.Z @ self._on_design(self._free))

    def fit(self, lam: float, tolerance: float = TOLERANCE) -> Floats:
        with np.errstate(over="ignore"):
            self._penalty = np.minimum(lam * self._unit_penalty, 1e200)
        inverse = Inverse(self._gram * self._curvatures().mean(), self.intercept, self._penalty)
        rank = inverse.rank
        if (
            self._descend(inverse, _FIRST_STEPS, tolerance)
            and abs(self._margins).max() < _SATURATED_LOGIT
        ):
            return self._on_design(self._free)
        for _ in range(_MAX_HESSIANS):
            inverse = self._inverse_hessian(self.Z, self._curvatures())
            if not lam and inverse.rank < rank:
                break
            # Under partial separation, Newton's steps keep a length of about 1 for ever.
            if self._descend(inverse, _LATER_STEPS, min(100 * tolerance, 0.01)) == 1:
                return self._on_design(self._free)
        if not lam:
            raise SeparationError
        raise AccuracyError(f"the logistic fit does not converge at lam = {lam:.3g}; raise lam")

    def loo_loss(self) -> float:
        """Summed over the rows, each left out by one Newton step from the last fit."""
        kept, counts = self._loo_sample
        Z, margins, curvatures = self.Z[kept], self._margins[kept], self._curvatures()[kept]
        rows = Z if self.intercept else Z[:, 1:] + self._shift
        forms = self._inverse_hessian(Z, counts * curvatures).quadratic_forms(rows)
        slack = np.maximum(1 - forms * curvatures, np.finfo(float).eps)
        left_out = np.logaddexp(0, expit(-margins) * forms / slack - margins)
        costs = counts * (left_out - np.logaddexp(0, -margins))
        return float(np.logaddexp(0, -self._margins).sum() + costs.sum())

    @cached_property
    def _loo_sample(self) -> tuple[NDArray[np.intp] | slice, Floats | float]:
        """Evenly spaced rows of each arm, and how many rows each stands for."""
        arms = [np.flatnonzero(self.signs == sign) for sign in (-1, 1)]
        if max(map(len, arms)) <= self._loo_rows:
            return slice(None), 1.0
        sizes = [min(len(arm), self._loo_rows) for arm in arms]
        kept = [arm[np.arange(k) * len(arm) // k] for arm, k in zip(arms, sizes, strict=True)]
        return np.concatenate(kept), np.repeat(np.divide(list(map(len, arms)), sizes), sizes)

    def _descend(self, inverse: Inverse, steps: int, tolerance: float) -> int:
        """Preconditioned conjugate gradients. Returns the number of steps to converge, or 0.

        Newton's method takes twice as long, since each of its steps forms a Hessian.
        """
        gradient, is_penalised = self._gradient(), self._penalty.any()
        direction = -inverse(gradient)
        for count in range(1, steps + 1):
            change = self.signs * (self.Z @ self._on_design(direction))
            size = abs(change).max()
            length = 1 if size < tolerance else self._step_length(direction, change)
            self._free = self._free + length * direction
            self._margins = self._margins + length * change
            if not is_penalised and self._margins.min() > 0:
                raise SeparationError
            if size < tolerance:
                return count
            previous, gradient = gradient, self._gradient()
            scaled, difference = inverse(gradient), gradient - previous
            # Hestenes and Stiefel's weight, with a restart where it is not positive.
            curvature = direction @ difference
            weight = max(float(scaled @ difference / curvature), 0) if curvature > 0 else 0
            direction = weight * direction - scaled
        return 0

    def _step_length(self, direction: Floats, change: Floats) -> float:
        """A bracketed Newton search, which needs no product with the design."""
        pull = self._penalty * direction
        linear, quadratic, squares = pull @ self._free, pull @ direction, change**2
        low, high = 0.0, (10 + abs(self._margins).max()) / abs(change).max()
        length = min(1.0, high / 2)
        for _ in range(30):
            residuals = expit(-self._margins - length * change)
            slope = linear + length * quadratic - residuals @ change
            curvature = quadratic + (residuals * (1 - residuals)) @ squares
            if abs(slope) <= 0.05 * length * curvature:
                return length - slope / curvature if slope else length
            low, high = (length, high) if slope < 0 else (low, length)
            is_inside = (length - high) * curvature < slope < (length - low) * curvature
            length = length - slope / curvature if is_inside else (low + high) / 2
        return length

    def _gradient(self) -> Floats:
        full = (self.signs * expit(-self._margins)) @ self.Z
        free = full if self.intercept else full[1:] + full[0] * self._shift
        return self._penalty * self._free - free

    def _curvatures(self) -> Floats:
        odds = np.exp(-abs(self._margins))
        return odds / (1 + odds) ** 2

    def _inverse_hessian(self, Z: Floats, curvatures: Floats) -> Inverse:
        products = gram(Z * np.sqrt(curvatures)[:, None])
        return Inverse(self._free_matrix(products), self.intercept, self._penalty)

    def _on_design(self, free: Floats) -> Floats:
        return free if self.intercept else np.append(self._shift @ free, free)

    def _free_matrix(self, products: Floats) -> Floats:
        if self.intercept:
            return products
        pair = np.array([products[1:, 0] + products[0, 0] / 2 * self._shift, self._shift])
        return products[1:, 1:] + (pair.T @ pair[::-1]).T
