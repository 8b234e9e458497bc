"""The fits of a treatment effect on arrays (Linero, sections 2.1 and 4.1)."""

from dataclasses import replace
from typing import Literal

import numpy as np

from rmt._common.checks import Floats, flag, one_of
from rmt._common.types import Estimator, RealArray, Reals
from rmt._common.variants import DEBIASED, NAIVE, ORACLE, ZPRIOR, Target, Variant, variant_named
from rmt.errors import InputError
from rmt.estimators.inputs import aligned, checked_data, checked_matrix, checked_phi
from rmt.estimators.results import checked_level
from rmt.estimators.ridge.basis import Basis
from rmt.estimators.ridge.covariates import Covariates
from rmt.estimators.ridge.effects import Effects
from rmt.estimators.ridge.given_penalty import Fit, fit_by_cholesky, fit_path
from rmt.estimators.ridge.penalties import Penalties, one_penalty
from rmt.estimators.ridge.rotation import Rotated, rotate

Noise = Literal["ridge", "direct"]


class Adjustment:
    """Covariates and a treatment, for any number of outcomes and fits from one decomposition.

    Parameters
    ----------
    X : array of shape (N, P)
        The covariates.
    treatment : array of length N
        A.
    intercept : bool
        Add an unpenalised intercept.
    standardise : bool
        Scale the columns to unit variance, and drop constant and repeated ones.

    Examples
    --------
    >>> from rmt.estimators import Adjustment
    >>> X, treatment, outcome = [[1, 0], [0, 1], [1, 1], [2, 1]], [1, 0, 1, 0], [3, 1, 4, 2]
    >>> shared = Adjustment(X, treatment, intercept=False)
    >>> [shared.fit(name, outcome, [0.5, 1]).estimate.shape for name in ("naive", "zprior")]
    [(2,), (2,)]
    """

    @aligned
    def __init__(
        self,
        X: RealArray,
        treatment: RealArray,
        *,
        intercept: bool = True,
        standardise: bool = False,
    ) -> None:
        self._X = checked_matrix(X)
        Z = Covariates(self._X, intercept, standardise)
        self._treatment, self._basis = _checked_treatment(Z, treatment), Basis(Z)

    def fit(
        self,
        estimator: Estimator,
        outcome: RealArray,
        lam: Reals,
        *,
        lam_treatment: Reals | None = None,
        phi: RealArray | None = None,
    ) -> Fit:
        """One estimator's ridge fit of an outcome.

        Parameters
        ----------
        estimator : {"naive", "zprior", "debiased", "oracle", "debiased_oracle"}
            Their unpenalised columns are A; A and Â; A − Â; A and Xφ; and A − Xφ.
        outcome : array of length N
            Y.
        lam : float or list
            The fit adds Nλ‖β‖² to the squared error, so scikit-learn's `alpha` is Nλ. From 0 to
            infinity.
        lam_treatment : float or list, optional
            The penalty of Â, the ridge fit of the treatment. It defaults to `lam`.
        phi : array of length P, optional
            The treatment's true coefficients, which the two oracles need.

        Returns
        -------
        Fit
            Of floats for one penalty, and of arrays for a list. The interval ignores the bias.

        Examples
        --------
        >>> from rmt.estimators import Adjustment
        >>> X, treatment, outcome = [[1, 0], [0, 1], [1, 1], [2, 1]], [1, 0, 1, 0], [3, 1, 4, 2]
        >>> round(Adjustment(X, treatment, intercept=False).fit("naive", outcome, 0.5).estimate, 4)
        2.7391
        """
        variant, penalties = variant_named(estimator), Penalties.checked(lam, lam_treatment)
        outcome = checked_data("outcome", outcome, 1, len(self._X))
        data = _rotated(self._basis, self._treatment, outcome, _signal(variant, self._X, phi))
        fit = fit_path(variant, data, penalties)
        return fit if np.asarray(lam).ndim else fit.first()


