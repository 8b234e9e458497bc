"""The direct prior beside unpenalised columns and components, widened by what residuals show."""

from functools import cached_property

import numpy as np

from rmt._common.checks import Floats
from rmt.errors import InputError
from rmt.estimators.direct.controls import Codes
from rmt.estimators.direct.sandwich import Groups, excess_variance
from rmt.estimators.direct.space import Space
from rmt.estimators.direct.spectrum import leading_count
from rmt.estimators.ridge.mixture import Mixture
from rmt.estimators.ridge.prior import TreatmentModel, conditional_fit
from rmt.estimators.ridge.rotation import Rotated

_FEWEST_DEGREES = 4


def needs_no_prior(data: Rotated) -> bool:
    """With a rank of at most half the rows, least squares loses little."""
    return 2 * len(data.positive) <= data.dimension + 1


class PriorFit:
    """`columns` of X are penalised in `space`. `w` and the residuals are at the median η."""

    def __init__(self, space: Space, pair: Floats, columns: int) -> None:
        self._space, self._pair, self._columns = space, pair, columns
        if space.dimension < 4 or not len(space.eigenvalues):
            raise InputError("there are too few rows beside the unpenalised columns")
        self.components = leading_count(space.eigenvalues, space.dimension, columns)
        self._rest = rest = space.without_leading(self.components)
        data = rest.rotated(pair)
        self._model = model = TreatmentModel.of(data)
        self._fit = fit = conditional_fit(data, model, model.eta)
        self._median = j = int(np.searchsorted(np.cumsum(model.weights), 0.5))
        # Every vector below is the treatment times a function of the eigenvalues.
        along = np.append(data.treatment[: len(rest.eigenvalues)], [1, 0] if rest.nullity else [])
        influence = rest.rows(fit.influence[j] * along, pair[0])
        self.w, self._R = influence[0], rest.operator(fit.precisions[j])
        self._R -= rest.rows(fit.weighted[j] * along, pair[0]).T @ influence
        self.residual = self._R @ (pair[1] - fit.estimates[j, 0] * pair[0])
        self.treatment_residual = rest.rows(along / (1 + data.eigenvalues / model.eta[j]), pair[0])

    def beside(self, terms: Floats) -> "PriorFit":
        return PriorFit(self._space.without(terms), self._pair, self._columns)

    @cached_property
    def scores(self) -> Floats:
        precisions = self._R.diagonal()
        return self.w * self.residual / (precisions + 1e-9 * precisions.mean())

    def law(self, cluster: Codes | None, treatment: str) -> Mixture:
        fit, controls, groups = self._fit, self._space.controls, Groups(self.w, cluster)
        plain = Groups(self._pair[0], cluster)
        room = plain.room(controls.explained(plain.directions), treatment)
        excess, spread = excess_variance(groups, self._R, self.residual)
        variance = fit.sds[self._median, 0] ** 2
        doubt = min(excess / variance, 1) * spread / variance**2 + groups.skewness_cost(self.scores)
        degrees = np.maximum(1 / (1 / fit.degrees[:, 0] + doubt), _FEWEST_DEGREES)
        # With few clusters or few treated rows, an excess can go unseen.
        degrees = np.minimum(degrees, plain.degrees(room, self.residual, controls.roots))
        law = Mixture(self._model.weights, fit.estimates[:, 0], fit.sds[:, 0], degrees)
        return law.widened(excess)
