"""The audit's cross-fit AIPW estimate, on folds that no reordering or change of units alters."""

import numpy as np
from numpy.typing import NDArray

from rmt._common.checks import Floats, require_size
from rmt.auditing.tables.sample import Observations
from rmt.errors import AccuracyError, InputError
from rmt.estimators.aipw.cross_fitting import CrossFit
from rmt.estimators.aipw.fit import AIPWFit, clustered, cross_fit, pooled
from rmt.estimators.aipw.folds import Codes, dealt_folds
from rmt.estimators.aipw.overlap import outside_span, require_overlap
from rmt.estimators.linalg import MAX_COLUMNS
from rmt.estimators.logistic.fit import SeparationError
from rmt.estimators.scaling import Scaling

CLIP = 0.01
_FOLDS, _SPARE_ROWS, _MIN_CLUSTERS = 3, 10, 6
_MAX_UNSEEN = 0.05
# The last step of a propensity fit. Further ones move the estimate by a speck of its error.
_LOGIT_TOLERANCE = 1e-2
_TIE = 1e-10


def weighted_estimate(
    sample: Observations,
    outcome: Floats,
    dropped: list[int],
    seed: int,
    level: float = 0.95,
    terms: Floats | None = None,
    scaling: Scaling | None = None,
) -> AIPWFit:
    """For one unit of a two-valued treatment. The seed deals the sorted rows into folds.

    `terms` are further columns, for the propensities and the outcomes alike. `scaling` is that
    of the sample's covariates, where it is known.
    """
    if sample.weights is not None and np.ptp(sample.weights):
        raise InputError("it takes no sampling weights, and would describe the sample alone")
    is_treated = sample.treatment == sample.treatment.max()
    further = 0 if terms is None else terms.shape[1]
    X, unpenalised = _covariates(sample, dropped, is_treated, further)
    scaling = scaling if scaling and X is sample.X else Scaling.of(X)
    order = _canonical_order(X, scaling, is_treated, outcome)
    cluster = None if sample.cluster is None else _clusters(sample.cluster, is_treated, order)
    fold = np.empty(len(X), np.intp)
    (fold[order],) = dealt_folds(is_treated[order], _FOLDS, seed, cluster=cluster)
    _require_filled(sample, 2 * fold + is_treated, X.shape[1] + further)
    # A rare arm's ordinary propensities must not be clipped.
    clip = min(CLIP, float(min(is_treated.mean(), 1 - is_treated.mean())) / 10)
    per_unit = outcome / np.ptp(sample.treatment)
    try:
        crossed = CrossFit(
            X, is_treated, fold, _FOLDS, True, True, unpenalised, order, scaling, terms
        )
    except SeparationError as error:
        raise InputError("the controls separate the arms in one fold") from error
    if cluster is not None:
        _require_shared_covariates(crossed)
    try:
        lam, logits = crossed.logits(None, _LOGIT_TOLERANCE)
        if further:
            # Terms make the held-out propensities noisy, which can hide a lack of overlap.
            require_overlap(*crossed.leading(X.shape[1], lam, _LOGIT_TOLERANCE))
    except AccuracyError as error:
        raise InputError("the covariates all but separate the arms in one fold") from error
    require_overlap(crossed, logits)
    found = cross_fit(crossed, per_unit, lam, logits, clip)
    fit = pooled([found], is_treated, per_unit, clip, level)
    return fit if sample.cluster is None else clustered(fit, found, sample.cluster, level)


def _covariates(
    sample: Observations, dropped: list[int], is_treated: NDArray[np.bool_], further: int
) -> tuple[Floats, int]:
    """The controls and the fixed effects' indicators come first. Also returns their number.

    The arms must be large enough for `further` columns too.
    """
    controls = [] if sample.controls is None else [sample.controls]
    levels = [(codes, int(codes.max()) + 1) for codes in sample.fixed_effects.values()]
    unpenalised = sum(part.shape[1] for part in controls) + sum(count for _, count in levels)
    if sample.X.shape[1] == len(dropped):
        raise InputError("it needs a covariate besides the controls")
    p = unpenalised + sample.X.shape[1] - len(dropped) + further
    least, smaller = _FOLDS * (p + _SPARE_ROWS), min(is_treated.sum(), (~is_treated).sum())
    if smaller < least:
        raise InputError(
            f"with this many covariates it needs {least:,} rows in each arm, and the smaller arm "
            f"has {smaller:,}"
        )
    require_size("the number of covariates", p, MAX_COLUMNS)
    X = np.delete(sample.X, dropped, axis=1) if dropped else sample.X
    indicators = [codes[:, None] == np.arange(count) for codes, count in levels]
    parts = [*controls, *indicators, X]
    return np.hstack(parts) if len(parts) > 1 else X, unpenalised


