"""The part of cross-fit AIPW that needs no outcome: folds, propensities and exact weights."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field
from itertools import pairwise, permutations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from rmt._common.checks import Floats, flag, one_float, one_of, whole_number
from rmt._common.domains import Domain
from rmt._common.types import RealArray
from rmt.errors import AccuracyError, InputError
from rmt.estimators.aipw.folds import Codes, dealt_folds
from rmt.estimators.inputs import aligned, checked_matrix
from rmt.estimators.linalg import MAX_COLUMNS, Inverse, gram
from rmt.estimators.logistic.fit import (
    TOLERANCE,
    Logistic,
    LogisticPenalty,
    checked_penalties,
    checked_treatment,
)
from rmt.estimators.logistic.leave_one_out import leave_one_out_penalty
from rmt.estimators.scaling import Design, Scaling

# The folds that fit the propensity, fit the outcomes, and are averaged over.
SPLITS: dict[int, Sequence[tuple[int, ...]]] = {
    2: [(0, 0, 1), (1, 1, 0)],
    3: list(permutations(range(3))),
}
_MIN_ARM_PROBABILITY = 1e-50
# Leave-one-out's correction is a mean over rows. So many of each arm in a fold settle the penalty.
_LOO_ROWS, _LOO_ROWS_PER_COLUMN = 1000, 5
# A fold with this many times those rows in each arm chooses the penalty for all.
_LARGE_FOLD = 5
_CLIP = Domain("at least 0 and below 0.5", lambda x: 0 <= x < 0.5)


@dataclass(frozen=True, eq=False)
class AIPWWeights:
    """Cross-fit AIPW as weights on the outcomes.

    Attributes
    ----------
    lam : float
        The propensity model's penalty.
    clipped : int
        How many entries of `propensities` were moved.
    split_weights : array of shape (splits, N)
        `split_weights @ outcome` gives the splits' estimates, in the order of `SPLITS[folds]`.
    propensities : array of shape (folds − 1, N)
        Entry [k, i] is row i's, after any clipping, from the model of fold
        (fold[i] + k + 1) % folds.
    fold : array of length N
        Each row's fold.

    Examples
    --------
    >>> import numpy as np
    >>> from rmt.estimators import aipw_weights
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(300, 2))
    >>> treated = rng.logistic(size=300) < X[:, 0]
    >>> aipw_weights(X, treated).propensities.shape
    (2, 300)
    """

    lam: float
    clipped: int
    split_weights: Floats = field(repr=False)
    propensities: Floats = field(repr=False)
    fold: NDArray[np.intp] = field(repr=False)


def aipw_weights(
    X: RealArray,
    treatment: RealArray,
    lam: LogisticPenalty = 0,
    *,
    folds: int = 3,
    intercept: bool = True,
    clip: float | None = None,
    seed: int | None = 0,
    standardise: bool = False,
) -> AIPWWeights:
    """The weights that `fit_aipw` puts on the outcomes. Overlap is not checked.

    Parameters
    ----------
    X : array of shape (N, P)
        The covariates.
    treatment : array of length N
        Of 0 and 1.
    lam : float or "loo"
        Adds (λ/2)‖b‖² to each fold's summed logistic loss. 0 is the MLE, and "loo" chooses by
        approximate leave-one-out.
    folds : {3, 2}
        With 3, one fits the propensity, one the outcomes, and one is averaged over, in all six
        orders. With 2, both models are fitted on one half, and then the halves swap.
    intercept : bool
        The propensity model's. The outcome fits always have one.
    clip : float, optional
        Keeps propensities between `clip` and 1 − `clip`.
    seed : int or None
        Deals each arm evenly into the folds. None takes the folds in row order.
    standardise : bool
        Put the penalty on columns of unit variance, and not on X as given.

    Returns
    -------
    AIPWWeights

    Examples
    --------
    >>> import numpy as np
    >>> from rmt.estimators import aipw_weights
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(300, 2))
    >>> treated = rng.logistic(size=300) < X[:, 0]
    >>> np.allclose(aipw_weights(X, treated).split_weights @ treated, 1)
    True
    """
    return aipw_weights_path(
        X,
        treatment,
        [lam],
        folds=folds,
        intercept=intercept,
        clip=clip,
        seed=seed,
        standardise=standardise,
    )[0]


@aligned
def aipw_weights_path(
    X: RealArray,
    treatment: RealArray,
    lams: Sequence[LogisticPenalty],
    *,
    folds: int = 3,
    intercept: bool = True,
    clip: float | None = None,
    seed: int | None = 0,
    standardise: bool = False,
) -> list[AIPWWeights]:
    """`aipw_weights` at each penalty, sharing the least-squares factors and warm starts.

    Parameters
    ----------
    X : array of shape (N, P)
        The covariates.
    treatment : array of length N
        Of 0 and 1.
    lams : list of float or "loo"
        Values of `aipw_weights`'s `lam`.
    folds, seed : int
        As in `aipw_weights`.
    intercept, standardise : bool
        As in `aipw_weights`.
    clip : float, optional
        As in `aipw_weights`.

    Returns
    -------
    list of AIPWWeights

    Examples
    --------
    >>> import numpy as np
    >>> from rmt.estimators import aipw_weights_path
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(300, 2))
    >>> treated = rng.logistic(size=300) < X[:, 0]
    >>> [weights.lam for weights in aipw_weights_path(X, treated, [10, 1])]
    [10.0, 1.0]
    """
    penalties, clip = checked_penalties(lams), checked_clip(clip)
    X, folds = checked_matrix(X, MAX_COLUMNS), checked_folds(folds)
    is_treated = checked_treatment(treatment, len(X))
    (fold,) = dealt_folds(is_treated, folds, seed)
    crossed = CrossFit(X, is_treated, fold, folds, intercept, standardise)
    return [crossed.weights(*crossed.logits(lam), clip)[0] for lam in penalties]


def checked_folds(folds: int) -> int:
    return one_of("folds", whole_number("folds", folds), SPLITS)


def checked_clip(clip: float | None) -> float:
    return 0.0 if clip is None else one_float("clip", clip, _CLIP)


class Arm(NamedTuple):
    """Least squares on the controls or the treated of one fold."""

    rows: slice
    Z: Floats
    products: Floats
    inverse: Inverse

    def solve(self, right: Floats) -> Floats:
        found = self.inverse(right)
        if not self.inverse.is_well_conditioned:
            # Refinement wins back the digits that forming the Gram matrix lost.
            for _ in range(2):
                found += self.inverse(right - self.Z.T @ (self.Z @ found))
        return found


class CrossFit:
    """Holds the rows sorted by fold and then by arm: its row j is the caller's `order[j]`."""

    def __init__(
        self,
        X: Floats,
        is_treated: NDArray[np.bool_],
        fold: Codes,
        folds: int,
        intercept: bool,
        standardise: bool,
        unpenalised: int = 0,
        order: Codes | None = None,
        scaling: Scaling | None = None,
        terms: Floats | None = None,
    ) -> None:
        """Within an arm of a fold, the rows follow `order`, or else the caller's.

        `scaling` is that of X, and `terms` are further columns.
        """
        p = X.shape[1] + (0 if terms is None else terms.shape[1])
        self.splits, self.fold = SPLITS[folds], fold
        cells = (2 * self.fold + is_treated).astype(np.int8)
        sizes = np.bincount(cells, minlength=2 * folds)
        if sizes.min() < p + 2:
            raise InputError(
                f"one fold has {sizes.min():,} {('control', 'treated')[sizes.argmin() % 2]} rows, "
                f"but least squares on {p:,} covariates needs {p + 2:,} in each arm of each fold; "
                f"use fewer covariates{' or folds=2' * (folds == 3)}"
            )
        order = np.arange(len(X)) if order is None else order
        self.order = order[np.argsort(cells[order], kind="stable")]
        ends = np.append(0, np.cumsum(sizes))
        self.places = np.empty_like(self.order)
        self.places[self.order] = np.arange(len(X))
        design = (scaling or Scaling.of(X)).design(X, self.order, terms)
        if flag("standardise", standardise):
            design = design._replace(means=design.means / design.scales, scales=np.ones(p))
        self.is_treated = is_treated[self.order]
        self.rows = [slice(*pair) for pair in pairwise(ends[::2])]
        self._cells = [slice(*pair) for pair in pairwise(ends)]
        self._options = intercept, unpenalised
        self._set_up(design, [gram(design.Z[cell]) for cell in self._cells])

    def _set_up(self, design: Design, grams: list[Floats]) -> None:
        """The models, from the Gram matrix of each arm of each fold."""
        self._design, self.Z = design, design.Z
        loo_rows = max(_LOO_ROWS, _LOO_ROWS_PER_COLUMN * len(design.means))
        arms = [
            Arm(cell, self.Z[cell], products, Inverse(products, True))
            for cell, products in zip(self._cells, grams, strict=True)
        ]
        self._is_large = min(len(arm.Z) for arm in arms) >= _LARGE_FOLD * loo_rows
        self.arms = [arms[k : k + 2] for k in range(0, len(arms), 2)]
        self._means: list[Floats] = []
        self.models: list[Logistic] = []
        for rows, (controls, treated) in zip(self.rows, self.arms, strict=True):
            part, total = design._replace(Z=self.Z[rows]), controls.products + treated.products
            self._means.append(total[:, 0] / total[0, 0])
            self.models.append(
                Logistic(part, self.is_treated[rows], total, *self._options, loo_rows)
            )

    def leading(self, count: int, lam: float, tolerance: float) -> tuple["CrossFit", Floats]:
        """The same folds with the first `count` covariates alone, and their logits.

        Large folds barely feel the penalty, so they resume from the last fits, which were at `lam`.
        """
        fewer, size = copy(self), count + 1
        grams = [arm.products[:size, :size] for pair in self.arms for arm in pair]
        fewer._set_up(self._design.leading(count), grams)
        if not self._is_large:
            return fewer, fewer.logits(None, tolerance)[1]
        for model, larger in zip(fewer.models, self.models, strict=True):
            model.start_from(larger)
        return fewer, fewer.logits(lam, tolerance)[1]

    def logits(self, lam: float | None, tolerance: float = TOLERANCE) -> tuple[float, Floats]:
        """The penalty, and the logits that the following folds' models give each sorted row."""
        if lam is None:
            lam = leave_one_out_penalty(self.models[: 1 if self._is_large else None], tolerance)
        folds, n = len(self.rows), len(self.Z)
        fits, logits = (
            [model.fit(lam, tolerance) for model in self.models],
            np.empty((folds - 1, n)),
        )
        for k, rows in enumerate(self.rows):
            logits[:, rows] = np.roll(fits, -k, axis=0)[1:] @ self.Z[rows].T
        return lam, logits

    def weights(self, lam: float, logits: Floats, clip: float) -> tuple[AIPWWeights, Floats]:
        """Also each split's signed inverse propensities in sorted order, 0 where it uses none."""
        folds, n = len(self.rows), len(self.Z)
        signs, raw = 2.0 * self.is_treated - 1, expit(logits)
        used, own = np.clip(raw, clip, 1 - clip), np.clip(expit(signs * logits), clip, 1 - clip)
        if own.min() < _MIN_ARM_PROBABILITY:
            raise AccuracyError(
                f"a row's own arm has a fitted probability below {_MIN_ARM_PROBABILITY}; "
                "raise lam, set clip, or look for outlying covariates"
            )
        inverses, weights = np.zeros((2, len(self.splits), n))
        for s, (a, b, c) in enumerate(self.splits):
            rows = self.rows[c]
            inverses[s, rows] = signs[rows] / own[(a - c - 1) % folds, rows]
            weights[s, rows] = inverses[s, rows] / (rows.stop - rows.start)
            for sign, averaged, fitted in zip((-1, 1), self.arms[c], self.arms[b], strict=True):
                # What the arm's weighted rows lack of the fold's mean, the regression makes up.
                gap = sign * self._means[c] - weights[s, averaged.rows] @ averaged.Z
                weights[s, fitted.rows] = fitted.Z @ fitted.solve(gap)
        clipped, places = int(np.count_nonzero(expit(-abs(logits)) < clip)), self.places
        return AIPWWeights(lam, clipped, weights[:, places], used[:, places], self.fold), inverses
