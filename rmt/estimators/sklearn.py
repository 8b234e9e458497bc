"""The fits as scikit-learn estimators. That package is imported only when it calls on them."""

from dataclasses import dataclass, fields
from typing import Any, ClassVar, Self

import numpy as np

from rmt._common.checks import Floats, one_of
from rmt._common.types import RealArray
from rmt.errors import InputError
from rmt.estimators.aipw.fit import fit_aipw
from rmt.estimators.direct.fits import fit_direct, fit_least_squares
from rmt.estimators.inputs import aligned, checked_data, checked_matrix
from rmt.estimators.logistic.fit import LogisticPenalty
from rmt.estimators.ridge.coefficients import ridge_coefficients
from rmt.estimators.ridge.fits import Noise, fit_naive, fit_zprior
from rmt.estimators.ridge.likelihood import likelihood_penalty
from rmt.estimators.ridge.penalties import one_penalty
from rmt.estimators.scaling import standardised


@dataclass(eq=False)
class _Estimator:
    """A subclass names its `_function`, and its fields are that function's options."""

    _function: ClassVar[Any]
    _by_row: ClassVar[tuple[str, ...]] = ()

    @aligned
    def fit(
        self,
        X: RealArray,
        y: RealArray,
        *misplaced: Any,
        treatment: RealArray | None = None,
        **by_row: Any,
    ) -> Self:
        """Estimate the effect, and set `effect_`, `se_`, `interval_`, `lam_` and `result_`.

        Parameters
        ----------
        X : array of shape (N, P)
            The covariates.
        y : array of length N
            The outcome.
        *misplaced
            Refused, so that the treatment and the outcome cannot be swapped.
        treatment : array of length N
            Required, and by name.
        **by_row
            `cluster`, `weights`, `controls` and `fixed_effects`, as in `fit_direct`. Only
            `LeastSquares` and `DirectPrior` take them.

        Returns
        -------
        self

        Examples
        --------
        >>> import rmt
        >>> data = rmt.simulation.draw_data(rmt.MarchenkoPastur(0.1), n=200, eta=0.5)
        >>> model = rmt.estimators.NaiveRidge().fit(data.X, data.outcome, treatment=data.treatment)
        >>> round(model.effect_)
        1
        """
        if unknown := set(by_row) - set(self._by_row):
            raise InputError(f"{type(self).__name__}.fit takes no {min(unknown)}")
        if misplaced or treatment is None:
            raise InputError("pass the treatment by name: fit(X, y, treatment=...)")
        given, X, options = X, checked_matrix(X), self.get_params()
        y = checked_data("y", y, 1, len(X))
        if "alpha" in options:
            options["lam"] = one_penalty(len(X), options["lam"], options.pop("alpha"))
        # A frame's column names go into the robust fits' messages.
        covariates = given if self._by_row else X
        self.result_ = found = self._function(covariates, treatment, y, **options, **by_row)
        self.effect_, self.se_, self.lam_ = found.estimate, found.se, found.lam
        self.interval_, self.n_features_in_ = (found.low, found.high), X.shape[1]
        self._training = X, y, options["lam"] if isinstance(self, _Penalised) else None
        self._columns = _column_names(given)
        return self

    def predict(self, X: RealArray) -> Floats:
        """The outcome from the covariates alone, by ridge on the training data, which are kept.

        The penalty is the one given to a ridge estimator, and otherwise REML's. After a fit on
        a frame, another frame's columns are matched by name.

        Parameters
        ----------
        X : array of shape (M, P)
            The new rows.

        Returns
        -------
        array of length M

        Examples
        --------
        >>> import rmt
        >>> data = rmt.simulation.draw_data(rmt.MarchenkoPastur(0.1), n=200, eta=0.5)
        >>> model = rmt.estimators.NaiveRidge().fit(data.X, data.outcome, treatment=data.treatment)
        >>> model.predict(data.X[:3]).shape
        (3,)
        """
        if not hasattr(self, "result_"):
            raise InputError(f"this {type(self).__name__} is not fitted; call fit first")
        (seen, y, lam), names, X = self._training, _column_names(X), checked_data("X", X, 2)
        if names and self._columns and names != self._columns:
            X = X[:, _positions(self._columns, names)]
        if X.shape[1] != seen.shape[1]:
            raise InputError(f"X has {X.shape[1]} columns, but the fit had {seen.shape[1]}")
        # AIPW's option concerns its propensities alone.
        if isinstance(self, CrossFitAIPW) or getattr(self, "standardise", True):
            design = standardised(seen)
            seen, X = design.columns, (X - design.means) / design.scales
        if lam is None:
            lam = likelihood_penalty(seen, y, np.ones(len(y)), noise_variance=None)
        return y.mean() + (X - seen.mean(axis=0)) @ ridge_coefficients(seen, y, lam)

    @aligned
    def score(self, X: RealArray, y: RealArray, sample_weight: RealArray | None = None) -> float:
        """The R² of `predict`. It judges the prediction of the outcome, and not the effect.

        Parameters
        ----------
        X : array of shape (M, P)
            The rows to predict.
        y, sample_weight : arrays of length M
            Their outcomes and, if given, their weights.

        Returns
        -------
        float

        Examples
        --------
        >>> import rmt
        >>> data = rmt.simulation.draw_data(rmt.MarchenkoPastur(0.1), n=200, eta=0.5)
        >>> model = rmt.estimators.NaiveRidge().fit(data.X, data.outcome, treatment=data.treatment)
        >>> 0 < model.score(data.X, data.outcome) < 1
        True
        """
        from sklearn.metrics import r2_score

        return float(r2_score(y, self.predict(X), sample_weight=sample_weight))

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's arguments, by name.

        Parameters
        ----------
        deep : bool
            Has no effect, since no estimator is nested.

        Returns
        -------
        dict

        Examples
        --------
        >>> from rmt.estimators import NaiveRidge
        >>> NaiveRidge(lam=2).get_params()["lam"]
        2
        """
        return {entry.name: getattr(self, entry.name) for entry in fields(self)}

    def set_params(self, **parameters: Any) -> Self:
        """Change arguments of the constructor, for the next `fit`.

        Parameters
        ----------
        **parameters
            The new values, by name.

        Returns
        -------
        self

        Examples
        --------
        >>> from rmt.estimators import NaiveRidge
        >>> NaiveRidge().set_params(lam=2).lam
        2
        """
        for name, value in parameters.items():
            setattr(self, one_of("a parameter", name, self.get_params()), value)
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import RegressorTags, Tags, TargetTags

        return Tags("regressor", TargetTags(required=True), regressor_tags=RegressorTags())

    def get_metadata_routing(self) -> Any:
        """`fit` always asks for the treatment.

        Returns
        -------
        sklearn.utils.metadata_routing.MetadataRequest

        Examples
        --------
        >>> from rmt.estimators import NaiveRidge
        >>> NaiveRidge().get_metadata_routing().fit.requests["treatment"]
        True
        """
        from sklearn.utils.metadata_routing import MetadataRequest

        request = MetadataRequest(owner=type(self).__name__)
        request.fit.add_request(param="treatment", alias=True)
        for name in self._by_row:
            request.fit.add_request(param=name, alias=True)
        request.score.add_request(param="sample_weight", alias=None)
        return request


def _column_names(X: Any) -> list[Any]:
    return list(getattr(X, "columns", ()))


def _positions(fitted: list[Any], given: list[Any]) -> list[int]:
    places = {name: j for j, name in enumerate(given)}
    if odd := set(fitted) ^ set(given):
        name = min(odd, key=str)
        fault = "new" if name in places else "missing"
        raise InputError(f"X must have the columns of the fit, but {name!r} is {fault}")
    if not len(fitted) == len(given) == len(places):
        raise InputError("X repeats a column's name, so its columns must be in the fit's order")
    return [places[name] for name in fitted]


@dataclass(eq=False)
class _Robust(_Estimator):
    standardise: bool = True
    level: float = 0.95
    _by_row = ("cluster", "weights", "controls", "fixed_effects")


class LeastSquares(_Robust):
    """`fit_least_squares`: least squares, with an interval that is robust to unequal variances.

    Parameters
    ----------
    standardise : bool
        Scale the columns to unit variance, and drop constant and repeated ones.
    level : float
        Of the interval.

    Attributes
    ----------
    effect_, se_, interval_, lam_, result_
        Set by `fit`. `result_` is all that the function returns.

    Examples
    --------
    >>> from rmt.estimators import LeastSquares
    >>> X, treatment = [[1], [2], [3], [1], [2], [3]], [0, 0, 0, 1, 1, 1]
    >>> round(LeastSquares().fit(X, [1, 2, 4, 3, 5, 5], treatment=treatment).effect_, 6)
    2.0
    """

    _function = staticmethod(fit_least_squares)


class DirectPrior(_Robust):
    """`fit_direct`: the recommended estimate, by least squares or by the direct prior.

    Parameters
    ----------
    standardise : bool
        Scale the columns to unit variance, and drop constant and repeated ones.
    level : float
        Of the interval.

    Attributes
    ----------
    effect_, se_, interval_, lam_, result_
        Set by `fit`. `result_` is all that the function returns.

    Examples
    --------
    >>> from rmt.estimators import DirectPrior
    >>> X, treatment = [[1], [2], [3], [1], [2], [3]], [0, 0, 0, 1, 1, 1]
    >>> DirectPrior().fit(X, [1, 2, 4, 3, 5, 5], treatment=treatment).result_.method
    'least squares'
    """

    _function = staticmethod(fit_direct)


@dataclass(eq=False)
class _Penalised(_Estimator):
    lam: float | None = None
    alpha: float | None = None
    standardise: bool = True
    noise: Noise = "direct"
    level: float = 0.95


class NaiveRidge(_Penalised):
    """`fit_naive`: ridge regression with the treatment unpenalised, at the audit's defaults.

    Parameters
    ----------
    lam, alpha : float, optional
        The penalty λ, or scikit-learn's Nλ. Without either, restricted likelihood chooses it.
    standardise : bool
        As in the function, but with another default.
    noise : {"ridge", "direct"}
        As in the function, but with another default.
    level : float
        Of the interval.

    Attributes
    ----------
    effect_, se_, interval_, lam_, result_
        Set by `fit`. `result_` is all that the function returns.

    Examples
    --------
    >>> import numpy as np
    >>> from rmt.estimators import NaiveRidge
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(300, 2))
    >>> treated = rng.logistic(size=300) < X[:, 0]
    >>> y = X[:, 0] + 2 * treated + rng.normal(size=300)
    >>> NaiveRidge(alpha=150).fit(X, y, treatment=treated).lam_
    0.5
    """

    _function = staticmethod(fit_naive)


class ZPrior(_Penalised):
    """`fit_zprior`: `NaiveRidge` with the fitted treatment as one more unpenalised covariate.

    Parameters
    ----------
    lam, alpha : float, optional
        The penalty λ, or scikit-learn's Nλ. Without either, restricted likelihood chooses it.
    standardise : bool
        As in the function, but with another default.
    noise : {"ridge", "direct"}
        As in the function, but with another default.
    level : float
        Of the interval.

    Attributes
    ----------
    effect_, se_, interval_, lam_, result_
        Set by `fit`. `result_` is all that the function returns.

    Examples
    --------
    >>> import numpy as np
    >>> from rmt.estimators import ZPrior
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(300, 2))
    >>> treated = rng.logistic(size=300) < X[:, 0]
    >>> y = X[:, 0] + 2 * treated + rng.normal(size=300)
    >>> round(ZPrior(lam=1).fit(X, y, treatment=treated).effect_)
    2
    """

    _function = staticmethod(fit_zprior)


@dataclass(eq=False)
class CrossFitAIPW(_Estimator):
    """`fit_aipw`: the average effect of a 0/1 treatment, by cross-fit AIPW.

    Parameters
    ----------
    lam : float or "loo"
        As in `fit_aipw`.
    folds, repeats : int
        As in `fit_aipw`.
    intercept, standardise : bool
        As in `fit_aipw`.
    clip : float, optional
        As in `fit_aipw`.
    seed : int or None
        As in `fit_aipw`.
    level : float
        Of the interval.

    Attributes
    ----------
    effect_, se_, interval_, lam_, result_
        Set by `fit`. `result_` is all that the function returns.

    Examples
    --------
    >>> import numpy as np
    >>> from rmt.estimators import CrossFitAIPW
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(300, 2))
    >>> treated = rng.logistic(size=300) < X[:, 0]
    >>> y = X[:, 0] + 2 * treated + rng.normal(size=300)
    >>> round(CrossFitAIPW().fit(X, y, treatment=treated).effect_)
    2
    """

    lam: LogisticPenalty = 0
    folds: int = 3
    intercept: bool = True
    clip: float | None = None
    seed: int | None = 0
    repeats: int = 1
    standardise: bool = False
    level: float = 0.95
    _function = staticmethod(fit_aipw)
