"""A ridge variant at given penalties, by either route."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import stdtrit

from rmt._common.checks import Floats
from rmt._common.variants import Target, Variant
from rmt.estimators.results import Estimate, p_value_of
from rmt.estimators.ridge.cholesky import CholeskyRidge
from rmt.estimators.ridge.covariates import Covariates
from rmt.estimators.ridge.forms import given_forms, plug_in_forms, regress
from rmt.estimators.ridge.kernel import Kernel
from rmt.estimators.ridge.penalties import Penalties, require_room
from rmt.estimators.ridge.rotation import Rotated

# Where the covariates leave less of a sum of squares, a residual by subtraction loses digits.
_MIN_RESIDUAL_SHARE = 1e-4


@dataclass(frozen=True, eq=False)
class Fit(Estimate):
    """A ridge `Estimate`. Each field is a float for one penalty, and an array for a list.

    Attributes
    ----------
    estimate, se, low, high, lam, p_value : float or array
        As in `Estimate`. The interval is the ridge model's own, which ignores the estimate's bias.
    posterior_sd : float or array
        At unit noise variance, where `se` is at the estimated one.

    Examples
    --------
    >>> from rmt.estimators import fit_naive
    >>> X, treatment, outcome = [[1, 0], [0, 1], [1, 1], [2, 1]], [1, 0, 1, 0], [3, 1, 4, 2]
    >>> fit_naive(X, treatment, outcome, lam=[0.5, 1]).lam.tolist()
    [0.5, 1.0]
    """

    posterior_sd: Any

    # `Estimate`'s == would fail on a path's arrays.
    __eq__, __hash__ = object.__eq__, object.__hash__

    def first(self) -> "Fit":
        """A path of one penalty, with floats in the place of its arrays.

        Returns
        -------
        Fit

        Examples
        --------
        >>> import rmt
        >>> data = rmt.simulation.draw_data(rmt.MarchenkoPastur(0.1), n=200, eta=0.5)
        >>> path = rmt.estimators.fit_naive(data.X, data.treatment, data.outcome, lam=[1])
        >>> path.first().lam
        1.0
        """
        return Fit(**{name: values.item() for name, values in vars(self).items()})


def fit_path(variant: Variant, data: Rotated, penalties: Penalties, level: float = 0.95) -> Fit:
    """From a decomposition, at any number of penalties."""
    kernel = Kernel(data.eigenvalues[None, None])
    require_room(len(penalties), len(data.eigenvalues))
    finite, outcome = penalties.near(kernel.scale), data.outcome[None, None]
    weigh = kernel.residual_maker(finite.outcome)
    pair = _regressors(variant, data.treatment, data.signal)[:, None]
    weighted = weigh(pair[:, :, None])
    if variant.target is Target.FITTED_RESIDUAL:
        forms = plug_in_forms(kernel, finite, weigh, data.treatment[None], weighted[0], outcome)
    else:
        forms = given_forms(weighted, pair, outcome)
    interpolates = not (data.nullity and data.treatment[-2])
    squares = weigh(outcome)[0] @ data.outcome
    return _summary(variant, forms, squares, penalties, data.dimension, interpolates, level)


def fit_by_cholesky(
    variant: Variant,
    Z: Covariates,
    treatment: Floats,
    outcome: Floats,
    signal: Floats | None,
    penalties: Penalties,
    level: float = 0.95,
) -> Fit | None:
    """At one pair of penalties. None where only a decomposition keeps the digits."""
    (lam,), (lam_treatment,), gram = penalties.outcome, penalties.treatment, Z.gram()
    own = None if lam_treatment == lam else CholeskyRidge.of(Z, gram.copy("F"), lam_treatment)
    ridge = CholeskyRidge.of(Z, gram, lam)
    first_stage = ridge if lam_treatment == lam else own
    if ridge is None or first_stage is None:
        return None
    treatment, outcome = Z.centred(treatment), Z.centred(outcome)
    if variant.target is Target.FITTED_RESIDUAL:
        pair = np.array([first_stage.residual(treatment), Z.fitted(first_stage.slopes(treatment))])
    else:
        pair = _regressors(variant, treatment, None if signal is None else Z.centred(signal))
    weighted = np.array([ridge.residual(v) if v.any() else v for v in (*pair, outcome)])
    forms = given_forms(weighted[:2, None, None], pair[:, None], outcome[None, None])
    left, whole = forms[:, 0, 0].diagonal(), np.array([treatment @ treatment, pair[1] @ pair[1]])
    # Â is no larger than A, so only a true Xφ can bring in an error of its own.
    is_lost = left <= Z.is_tall * _MIN_RESIDUAL_SHARE * whole
    if is_lost[0] or (is_lost[1] and variant.target is Target.TRUE_RESIDUAL):
        return None
    return _summary(variant, forms, weighted[2:] @ outcome, penalties, Z.dimension, False, level)


def _regressors(variant: Variant, treatment: Floats, signal: Floats | None) -> Floats:
    """The target and the control, where they are not fitted."""
    if signal is None or variant.target is not Target.TRUE_RESIDUAL:
        return np.array([treatment, np.zeros_like(treatment)])
    # Beside Xφ, the treatment itself has the same coefficient, and shows when they are collinear.
    return np.array([treatment if variant.has_control else treatment - signal, signal])


def _summary(
    variant: Variant,
    forms: Floats,
    squares: Floats,
    penalties: Penalties,
    dimension: int,
    interpolates: bool,
    level: float,
) -> Fit:
    """With the t interval of a flat prior on log σ. `squares` is the outcome's form YᵀMY."""
    coefficients, sds = regress(variant, forms, penalties, interpolates)
    effect, sd, degrees = coefficients[0, :, 0], sds[0], dimension - 1 - variant.has_control
    squares = squares - (effect / sd) ** 2
    if variant.has_control:
        _, size, cross = forms[1, 0].T
        squares -= cross * np.divide(cross, size, out=np.zeros_like(size), where=size > 0)
    se = np.full_like(sd, np.inf)
    if degrees > 0:
        np.multiply(sd, np.sqrt(squares.clip(0) / degrees), out=se, where=sd < np.inf)
    half = se * stdtrit(max(degrees, 1), (1 + level) / 2)
    fields: Any = effect, se, effect - half, effect + half, sd
    p_value = p_value_of(effect, se, max(degrees, 1))
    return Fit(*fields, lam=penalties.outcome.copy(), p_value=p_value)  # type: ignore[arg-type]
