"""Least squares and the recommended estimate, on arrays."""

from collections.abc import Mapping
from typing import Any

from numpy.typing import ArrayLike

from rmt._common.types import RealArray
from rmt.errors import InputError
from rmt.estimators.direct.effects import RobustEffects
from rmt.estimators.direct.result import DirectFit
from rmt.estimators.inputs import aligned
from rmt.estimators.results import Estimate


@aligned
def fit_direct(
    X: RealArray,
    treatment: RealArray,
    outcome: RealArray,
    *,
    cluster: ArrayLike | None = None,
    weights: RealArray | None = None,
    controls: RealArray | None = None,
    fixed_effects: ArrayLike | Mapping[str, ArrayLike] | None = None,
    level: float = 0.95,
    standardise: bool = True,
) -> DirectFit:
    """The recommended estimate, with an interval that is robust to unequal variances.

    Up to a rank of N/2 it is least squares. Past that it is the direct prior, with strong columns
    and leading components left unpenalised. Products and hinges of the covariates are added if
    they move the estimate by more than its standard error.

    Parameters
    ----------
    X : array of shape (N, P)
        The covariates. An intercept is added.
    treatment, outcome : arrays of length N
        A and Y.
    cluster : labels of length N, optional
        Rows with the same label may be dependent.
    weights : array of length N, optional
        Sampling weights, whose scale is immaterial. Rows of weight 0 are left out.
    controls : array of shape (N, K), optional
        Numeric columns that are never penalised.
    fixed_effects : labels of shape (N,) or (N, K), or a dict of them, optional
        Categorical controls, which are absorbed.
    level : float
        Of the interval.
    standardise : bool
        Scale the columns to unit variance, and drop constant and repeated ones.

    Returns
    -------
    DirectFit
        Under the prior, the posterior's median and central interval, and `se` is the 95%
        interval's half-width over 1.96. Trust the interval only if `is_exposed` is false.

    Examples
    --------
    >>> import numpy as np
    >>> from rmt.estimators import fit_direct
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(200, 20))
    >>> treatment = X[:, 0] + rng.normal(size=200)
    >>> fit = fit_direct(X, treatment, 2 * treatment + X[:, 0] + rng.normal(size=200))
    >>> fit.low < 2 < fit.high
    True
    """
    options = cluster, weights, controls, fixed_effects, level, standardise
    return _effects(X, treatment, outcome, *options).direct()


@aligned
def fit_least_squares(
    X: RealArray,
    treatment: RealArray,
    outcome: RealArray,
    *,
    cluster: ArrayLike | None = None,
    weights: RealArray | None = None,
    controls: RealArray | None = None,
    fixed_effects: ArrayLike | Mapping[str, ArrayLike] | None = None,
    level: float = 0.95,
    standardise: bool = True,
) -> Estimate:
    """Least squares with an intercept, and an interval that is robust to unequal variances.

    Parameters
    ----------
    X : array of shape (N, P)
        The covariates, with fewer independent columns than N − 2.
    treatment, outcome : arrays of length N
        A and Y.
    cluster, weights, controls, fixed_effects : array, optional
        As in `fit_direct`.
    level : float
        Of the interval.
    standardise : bool
        As in `fit_direct`.

    Returns
    -------
    Estimate
        `se` is HC2's, or where it is larger, HC3's less its bias under equal variances. The t
        interval has a lower bound on Bell and McCaffrey's degrees of freedom.

    Examples
    --------
    >>> from rmt.estimators import fit_least_squares
    >>> X, treatment = [[1], [2], [3], [1], [2], [3]], [0, 0, 0, 1, 1, 1]
    >>> round(fit_least_squares(X, treatment, [1, 2, 4, 3, 5, 5]).estimate, 6)
    2.0
    """
    options = cluster, weights, controls, fixed_effects, level, standardise
    return _effects(X, treatment, outcome, *options).ols()


def _effects(X: Any, treatment: RealArray, outcome: RealArray, *options: Any) -> RobustEffects:
    if outcome is None:
        raise InputError("outcome must be a list of numbers, not None")
    cluster, weights, controls, fixed_effects, level, standardise = options
    return RobustEffects(
        X,
        treatment,
        outcome,
        cluster=cluster,
        weights=weights,
        controls=controls,
        fixed_effects=fixed_effects,
        level=level,
        standardise=standardise,
        covariate_names=getattr(X, "columns", None),
        control_names=getattr(controls, "columns", None),
    )
