"""Ridge beside the recommended estimate: its bias, and what could bias both."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from rmt._common.checks import Floats
from rmt.auditing.report import Bias
from rmt.errors import InputError
from rmt.estimators.direct.effects import RobustEffects
from rmt.estimators.results import Estimate
from rmt.estimators.scaling import Scaling
from rmt.multivariate.matrix import DataMatrix

_VERY_WIDE = 10


class ComparedEffects(RobustEffects):
    """The comparisons need a covariate that is penalised."""

    panel_indexes: Sequence[str] = ()

    @cached_property
    def _curved(self) -> Any:
        try:
            return super()._curved
        except InputError:
            # Products of unit and period spell out any treatment, which is no fault of the design.
            if self.panel_indexes:
                return None
            raise

    def _keeps_copy(self, X: Floats) -> bool:
        """The report needs one. In a very wide table, making it first adds little to the peak."""
        return X.shape[1] >= _VERY_WIDE * len(X)

    @property
    def scaling(self) -> Scaling | None:
        """Of the covariates as given, if the decomposition took them all as they are."""
        Z = self._basis.covariates if self._basis else None
        if Z is None or Z.X is not self._study.X or not Z.weights.all():
            return None
        return Scaling(Z.means, 1 / Z.weights, Z.weights == 0)

    def penalised_columns(self) -> tuple[DataMatrix, Floats | None]:
        """A copy of the covariates in use, standardised and beside the controls.

        With it comes the root of its Gram matrix, if the decomposition took the smaller one.
        """
        assert self._basis is not None
        Z = self._basis.covariates
        used = slice(None) if Z.weights.all() else np.flatnonzero(Z.weights)
        squares = Z.n * Z.variances[used]
        matrix = DataMatrix(Z.dense(used), np.zeros(len(squares)), squares, None, None)
        return matrix, self._basis.gram_root()

    def penalised(self) -> Estimate:
        """Ridge on the standardised treatment and covariates, with the ridge model's interval."""
        naive = self.naive()
        kept = self._kept_share(naive.lam or 0)
        return Estimate.around(
            kept * naive.estimate, kept**0.5 * naive.se, naive.lam, level=self.level
        )

    def _kept_share(self, lam: float) -> float:
        """The factor by which a penalty on the treatment shrinks the naive estimate."""
        if lam == np.inf:
            return 0
        a, x = self.data.treatment, self.data.eigenvalues
        with np.errstate(divide="ignore"):
            precision = np.sum(a[a != 0] ** 2 / (x[a != 0] + lam))
        return float(1 / (1 + self._treatment_squares().sum() / precision))

    def _treatment_squares(self) -> Floats:
        """Each row's part of N times the variance that standardises the treatment."""
        weights, a = self._controls.roots**2, self._study.treatment
        return weights * (a - np.average(a, weights=weights)) ** 2

    def bias(self, ridge: Estimate, penalises_treatment: bool) -> Bias:
        """Ridge less the recommended linear fit, so a wrong functional form is no part of it.

        Beside least squares, the interval is the sandwich one of that difference. Beside the
        direct prior it is the effect's own, which also holds ridge's noise and so is a little wide.
        """
        direct = self.direct()
        if direct.method != "least squares":
            centre = ridge.estimate + direct.nonlinear_shift * bool(direct.nonlinear_terms)
            return Bias(centre - direct.estimate, centre - direct.high, centre - direct.low)
        if not ridge.lam:
            return Bias(0.0, 0.0, 0.0)
        ols, scores = self.ols(), self._least_squares.scores
        parts = np.array([self._ridge_scores(ridge, penalises_treatment) - scores, scores])
        if (cluster := self._study.cluster) is not None:
            parts = np.array([np.bincount(cluster, part) for part in parts])
        # Least squares lends its allowance for leverage and for few clusters.
        half = (ols.high - ols.low) / 2 * float(np.divide(*np.linalg.norm(parts, axis=1)))
        difference = ridge.estimate - ols.estimate
        return Bias(difference, difference - half, difference + half)

    def _ridge_scores(self, ridge: Estimate, penalises_treatment: bool) -> Floats:
        """Each row's influence on the estimate, were the rows drawn again."""
        lam, a = ridge.lam or 0, self._pair[0]
        if penalises_treatment and lam == np.inf:
            return np.zeros(len(a))
        target, outcome = self._pair - self._filtered(1 / (self.data.positive + lam))
        residual = outcome - ridge.estimate * target
        penalty = lam * self._treatment_squares() if penalises_treatment else np.zeros(len(a))
        scores = target * residual - ridge.estimate * penalty
        return (scores - scores.mean()) / (target @ a + penalty.sum())

    def _filtered(self, factors: Floats) -> Floats:
        """The treatment and the outcome, with coordinates times the eigenvalues and factors."""
        basis = self._basis
        assert basis is not None
        return basis.covariates.fitted(basis.slopes(self._inside * factors))

    def confounding_share(self, shift: float) -> float:
        """The strength of a low-variance confounder that moves the estimate by `shift`.

        It lies along the half of the covariates' directions with the least variance. There it
        explains a share R of the treatment's variance, and R of what the treatment leaves of the
        outcome's. As for any omitted variable, the slope there is then off by R/√(1 − R) times the
        ratio of those two standard deviations. The estimate follows by its weight on that half.
        """
        x = self.data.positive
        a, y = self._filtered((x <= np.median(x)) / x)
        ratio = np.linalg.norm(y - a * (a @ y) / (a @ a)) / np.linalg.norm(a)
        reach = ratio * abs(self._linear[0].w @ a)
        # The root in [0, 1] of R²/(1 − R) = (shift/reach)².
        return float(2 * shift / (shift + np.hypot(shift, 2 * reach)))
