"""The selection bias under Gaussian-process and sparse priors: theory/induced-priors.md.

Linero's Propositions 4 to 6 and Section 2.3, in float64.
"""

import math
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from rmt._common.checks import Floats, finite_floats, floats_in, one_float, one_of, whole_number
from rmt._common.domains import LARGEST, PROBABILITY, SCALE, SMALLEST, between
from rmt._common.labels import require_aligned
from rmt._common.types import (
    RealArray,
    Reals,
)
from rmt.errors import AccuracyError, InputError
from rmt.theory.arithmetic.floats import FLOATS
from rmt.theory.covariance.sample_covariance import diagonalised
from rmt.theory.selection.quadrature import integral

Bound = Literal["sharp", "printed", "exponential"]
BOUNDS = get_args(Bound)
MIN_PROPENSITY = 1e-30
_LOG_UNDERFLOW = -700
_COEFFICIENT, _VARIANCE = between(-LARGEST, LARGEST), between(SMALLEST, LARGEST)


class SelectionFactors(NamedTuple):
    """The selection bias as `outcome_sd` × `propensity_sd` × `correlation` / `mean_propensity`.

    Attributes
    ----------
    bias : float
        Δ, in the outcome's units.
    outcome_sd, propensity_sd : float
        The standard deviations of β(x) and φ(x) over the rows.
    correlation : float
        Of β(x) and φ(x), or 0 if either is constant.
    mean_propensity : float
        The mean of φ(x).

    Examples
    --------
    >>> import rmt
    >>> rmt.selection_bias_factors([0, 2], [0.25, 0.75]).mean_propensity
    0.5
    """

    bias: float
    outcome_sd: float
    propensity_sd: float
    correlation: float
    mean_propensity: float


class SparseSelection(NamedTuple):
    """The selection bias under independent spike-and-slab priors.

    Attributes
    ----------
    overlap : float
        The expected number of covariates that are in both models.
    zero_chance : float
        The chance that Δ is exactly 0.
    variance : float
        Of Δ.

    Examples
    --------
    >>> import rmt
    >>> round(rmt.sparse_selection(100, 0.05, 0.05).zero_chance, 4)
    0.7786
    """

    overlap: float
    zero_chance: float
    variance: float


def selection_bias_factors(outcome: RealArray, propensity: RealArray) -> SelectionFactors:
    """A binary treatment's selection bias, and its factors.

    Δ = sd(β) sd(φ) Corr(β, φ)/E φ (Linero, Proposition 4).

    Parameters
    ----------
    outcome : array of shape (N,)
        The outcome's mean β(x) in each row.
    propensity : array of shape (N,)
        The chance of treatment φ(x) in each of N equally likely rows.

    Returns
    -------
    SelectionFactors
        `bias`, `outcome_sd`, `propensity_sd`, `correlation` and `mean_propensity`.

    Examples
    --------
    >>> import rmt
    >>> round(rmt.selection_bias_factors(outcome=[0, 2], propensity=[0.25, 0.75]).bias, 6)
    0.5
    """
    require_aligned(outcome=outcome, propensity=propensity)
    outcome = floats_in("outcome", outcome, _COEFFICIENT, ndim=1)
    propensity = _propensity(propensity)
    if len(outcome) != len(propensity):
        raise InputError(f"outcome has {len(outcome)} values and propensity {len(propensity)}")
    beta, phi, mean = _centred(outcome), _centred(propensity), float(propensity.mean())
    beta_sd, phi_sd = (math.hypot(*values) / math.sqrt(len(values)) for values in (beta, phi))
    correlation = float(np.mean(beta / beta_sd * (phi / phi_sd))) if beta_sd and phi_sd else 0.0
    bias = beta_sd * phi_sd * correlation / mean
    return SelectionFactors(bias, beta_sd, phi_sd, correlation, mean)


def kernel_selection_variance(propensity: RealArray, kernel: RealArray) -> float:
    """The prior variance of the selection bias on given rows, for a Gaussian-process outcome.

    Δ is normal, with mean 0 and variance φ̄ᵀKφ̄/(N E φ)², where φ̄ is the centred propensity
    (Linero, Proposition 5).

    Parameters
    ----------
    propensity : array of shape (N,)
        The chance of treatment φ(x) in each of N equally likely rows.
    kernel : array of shape (N, N)
        The prior covariance matrix K of the outcome's mean β(x).

    Returns
    -------
    float
        In the outcome's units squared.

    Examples
    --------
    >>> import rmt
    >>> rmt.kernel_selection_variance([0.25, 0.75], kernel=[[1, 0], [0, 1]])
    0.125
    """
    require_aligned(propensity=propensity, kernel=kernel)
    propensity, kernel = _propensity(propensity), floats_in("kernel", kernel, _COEFFICIENT, ndim=2)
    if kernel.shape != (len(propensity),) * 2:
        raise InputError(f"kernel has shape {kernel.shape} for {len(propensity)} propensities")
    diagonalised("kernel", kernel)
    weights = _centred(propensity) / propensity.sum()
    return max(float(weights @ (kernel - kernel.mean()) @ weights), 0.0)


