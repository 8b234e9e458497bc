"""Δ under a Gaussian-process prior with the Gaussian kernel, for a fixed propensity.

Δ is a weighted sum of the process's values, so it is normal, and one spread serves every draw.
"""

import math
from typing import Any

import numpy as np
from scipy.special import ndtr

from rmt._common.checks import Floats, one_float, require_size
from rmt.errors import AccuracyError, InputError
from rmt.simulation.limits import DIVISOR, PARAMETER, VARIANCE
from rmt.simulation.priors.population import (
    LARGE_BLOCK,
    CovariatePopulation,
    PriorSampler,
    refuse_beside,
)

MAX_KERNEL_ROWS = 50_000
MAX_NODES = 2_000_000
MIN_MEAN_PROPENSITY = 1e-30
MIN_SPREAD = 1e-150
BLOCK_ENTRIES = 250_000


def gaussian_process(
    population: CovariatePopulation,
    bandwidth: Any = 1,
    beta_variance: float = 1,
    phi: Any = None,
    intercept: float | None = None,
    propensity: Any = None,
) -> PriorSampler:
    """`bandwidth` is H's diagonal. The propensity is Φ(intercept + xᵀφ) unless given by row."""
    bandwidth = population.per_covariate("bandwidth", bandwidth, DIVISOR)
    beta_sd = one_float("beta_variance", beta_variance, VARIANCE) ** 0.5
    if propensity is not None:
        refuse_beside("propensity", phi=phi, intercept=intercept)
    phi = population.per_covariate("phi", population.p**-0.5 if phi is None else phi)
    intercept = one_float("intercept", 0 if intercept is None else intercept, PARAMETER)
    if population.rows is None and propensity is None:
        spread = _over_normal_covariates(bandwidth, phi, intercept)
    else:
        rows: Any = population.rows
        if propensity is None:
            propensity = ndtr(intercept + (rows - rows.mean(axis=0)) @ phi)
            _require_observed(propensity.mean())
        weights = population.contrast(propensity)
        spread = _over_rows((rows - rows.mean(axis=0)) / np.sqrt(bandwidth), weights)
    return PriorSampler(lambda rng, count: rng.normal(0, beta_sd * spread, count), LARGE_BLOCK)


def _require_observed(mean: float) -> None:
    if mean < MIN_MEAN_PROPENSITY:
        raise InputError(f"intercept puts the mean propensity below {MIN_MEAN_PROPENSITY:g}")


def _over_rows(scaled: Floats, weights: Floats) -> float:
    from scipy.spatial.distance import cdist

    require_size("the number of rows", n := len(scaled), MAX_KERNEL_ROWS)
    halves = (scaled**2).sum(axis=1) / 2
    step, total = max(16, BLOCK_ENTRIES // n), 0.0
    for start in range(0, n, step):
        own, rest = slice(start, start + step), slice(start, n)
        # Inner products are much the faster, but far from the centre they lose close pairs.
        if halves.max() < 1e4:
            exponent = scaled[own] @ scaled[rest].T - halves[own, None] - halves[rest]
        else:
            exponent = -cdist(scaled[own], scaled[rest], "sqeuclidean") / 2
        # The weights sum to 0, so the kernel's constant part would only cancel.
        pull = weights[own] @ np.expm1(exponent, out=exponent)
        total += 2 * pull @ weights[rest] - pull[:step] @ weights[own]
    return math.sqrt(max(total, 0))


def _over_normal_covariates(bandwidth: Floats, phi: Floats, intercept: float) -> float:
    """Averaged over the directions that the propensity ignores, β is a process on a line."""
    slope = float(np.linalg.norm(phi))
    if slope == 0:
        return 0
    shares = (phi / slope) ** 2
    kept, lost = shares @ (bandwidth / (bandwidth + 2)), shares @ (2 / (bandwidth + 2))
    log_height = -(np.log1p(2 / bandwidth).sum() + math.log(kept)) / 2
    variance = _along_line(math.sqrt(2 * kept / lost), slope, intercept)
    spread = math.exp(log_height / 2) * math.sqrt(max(variance, 0))
    if spread < MIN_SPREAD:
        raise AccuracyError(
            f"the spread of Δ is below {MIN_SPREAD:g} times that of β; "
            "try fewer covariates or a larger bandwidth"
        )
    return spread


def _along_line(length: float, slope: float, intercept: float) -> float:
    """Var Δ for one standard normal covariate, by the trapezoid rule in both arguments."""
    standardised = intercept / math.hypot(1, slope)
    _require_observed(mean := ndtr(standardised))
    step, reach = min(1, length, 1 / slope) / 3, 9 + min(abs(standardised), 40)
    if 2 * reach / step > MAX_NODES:
        raise AccuracyError("phi is too large or bandwidth too small to integrate over; rescale")
    nodes = np.arange(-reach, reach, step)
    # Near 1 a propensity has lost the digits that its complement keeps, and Δ only changes sign.
    values = ndtr(slope * nodes - abs(intercept))
    mass = step * np.exp(-(nodes**2) / 2) / math.sqrt(2 * math.pi)
    weights = mass * (values - mass @ values) / mean
    n = len(nodes)
    by_lag = np.fft.irfft(abs(np.fft.rfft(weights, 2 * n)) ** 2)[:n]
    by_lag[1:] *= 2
    decay = np.expm1 if length > 1 else np.exp
    return float(by_lag @ decay(-((step * np.arange(n) / length) ** 2) / 2))
