"""The Tracy–Widom distribution functions, from Painlevé II: q″ = sq + 2q³ with q ~ Ai.

theory/tracy-widom.md gives the method.
"""

from functools import cache

import numpy as np
from scipy.linalg import solve_banded
from scipy.special import airye

from rmt._common.checks import Floats
from rmt.errors import AccuracyError
from rmt.theory.laws.piecewise import Piecewise
from rmt.theory.numerics.series import stacked_product_term

# Both tails underflow before these ends.
TOP, BOTTOM = 108.0, -32.0
# From here up, q and Ai agree to every digit.
_AIRY_FROM = 10.0
_STEP = 0.25
_TERMS = 30
_MAX_CORRECTIONS = 40


@cache
def log_cdf(beta: int) -> Piecewise:
    """log F₁(s), log F₂(s) or log F₄(s/√2), to relative accuracy in both tails."""
    q = _hastings_mcleod()
    squared = np.array([stacked_product_term(q.terms, q.terms, k) for k in range(_TERMS)])
    energy = Piecewise(TOP, _STEP, squared).tail_integral().tail_integral().terms
    if beta == 2:
        return Piecewise(TOP, _STEP, -energy)
    half_area = q.tail_integral().terms / 2
    return Piecewise(TOP, _STEP, (-half_area if beta == 1 else _log_cosh(half_area)) - energy / 2)


def _log_cosh(u: Floats) -> Floats:
    """Its series from that of u, by (log cosh u)′ = u′ tanh u and (tanh u)′ = u′ sech² u."""
    slope = u[1:] * np.arange(1, len(u))[:, None]
    result, tanh, sech_squared = np.empty((3, *u.shape))
    result[0], tanh[0] = np.log1p(2 * np.sinh(u[0] / 2) ** 2), np.tanh(u[0])
    for k in range(len(slope)):
        sech_squared[k] = (k == 0) - stacked_product_term(tanh, tanh, k)
        tanh[k + 1] = stacked_product_term(slope, sech_squared, k) / (k + 1)
        result[k + 1] = stacked_product_term(slope, tanh, k) / (k + 1)
    return result


@cache
def _hastings_mcleod() -> Piecewise:
    s = np.arange(TOP, BOTTOM, -_STEP)
    known = np.count_nonzero(s >= _AIRY_FROM)
    starts = np.empty((2, len(s)))
    # Scaled, so that Ai and Ai′ share the exponential's rounding error: F₄'s tail cancels.
    value, slope, *_ = airye(s[:known])
    starts[:, :known] = np.array([value, -_STEP * slope]) * np.exp(-2 / 3 * s[:known] ** 1.5)
    starts[:, known:] = _solve_below(s[known:], starts[0, known - 1])
    return Piecewise(TOP, _STEP, _taylor_terms(s, starts, _TERMS))


def _taylor_terms(s: Floats, starts: Floats, count: int) -> Floats:
    """The series of q(s − t · step) in t, from its first two terms."""
    q, factor = np.zeros((2, count, len(s)))
    q[:2], factor[0], factor[1] = starts, s, -_STEP
    for k in range(count - 2):
        factor[k] += 2 * stacked_product_term(q, q, k)
        q[k + 2] = stacked_product_term(factor, q, k) * (_STEP**2 / ((k + 1) * (k + 2)))
    return q


def _solve_below(s: Floats, above: float) -> Floats:
    """The first two terms at each node, such that its series passes through both neighbours.

    Stepping leftwards is unstable, so both ends are fixed. The lower is fixed only roughly, at
    √(−s/2), but that error has died out long before the cdf is above underflow.
    """
    below = np.sqrt(-BOTTOM / 2)
    guess = np.sqrt(np.logaddexp(0, -2 * s) / 4) * np.exp(-0.35 * np.maximum(s, 0) ** 1.5)
    starts = np.array([guess, np.gradient(guess)])
    for _ in range(_MAX_CORRECTIONS):
        terms = _taylor_terms(s, starts, _TERMS // 2 + 3)
        # Newton's step, with the linearised equation's coefficient frozen on each cell.
        rate = _STEP * np.sqrt(s + 6 * starts[0] ** 2)
        q = np.hstack([above, starts[0], below])
        bands = np.array([-np.ones(len(s)), 2 * np.cosh(rate), -np.ones(len(s))])
        change = solve_banded((1, 1), bands, q[2:] + q[:-2] - 2 * terms[::2].sum(0))
        q[1:-1] += change
        starts[0] = q[1:-1]
        starts[1] += ((q[2:] - q[:-2]) / 2 - terms[1::2].sum(0)) * rate / np.sinh(rate)
        if np.all(abs(change) <= 2e-14 * starts[0]):
            return starts
    raise AccuracyError("the solution of Painlevé II did not converge")