def gp_selection_variance(
    phi: RealArray,
    bandwidth: Reals = 1,
    covariance: Reals = 1,
    *,
    intercept: float = 0,
    beta_variance: float = 1,
) -> float:
    """The prior variance of the selection bias for the Gaussian kernel and a probit propensity.

    It is Linero's Proposition 5, for X ~ N(0, Σ) and the propensity Φ(`intercept` + xᵀφ).

    Parameters
    ----------
    phi : array of shape (P,)
        The propensity's coefficients.
    bandwidth : float or array
        H in the kernel exp(−(x − x′)ᵀH⁻¹(x − x′)/2): a matrix, its diagonal, or a multiple of I.
    covariance : float or array
        The normal covariates' Σ, in any of those three forms.
    intercept : float
        The propensity's, on the probit scale.
    beta_variance : float
        The prior variance τ² of the outcome's mean β(x).

    Returns
    -------
    float
        In the outcome's units squared. It keeps 9 digits if H and Σ are well conditioned.

    Examples
    --------
    >>> import rmt
    >>> [round(rmt.gp_selection_variance([p**-0.5] * p), 5) for p in (1, 10)]
    [0.07401, 0.00053]
    """
    require_aligned(phi=phi, bandwidth=bandwidth, covariance=covariance)
    phi = floats_in("phi", phi, _COEFFICIENT, ndim=1)
    intercept = one_float("intercept", intercept, _COEFFICIENT)
    variance = one_float("beta_variance", beta_variance, _VARIANCE)
    ratios, rotated = _whitened(
        whole_number("phi's length", len(phi), 1), bandwidth, covariance, phi
    )
    signals = rotated**2 * ratios
    # Weighted by the kernel, two copies of xᵀφ have this covariance, and variance shared + own.
    shared, own = signals @ (ratios / (1 + 2 * ratios)), signals @ (1 / (1 + 2 * ratios))
    wide, narrow = math.sqrt(1 + own + 2 * shared), math.sqrt(1 + own + shared)
    if (mean := math.erfc(-intercept / wide / math.sqrt(2)) / 2) < MIN_PROPENSITY:
        raise InputError(f"intercept puts the mean propensity below {MIN_PROPENSITY:g}")
    if shared == 0:
        return 0.0
    angle = math.atan2(shared, wide * math.sqrt(1 + own))
    joint = integral(lambda t: math.exp(-((intercept / narrow) ** 2) / (1 + math.sin(t))), 0, angle)
    gap = float(intercept * shared / (wide * narrow * (wide + narrow)))
    shift = integral(lambda t: math.exp(-((intercept / wide + t) ** 2) / 2), 0, gap)
    rest = variance * (joint + shift**2) / (2 * math.pi * mean**2)
    return _scaled(rest, -np.log1p(2 * ratios).sum() / 2)


def gp_selection_bound(
    p: int,
    bandwidth: Reals = 1,
    covariance: Reals = 1,
    *,
    mean_propensity: float = 0.5,
    beta_variance: float = 1,
    form: Bound = "sharp",
) -> float:
    """The most that the selection bias's prior variance can be, for any propensity with this mean.

    Linero's Proposition 6 bounds it by 4τ²Ω/m², where Ω² = det H/det(H + 2Σ).

    Parameters
    ----------
    p : int
        The number of covariates.
    bandwidth : float or array
        H in the kernel exp(−(x − x′)ᵀH⁻¹(x − x′)/2): a matrix, its diagonal, or a multiple of I.
    covariance : float or array
        The normal covariates' Σ, in any of those three forms.
    mean_propensity : float
        The share m that is treated.
    beta_variance : float
        The prior variance τ² of the outcome's mean β(x).
    form : {"sharp", "printed", "exponential"}
        "printed" is the bound above, and "exponential" is that after Minkowski's inequality.
        "sharp" has max(m, 1 − m)² for the 4.

    Returns
    -------
    float
        In the outcome's units squared.

    Examples
    --------
    >>> import rmt
    >>> round(rmt.gp_selection_bound(10), 4)
    0.0041
    """
    p, form = whole_number("p", p, 1, 10**7), one_of("form", form, BOUNDS)
    mean = one_float("mean_propensity", mean_propensity, between(MIN_PROPENSITY, 1))
    ratios, _ = _whitened(p, bandwidth, covariance, np.zeros(p))
    if form == "exponential":
        ratios = np.full(p, np.exp(np.log(ratios).mean()) if ratios.all() else 0)
    constant = max(mean, 1 - mean) ** 2 if form == "sharp" else 4
    rest = constant * one_float("beta_variance", beta_variance, _VARIANCE) / mean**2
    return _scaled(rest, -np.log1p(2 * ratios).sum() / 2)


