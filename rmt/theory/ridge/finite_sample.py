"""The naive bias at a finite N: an average of Theorem 1's over the penalties between λ and η.

Theorem 1 is a ratio of expectations, and the bias is the expectation of the ratio.
theory/risk.md turns the one into the other.
"""

import math
from typing import Any

import numpy as np
from numpy.polynomial import chebyshev

from rmt.errors import AccuracyError
from rmt.theory.arithmetic.base import Kind, Number
from rmt.theory.spectra.base import Spectrum

_MAX_BLOCKS = 200


def finite_naive_share(spectrum: Spectrum, n: Number, lam: Number, eta: Number) -> Number:
    """The bias for ω = 1."""
    ops = spectrum.ops
    is_zero = (lam == 0) & spectrum.reaches_zero

    def regular() -> Number:
        if ops.kind == Kind.SYMPY:
            return _as_integral(spectrum, n, lam, eta)
        endless = (spectrum.moment(1) + eta) / ops.epsilon**2
        penalty = ops.where(is_zero, lambda: eta, lambda: ops.clip(lam, 0, endless))
        if np.size(n) == np.size(eta) == 1 and np.size(penalty) > 100:
            return _along_a_curve(spectrum, np.ravel(n)[0], penalty, np.ravel(eta)[0])
        return ops.blockwise(lambda *point: _summed(spectrum, *point), 40, n, penalty, eta)

    return ops.where(is_zero, lambda: 0, regular)


def _tilted(
    spectrum: Spectrum, n: Number, lam: Number, eta: Number, start: Number, s: Number
) -> Any:
    """At s: Theorem 1's bias, the exponent ℓ, and dℓ/ds. `start` is the potential at λ."""
    penalty = (lam + s * eta) / (1 + s)
    mean, potential = spectrum.potential(penalty)
    exponent = n * (spectrum.ops.log(1 + s) + potential - start) / 2
    return mean / (mean + eta), exponent, n * (mean + eta) / (2 * (mean + penalty) * (1 + s))


def _as_integral(spectrum: Any, n: Number, lam: Number, eta: Number) -> Number:
    ops = spectrum.ops
    if lam == ops.inf:
        raise AccuracyError("the exact finite-sample bias needs a finite lam; pass a float for inf")
    s = ops.sympy.Dummy("s", positive=True)
    share, exponent, rate = _tilted(spectrum, n, lam, eta, spectrum.potential(lam)[1], s)
    return ops.sympy.Integral(share * rate * ops.exp(-exponent), (s, 0, ops.inf))


def _summed(spectrum: Spectrum, n: Number, lam: Number, eta: Number) -> Number:
    """The trapezoidal rule in u, where s ∝ exp(u − e^−u), until the weights have died away."""
    ops = spectrum.ops
    reach = 24 if ops.kind == Kind.FLOAT else 0.7 * ops.bits
    step, first = ops.number(6.5 / reach), -math.log(reach)
    mean, start = spectrum.potential(lam)
    unit = 2 * (mean + lam) / (n * (mean + eta))

    def terms(index: Number) -> Any:
        decay = ops.exp(-(u := first + step * index))
        s = unit * ops.exp(u - decay)
        share, exponent, rate = _tilted(spectrum, n, lam, eta, start, s)
        weight = rate * s * (1 + decay) * ops.exp(-exponent)
        return np.array([weight * share, weight, exponent])

    count, sums = math.ceil((0.3 - 2 * first) / step), 0
    for block in range(_MAX_BLOCKS):
        indices = range(block * count, (block + 1) * count)
        if ops.kind == Kind.FLOAT:
            values = terms(np.reshape(indices, (-1,) + (1,) * np.ndim(unit)))
        else:
            values = np.transpose([terms(index) for index in indices])
        sums = sums + values[:2].sum(axis=1)
        if np.all(values[2, -1] > reach):
            # Dividing by the weights' own sum removes nearly all of the error in the exponent.
            return sums[0] / sums[1]
    raise AccuracyError("the finite-sample bias did not converge; rescale the covariates")


def _along_a_curve(spectrum: Spectrum, n: float, lam: Any, eta: float) -> Any:
    """The small correction to Theorem 1 is smooth in log λ, so a few values give the rest."""

    def direct(lam: Any) -> Any:
        return spectrum.ops.blockwise(lambda lam: _summed(spectrum, n, lam, eta), 40, lam)

    def limit(lam: Any) -> Any:
        return 1 / (1 + eta / spectrum.tilted_mean(lam))

    logs = np.log(lam)
    centre, half = (logs.max() + logs.min()) / 2, np.ptp(logs) / 2
    count = 10 + 7 * half
    if half > 0 and count < lam.size / 2:
        angles = np.pi * (np.arange(count := int(count)) + 0.5) / count
        nodes = np.exp(centre + half * np.cos(angles))
        series = np.cos(np.outer(range(count), angles)) @ (direct(nodes) / limit(nodes) - 1)
        series *= np.append(1, np.full(count - 1, 2)) / count
        needed = np.flatnonzero(abs(series) > 3e-11).max(initial=0) + 1
        if needed < count - 2:
            return limit(lam) * (1 + chebyshev.chebval((logs - centre) / half, series[:needed]))
    return direct(lam)