def _clusters(cluster: Codes, is_treated: NDArray[np.bool_], order: Codes) -> Codes:
    """Those of the sorted rows, numbered as they first occur."""
    fewer = min(len(np.unique(cluster[arm])) for arm in (is_treated, ~is_treated))
    if fewer < _MIN_CLUSTERS:
        raise InputError(
            f"its folds hold whole clusters, so it needs {_MIN_CLUSTERS} clusters in each arm, "
            f"and one arm has {fewer}"
        )
    _, firsts, codes = np.unique(cluster[order], return_index=True, return_inverse=True)
    return np.argsort(np.argsort(firsts))[codes]


def _require_shared_covariates(crossed: CrossFit) -> None:
    """Models fitted on other clusters cannot adjust for a cluster's own indicator."""
    unseen = 0
    for k, rows in enumerate(crossed.rows):
        others = [arm for j, pair in enumerate(crossed.arms) if j != k for arm in pair]
        unseen += int(outside_span(crossed.Z[rows], others).sum())
    if unseen > _MAX_UNSEEN * len(crossed.Z):
        raise InputError(
            "its folds hold whole clusters, so it cannot adjust for covariates that tell the "
            "clusters apart, as their indicators do"
        )


def _require_filled(sample: Observations, cells: Codes, p: int) -> None:
    """Each arm of each fold must fit the outcome on its own."""
    count = 2 * _FOLDS
    if (least := np.bincount(cells, minlength=count).min()) < p + _SPARE_ROWS:
        raise InputError(
            f"its folds hold whole clusters, which leaves {least:,} rows in one arm of one fold, "
            f"where it needs {p + _SPARE_ROWS:,}"
        )
    for name, codes in sample.fixed_effects.items():
        if len(np.unique(count * codes + cells)) < count * (codes.max() + 1):
            raise InputError(
                f"it fits each arm of each fold apart, and some lack a level of {name}"
            )


def _canonical_order(
    X: Floats, scaling: Scaling, is_treated: NDArray[np.bool_], y: Floats
) -> NDArray[np.intp]:
    """Sorts by a function of the inner products of X's standardised rows.

    The outcome only orders rows that are otherwise alike. Whatever the order, a uniform shuffle
    of it gives folds that are independent of the data.
    """
    n, p = X.shape
    key = scaling.row_squares(X) / p
    arm = _oriented(is_treated.astype(float), key)
    if arm is not None:
        key += 0.3 * arm
    # Only rows that their lengths leave tied need their inner products with each other.
    groups = _ranks(key)
    is_tied = np.bincount(groups)[groups] > 1
    if is_tied.any():
        tied = scaling.design(X if is_tied.all() else X[is_tied]).columns
        for _ in range(2):
            pull = tied @ (np.cos(1 + key[is_tied]) @ tied)
            key[is_tied] += pull / max(pull.std(), n**0.5)
        groups = _ranks(key)
    if groups.max() == n - 1:
        return np.argsort(groups)
    outcome = _oriented(y, key)
    outcome = y if outcome is None else outcome
    if arm is None:
        arm = _oriented(is_treated.astype(float), outcome)
    return np.lexsort((outcome, is_treated if arm is None else arm, groups))


def _ranks(key: Floats) -> Codes:
    """Values within rounding error of each other share a rank."""
    order, ranks = np.argsort(key), np.empty(len(key), np.intp)
    ranks[order] = np.append(0, np.cumsum(np.diff(key[order]) > _TIE))
    return ranks


def _oriented(values: Floats, guide: Floats) -> Floats | None:
    """Standardised, with a sign that is the same for −values. None if symmetry leaves it open."""
    values = (values - values.mean()) / values.std()
    for moment in (np.mean(values**2 * values), np.mean(values * guide)):
        if abs(moment) > 1e-8:
            return values * np.sign(moment)
    return None