def sparse_selection(
    p: int,
    phi_inclusion: float,
    beta_inclusion: float,
    *,
    phi_variance: float = 1,
    beta_variance: float = 1,
    treatment_noise: float = 1,
) -> SparseSelection:
    """The selection bias Δ(1) under independent spike-and-slab priors, for Σ = I.

    Δ is exactly 0 with chance (1 − p_φ p_β)^P (Linero, section 2.3).

    Parameters
    ----------
    p : int
        The number of covariates.
    phi_inclusion, beta_inclusion : float
        The chances p_φ and p_β that a coefficient of the treatment, or of the outcome, is not 0.
    phi_variance, beta_variance : float
        The variances of the coefficients that are not 0.
    treatment_noise : float
        The treatment's noise variance σ_a².

    Returns
    -------
    SparseSelection
        `overlap`, `zero_chance` and `variance`, to 9 digits.

    Examples
    --------
    >>> import rmt
    >>> [round(value, 4) for value in rmt.sparse_selection(100, 0.05, 0.05)]
    [0.25, 0.7786, 0.0077]
    """
    p = whole_number("p", p, 1, 10**12)
    in_phi = one_float("phi_inclusion", phi_inclusion, PROBABILITY)
    both = in_phi * one_float("beta_inclusion", beta_inclusion, PROBABILITY)
    slab = one_float("phi_variance", phi_variance, _VARIANCE)
    noise = one_float("treatment_noise", treatment_noise, _VARIANCE) / slab

    def integrand(log_u: float) -> float:
        u = math.exp(log_u)
        root = math.sqrt(1 + 2 * u)
        # Two spellings of the log of 1 − taken: each cancels where the other does not.
        taken = in_phi * 2 * u / (root * (root + 1))
        log_left = math.log1p(-taken) if taken < 0.5 else math.log(1 - in_phi + in_phi / root)
        return u * u / root**3 * math.exp((p - 1) * log_left - u * noise)

    # Beyond these ends the integrand is below rounding.
    area = integral(integrand, -math.log(noise + p) - 20, 5 - math.log(noise))
    variance = one_float("beta_variance", beta_variance, _VARIANCE) / slab * p * both * area
    return SparseSelection(p * both, math.exp(p * math.log1p(-both)) if both < 1 else 0.0, variance)


def _propensity(values: Any) -> Floats:
    values = floats_in("propensity", values, PROBABILITY, ndim=1)
    if not values.any():
        raise InputError("propensity must have a positive value")
    return values


def _centred(values: Floats) -> Floats:
    """Exactly 0 for a constant."""
    shifted = values - values[0]
    return shifted - shifted.mean()


def _whitened(p: int, bandwidth: Any, covariance: Any, phi: Floats) -> tuple[Floats, Floats]:
    """The variances of x, and φ, in coordinates where H is the identity and Σ is diagonal."""
    h, sigma = _matrix("bandwidth", bandwidth, p), _matrix("covariance", covariance, p)
    if not np.all(diagonalised("bandwidth", h)):
        raise InputError("bandwidth must be positive definite")
    if h.ndim == sigma.ndim == 1:
        return sigma / h, phi * np.sqrt(h)
    diagonalised("covariance", sigma)
    h, sigma = (np.diag(side) if side.ndim == 1 else side for side in (h, sigma))
    root = np.linalg.cholesky(h)
    ratios, axes = np.linalg.eigh(np.linalg.solve(root, np.linalg.solve(root, sigma).T))
    return np.maximum(ratios, 0), phi @ root @ axes


def _matrix(name: str, value: Any, p: int) -> Floats:
    array = finite_floats(name, value)
    if array.shape not in [(), (p,), (p, p)]:
        raise InputError(f"{name} has shape {array.shape}, but there are {p} covariates")
    if array.ndim == 2:
        FLOATS.argument(name, np.diag(array), SCALE)
        return array
    return np.broadcast_to(FLOATS.argument(name, array, SCALE), p)


def _scaled(value: float, log_factor: float) -> float:
    if value == 0 or math.log(value) + log_factor < _LOG_UNDERFLOW:
        raise AccuracyError("the variance is below 1e-304; try a larger bandwidth or a smaller p")
    return math.exp(math.log(value) + log_factor)
