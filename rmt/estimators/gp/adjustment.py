"""What the outcome's model gains when the treatment's model is not given."""

import numpy as np
from numpy.typing import NDArray

from rmt._common.checks import Floats
from rmt._common.types import RealArray
from rmt.errors import InputError
from rmt.estimators.gp.component import Component
from rmt.estimators.gp.confounders import confounding_terms
from rmt.estimators.gp.posterior import GPData, GPPosterior, gaussian_kernel
from rmt.estimators.gp.regression import MIN_RESIDUAL_DF, Inputs, Response, fits_exactly
from rmt.estimators.gp.relevance import relevant_columns
from rmt.estimators.gp.splines import natural_splines
from rmt.estimators.scaling import standardised

_INDEX_KNOTS, _MAX_INPUTS, _TRIAL_RATIO = 5, 10, 2.0
# The degrees of freedom that the search for a term uses up, as in Friedman's adaptive splines.
_SEARCH_COST = 3
# In log likelihood. Below this gain the treatment's process may be fitting noise.
_MIN_GAIN = 2.0


class Adjustment:
    """`terms` stand for a few strong confounders, and a slope on every column for weak ones."""

    def __init__(self, X: Floats, treatment: Floats, outcome: Floats):
        Z = standardised(X).columns
        self._a, y = standardised(np.column_stack([treatment, outcome])).columns.T
        self._relevant = relevant_columns(Z, self._a, y)
        self.terms = confounding_terms(Z[:, self._relevant], self._a, y)
        self._fixed, self._slopes = [np.ones(len(y)), *self.terms.T], Component.of_slopes(Z)
        if fits_exactly(self._fixed, self._a):
            raise InputError("X determines the treatment, so their effects cannot be separated")
        # The clever covariates: parts of the treatment's fit, each at five strengths.
        self._clever = [self._slopes.fits(self._a, self._fixed)]
        # A curve in a sum of terms is one that neither they nor the process follow well.
        weights = np.linalg.lstsq(np.column_stack([self._a, self.terms]), y)[0][1:]
        self._curves = natural_splines(self.terms @ weights, _INDEX_KNOTS)

    def add_process(self, treatment: Response, inputs: Inputs) -> None:
        """Fit a Gaussian process to a continuous treatment too, if the data show one."""
        fit = self._likelier_fit(treatment, inputs, self._fixed, None)[0]
        if fit.log_likelihood > GPPosterior(fit.data, 0, 0).log_likelihood + _MIN_GAIN:
            process = Component.of_kernel(gaussian_kernel(fit.data.distances, fit.rate))
            self._clever.append(process.fits(self._a, self._fixed))

    def effect(
        self,
        y: Response,
        inputs: Inputs,
        columns: list[Floats],
        contrast: list[float],
        hyperparameters: RealArray | None,
    ) -> tuple[GPPosterior, float, float]:
        """The outcome's fit, and the effect's mean and deviation over the treatment's fits."""
        nodes = list(zip(*self._clever, strict=True))
        spare = max(len(y.values) - len(columns) - len(self._clever) - MIN_RESIDUAL_DF, 0)
        columns = columns + [*self.terms.T, *self._curves.T][: spare // 2]
        central = [*columns, *nodes[len(nodes) // 2]]
        fit, inputs = self._likelier_fit(y, inputs, central, hyperparameters)
        weights = np.pad(contrast, (0, len(central) - len(contrast)))
        covariances, variance = inputs.effect_moments(fit.rate)
        moments = []
        for node in nodes:
            data = fit.data._replace(basis=np.column_stack([*columns, *node]))
            posterior = GPPosterior(data, fit.ratio, fit.rate, fit.noise)
            moments.append(posterior.functional(weights, covariances, variance))
        means, sds = np.array(moments).T
        total = np.mean(sds**2) + means.var() + max(fit.excess_variance(weights, covariances), 0)
        total *= 1 + _SEARCH_COST * self.terms.shape[1] / (len(y.values) - len(central))
        return fit, means.mean(), np.sqrt(total)

    def _likelier_fit(
        self,
        response: Response,
        inputs: Inputs,
        columns: list[Floats],
        hyperparameters: RealArray | None,
    ) -> tuple[GPPosterior, Inputs]:
        """With the slopes, and a process in a few of the inputs or in all of them."""
        response.check(columns)
        background = self._slopes.covariance(response.values, columns)
        fit = response.regress(inputs.distances, columns, hyperparameters, background)
        kept = _pruned(fit.data, inputs, self._relevant)
        if len(kept) == inputs.X.shape[1]:
            return fit, inputs
        fewer = Inputs(inputs.X[:, kept], inputs.arms)
        other = response.regress(fewer.distances, columns, hyperparameters, background)
        return (fit, inputs) if fit.log_likelihood > other.log_likelihood else (other, fewer)


def _pruned(data: GPData, inputs: Inputs, relevant: NDArray[np.intp]) -> NDArray[np.intp]:
    """The relevant columns that a process needs. They share a scale, so each idle one blurs it."""
    if not inputs.X.size:
        return relevant[:0]

    def likelihood(kept: NDArray[np.intp]) -> float:
        distances = Inputs(standardised(inputs.X[:, kept]).columns, inputs.arms).distances
        trial = data._replace(distances=distances)
        return GPPosterior(trial, _TRIAL_RATIO, 1 / len(kept)).log_likelihood

    if len(relevant) < 2:
        return relevant
    without = [likelihood(np.delete(relevant, i)) for i in range(len(relevant))]
    ranked = relevant[np.argsort(without)][:_MAX_INPUTS]
    return max((ranked[: i + 1] for i in range(len(ranked))), key=likelihood)
