"""Cross-fit augmented inverse probability weighting, with an interval for many covariates."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import norm

from rmt._common.checks import Floats, require_size, whole_number
from rmt._common.types import RealArray
from rmt.estimators.aipw.cross_fitting import AIPWWeights, CrossFit, checked_clip, checked_folds
from rmt.estimators.aipw.folds import Codes, dealt_folds
from rmt.estimators.aipw.overlap import require_overlap
from rmt.estimators.inputs import aligned, checked_data, checked_matrix
from rmt.estimators.linalg import MAX_COLUMNS
from rmt.estimators.logistic.fit import LogisticPenalty, checked_penalties, checked_treatment
from rmt.estimators.results import Estimate, checked_level

MAX_REPEATS, MAX_REPEATED_ROWS = 1000, 50_000_000
# In standard deviations of the robust variance.
_HETEROSCEDASTIC_Z = 2


@dataclass(frozen=True, eq=False, kw_only=True)
class AIPWFit(AIPWWeights, Estimate):
    """The mean of the splits' estimates, with its interval.

    Attributes
    ----------
    estimate, se, low, high, p_value : float
        Those of `constant`, or of `robust` if that is significantly wider.
    constant : Estimate
        With se² = Σ w² × the arm's `noise` + `effect_variance` / n, where w is the mean of
        `split_weights`.
    robust : Estimate
        Takes each row's noise from its own residual.
    classical : Estimate
        Treats the rows' scores as independent.
    ipw, regression : float
        The estimates from the propensities alone (not normalised), and from the outcome fits alone.
    splits : array
        Each split's estimate. With repeats, this and `split_weights` hold each deal's in turn.
    noise : tuple of float
        The noise variances of the controls and of the treated.
    effect_variance : float
        The variance of the effect across rows.
    clip : float
        The clipping used, or 0.
    lam, clipped, split_weights, propensities, fold
        As in `AIPWWeights`. `clipped`, `propensities` and `fold` are the first deal's.

    Examples
    --------
    >>> import numpy as np
    >>> from rmt.estimators import fit_aipw
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(300, 2))
    >>> treated = rng.logistic(size=300) < X[:, 0]
    >>> y = X[:, 0] + 2 * treated + rng.normal(size=300)
    >>> fit = fit_aipw(X, treated, y)
    >>> np.allclose(fit.split_weights @ y, fit.splits)
    True
    """

    constant: Estimate
    robust: Estimate
    classical: Estimate
    ipw: float
    regression: float
    splits: Floats
    noise: tuple[float, float]
    effect_variance: float
    clip: float

    # Arrays have no one answer to ==, and `Estimate`'s would ignore them.
    __eq__, __hash__ = object.__eq__, object.__hash__


@aligned
def fit_aipw(
    X: RealArray,
    treatment: RealArray,
    outcome: RealArray,
    lam: LogisticPenalty = 0,
    *,
    folds: int = 3,
    intercept: bool = True,
    clip: float | None = None,
    seed: int | None = 0,
    repeats: int = 1,
    standardise: bool = False,
    level: float = 0.95,
) -> AIPWFit:
    """The average effect of a 0/1 treatment, from logistic propensities and linear outcomes.

    This is cross-fit augmented inverse probability weighting. Each arm of each fold needs P + 2
    rows.

    Parameters
    ----------
    X : array of shape (N, P)
        The covariates.
    treatment : array of length N
        Of 0 and 1.
    outcome : array of length N
        Y.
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
    repeats : int
        Deal the folds this many times, and average the estimates. The first deal chooses λ.
    level : float
        Of the interval.

    Returns
    -------
    AIPWFit

    Raises
    ------
    OverlapError
        If too many rows have none like them in the other arm.
    SeparationError
        If `lam` is 0 and a fold has no MLE.

    Examples
    --------
    >>> import numpy as np
    >>> from rmt.estimators import fit_aipw
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(300, 2))
    >>> treated = rng.logistic(size=300) < X[:, 0]
    >>> y = X[:, 0] + 2 * treated + rng.normal(size=300)
    >>> fit = fit_aipw(X, treated, y)
    >>> fit.low < 2 < fit.high
    True
    """
    X, folds = checked_matrix(X, MAX_COLUMNS), checked_folds(folds)
    (penalty,), clip, level = checked_penalties([lam]), checked_clip(clip), checked_level(level)
    repeats = whole_number("repeats", repeats, least=1, most=MAX_REPEATS)
    require_size("(repeats − 1) × rows", (repeats - 1) * len(X), MAX_REPEATED_ROWS)
    outcome = checked_data("outcome", outcome, 1, len(X))
    is_treated = checked_treatment(treatment, len(X))
    rounds: list[Round] = []
    for fold in dealt_folds(is_treated, folds, seed, repeats):
        crossed = CrossFit(X, is_treated, fold, folds, intercept, standardise)
        # The first deal chooses the penalty, and judges overlap, which belongs to the data.
        penalty, logits = crossed.logits(penalty)
        if not rounds:
            require_overlap(crossed, logits)
        rounds.append(cross_fit(crossed, outcome, penalty, logits, clip))
    return pooled(rounds, is_treated, outcome, clip, level)


class Round(NamedTuple):
    """What one deal of the folds gives, with rows in the caller's order.

    A row's `effects` and `residuals` come from the other folds' outcome fits.
    """

    weights: AIPWWeights
    scores: Floats
    effects: Floats
    residuals: Floats
    row_noise: Floats
    noise: Floats
    effect_variance: float
    ipw: float
    regression: float


def cross_fit(crossed: CrossFit, outcome: Floats, lam: float, logits: Floats, clip: float) -> Round:
    found, inverses = crossed.weights(lam, logits, clip)
    n, folds = len(outcome), len(crossed.rows)
    # Every split's weights sum to zero, so centring only saves digits.
    y, arm = (outcome - outcome.mean())[crossed.order], crossed.is_treated.astype(int)
    fitted, row_noise, noise = _outcome_fits(crossed, y)
    effects, residuals = fitted[:, 1] - fitted[:, 0], y - fitted[:, arm, np.arange(n)]

    held_out, ipw, regression = np.zeros((3, n)), [], []
    for inverse, (_, b, c) in zip(inverses, crossed.splits, strict=True):
        rows = crossed.rows[c]
        effect, residual = effects[b, rows], residuals[b, rows]
        held_out[:, rows] += effect + inverse[rows] * residual, effect, residual
        ipw.append(np.mean(inverse[rows] * outcome[crossed.order[rows]]))
        regression.append(effect.mean())

    # Different folds' slopes have independent errors, which leave their covariance unbiased.
    effect_variance = float(np.cov(effects)[np.triu_indices(folds, 1)].mean())
    scores, effect, residual = held_out[:, crossed.places] / (folds - 1)
    means = effect_variance, float(np.mean(ipw)), float(np.mean(regression))
    return Round(found, scores, effect, residual, row_noise[crossed.places], noise, *means)


def pooled(
    rounds: list[Round], is_treated: NDArray[np.bool_], outcome: Floats, clip: float, level: float
) -> AIPWFit:
    """The mean over the deals is again a weighted sum of outcomes, with the same variance rule."""

    def mean(name: str) -> Floats:
        return np.mean([getattr(one, name) for one in rounds], axis=0)

    def around(variance: float) -> Estimate:
        return Estimate.around(splits.mean(), np.sqrt(variance), found.lam, level=level)

    stacked = np.vstack([one.weights.split_weights for one in rounds])
    found, n = replace(rounds[0].weights, split_weights=stacked), len(outcome)
    splits, noise = stacked @ (outcome - outcome.mean()), mean("noise")
    effect_variance = max(float(mean("effect_variance")), 0.0)
    parts = np.array([noise[is_treated.astype(int)], mean("row_noise")]) * stacked.mean(axis=0) ** 2
    constant, robust = map(around, parts.sum(axis=1) + effect_variance / n)
    # Under constant noise, each robust part is the constant one times a χ² of one degree.
    is_heteroscedastic = (parts[1] - parts[0]).sum() > _HETEROSCEDASTIC_Z * 2**0.5 * norm(parts[0])
    return AIPWFit(
        **(vars(found) | vars(robust if is_heteroscedastic else constant)),
        constant=constant,
        robust=robust,
        classical=around(mean("scores").var(ddof=1) / n),
        ipw=float(mean("ipw")),
        regression=float(mean("regression")),
        splits=splits,
        noise=(float(noise[0]), float(noise[1])),
        effect_variance=effect_variance,
        clip=clip,
    )


def clustered(fit: AIPWFit, found: Round, cluster: Codes, level: float) -> AIPWFit:
    """With an interval that allows any dependence within clusters, each of which is in one fold.

    No fit behind a held-out residual saw its cluster, so few clusters do not shrink the residuals.
    """
    weights = fit.split_weights.mean(axis=0)
    influence = weights * found.residuals + (found.effects - found.effects.mean()) / len(weights)
    se = max(norm(np.bincount(cluster, influence)), fit.se)
    # Satterthwaite's count of the clusters that carry the variance, less one for each arm's mean.
    shares = np.bincount(cluster, abs(weights)) ** 2
    degrees = max(shares.sum() ** 2 / (shares @ shares) - 2, 2)
    interval = Estimate.around(fit.estimate, se, fit.lam, level=level, degrees=degrees)
    return replace(fit, **vars(interval))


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
