"""The naive bias at a finite N: an average of Theorem 1's over the penalties between λ and η.

Theorem 1 is a ratio of expectations, and the bias is the expectation of the ratio.
theory/risk.md turns the one into the other.
"""

import math
from functools import partial
from typing import Any

import numpy as np

from rmt.errors import AccuracyError
from rmt.theory.arithmetic.base import Kind, Number
from rmt.theory.spectra.base import Spectrum

_MAX_BLOCKS = 200
# Working space for one penalty: some 25 nodes, each with several temporaries.
_WIDTH = 160


def finite_naive_share(spectrum: Spectrum, n: Number, lam: Number, eta: Number) -> Number:
    """The bias for ω = 1."""
    ops = spectrum.ops
    is_zero = (lam == 0) & spectrum.reaches_zero

    def regular() -> Number:
        if ops.kind == Kind.SYMPY:
            return _as_integral(spectrum, n, lam, eta)
        endless = (spectrum.moment(1) + eta) / ops.epsilon**2
        penalty = ops.where(is_zero, lambda: eta, lambda: ops.clip(lam, 0, endless))
        mean, start = spectrum.potential(penalty)
        unit = 2 * (mean + penalty) / (n * (mean + eta))
        return ops.blockwise(partial(_summed, spectrum), _WIDTH, n, penalty, eta, start, unit)

    return ops.where(is_zero, lambda: 0, regular)


def _tilted(
    spectrum: Spectrum, n: Number, lam: Number, eta: Number, start: Number, s: Number
) -> Any:
    """At s: Theorem 1's bias, the exponent ℓ, and dℓ/ds. `start` is the potential at λ."""
    stretch = 1 + s
    penalty = (lam + s * eta) / stretch
    mean, potential = spectrum.potential(penalty)
    exponent, total = n / 2 * (spectrum.ops.log(stretch) + potential - start), mean + eta
    return mean / total, exponent, n / 2 * total / ((mean + penalty) * stretch)


def _as_integral(spectrum: Any, n: Number, lam: Number, eta: Number) -> Number:
    ops = spectrum.ops
    if lam == ops.inf:
        raise AccuracyError("the exact finite-sample bias needs a finite lam; pass a float for inf")
    s = ops.sympy.Dummy("s", positive=True)
    share, exponent, rate = _tilted(spectrum, n, lam, eta, spectrum.potential(lam)[1], s)
    return ops.special.Integral(share * rate * ops.exp(-exponent), (s, 0, ops.inf))


def _summed(
    spectrum: Spectrum, n: Number, lam: Number, eta: Number, start: Number, unit: Number
) -> Number:
    """The trapezoidal rule in u, where s = `unit` · exp(u − e^−u), until the weights die away."""
    ops = spectrum.ops
    reach = 24 if ops.kind == Kind.FLOAT else 0.7 * ops.bits
    step, first = ops.number(6.5 / reach), -math.log(reach)

    def terms(index: Number) -> Any:
        decay = ops.exp(-(u := first + step * index))
        s = unit * ops.exp(u - decay)
        share, exponent, rate = _tilted(spectrum, n, lam, eta, start, s)
        return share, rate * s * (1 + decay) * ops.exp(-exponent), exponent

    count, weighted, total = math.ceil((0.3 - 2 * first) / step), 0, 0
    for block in range(_MAX_BLOCKS):
        indices = range(block * count, (block + 1) * count)
        if ops.kind == Kind.FLOAT:
            shares, weights, exponents = terms(np.reshape(indices, (-1,) + (1,) * np.ndim(unit)))
        else:
            shares, weights, exponents = np.transpose([terms(index) for index in indices])
        weighted, total = weighted + (weights * shares).sum(axis=0), total + weights.sum(axis=0)
        if np.all(exponents[-1] > reach):
            # Dividing by the weights' own sum removes nearly all of the error in the exponent.
            return weighted / total
    raise AccuracyError("the finite-sample bias did not converge; rescale the covariates")
