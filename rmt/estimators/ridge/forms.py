"""Every estimator as a ratio of quadratic forms in M = λ(K + λ)⁻¹.

Each `Variant` is the M-weighted regression of a response on a target, beside at most one control.
A table of forms has the axes (row, matrix, penalty, column). Its rows are the target and the
control; its columns are the target, the control and then the responses.
"""

import numpy as np

from rmt._common.checks import Floats
from rmt._common.variants import Target, Variant
from rmt.errors import InputError
from rmt.estimators.ridge.banded import Operator
from rmt.estimators.ridge.kernel import Kernel
from rmt.estimators.ridge.penalties import Penalties

# Below this share of the target left by the control, rounding takes over the estimate.
COLLINEAR = 1e-12


def given_forms(weighted_pair: Floats, pair: Floats, responses: Floats) -> Floats:
    """Forms of a target and control that do not depend on the penalty.

    `pair` and `responses` have the axes (vector, matrix, coordinate); `weighted_pair` is M·pair.
    """
    return weighted_pair @ np.moveaxis(np.concatenate([pair, responses]), 0, -1)


def plug_in_forms(
    kernel: Kernel,
    penalties: Penalties,
    weigh: Operator,
    treatment: Floats,
    weighted_treatment: Floats,
    responses: Floats,
) -> Floats:
    """Forms of the target A − Â and the control Â, where `weigh` applies M."""
    if np.array_equal(penalties.treatment, penalties.outcome):
        first_stage, residual = weigh, weighted_treatment
    else:
        first_stage = kernel.residual_maker(penalties.treatment)
        residual = first_stage(treatment[:, None])
    # Â = K(A − Â)/λ. The subtraction A − (A − Â) would lose it when λ is large.
    weighted_residual = first_stage(weighted_treatment)
    pair = residual, kernel.times(residual)
    weighted_pair = weighted_residual, kernel.times(weighted_residual)

    forms = np.empty((2, *residual.shape[:2], 2 + len(responses)))
    for row, weighted in enumerate(weighted_pair):
        for column, vector in enumerate(pair):
            forms[row, ..., column] = np.vecdot(weighted, vector)
        forms[row, ..., 2:] = weighted @ np.moveaxis(responses, 0, -1)
    forms[1] /= penalties.treatment[:, None]
    forms[..., 1] /= penalties.treatment
    return forms


def regress(
    variant: Variant, forms: Floats, penalties: Penalties, interpolates: bool
) -> tuple[Floats, Floats]:
    """The estimates, by (matrix, penalty, response), and their posterior standard deviations.

    `interpolates` says that X fits A exactly at λ = 0.
    """
    name, is_plug_in = variant.name, variant.target is Target.FITTED_RESIDUAL
    if is_plug_in and interpolates and (penalties.treatment == 0).any():
        raise InputError(
            f"the {name} estimate has no limit at a treatment penalty of 0, where the covariates "
            "fit the treatment exactly; use a positive lam or lam_treatment"
        )
    if not np.isfinite(forms).all():
        raise InputError(f"the {name} estimate overflows; rescale the data or the parameters")
    target, control = forms
    adjusted = target
    if variant.has_control:
        cross, size = target[..., 1], control[..., 1]
        slope = np.divide(cross, size, out=np.zeros_like(size), where=size > 0)
        adjusted = target - slope[..., None] * control
    precision = adjusted[..., 0]
    if not (precision > COLLINEAR * target[..., 0]).all():
        raise InputError(
            f"the {name} estimate is not identified: the treatment is collinear with its fitted "
            "value, as it is when XXᵀ has a single eigenvalue"
        )
    # An unpenalised fit that interpolates leaves the effect's posterior flat.
    flat = interpolates & (penalties.outcome == 0)
    return adjusted[..., 2:] / precision[..., None], np.where(flat, np.inf, precision**-0.5)
