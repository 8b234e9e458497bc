"""What the outcome's model gains when the treatment's model is not given."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from rmt._common.checks import Floats
from rmt._common.types import RealArray
from rmt.errors import InputError
from rmt.estimators.gp.component import Component
from rmt.estimators.gp.confounders import confounding_terms
from rmt.estimators.gp.groups import Group, joint_groups
from rmt.estimators.gp.posterior import NO_PROCESS, GPData, GPPosterior
from rmt.estimators.gp.regression import MIN_RESIDUAL_DF, Inputs, Response, fits_exactly
from rmt.estimators.gp.relevance import relevant_columns
from rmt.estimators.gp.splines import natural_splines
from rmt.estimators.gp.treatment import Process, TreatmentModel
from rmt.estimators.scaling import standardised

_INDEX_KNOTS, _MAX_INPUTS, _TRIAL_RATIO = 5, 10, 2.0
# The degrees of freedom that the search for a term uses up, as in Friedman's adaptive splines.
_SEARCH_COST = 3
# In log likelihood. Below this gain a process may be fitting noise.
_MIN_GAIN = 4.0


class Effect(NamedTuple):
    """The outcome's fit, and the effect's posterior mean and variance."""

    fit: GPPosterior
    mean: float
    variance: float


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
        # The treatment can hide a confounder from one fit, and an opposite effect from the other.
        self._groups = [
            found
            for given in (self._fixed, [self._a, *self._fixed])
            if not fits_exactly(given, y)
            for found in joint_groups(Z, self._linear_fit(y, given)).items()
        ]
        # A curve in a sum of terms is one that neither they nor the process follow well.
        weights = np.linalg.lstsq(np.column_stack([self._a, self.terms]), y)[0][1:]
        self._curves = natural_splines(self.terms @ weights, _INDEX_KNOTS)

    def effect(
        self,
        y: Response,
        inputs: Inputs,
        columns: list[Floats],
        contrast: list[float],
        hyperparameters: RealArray | None,
    ) -> Effect:
        """Averaged with a second fit, of its own hyperparameters, if a group may be noise."""
        every = frozenset(group for group, _ in self._groups)
        sure = frozenset(group for group, is_sure in self._groups if is_sure)
        effects = [self._effect(y, inputs, columns, contrast, hyperparameters, sure)]
        if every != sure:
            effects.append(self._effect(y, inputs, columns, contrast, None, every))
        return Effect(effects[0].fit, *_mixture(*np.array([found[1:] for found in effects]).T))

    def _effect(
        self,
        y: Response,
        inputs: Inputs,
        columns: list[Floats],
        contrast: list[float],
        hyperparameters: RealArray | None,
        groups: frozenset[Group],
    ) -> Effect:
        """Averaged over the treatment's fits."""
        nodes, log_weights = self._clever_covariates(y, inputs, groups)
        clever = nodes[len(nodes) // 2]
        spare = max(len(y.values) - len(columns) - len(clever) - MIN_RESIDUAL_DF, 0)
        columns = columns + [*self.terms.T, *self._curves.T][: spare // 2]
        central = [*columns, *clever]
        fit, inputs = self._likelier_fit(y, inputs, groups, central, hyperparameters)
        weights = np.pad(contrast, (0, len(central) - len(contrast)))
        covariances, prior_variance = inputs.effect_moments(fit.rate)
        fits = [fit.with_basis(np.column_stack([*columns, *node])) for node in nodes]
        means, sds = np.array([f.functional(weights, covariances, prior_variance) for f in fits]).T
        shares = None
        if log_weights is not None:
            shares = softmax(log_weights + [f.log_likelihood for f in fits])
        mean, variance = _mixture(means, sds**2, shares)
        variance += max(fit.excess_variance(weights, covariances), 0)
        variance *= 1 + _SEARCH_COST * self.terms.shape[1] / (len(y.values) - len(central))
        return Effect(fit, mean, variance)

    def _clever_covariates(
        self, outcome: Response, inputs: Inputs, groups: frozenset[Group]
    ) -> tuple[list[list[Floats]], Floats | None]:
        """Plausible fits of the treatment, each in its parts, and any unequal log weights.

        The treatment gets each process that it shows, or that the outcome does, often more plainly.
        A binary one needs them only for groups, since its propensity follows the `terms`.
        """
        shown: dict[bytes, tuple[float, Process]] = {}
        responses = Response("treatment", self._a, 1), outcome
        covariates = inputs if inputs.arms is None else Inputs(inputs.X)
        for response in responses if groups or inputs.arms is None else ():
            fit, kept = self._likelier_fit(response, covariates, groups, self._fixed, None)
            gain = fit.log_likelihood - GPPosterior(fit.data, 0, 0).log_likelihood
            if gain > shown.get(key := kept.X.tobytes(), (_MIN_GAIN,))[0]:
                shown[key] = gain, Process(fit.data.distances, fit.rate)
        if not shown:
            return [[fit] for fit in self._slopes.fits(self._a, self._fixed)], None
        processes = [process for _, process in shown.values()]
        return TreatmentModel(self._a, self._fixed, self._slopes.kernel(), processes).nodes(
            outcome.values
        )

    def _linear_fit(self, response: Floats, columns: list[Floats]) -> GPPosterior:
        background = self._slopes.covariance(response, columns)
        return GPPosterior(GPData(NO_PROCESS, np.column_stack(columns), response, background), 0, 0)

    def _likelier_fit(
        self,
        response: Response,
        inputs: Inputs,
        groups: frozenset[Group],
        columns: list[Floats],
        hyperparameters: RealArray | None,
    ) -> tuple[GPPosterior, Inputs]:
        """With the slopes, and a process in all of the inputs, in a few, or in one group."""
        response.check(columns)
        background = self._slopes.covariance(response.values, columns)
        best = response.regress(inputs.distances, columns, hyperparameters, background), inputs
        if not inputs.X.size:
            return best
        relevant = np.array(sorted({*self._relevant.tolist()}.union(*groups)), dtype=np.intp)
        pruned = tuple(sorted(_pruned(best[0].data, inputs, relevant).tolist()))
        for kept in sorted({pruned, *groups} - {tuple(range(inputs.X.shape[1]))}):
            fewer = Inputs(inputs.X[:, kept], inputs.arms)
            fit = response.regress(fewer.distances, columns, hyperparameters, background)
            if fit.log_likelihood >= best[0].log_likelihood:
                best = fit, fewer
        return best


def _mixture(means: Floats, variances: Floats, shares: Floats | None = None) -> tuple[float, float]:
    mean = np.average(means, weights=shares)
    return float(mean), float(np.average(variances + (means - mean) ** 2, weights=shares))


def _pruned(data: GPData, inputs: Inputs, relevant: NDArray[np.intp]) -> NDArray[np.intp]:
    """The relevant columns that a process needs. They share a scale, so each idle one blurs it."""

    def likelihood(kept: NDArray[np.intp]) -> float:
        distances = Inputs(standardised(inputs.X[:, kept]).columns, inputs.arms).distances
        trial = data._replace(distances=distances)
        return GPPosterior(trial, _TRIAL_RATIO, 1 / len(kept)).log_likelihood

    if len(relevant) < 2:
        return relevant
    without = [likelihood(np.delete(relevant, i)) for i in range(len(relevant))]
    ranked = relevant[np.argsort(without)][:_MAX_INPUTS]
    return max((ranked[: i + 1] for i in range(len(ranked))), key=likelihood)
