"""Whether each row has rows like it in both arms. If not, no average effect can be estimated."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from rmt._common.checks import Floats
from rmt.errors import InputError
from rmt.estimators.aipw.cross_fitting import Arm, CrossFit
from rmt.estimators.linalg import gram, null_space
from rmt.estimators.logistic.fit import Logistic
from rmt.estimators.scaling import standardised

# A row lacks counterparts if an arm's chance there is below 1/50 of that arm's share of all rows.
_RARITY, _MAX_LACKING = 50, 0.1
# Rows among which an arm never occurs matter past this share, if chance would put so many there.
_MAX_EXCLUDED, _EXPECTED_BY_CHANCE = 0.01, 15
# The penalty keeps the slope finite where the scores separate the arms.
_SLOPE_PENALTY, _BOUND_Z = 0.1, 1.645
_ADVICE = (
    "so the average effect over all rows cannot be estimated; keep only the kinds of row that both "
    "arms hold, or leave out covariates that decide the treatment but not the outcome"
)


class OverlapError(InputError):
    """Too many rows have none like them in one of the arms.

    Examples
    --------
    >>> import numpy as np
    >>> from rmt.estimators import OverlapError, fit_aipw
    >>> X = np.random.default_rng(0).normal(size=(300, 2))
    >>> try:
    ...     fit_aipw(X, X[:, 0] > 0, X[:, 1], "loo")
    ... except OverlapError as error:
    ...     print(str(error).split(":")[0])
    the arms do not overlap
    """


def require_overlap(crossed: CrossFit, logits: Floats) -> None:
    """`logits` are those that the other folds' models give each row, in sorted order."""
    is_treated = crossed.is_treated
    shares = 1 - is_treated.mean(), is_treated.mean()
    calibrated = _calibrated_logits(logits.mean(axis=0), is_treated, crossed.rows)
    lacks = np.zeros(len(is_treated), bool)
    for arm, name in enumerate(("control", "treated")):
        excluded = outside_span(crossed.Z, [pair[arm] for pair in crossed.arms])
        if excluded.mean() > _MAX_EXCLUDED and excluded.sum() * shares[arm] >= _EXPECTED_BY_CHANCE:
            raise OverlapError(
                f"the arms do not overlap: {excluded.mean():.0%} of the rows have a category, or "
                f"a combination of covariates, that no {name} row has, {_ADVICE}"
            )
        lacks |= excluded | (_RARITY * expit((2 * arm - 1) * calibrated) < shares[arm])
    if lacks.mean() > _MAX_LACKING:
        raise OverlapError(
            f"the arms do not overlap: the covariates all but decide the treatment of "
            f"{lacks.mean():.0%} of the rows (at most {_MAX_LACKING:.0%} is allowed), {_ADVICE}"
        )


def _calibrated_logits(scores: Floats, is_treated: NDArray[np.bool_], folds: list[slice]) -> Floats:
    """A logistic fit on the held-out scores alone, which undoes both overfitting and shrinkage.

    Its slope is taken at the lower confidence bound, so that chance refuses few small studies.
    """
    # Under a heavy penalty, the folds' intercepts would swamp the scores.
    columns = np.vstack([standardised(scores[rows, None]).columns for rows in folds])
    design = standardised(columns)
    fit = Logistic(design, is_treated, gram(design.Z), intercept=True).fit(_SLOPE_PENALTY, 1e-3)
    logits, score = design.Z @ fit, design.Z[:, 1]
    curvatures = expit(logits) * expit(-logits)
    centred = score - np.average(score, weights=curvatures)
    margin = _BOUND_Z / np.sqrt(curvatures @ centred**2 + _SLOPE_PENALTY)
    return logits - np.clip(fit[1], -margin, margin) * centred


def outside_span(Z: Floats, parts: list[Arm]) -> NDArray[np.bool_]:
    """The rows of Z that break a linear relation which holds throughout the parts."""
    if any(part.inverse.is_well_conditioned for part in parts):
        return np.zeros(len(Z), bool)
    relations = null_space(np.sum([part.products for part in parts], axis=0))
    return abs(Z @ relations).max(axis=1, initial=0) > 1e-3
