"""The naive, Z-prior and debiased fits (Linero, sections 2.1 and 4.1)."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from rmt._common.checks import Floats, flag, one_of
from rmt._common.variants import ESTIMATORS, PLUG_IN, TRUE_PHI
from rmt.errors import InputError
from rmt.estimators.inputs import aligned, checked_data, checked_matrix, checked_phi
from rmt.estimators.ridge.basis import Basis
from rmt.estimators.ridge.directions import used_directions
from rmt.estimators.ridge.forms import given_forms, plug_in_forms, regress
from rmt.estimators.ridge.kernel import Kernel
from rmt.estimators.ridge.penalties import Penalties, require_room
from rmt.estimators.ridge.refinement import IllConditionedError, RidgeSolver, refinement_pays


@dataclass(frozen=True, eq=False)
class Fit:
    """The treatment effect and its posterior standard deviation at unit noise variance.

    Both are floats for one penalty, and arrays for a list of penalties.
    """

    estimate: Floats | float
    posterior_sd: Floats | float


class Adjustment:
    """Covariates and a treatment, decomposed once for any number of outcomes and fits."""

    @aligned
    def __init__(self, X: ArrayLike, treatment: ArrayLike, *, intercept: bool = True):
        self._basis = basis = Basis(X, intercept=intercept)
        self._treatment = checked_data("treatment", treatment, 1, basis.n)
        if basis.is_rounding_error(basis.without_unpenalised(self._treatment), self._treatment):
            raise InputError("treatment does not vary, so its effect is not identified")

    def fit(
        self,
        estimator: str,
        outcome: ArrayLike,
        lam: ArrayLike,
        *,
        lam_treatment: ArrayLike | None = None,
        phi: ArrayLike | None = None,
    ) -> Fit:
        """Fit "naive", "zprior", "debiased" or, with `phi`, "oracle" or "debiased_oracle"."""
        one_of("estimator", estimator, ESTIMATORS)
        outcome = checked_data("outcome", outcome, 1, self._basis.n)
        X = self._basis.X
        control = X @ checked_phi(phi, X) if estimator in TRUE_PHI else np.zeros_like(outcome)
        vectors = self._basis.coordinates(self._treatment, control, outcome)
        vectors[1, -1] = 0  # Xφ has no part in the null space but its rounding error.
        if estimator == "debiased_oracle":
            vectors[0] -= vectors[1]
        return fit_coordinates(estimator, self._basis.eigenvalues, vectors, lam, lam_treatment)


def fit_coordinates(
    estimator: str,
    eigenvalues: Floats,
    vectors: Floats,
    lam: ArrayLike,
    lam_treatment: ArrayLike | None = None,
) -> Fit:
    """`vectors` holds the target, control and outcome, as `Basis.coordinates` gives them."""
    penalties, kernel = (
        Penalties.checked(lam, lam_treatment),
        Kernel(np.append(eigenvalues, 0.0)[None, None]),
    )
    require_room(len(penalties), vectors.shape[1])
    pair, responses = vectors[:2, None], vectors[2:, None]
    finite = penalties.near(kernel.scale)
    weigh = kernel.residual_maker(finite.outcome)
    weighted = weigh(pair[:, :, None])
    if estimator in PLUG_IN:
        forms = plug_in_forms(kernel, finite, weigh, pair[0], weighted[0], responses)
    else:
        forms = given_forms(weighted, pair, responses)
    effect, sd = regress(estimator, forms, penalties, interpolates=not pair[0, 0, -1])
    if np.ndim(lam) == 0:
        return Fit(effect.item(), sd.item())
    return Fit(effect[0, :, 0], sd[0])


@aligned
def fit_naive(
    X: ArrayLike,
    treatment: ArrayLike,
    outcome: ArrayLike,
    lam: ArrayLike,
    *,
    intercept: bool = True,
) -> Fit:
    """The γ that minimises ‖Y − γA − Xβ‖² + Nλ‖β‖²."""
    return _fit_once("naive", X, treatment, outcome, lam, intercept)


@aligned
def fit_zprior(
    X: ArrayLike,
    treatment: ArrayLike,
    outcome: ArrayLike,
    lam: ArrayLike,
    *,
    lam_treatment: ArrayLike | None = None,
    phi: ArrayLike | None = None,
    intercept: bool = True,
) -> Fit:
    """The naive fit with one more unpenalised column, the clever covariate Â.

    Â is the ridge fit of the treatment at `lam_treatment` (by default `lam`), or X·`phi`.
    """
    if phi is not None and lam_treatment is not None:
        raise InputError("pass phi or lam_treatment, not both: a given phi is not fitted")
    estimator = "zprior" if phi is None else "oracle"
    return _fit_once(estimator, X, treatment, outcome, lam, intercept, lam_treatment, phi)


@aligned
def fit_debiased(
    X: ArrayLike,
    treatment: ArrayLike,
    outcome: ArrayLike,
    lam: ArrayLike,
    *,
    lam_treatment: ArrayLike | None = None,
    intercept: bool = True,
) -> Fit:
    """The naive fit with A − Â in the place of A, which fixes the Z-prior's ω at −γ."""
    return _fit_once("debiased", X, treatment, outcome, lam, intercept, lam_treatment)


def _fit_once(
    estimator: str,
    X: ArrayLike,
    treatment: ArrayLike,
    outcome: ArrayLike,
    lam: ArrayLike,
    intercept: bool,
    lam_treatment: ArrayLike | None = None,
    phi: ArrayLike | None = None,
) -> Fit:
    X, penalties = checked_matrix(X), Penalties.checked(lam, lam_treatment)
    if refinement_pays(X, len(penalties)):
        solver = RidgeSolver(checked_data("X", X, 2), flag("intercept", intercept))
        treatment = checked_data("treatment", treatment, 1, len(X))
        slopes = None if phi is None else checked_phi(phi, X)
        with suppress(IllConditionedError):
            directions = used_directions(estimator, solver, treatment, penalties, slopes)
            X = np.column_stack([solver.X @ direction for direction in directions])
            phi = None if slopes is None else directions @ slopes
    adjustment = Adjustment(X, treatment, intercept=intercept)
    return adjustment.fit(estimator, outcome, lam, lam_treatment=lam_treatment, phi=phi)
