"""The spectrum of a Gaussian matrix as N → ∞, of which only what Lanczos's method reads is built.

theory/simulation.md derives it.
"""

import math
from collections.abc import Iterator

import numpy as np
from scipy.linalg import eigh_tridiagonal

from rmt._common.checks import Floats

# The population's Gauss rule is cut where its error is about exp(−DECAY).
DECAY = 14
# A continued chain ends where a solution has fallen by exp(−TAIL_DECAY), or after so many links.
TAIL_DECAY, LONGEST_TAIL = 12, 1e12


def few_levels(variances: Floats, columns_per_row: Floats) -> tuple[Floats, Floats]:
    """A long population of rising, positive variances gives way to its Gauss rule in log σ²."""
    logs = np.log(variances / variances[0])
    # Bernstein's ellipse, for a function of log σ² that is analytic within π of the real line.
    levels = math.ceil(DECAY / 2 / math.asinh(2 * math.pi / (logs[-1] or 1))) + 2
    if len(variances) <= levels:
        return variances, columns_per_row
    nodes, masses = _gauss_rule(logs, columns_per_row, levels)
    return variances[0] * np.exp(nodes), masses


def levels_around(
    variances: Floats, columns_per_row: Floats, scale: float, levels: int
) -> tuple[Floats, Floats]:
    """The population's Gauss rule in 1/(σ² + scale), which serves penalties near that scale."""
    nodes, masses = _gauss_rule(variances / (variances + scale), columns_per_row, levels)
    shares = nodes.clip(None, 1 - np.finfo(float).eps)
    return np.clip(scale * shares / (1 - shares), variances[0], variances[-1]), masses


def _gauss_rule(points: Floats, masses: Floats, count: int) -> tuple[Floats, Floats]:
    basis, beside = np.zeros((count + 1, len(points))), np.zeros(count)
    basis[0] = np.sqrt(masses / masses.sum())
    for step in range(count):
        basis[step + 1] = points * basis[step]
        beside[step] = _orthonormalise_last(basis[: step + 2])
    nodes, vectors = eigh_tridiagonal(basis[:-1] ** 2 @ points, beside[:-1])
    return nodes, masses.sum() * vectors[0] ** 2


def bidiagonal_links(
    variances: Floats, columns_per_row: Floats, steps: int
) -> Iterator[tuple[float, float]]:
    """Golub and Kahan's steps on X/√N from one row: an entry on the diagonal, and the one below.

    Each step meets one new column of X in each level, which adds a coordinate on either side.
    """
    k, scales = len(variances), np.tile(np.sqrt(variances), steps)
    # The first left vector has a coordinate of its own, which no later step needs.
    left, right = np.zeros((steps + 1, k * steps)), np.zeros((steps, k * steps))
    for step in range(steps):
        used = k * (step + 1)
        right[step, :used] = scales[:used] * left[step, :used]
        right[step, used - k : used] = np.sqrt(variances * columns_per_row)
        on = _orthonormalise_last(right[: step + 1, :used])
        left[step + 1, :used] = scales[:used] * right[step, :used]
        yield on, _orthonormalise_last(left[: step + 2, :used])


def _orthonormalise_last(basis: Floats) -> float:
    """In place, against the rows before it. Gives the length that was left."""
    known, vector = basis[:-1], basis[-1]
    length = math.sqrt(vector @ vector)
    for _ in range(3):
        vector -= known @ vector @ known
        before, length = length, math.sqrt(vector @ vector)
        if length > before / 2:  # Only cancellation leaves rounding errors that grow.
            break
    vector /= length or 1
    return length


def spectrum_of(chain: Floats) -> tuple[Floats, Floats]:
    """The nodes and masses of the first row's spectrum, for a bidiagonal matrix of these links.

    An odd number of links gives Gauss's rule. An even one gives Radau's, with a node at 0.
    """
    # The singular values themselves, since their squares would lose the small ones.
    values, vectors = eigh_tridiagonal(np.zeros(len(chain) + 1), chain)
    count = (len(chain) + 1) // 2
    masses = vectors[0] ** 2
    nodes, paired = values[-count:] ** 2, masses[-count:] + masses[count - 1 :: -1]
    if len(chain) % 2:
        return nodes, paired
    return np.append(0, nodes), np.append(masses[count], paired)


def continued(chain: Floats, penalty: float, growth: float) -> Floats:
    """An even number of links, continued as far as the penalty reaches with their mean behaviour.

    The chain is a string, of masses and springs in turn. Waves this long see only their averages.
    Each new cell is longer than the last by the share `growth`, and the error goes as its square.
    """
    logs = np.log(chain)
    # A mass, then a spring's compliance, and so on: neighbours' product is 1/link².
    signs = (-1.0) ** np.arange(len(chain))
    cells = (signs * np.append(0, np.cumsum(2 * signs * logs)[:-1])).reshape(-1, 2)
    steps = len(cells)
    place = (np.arange(steps) + 0.5) / steps * 1.5 - 0.5
    # A window with no corners averages an almost periodic sequence far better than a flat one.
    window = np.where(place > 0, np.sin(np.pi * place) ** 6, 0)
    window /= window.sum()
    drift = window @ (2 * (logs[::2] - logs[1::2]))
    trend = drift * (np.arange(steps)[:, None] - steps + [0, 0.5]) * [1, -1]
    middle = window @ (cells - trend)
    wobble = np.exp(cells - trend - middle)
    mean, blend = window @ wobble, np.cumsum(window)[:, None]
    known = trend + middle + np.log((1 - blend) * wobble + blend * mean)

    level = middle + np.log(mean)
    rate = math.hypot(drift / 2, math.sqrt(penalty) * math.exp(level.sum() / 2))
    depth = TAIL_DECAY / max(rate, 1 / LONGEST_TAIL)
    count = math.ceil(math.asinh(growth * depth) / growth)
    angles = growth * (np.arange(count)[:, None] + [0, 0.5])
    tail = level + drift * np.sinh(angles) / growth * [1, -1] + np.log(np.cosh(angles))
    string = np.append(known, tail)[:-1]
    return np.exp(-(string[:-1] + string[1:]) / 2)
