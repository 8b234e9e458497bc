"""The selection bias Δ(a) = E[Y(a) | A = a] − E[Y(a)] of Linero's Propositions 1 and 3."""

from typing import overload

import numpy as np

from rmt._common.checks import Floats
from rmt._common.domains import FINITE, POSITIVE, SIZE
from rmt._common.labels import require_aligned
from rmt._common.types import Expr, Mpf, NumberArray, Numbers, Precise, Real, Reals, Scalar, Value
from rmt.errors import AccuracyError, InputError
from rmt.theory.arithmetic.base import Kind, Number
from rmt.theory.arithmetic.dispatch import arithmetic_for
from rmt.theory.arithmetic.floats import OUT_OF_RANGE
from rmt.theory.covariance.base import GramLaw
from rmt.theory.covariance.sample_covariance import diagonalised
from rmt.theory.ridge.bias import regression_arithmetic


def selection_bias(
    phi: NumberArray,
    beta: NumberArray,
    covariance: NumberArray | None = None,
    *,
    a: Numbers = 1,
    treatment_noise: Numbers = 1,
) -> Value:
    """The error Δ(a) = E[Y(a) | A = a] − E[Y(a)] of an analysis that adjusts for nothing.

    In the linear model it is a φᵀΣβ/(σ_a² + φᵀΣφ) (Linero, Proposition 1).

    Parameters
    ----------
    phi, beta : array
        The coefficients of the treatment and of the outcome. The last axis runs over the
        covariates, and the others broadcast.
    covariance : array, optional
        The covariates' Σ, or its diagonal. By default it is the identity.
    a : number or array
        The treatment's level.
    treatment_noise : number or array
        The treatment's noise variance σ_a².

    Returns
    -------
    number or array
        In the outcome's units, and the arguments' arithmetic.

    Examples
    --------
    >>> import rmt
    >>> rmt.selection_bias([1, 2], [3, -1], covariance=[[2, 1], [1, 3]], treatment_noise=2)
    0.25
    """
    require_aligned(-1, phi=phi, beta=beta, covariance=covariance)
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


@overload
def selection_bias_limit(law: GramLaw, eta: Real, omega: Real = 1, *, a: Real = 1) -> float: ...
@overload
def selection_bias_limit(law: GramLaw, eta: Reals, omega: Reals = 1, *, a: Reals = 1) -> Floats: ...
@overload
def selection_bias_limit(
    law: GramLaw, eta: Precise, omega: Precise = 1, *, a: Precise = 1
) -> Mpf: ...
@overload
def selection_bias_limit(
    law: GramLaw, eta: Scalar, omega: Scalar = 1, *, a: Scalar = 1
) -> Expr: ...
@overload
def selection_bias_limit(
    law: GramLaw, eta: Numbers, omega: Numbers = 1, *, a: Numbers = 1
) -> Value: ...
def selection_bias_limit(
    law: GramLaw, eta: Numbers, omega: Numbers = 1, *, a: Numbers = 1
) -> Value:
    """The limit of Δ(a) when β is centred on ωφ: the bias of a fit that adjusts for nothing.

    It is aω τ_φ²s̄/(σ_a² + τ_φ²s̄), where s̄ is Σ's mean eigenvalue (Linero, Proposition 3).

    Parameters
    ----------
    law : GramLaw
        The spectrum of XᵀX/N, whose ratio P/N is r.
    eta : number or array
        r σ_a²/τ_φ², where φ ~ N(0, τ_φ²I/P): the penalty that suits the treatment's signal.
    omega : number or array
        The strength of confounding: β is centred on ωφ.
    a : number or array
        The treatment's level.

    Returns
    -------
    number or array
        In the outcome's units, and the arguments' arithmetic. Floats keep 12 digits.

    Examples
    --------
    >>> import rmt
    >>> rmt.selection_bias_limit(rmt.MarchenkoPastur(2), eta=2, omega=3)
    1.5
    """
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
