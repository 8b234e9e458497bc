"""The random matrices whose eigenvalues approach each law."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np

from rmt._common.checks import Floats, floats
from rmt.errors import InputError
from rmt.simulation import (
    covariance_eigenvalues,
    manova_eigenvalues,
    wigner_eigenvalues,
    wigner_largest,
)
from rmt.theory import GramLaw, Law, TracyWidom, Wachter, Wigner
from rmt.theory.covariance.base import Companion

# The most entries of X, and the most covariates, that a size is raised to by choice.
CHEAP_ENTRIES = 1_000_000
CHEAP_COLUMNS = 2000


@dataclass(frozen=True)
class Ensemble:
    """`draw(size, reps, seed)` gives a row of sorted eigenvalues for each replicate.

    The matrices at `size` and its multiples approach `law`.
    """

    law: Law
    size: int
    draw: Callable[[int, int, int], Floats]
    size_name: str = "N"


def ensemble_for(law: Law, count: int) -> Ensemble:
    """Matrices with about `count` eigenvalues in the bulks, unless the law fixes their size."""
    if isinstance(law, Companion):
        return _companion(law, count)
    if isinstance(law, GramLaw):
        return Ensemble(
            law,
            _rows(law, count),
            lambda n, reps, seed: covariance_eigenvalues(law, n, reps=reps, seed=seed),
        )
    if isinstance(law, Wigner):
        variance = _parameter(law, "variance")
        return Ensemble(
            law, count, lambda n, reps, seed: wigner_eigenvalues(n, variance, reps=reps, seed=seed)
        )
    if isinstance(law, Wachter):
        return _manova(law, count)
    if isinstance(law, TracyWidom):
        return _soft_edge(law, count)
    if isinstance(law, Law):
        raise InputError(f"no random matrix is known here for the law {type(law).__name__}")
    raise InputError(f"law must be a law, such as MarchenkoPastur(2), not {law!r}")


def _parameter(law: Law, name: str) -> float:
    return float(floats(name, getattr(law, name)))


def _rows(law: GramLaw, count: int) -> int:
    own_size: Any = getattr(law, "n", math.inf)
    if own_size < math.inf:
        return own_size
    ratio = _parameter(law, "ratio")
    columns = count * ratio if ratio > 1 else count
    columns = min(columns, max(math.sqrt(CHEAP_ENTRIES * ratio), 2 * ratio, 1))
    if (weights := getattr(law, "weights", None)) is not None:
        # A whole number of columns for the rarest eigenvalue, which rounding would drop.
        weights = floats("weights", weights)
        period = weights.sum() / weights[weights > 0].min()
        columns = period * math.ceil(columns / period) if period <= CHEAP_COLUMNS else columns
    return max(round(columns / ratio), 2)


def _companion(law: Companion, count: int) -> Ensemble:
    gram = ensemble_for(law.law, count)

    def draw(n: int, reps: int, seed: int) -> Floats:
        largest = gram.draw(n, reps, seed)[:, -n:]
        return np.pad(largest, ((0, 0), (n - largest.shape[1], 0)))

    return Ensemble(law, gram.size, draw)


def _manova(law: Wachter, count: int) -> Ensemble:
    """Where no size nearby gives whole N₁ and N₂, the law is rounded with them."""
    a, b = _parameter(law, "a"), _parameter(law, "b")
    share = min(1, 1 / a, 1 / b, 1 / a + 1 / b - 1)
    if share < 1 / CHEAP_COLUMNS:
        raise InputError(f"a simulation needs a bulk with 1/{CHEAP_COLUMNS} of the mass or more")
    sizes = np.arange(math.ceil(count / share), 2 * math.ceil(count / share))
    misfits = sum(np.abs(sizes / ratio - np.round(sizes / ratio)) for ratio in (a, b))
    p = int(sizes[np.argmin(np.round(misfits, 9))])
    n1, n2 = round(p / a), round(p / b)

    def draw(size: int, reps: int, seed: int) -> Floats:
        return manova_eigenvalues(size, n1 * size // p, n2 * size // p, reps=reps, seed=seed)

    return Ensemble(replace(law, a=Fraction(p, n1), b=Fraction(p, n2)), p, draw, "P")


def _soft_edge(law: TracyWidom, count: int) -> Ensemble:
    """A replicate is one number: the largest eigenvalue of a Wigner matrix, centred and scaled."""
    beta, loc, scale = law.beta, _parameter(law, "loc"), _parameter(law, "scale")
    # Tracy and Widom's unit for β = 4 is that of a matrix with 2N eigenvalues.
    unit = scale * 2 ** (1 / 6) if beta == 4 else scale

    def draw(n: int, reps: int, seed: int) -> Floats:
        # Centring at this order in place of n removes the gap of order n^(−1/3).
        order = n + 1 / 2 - 1 / beta
        largest = math.sqrt(n) * wigner_largest(n, beta, reps=reps, seed=seed)[:, None]
        return loc + unit * order ** (1 / 6) * (largest - 2 * math.sqrt(order))

    return Ensemble(law, count, draw)
