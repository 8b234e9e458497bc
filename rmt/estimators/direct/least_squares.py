"""Least squares on the decomposition that the ridge fits use, with a robust interval."""

from functools import cached_property, partial
from typing import Any

import numpy as np

from rmt._common.checks import Floats
from rmt.errors import InputError
from rmt.estimators.direct.controls import Codes, Controls, orthonormal, squared_lengths
from rmt.estimators.direct.sandwich import Groups, least_squares_variance
from rmt.estimators.ridge.basis import Basis
from rmt.estimators.ridge.mixture import Mixture

# Exact leverages cost twice the Gram matrix. In a table this tall they are near zero on average,
# so a row with a small share of the estimate's variance gets that average.
_TALL_ROWS, _TALL_RATIO, _SMALL_SHARE = 20_000, 100, 2e-4


class LeastSquaresFit:
    """`left` holds the treatment's and the outcome's residuals, from `dimension` dimensions."""

    def __init__(
        self, controls: Controls, basis: Basis | None, left: Floats, terms: Floats | None = None
    ) -> None:
        self._controls, self._basis, self._left = controls, basis, left
        self._terms = np.empty((left.shape[1], 0)) if terms is None else terms
        self.dimension = (basis.nullity if basis else controls.dimension) - self._terms.shape[1]
        if self.dimension < 2:
            raise InputError("the covariates leave no residual, so least squares does not exist")
        self.treatment_residual, outcome = left - left @ self._terms @ self._terms.T
        self.w = self.treatment_residual / (self.treatment_residual @ self.treatment_residual)
        self.estimate = float(self.w @ outcome)
        self.residual = outcome - self.estimate * self.treatment_residual

    def beside(self, terms: Floats) -> "LeastSquaresFit":
        """With more columns, each of mean square 1."""
        left = self._controls.residual(terms)
        if self._basis:
            left = self._basis.split(left.T)[1].T
        further = orthonormal(left, np.sqrt(len(left)))
        return LeastSquaresFit(self._controls, self._basis, self._left, further)

    @cached_property
    def scores(self) -> Floats:
        return self.w * self.residual

    def law(self, cluster: Codes | None, treatment: str) -> Mixture:
        groups = Groups(self.w, cluster)
        noise = self.residual @ self.residual / (self.dimension - 1)
        robust, variance, degrees = least_squares_variance(
            groups,
            partial(self._leverages, groups),
            treatment,
            self.residual,
            noise,
            self._controls.roots,
        )
        degrees = min(degrees, self.dimension - 1)
        law = np.array([[1], [self.estimate], [variance**0.5], [degrees]])
        return Mixture._make([*law, robust**0.5])

    def _leverages(self, groups: Groups, directions: Any) -> Floats:
        """Of everything but the treatment, along one direction for each group."""
        found = self._controls.explained(directions) + self._covariate_leverages(groups, directions)
        return found + np.square(directions @ self._terms).sum(axis=1)

    def _covariate_leverages(self, groups: Groups, directions: Any) -> Floats | float:
        if (basis := self._basis) is None:
            return 0
        n, rank = len(self.w), len(basis.eigenvalues)
        is_tall = groups.cluster is None and n > max(_TALL_ROWS, _TALL_RATIO * rank)
        exact = np.flatnonzero(groups.shares > is_tall * _SMALL_SHARE)
        leverages, rows = np.full(len(groups.shares), rank / n), directions[exact]
        leverages[exact] = squared_lengths(
            lambda part: basis.sparse_coordinates(rows[part]), len(exact), rank
        )
        return leverages