@aligned
def fit_naive(
    X: RealArray,
    treatment: RealArray,
    outcome: RealArray,
    lam: Reals | None = None,
    *,
    intercept: bool = True,
    standardise: bool = False,
    noise: Noise = "ridge",
    level: float = 0.95,
) -> Fit:
    """The γ that minimises ‖Y − γA − Xβ‖² + Nλ‖β‖² (Linero, section 2.1).

    Parameters
    ----------
    X : array of shape (N, P)
        The covariates.
    treatment, outcome : arrays of length N
        A and Y.
    lam : float or list, optional
        λ, from 0 to infinity; scikit-learn's `alpha` is Nλ. Without it, restricted maximum
        likelihood chooses it, which needs the intercept.
    intercept : bool
        Add an unpenalised intercept.
    standardise : bool
        Scale the columns to unit variance, and drop constant and repeated ones.
    noise : {"ridge", "direct"}
        At a given penalty, `se` takes its noise variance from the ridge model's own residuals,
        or from the direct prior, as the audit does. "direct" needs the intercept and one penalty.
    level : float
        Of the interval.

    Returns
    -------
    Fit
        Of floats for one penalty, and of arrays for a list. The interval ignores the bias.

    Examples
    --------
    >>> from rmt.estimators import fit_naive
    >>> X, treatment, outcome = [[1, 0], [0, 1], [1, 1], [2, 1]], [1, 0, 1, 0], [3, 1, 4, 2]
    >>> round(fit_naive(X, treatment, outcome, lam=0.5, intercept=False).estimate, 4)
    2.7391
    """
    if _needs_effects(lam, noise, intercept):
        return _effects(X, treatment, outcome, standardise, lam, level).ridge(NAIVE)
    return _fit(NAIVE, X, treatment, outcome, lam, intercept, standardise, level)


@aligned
def fit_zprior(
    X: RealArray,
    treatment: RealArray,
    outcome: RealArray,
    lam: Reals | None = None,
    *,
    lam_treatment: Reals | None = None,
    phi: RealArray | None = None,
    intercept: bool = True,
    standardise: bool = False,
    noise: Noise = "ridge",
    level: float = 0.95,
) -> Fit:
    """The γ that minimises ‖Y − γA − ωÂ − Xβ‖² + Nλ‖β‖², where Â is the clever covariate.

    Parameters
    ----------
    X : array of shape (N, P)
        The covariates.
    treatment, outcome : arrays of length N
        A and Y.
    lam : float or list, optional
        λ, from 0 to infinity; scikit-learn's `alpha` is Nλ. Without it, restricted maximum
        likelihood chooses it, which needs the intercept.
    lam_treatment : float or list, optional
        The penalty of Â, the ridge fit of the treatment. It defaults to `lam`.
    phi : array of length P, optional
        Take Xφ for Â, which gives the oracle. Like `lam_treatment`, it needs `lam` and
        `noise="ridge"`.
    intercept : bool
        Add an unpenalised intercept.
    standardise : bool
        Scale the columns to unit variance, and drop constant and repeated ones.
    noise : {"ridge", "direct"}
        At a given penalty, `se` takes its noise variance from the ridge model's own residuals,
        or from the direct prior, as the audit does. "direct" needs the intercept and one penalty.
    level : float
        Of the interval.

    Returns
    -------
    Fit
        Of floats for one penalty, and of arrays for a list. The interval ignores the bias.

    Examples
    --------
    >>> from rmt.estimators import fit_zprior
    >>> X, treatment, outcome = [[1, 0], [0, 1], [1, 1], [2, 1]], [1, 0, 1, 0], [3, 1, 4, 2]
    >>> fit_zprior(X, treatment, outcome, lam=[0.1, 1, 10]).estimate.shape
    (3,)
    """
    if phi is not None and lam_treatment is not None:
        raise InputError("pass phi or lam_treatment, not both: a given phi is not fitted")
    if _needs_effects(lam, noise, intercept, lam_treatment, phi):
        return _effects(X, treatment, outcome, standardise, lam, level).ridge(ZPRIOR)
    variant = ZPRIOR if phi is None else ORACLE
    return _fit(
        variant, X, treatment, outcome, lam, intercept, standardise, level, lam_treatment, phi
    )


