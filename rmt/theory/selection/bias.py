"""The selection bias Δ(a) = E[Y(a) | A = a] − E[Y(a)] of Linero's Propositions 1 and 3."""

from typing import Any

import numpy as np

from rmt._common.domains import FINITE, POSITIVE, SIZE
from rmt.errors import AccuracyError, InputError
from rmt.theory.arithmetic.base import Kind, Number
from rmt.theory.arithmetic.dispatch import arithmetic_for
from rmt.theory.arithmetic.floats import OUT_OF_RANGE
from rmt.theory.covariance.base import GramLaw
from rmt.theory.covariance.sample_covariance import diagonalised
from rmt.theory.ridge.bias import regression_arithmetic


def selection_bias(
    phi: Any, beta: Any, covariance: Any = None, *, a: Number = 1, treatment_noise: Number = 1
) -> Number:
    """a φᵀΣβ/(σ_a² + φᵀΣφ), where σ_a² is `treatment_noise`.

    The last axis of `phi` and `beta` runs over the covariates, and the others broadcast.
    `covariance` is Σ, or its diagonal, or None for the identity.
    """
    ops = arithmetic_for(phi, beta, covariance, a, treatment_noise)
    phi, beta = ops.argument("phi", phi, FINITE), ops.argument("beta", beta, FINITE)
    shapes = f"phi has shape {np.shape(phi)} and beta {np.shape(beta)}"
    if np.shape(phi)[-1:] != np.shape(beta)[-1:] or np.shape(phi)[-1:] in [(), (0,)]:
        raise InputError(f"{shapes}; each needs one coefficient for each covariate")
    try:
        shape = np.broadcast_shapes(phi.shape, beta.shape)
    except ValueError:
        raise InputError(f"{shapes}, which do not broadcast together") from None
    ops.result_shape(np.broadcast_to(0, shape))
    p = phi.shape[-1]
    sigma = ops.argument(
        "covariance", np.ones(p, int) if covariance is None else covariance, FINITE
    )
    if np.shape(sigma) not in [(p,), (p, p)]:
        raise InputError(f"covariance has shape {np.shape(sigma)}, but there are {p} covariates")
    if sigma.ndim == 1:
        ops.argument("covariance", sigma, SIZE)
    elif ops.kind != Kind.SYMPY or all(entry.is_number for entry in sigma.flat):
        diagonalised("covariance", sigma.astype(float))
    with ops.working():
        weighted = phi * sigma if sigma.ndim == 1 else phi @ sigma
        shared, explained = (weighted * beta).sum(axis=-1), (weighted * phi).sum(axis=-1)
    if ops.kind == Kind.FLOAT and not np.isfinite(abs(shared) + explained).all():
        raise AccuracyError(OUT_OF_RANGE)
    return ops.run(
        lambda shared, explained, a, noise: a * shared / (noise + explained),
        shared,
        explained,
        ops.argument("a", a, FINITE),
        ops.argument("treatment_noise", treatment_noise, POSITIVE),
    )


def selection_bias_limit(law: GramLaw, eta: Number, omega: Number = 1, *, a: Number = 1) -> Number:
    """The limit of Δ(a) when β is centred on ωφ: the bias of a fit that adjusts for nothing."""
    ops = regression_arithmetic(law, eta, omega, a)
    spectrum = law._regression_spectrum(ops)

    def formula(eta: Number, omega: Number, a: Number) -> Number:
        mean = spectrum.moment(1)
        return a * omega * mean / (mean + eta)

    return ops.run(
        formula,
        ops.argument("eta", eta, POSITIVE),
        ops.argument("omega", omega, FINITE),
        ops.argument("a", a, FINITE),
    )
