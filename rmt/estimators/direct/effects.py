"""The audit's estimates for a study with clusters, weights and controls, from one decomposition."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rmt._common.checks import Floats, whole_number
from rmt._common.types import RealArray
from rmt.errors import InputError
from rmt.estimators.direct.controls import ABSORBED, Adjusted, Codes, Controls
from rmt.estimators.direct.determined import Names, listed
from rmt.estimators.direct.form import Terms, needed_terms
from rmt.estimators.direct.least_squares import LeastSquaresFit
from rmt.estimators.direct.posterior import PriorFit, needs_no_prior
from rmt.estimators.direct.repeats import repeated_rows, spoil_the_fit
from rmt.estimators.direct.result import DirectFit
from rmt.estimators.direct.sandwich import rests_on_one
from rmt.estimators.direct.screening import screened_columns
from rmt.estimators.direct.space import Space
from rmt.estimators.direct.spectrum import is_factors_and_noise
from rmt.estimators.direct.study import Study, label_codes, renumbered
from rmt.estimators.results import Estimate, checked_level
from rmt.estimators.ridge.basis import Basis
from rmt.estimators.ridge.covariates import Covariates
from rmt.estimators.ridge.effects import Effects
from rmt.estimators.ridge.mixture import Mixture
from rmt.estimators.ridge.rotation import Rotated, checked_deviations

# In standard errors. Nonlinear terms that move the estimate less than this leave its interval be.
_HARMLESS_SHIFT = 1 / 3
# The columns that are tried as monotone functions of the treatment, and their least correlation.
_MAX_SORTED, _SORTED_LINK = 3, 0.2


class RobustEffects(Effects):
    """`Effects` beside the controls, whose least-squares and direct rows are robust.

    `rows` are those in use: without copies that would spoil the fit, and without zero weights.
    `constant`, `duplicates` and `absorbed` are the columns left out, the last by the controls.
    """

    def __init__(
        self,
        X: RealArray,
        treatment: RealArray,
        outcome: RealArray | None,
        lam: float | None = None,
        *,
        cluster: ArrayLike | None = None,
        weights: RealArray | None = None,
        controls: RealArray | None = None,
        fixed_effects: Any = None,
        level: float = 0.95,
        standardise: bool = True,
        covariate_names: Sequence[Any] | None = None,
        control_names: Sequence[Any] | None = None,
        treatment_name: str = "the treatment",
        outcome_name: str = "the outcome",
    ) -> None:
        level = checked_level(level)
        study = Study.checked(X, treatment, outcome, weights, controls, cluster, fixed_effects)
        names = _names(covariate_names, study.X, "X")
        names += _names(control_names, study.controls, "controls")
        self._given_rows, self._names = len(study.X), Names(treatment_name, outcome_name, names)
        self._study = study = self._in_use(study)
        n = whole_number("the number of rows", len(study.X), least=5)
        self._controls = Controls(n, study.weights, study.controls, study.fixed_effects)
        self._pair = np.array([self._beside_controls(treatment_name, study.treatment), np.zeros(n)])
        if outcome is not None:
            self._pair[1] = self._beside_controls(outcome_name, study.outcome)
        self._basis = basis = self._decomposed(standardise)
        if basis is None:
            self._left, outside = self._pair, np.array(np.linalg.qr(self._pair.T, mode="r"))
            data = Rotated.of(np.empty(0), self._controls.dimension, np.empty((0, 2)), outside)
        else:
            self._inside, self._left = basis.split(self._pair)
            data = Rotated.from_parts(basis, self._inside, self._left, 1e-9 * self._pair[0])
        super().__init__(data, lam, level, self.columns)

    def _in_use(self, study: Study) -> Study:
        rows = np.arange(len(study.X)) if study.weights is None else np.flatnonzero(study.weights)
        study = study.at(rows)
        copies = repeated_rows(study.X, study.beside_covariates())
        self.repeated_rows = {int(rows[copy]): int(rows[first]) for copy, first in copies.items()}
        self.has_dropped_repeats = spoil_the_fit(len(copies), *study.X.shape)
        kept = np.delete(np.arange(len(rows)), list(copies) if self.has_dropped_repeats else [])
        self.rows = rows[kept]
        return study.at(kept)

    def _beside_controls(self, name: str, values: Floats) -> Floats:
        scaled = checked_deviations(name, values) * self._controls.roots
        left = self._controls.residual(scaled)
        if np.linalg.norm(left) <= ABSORBED * np.linalg.norm(scaled):
            raise InputError(f"the controls or fixed effects determine {name} exactly")
        return left

    def _decomposed(self, standardise: bool) -> Basis | None:
        """None where the controls leave no covariate."""
        X, controls = self._study.X, self._controls
        self.columns, self.absorbed = 0, list[int]()
        self.constant, self.duplicates = list(range(X.shape[1])), dict[int, int]()
        if controls.is_intercept:
            Z = Covariates(X, standardise=standardise, keep=self._keeps_copy(X))
        elif (X[:1] == X[-1:]).all() and (X[:1] == X).all():
            return None
        else:
            Z = adjusted = Adjusted(X, controls, standardise)
            self.absorbed = adjusted.absorbed
        self.constant, self.duplicates = Z.constant, Z.duplicates
        self.columns = int(np.count_nonzero(Z.weights))
        basis = Basis(Z) if self.columns else None
        if basis and not len(basis.eigenvalues):
            raise InputError("every covariate is constant, so there is nothing to adjust for")
        return basis

    def _keeps_copy(self, X: Floats) -> bool:
        return False

    def cluster_on(self, labels: ArrayLike | None) -> None:
        """Change the clusters of `ols` and `direct`, which keep their decomposition and fits."""
        given = None if labels is None else label_codes("cluster", labels, self._given_rows)
        cluster = None if given is None else renumbered(given[self.rows])
        self._study = self._study._replace(cluster=cluster)
        for name in "_direct", "_least_squares_law":
            vars(self).pop(name, None)

    @property
    def _cluster(self) -> Codes | None:
        return self._study.cluster

    def ols(self) -> Estimate:
        return replace(self._least_squares_law.estimate(self.level), lam=0.0)

    def direct(self) -> DirectFit:
        return self._direct

    @property
    def selected_terms(self) -> Terms | None:
        """Those that the residuals call for, whether or not they move the direct estimate."""
        return self._curved[0] if self._curved else None

    @cached_property
    def _least_squares(self) -> LeastSquaresFit:
        if self.data.nullity > 1 and not self.data.treatment[-2]:
            raise self._names.determined(False, self._all_slopes(self._pair[0]))
        return LeastSquaresFit(self._controls, self._basis, self._left)

    @cached_property
    def _least_squares_law(self) -> Mixture:
        self._require_two_clusters()
        return self._least_squares.law(self._cluster, self._names.treatment)

    @cached_property
    def _direct(self) -> DirectFit:
        fit, screened, is_exposed = self._linear
        self._require_unsorted()
        self._require_two_clusters()
        is_prior = isinstance(fit, PriorFit)
        law = fit.law(self._cluster, self._names.treatment) if is_prior else self._least_squares_law
        found, shift, used = law.estimate(self.level), 0.0, []
        if self._curved:
            terms, curved = self._curved
            curved_law = curved.law(self._cluster, self._names.treatment)
            other = curved_law.estimate(self.level)
            shift, se = other.estimate - found.estimate, min(found.se, other.se)
            if abs(shift) > se:
                fit, law, found, used = curved, curved_law, other, terms.names
            elif abs(shift) > _HARMLESS_SHIFT * se:
                found = law.widened(shift**2).estimate(self.level)
        scores = np.zeros(self._given_rows)
        scores[self.rows] = fit.scores
        return DirectFit(
            **vars(found),
            method="direct prior" if is_prior else "least squares",
            rank=len(self.data.positive),
            screened=screened,
            components=fit.components if isinstance(fit, PriorFit) else 0,
            nonlinear_terms=used,
            nonlinear_shift=shift,
            is_exposed=is_exposed,
            repeated_rows=self.repeated_rows,
            has_dropped_repeats=self.has_dropped_repeats,
            degrees=float(law.weights @ law.degrees),
            scores=scores,
        )

    @cached_property
    def _linear(self) -> tuple[LeastSquaresFit | PriorFit, list[int], bool]:
        """The fit, the screened columns, and whether it is exposed."""
        basis, data, pair = self._basis, self.modelled, self._pair
        self._require_noise(pair, [])
        rank, n = len(self.data.positive), len(self.rows)
        # Fixed effects may leave few dimensions of many rows, and the prior takes N × N matrices.
        if basis is None or needs_no_prior(self.data) or rank <= n / 8:
            fit = self._least_squares
            if np.linalg.norm(fit.residual) <= 1e-9 * np.linalg.norm(pair[1]):
                raise self._names.determined(
                    True, self._all_slopes(pair[1] - fit.estimate * pair[0])
                )
            return fit, [], False
        if data.nullity > 1 and not data.treatment[-2]:
            raise self._names.determined(False, self._all_slopes(pair[0]))
        Z, vectors = basis.covariates, basis.vectors()[:, rank - len(data.positive) :]
        space = Space(self._controls, data.positive, vectors, data.nullity, np.empty((n, 0)))
        screened = screened_columns(Z, space, pair)
        self._require_noise(pair, screened)
        columns = Z.dense(np.array(screened, int))
        prior = PriorFit(space.without(columns), pair, self.columns - len(screened))
        return prior, sorted(screened), not is_factors_and_noise(Z, space)

    @cached_property
    def _curved(self) -> tuple[Terms, LeastSquaresFit | PriorFit] | None:
        """The terms that the linear fit's residuals call for, and the fit with them."""
        fit, study, p = self._linear[0], self._study, self._study.X.shape[1]
        links = np.append(np.full(p, -1.0), np.full(len(self._names.columns) - p, np.inf))
        if self._basis:
            is_used = self._basis.covariates.weights > 0
            links[:p] = np.where(is_used, np.square(self._correlations).sum(axis=0), -1)
        residuals = np.array([fit.treatment_residual, fit.residual])
        terms = needed_terms(study, self._names.columns, links, residuals, self._controls.roots)
        if terms is None:
            return None
        curved = fit.beside(terms.columns)
        rounding, single = ABSORBED * np.linalg.norm(residuals[0]), terms.of_one_column
        if np.linalg.norm(curved.treatment_residual) > rounding:
            return terms, curved
        # A treatment such as dose × period is identified by the additive form alone.
        if not single:
            return None
        if np.linalg.norm(fit.beside(terms.columns[:, single]).treatment_residual) > rounding:
            return None
        names = listed([terms.names[k] for k in single])
        raise InputError(f"{self._names.treatment} is an exact function of {names}")

    @cached_property
    def _correlations(self) -> Floats:
        """Of the treatment and the outcome with each covariate, beside the controls."""
        assert self._basis is not None
        Z, lengths = self._basis.covariates, np.linalg.norm(self._pair, axis=1, keepdims=True)
        sizes = np.sqrt(Z.n * np.where(Z.variances > 0, Z.variances, np.inf))
        return Z.n * self._basis.slopes(self._inside / lengths) / sizes

    def _require_unsorted(self) -> None:
        links = abs(self._correlations[0]) if self._basis else np.empty(0)
        linked = np.flatnonzero(links > _SORTED_LINK)
        for j in linked[np.argsort(-links[linked])[:_MAX_SORTED]]:
            self._names.require_unsorted(self._study.treatment, self._study.X[:, j], j)

    def _require_two_clusters(self) -> None:
        """Covariates spread one treated cluster's weight over the others, and hide its leverage."""
        if (cluster := self._cluster) is None:
            return
        squares = np.bincount(cluster, self._pair[0] ** 2)
        if len(squares) == 1 or squares.max() < squares.sum() / 4:
            return
        rest = self._study.at(np.flatnonzero(cluster != squares.argmax()))
        controls = Controls(len(rest.X), None, rest.controls, rest.fixed_effects)
        left = controls.residual(rest.treatment - rest.treatment.mean())
        if np.linalg.norm(left) <= ABSORBED * squares.sum() ** 0.5:
            raise rests_on_one("cluster", self._names.treatment)

    def _require_noise(self, pair: Floats, columns: list[int]) -> None:
        """Refuse a treatment that these columns determine, or an outcome that they do with it."""
        dense = self._basis.covariates.dense(np.array(columns, int)) if self._basis else pair[:0].T
        for role, design in enumerate([dense, np.column_stack([dense, pair[0]])]):
            slopes = np.linalg.lstsq(design, pair[role])[0]
            if np.linalg.norm(pair[role] - design @ slopes) <= 1e-9 * np.linalg.norm(pair[role]):
                raise self._names.determined(bool(role), dict(zip(columns, slopes, strict=False)))

    def _all_slopes(self, values: Floats) -> dict[int, float]:
        if (basis := self._basis) is None:
            return {}
        return dict(enumerate(basis.slopes(basis.coordinates(values) / basis.eigenvalues)))


def _names(given: Sequence[Any] | None, columns: Floats | None, source: str) -> list[str]:
    if columns is None:
        return []
    if given is None:
        return [f"column {j} of {source}" for j in range(columns.shape[1])]
    return list(map(str, given))