@aligned
def fit_debiased(
    X: RealArray,
    treatment: RealArray,
    outcome: RealArray,
    lam: Reals,
    *,
    lam_treatment: Reals | None = None,
    intercept: bool = True,
    standardise: bool = False,
    level: float = 0.95,
) -> Fit:
    """The γ that minimises ‖Y − γ(A − Â) − Xβ‖² + Nλ‖β‖², which fixes the Z-prior's ω at −γ.

    Parameters
    ----------
    X : array of shape (N, P)
        The covariates.
    treatment, outcome : arrays of length N
        A and Y.
    lam : float or list
        The fit adds Nλ‖β‖² to the squared error, so scikit-learn's `alpha` is Nλ. From 0 to
        infinity.
    lam_treatment : float or list, optional
        The penalty of Â, the ridge fit of the treatment. It defaults to `lam`.
    intercept : bool
        Add an unpenalised intercept.
    standardise : bool
        Scale the columns to unit variance, and drop constant and repeated ones.
    level : float
        Of the interval.

    Returns
    -------
    Fit
        Of floats for one penalty, and of arrays for a list. The interval ignores the bias.

    Examples
    --------
    >>> from rmt.estimators import fit_debiased
    >>> X, treatment, outcome = [[1, 0], [0, 1], [1, 1], [2, 1]], [1, 0, 1, 0], [3, 1, 4, 2]
    >>> fit_debiased(X, treatment, outcome, lam=[0.1, 1]).estimate.shape
    (2,)
    """
    return _fit(DEBIASED, X, treatment, outcome, lam, intercept, standardise, level, lam_treatment)


def _needs_effects(lam: object, noise: Noise, intercept: bool, *first_stage: object) -> bool:
    if one_of("noise", noise, ("ridge", "direct")) == "ridge" and lam is not None:
        return False
    if not flag("intercept", intercept) or any(given is not None for given in first_stage):
        raise InputError(
            'with intercept=False, phi or lam_treatment, give lam and leave noise at "ridge"'
        )
    return True


def _effects(
    X: RealArray,
    treatment: RealArray,
    outcome: RealArray,
    standardise: bool,
    lam: Reals | None,
    level: float,
) -> Effects:
    X, level = checked_matrix(X), checked_level(level)
    treatment = checked_data("treatment", treatment, 1, len(X))
    outcome, penalty = checked_data("outcome", outcome, 1, len(X)), one_penalty(len(X), lam)
    return Effects(rotate(X, treatment, outcome, standardise).data, penalty, level, X.shape[1])


def _fit(
    variant: Variant,
    X: RealArray,
    treatment: RealArray,
    outcome: RealArray,
    lam: Reals | None,
    intercept: bool,
    standardise: bool,
    level: float,
    lam_treatment: Reals | None = None,
    phi: RealArray | None = None,
) -> Fit:
    X, penalties = checked_matrix(X), Penalties.checked(lam, lam_treatment)
    Z = Covariates(X, intercept, standardise)
    vectors = _checked_treatment(Z, treatment), checked_data("outcome", outcome, 1, Z.n)
    signal, level, fit = _signal(variant, X, phi), checked_level(level), None
    if len(penalties) == 1:
        fit = fit_by_cholesky(variant, Z, *vectors, signal, penalties, level)
    fit = fit or fit_path(variant, _rotated(Basis(Z), *vectors, signal), penalties, level)
    return fit if np.shape(lam) else fit.first()  # type: ignore[arg-type]


def _checked_treatment(Z: Covariates, treatment: RealArray) -> Floats:
    treatment = checked_data("treatment", treatment, 1, Z.n)
    if Z.is_rounding_error(Z.centred(treatment), treatment):
        raise InputError("treatment does not vary, so its effect is not identified")
    return treatment


def _signal(variant: Variant, X: Floats, phi: RealArray | None) -> Floats | None:
    return X @ checked_phi(phi, X) if variant.target is Target.TRUE_RESIDUAL else None


def _rotated(basis: Basis, treatment: Floats, outcome: Floats, signal: Floats | None) -> Rotated:
    data = Rotated.on(basis, treatment, outcome)
    if signal is None:
        return data
    inside, _ = basis.split(basis.covariates.centred(signal))
    return replace(data, signal=np.append(inside, np.zeros(len(data.eigenvalues) - len(inside))))
