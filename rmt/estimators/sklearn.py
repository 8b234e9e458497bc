"""The audit's estimators, with scikit-learn's conventions."""

from dataclasses import asdict, dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from rmt._common.checks import one_of
from rmt.estimators.aipw.fit import AIPWFit, fit_aipw
from rmt.estimators.inputs import aligned, checked_data, checked_matrix
from rmt.estimators.results import Estimate
from rmt.estimators.ridge.effects import Effects
from rmt.estimators.ridge.penalties import one_penalty
from rmt.estimators.ridge.rotation import rotate


@dataclass(eq=False)
class _Estimator:
    _method: ClassVar[str]

    @aligned
    def fit(self, X: ArrayLike, y: ArrayLike, treatment: ArrayLike) -> Self:
        """Centre and standardise X, then set `effect_`, `se_`, `interval_` and `lam_`."""
        X = checked_matrix(X)
        pair = checked_data("treatment", treatment, 1, len(X)), checked_data("y", y, 1, len(X))
        lam = one_penalty(len(X), **self.get_params())
        found = getattr(Effects(rotate(X, *pair).data, lam), self._method)()
        return self._fitted(found, X.shape[1])

    def _fitted(self, found: Estimate | AIPWFit, columns: int) -> Self:
        self.effect_, self.se_, self.lam_ = found.estimate, found.se, found.lam
        self.interval_, self.n_features_in_ = (found.low, found.high), columns
        return self

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return asdict(self)

    def set_params(self, **parameters: Any) -> Self:
        for name, value in parameters.items():
            setattr(self, one_of("a parameter", name, self.get_params()), value)
        return self


class LeastSquares(_Estimator):
    """Ordinary least squares, with the usual t interval."""

    _method = "ols"


class DirectPrior(_Estimator):
    """The direct prior, with the treatment model's hyperparameters integrated out."""

    _method = "direct"


@dataclass(eq=False)
class _Penalised(_Estimator):
    lam: float | None = None
    alpha: float | None = None


class NaiveRidge(_Penalised):
    """Give `lam`, or scikit-learn's `alpha` = N · lam, or leave it to restricted likelihood."""

    _method = "naive"


class ZPrior(_Penalised):
    """`NaiveRidge` with the treatment's ridge fit as one more unpenalised covariate."""

    _method = "zprior"


@dataclass(eq=False)
class CrossFitAIPW(_Estimator):
    """`fit_aipw`, with its arguments."""

    lam: float | str = 0
    folds: int = 3
    intercept: bool = True
    clip: float | None = None
    seed: int | None = 0

    @aligned
    def fit(self, X: ArrayLike, y: ArrayLike, treatment: ArrayLike) -> Self:
        """Use X as given. Set `effect_`, `se_`, `interval_`, `lam_`, and the whole `result_`."""
        self.result_ = fit_aipw(X, treatment, y, **self.get_params())
        return self._fitted(self.result_, np.shape(X)[1])
