"""The audit's cross-fit AIPW estimate, on folds that no reordering or change of units alters."""

import numpy as np
from numpy.typing import NDArray

from rmt._common.checks import Floats
from rmt.auditing.tables.sample import Observations
from rmt.errors import InputError
from rmt.estimators.aipw.fit import AIPWFit, fit_aipw
from rmt.estimators.scaling import standardised

CLIP = 0.01
_TIE = 1e-10


def weighted_estimate(
    sample: Observations, outcome: Floats, dropped: list[int], seed: int
) -> AIPWFit:
    """For one unit of a two-valued treatment. The seed deals the sorted rows into folds."""
    is_treated = sample.treatment == sample.treatment.max()
    p = sample.X.shape[1] - len(dropped)
    # A third of an arm must fit least squares, with room for an uneven deal.
    least, smaller = 4 * (p + 10), min(is_treated.sum(), (~is_treated).sum())
    if smaller < least:
        raise InputError(
            f"with this many covariates it needs {least:,} rows in each arm, and the smaller arm "
            f"has {smaller:,}"
        )
    X = np.delete(sample.X, dropped, axis=1) if dropped else sample.X
    X = standardised(X).columns
    order = _canonical_order(X, is_treated, outcome)
    per_unit = outcome[order] / np.ptp(sample.treatment)
    return fit_aipw(X[order], is_treated[order], per_unit, "loo", clip=CLIP, seed=seed)


def _canonical_order(X: Floats, is_treated: NDArray[np.bool_], y: Floats) -> NDArray[np.intp]:
    """Sorts by a function of the inner products of X's standardised rows.

    The outcome only orders rows that are otherwise alike. Whatever the order, a uniform shuffle
    of it gives folds that are independent of the data.
    """
    n, p = X.shape
    key = np.einsum("ij,ij->i", X, X) / p
    arm = _oriented(is_treated.astype(float), key)
    if arm is not None:
        key += 0.3 * arm
    for _ in range(2):
        pull = X @ (np.cos(1 + key) @ X)
        key += pull / max(pull.std(), n**0.5)
    order = np.argsort(key)
    groups = np.empty(n, int)
    groups[order] = np.append(0, np.cumsum(np.diff(key[order]) > _TIE))
    outcome = _oriented(y, key)
    outcome = y if outcome is None else outcome
    if arm is None:
        arm = _oriented(is_treated.astype(float), outcome)
    return np.lexsort((outcome, is_treated if arm is None else arm, groups))


def _oriented(values: Floats, guide: Floats) -> Floats | None:
    """Standardised, with a sign that is the same for −values. None if symmetry leaves it open."""
    values = (values - values.mean()) / values.std()
    for moment in (np.mean(values**3), np.mean(values * guide)):
        if abs(moment) > 1e-8:
            return values * np.sign(moment)
    return None
