"""Cross-fit augmented inverse probability weighting, with an interval for many covariates."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import norm

from rmt._common.checks import Floats
from rmt.estimators.aipw.cross_fitting import AIPWWeights, CrossFit, checked_clip
from rmt.estimators.inputs import aligned, checked_data, checked_matrix
from rmt.estimators.linalg import MAX_COLUMNS
from rmt.estimators.logistic.fit import checked_penalties
from rmt.estimators.results import Estimate

# In standard deviations of the robust variance.
_HETEROSCEDASTIC_Z = 2


@dataclass(frozen=True, eq=False, kw_only=True)
class AIPWFit(AIPWWeights, Estimate):
    """The mean of `splits`, with a 95% interval.

    `constant` has se² = Σ w² × the arm's `noise` + `effect_variance` / n, where w is the mean of
    `split_weights`. `robust` takes each row's noise from its own residual. The result's own
    interval is `constant`, or `robust` if that is significantly wider. `classical` treats the rows'
    scores as independent. `ipw` (not normalised) and `regression` are the point estimates from the
    propensities alone and from the outcome fits alone.
    """

    constant: Estimate
    robust: Estimate
    classical: Estimate
    ipw: float
    regression: float
    splits: Floats
    noise: tuple[float, float]
    effect_variance: float

    # Arrays have no one answer to ==, and `Estimate`'s would ignore them.
    __eq__, __hash__ = object.__eq__, object.__hash__


@aligned
def fit_aipw(
    X: ArrayLike,
    treatment: ArrayLike,
    outcome: ArrayLike,
    lam: float | str = 0,
    *,
    folds: int = 3,
    intercept: bool = True,
    clip: float | None = None,
    seed: int | None = 0,
) -> AIPWFit:
    """The average effect of a 0/1 treatment, from logistic propensities and linear outcomes.

    Each fold's propensity model minimises its summed log loss plus (lam/2)|b|², on X as given:
    0 is the MLE, and "loo" chooses by approximate leave-one-out. `intercept` is that model's; the
    outcome fits always have one. `clip` keeps propensities in [clip, 1 − clip]. `seed=None` takes
    the folds in row order.
    """
    X = checked_matrix(X, MAX_COLUMNS)
    (penalty,), clip = checked_penalties([lam]), checked_clip(clip)
    n, outcome = len(X), checked_data("outcome", outcome, 1, len(X))
    crossed = CrossFit(X, treatment, folds, intercept, seed)
    found, inverses = crossed.weights(penalty, clip)
    # Every split's weights sum to zero, so centring only saves digits.
    centred = outcome - outcome.mean()
    y, arm = centred[crossed.order], crossed.is_treated.astype(int)
    fitted, row_noise, noise = _outcome_fits(crossed, y)
    effects, residuals = fitted[:, 1] - fitted[:, 0], y - fitted[:, arm, np.arange(n)]

    scores, ipw, regression = np.zeros(n), [], []
    for inverse, (_, b, c) in zip(inverses, crossed.splits, strict=True):
        rows = crossed.rows[c]
        scores[rows] += (effects[b, rows] + inverse[rows] * residuals[b, rows]) / (folds - 1)
        ipw.append(np.mean(inverse[rows] * outcome[crossed.order[rows]]))
        regression.append(effects[b, rows].mean())

    # Different folds' slopes have independent errors, which leave their covariance unbiased.
    effect_variance = max(float(np.cov(effects)[np.triu_indices(folds, 1)].mean()), 0.0)
    splits, weights = found.split_weights @ centred, found.split_weights.mean(axis=0)
    parts = np.array([noise[arm], row_noise]) * weights[crossed.order] ** 2
    constant, robust = (
        Estimate.around(splits.mean(), se, found.lam)
        for se in np.sqrt(parts.sum(axis=1) + effect_variance / n)
    )
    # Under constant noise, each robust part is the constant one times a χ² of one degree.
    is_heteroscedastic = (parts[1] - parts[0]).sum() > _HETEROSCEDASTIC_Z * 2**0.5 * norm(parts[0])
    return AIPWFit(
        **(vars(found) | vars(robust if is_heteroscedastic else constant)),
        constant=constant,
        robust=robust,
        classical=Estimate.around(splits.mean(), scores.std(ddof=1) / np.sqrt(n), found.lam),
        ipw=float(np.mean(ipw)),
        regression=float(np.mean(regression)),
        splits=splits,
        noise=(float(noise[0]), float(noise[1])),
        effect_variance=effect_variance,
    )


def _outcome_fits(crossed: CrossFit, y: Floats) -> tuple[Floats, Floats, Floats]:
    """Predictions by fold, arm and row, then the rows' and the two arms' noise variances."""
    arms = [arm for pair in crossed.arms for arm in pair]
    fitted = np.array([arm.solve(y[arm.rows] @ arm.Z) for arm in arms]) @ crossed.Z.T
    row_noise, squares, degrees = np.empty(len(y)), np.zeros(2), np.zeros(2)
    for k, arm in enumerate(arms):
        errors = (y[arm.rows] - fitted[k, arm.rows]) ** 2
        residual_df = len(arm.Z) - arm.inverse.rank
        row_noise[arm.rows] = errors * len(errors) / residual_df
        squares[k % 2] += errors.sum()
        degrees[k % 2] += residual_df
    return fitted.reshape(-1, 2, len(y)), row_noise, squares / degrees
