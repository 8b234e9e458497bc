"""A costly monotone function at very many points, from its values at far fewer."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.polynomial import chebyshev

from rmt._common.checks import Floats
from rmt.theory.arithmetic.floats import FLOATS

_NODES = 15
_FIRST_CELLS, _PARTS = 32, 16
# A cell is fitted only where it holds this many times the points that the fit needs.
_MIN_SAVING = 3
_MIN_POINTS = 3000
_TOLERANCE = 1e-14

# Nodes that include both ends, and the maps from values to Chebyshev terms to falling powers.
_POINTS = chebyshev.chebpts2(_NODES)
_TO_CHEBYSHEV = np.linalg.inv(chebyshev.chebvander(_POINTS, _NODES - 1))
_TO_POWERS = np.rint(np.linalg.solve(np.vander(_POINTS), chebyshev.chebvander(_POINTS, _NODES - 1)))


def on_unit_interval(function: Callable[[Floats], Floats], q: Floats) -> Floats:
    """`function(q)` for a list in [0, 1], to about 14 digits in the value or in q.

    Each crowded cell gets a polynomial. Where that does not converge, as at an edge or a jump, the
    cell is cut finer, and in the end its points go to `function` itself.
    """
    if len(q) < _MIN_POINTS:
        return function(q)
    values, cells = np.full(len(q), np.nan), _FIRST_CELLS
    left: Any = slice(None)
    while cells <= len(q):
        points = q[left]
        crowds = np.bincount(_locate(points, cells)[0], minlength=cells)
        crowded = np.flatnonzero(crowds >= _MIN_SAVING * _NODES)
        if not len(crowded):
            break
        terms = np.full((_NODES, cells), np.nan)
        terms[:, crowded] = _fitted(function, crowded, cells)
        values[left] = FLOATS.blockwise(partial(_evaluated, terms), 4, points)
        left, cells = np.flatnonzero(np.isnan(values)), cells * _PARTS
    values[left] = function(q[left])
    return values


def horner(terms: Floats, cell: Any, t: Floats) -> Floats:
    """Each point's own polynomial: a column of `terms`, from the highest power down."""
    value = terms[0].take(cell, mode="clip")
    for coefficients in terms[1:]:
        value *= t
        value += coefficients.take(cell, mode="clip")
    return value


def _locate(q: Floats, cells: int) -> tuple[Any, Floats]:
    position = q * cells
    return np.minimum(position.astype(np.intp), cells - 1), position


def _evaluated(terms: Floats, q: Floats) -> Floats:
    cell, position = _locate(q, terms.shape[1])
    return horner(terms, cell, 2 * (position - cell) - 1)


def _fitted(function: Callable[[Floats], Floats], cell: Any, cells: int) -> Floats:
    """A column of terms for each cell, or of NaN."""
    values = function(((cell + (1 + _POINTS[:, None]) / 2) / cells).ravel()).reshape(_NODES, -1)
    # Differences keep a constant, which is an atom, exact.
    series = _TO_CHEBYSHEV @ (values - values[0])
    allowed = _TOLERANCE * (abs(values).min(0) + abs(values[-1] - values[0]) * (cell + 1))
    terms = _TO_POWERS @ series
    terms[-1] += values[0]
    is_good = (abs(series[-2:]).sum(0) <= allowed) & np.isfinite(allowed)
    return np.where(is_good, terms, np.nan)
