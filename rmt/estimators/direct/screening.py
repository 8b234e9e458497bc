"""Columns whose effect is too large for the prior: forward selection in a mixed model."""

import numpy as np
from scipy.special import ndtri

from rmt._common.checks import Floats
from rmt.estimators.direct.space import Space
from rmt.estimators.ridge.covariates import Covariates

_SIGNAL_TO_NOISE = np.exp(np.linspace(-5, 5, 21))
_SHORTLIST, _ROUNDING = 256, 1e-9


def screened_columns(Z: Covariates, space: Space, pair: Floats) -> list[int]:
    """For the treatment, and then for the outcome beside the treatment."""
    data = space.rotated(pair)
    bar, chosen = ndtri(0.025 / np.count_nonzero(Z.weights)) ** 2, list[int]()

    def coordinates(columns: np.ndarray) -> Floats:
        inside = Z.dense(columns).T @ space.vectors
        return np.pad(inside, [(0, 0), (0, len(data.eigenvalues) - inside.shape[1])])

    for response, given in (data.treatment, []), (data.outcome, [data.treatment]):
        model = _MixedModel(data.eigenvalues, space.dimension, response)
        for column in [*given, *coordinates(np.array(chosen, int))]:
            model.add(column)
        most, before = len(chosen) + space.dimension // 8, -1
        while before < len(chosen) < most and not model.is_exact:
            before = len(chosen)
            # Only the likeliest columns are turned onto the eigenvectors, which is the costly part.
            links = Z.products(space.vectors @ model.weighted_residual()[: len(space.eigenvalues)])
            shortlist = np.argsort(-abs(links))[:_SHORTLIST]
            C = coordinates(shortlist)
            while len(chosen) < most and not model.is_exact:
                scores = model.scores(C)
                if scores.max() < bar:
                    break
                chosen.append(int(shortlist[scores.argmax()]))
                model.add(C[scores.argmax()])
    return chosen


class _MixedModel:
    """Var v = σ²(1 + tx) beside some columns, for each t on a grid. REML picks the `best`."""

    def __init__(self, x: Floats, dimension: int, response: Floats) -> None:
        self.roots = (1 + np.outer(_SIGNAL_TO_NOISE, x * dimension / x.sum())) ** -0.5
        self.degrees, self.volume = dimension, -2 * np.log(self.roots).sum(axis=1)
        self.residuals, self.bases = self.roots * response, np.empty((len(self.roots), 0, len(x)))
        self._rounding = _ROUNDING**2 * (self.residuals[0] @ self.residuals[0])

    def add(self, column: Floats) -> None:
        new = (self.roots * column)[:, None]
        new = (new - new @ self.bases.mT @ self.bases)[:, 0]
        squares = np.vecdot(new, new)
        if squares[0] <= _ROUNDING**2 * (column @ column):
            return
        new /= np.sqrt(squares)[:, None]
        self.residuals -= new * np.vecdot(new, self.residuals)[:, None]
        self.bases = np.concatenate([self.bases, new[:, None]], axis=1)
        self.degrees, self.volume = self.degrees - 1, self.volume + np.log(squares)

    @property
    def is_exact(self) -> bool:
        return bool(self.residuals[0] @ self.residuals[0] <= self._rounding)

    @property
    def best(self) -> int:
        squares = np.vecdot(self.residuals, self.residuals)
        return int(np.argmin(self.volume + self.degrees * np.log(squares)))

    def weighted_residual(self) -> Floats:
        return (self.roots * self.residuals)[self.best]

    def scores(self, columns: Floats) -> Floats:
        """The squared z of each row of `columns`, were it added."""
        best = self.best
        columns, residual = columns * self.roots[best], self.residuals[best]
        total = np.vecdot(columns, columns)
        left = total - np.square(columns @ self.bases[best].T).sum(axis=1)
        gains = (columns @ residual) ** 2 / np.where(left > _ROUNDING * total, left, np.inf)
        return self.degrees * gains / (residual @ residual)
