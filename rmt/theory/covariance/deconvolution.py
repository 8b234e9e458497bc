"""The spectrum of Σ, estimated from one sample spectrum. See theory/population.md."""

import math

import numpy as np

from rmt._common.checks import Floats
from rmt.errors import InputError
from rmt.theory.covariance.empirical import Empirical
from rmt.theory.laws.discrete import Discrete

_SPREAD_ANCHORS, _TOP_ANCHORS = 48, 16
_EVEN_CANDIDATES = 40
_HEIGHTS = np.array([1, 3, 9])
# Against equations whose noise is about 1: the totals bind, and the ridge only breaks ties.
_BINDING, _RIDGE = 1e3, 1e-4


def estimate_population(law: Empirical) -> Discrete:
    """The P eigenvalues of Σ, for the independent rows whose sample spectrum is `law`.

    The weights are multiplicities, and the mean is that of `law`. If the columns were centred,
    `law.n` should be N − 1.
    """
    if not isinstance(law, Empirical):
        raise InputError(f"law must be Empirical, not {type(law).__name__}")
    law._require_floats("estimating a population")
    every = law.eigenvalues.astype(float)
    positive = np.sort(every[every > 0])
    if not positive.size:
        return Discrete([0.0], [len(every)])
    rows, columns = independent_shape(len(positive), law.n, len(every))
    unit = positive[-1]
    points, counts = _whole_eigenvalues(*_fitted_counts(positive / unit, rows, columns), columns)
    points *= unit * (positive / unit).sum() / (points @ counts)
    if null := len(every) - columns:
        points, counts = np.append(0, points), np.append(null, counts)
    return Discrete(points, counts)


def independent_shape(rank: int, rows: int, columns: int) -> tuple[int, int]:
    """The shape without the rows or columns that the others determine.

    The spectrum cannot say which are to blame. A wide table that keeps most of its rank is taken
    to repeat some rows, and any other to have collinear columns.
    """
    if rank == min(rows, columns):
        return rows, columns
    return (rank, columns) if rows < min(columns, 2 * rank) else (rows, rank)


def _fitted_counts(x: Floats, rows: int, columns: int) -> tuple[Floats, Floats]:
    """Candidates s and counts c ≥ 0 with Σ c·s/(s − w) ≈ Σ x/(x − z) at many complex z."""
    from scipy.optimize import nnls

    ratio, anchors = columns / rows, _anchors(x)
    # Lower than this, the transform would see where single eigenvalues happened to fall,
    # or detail finer than the candidates can follow.
    lowest = 16 / math.sqrt(rows) + math.log(x[-1] / x[0]) / _SPREAD_ANCHORS
    lowest = min(lowest, 1) / max(ratio, 1) ** 0.25
    z = np.ravel(anchors * (1 + 1j * lowest * _HEIGHTS[:, None]))
    observed = (1 / (x - z[:, None])) @ x
    w = z / (1 - observed / rows)

    least = x[0] / (1 + math.sqrt(ratio)) ** 2 / (1 + 30 * min(ratio, 1) ** 2)
    candidates = np.concatenate(
        [
            np.geomspace(least, x[-1], _EVEN_CANDIDATES),
            abs(w[: len(anchors)]),
            anchors / max(ratio, 1),
        ]
    )
    candidates = np.sort(np.minimum(candidates, x[-1]))
    precision = w.imag / abs(w)
    terms = precision[:, None] * candidates / (candidates - w[:, None])
    observed *= precision

    # In these units no candidate's share can pass 1, which keeps the system well scaled.
    most = np.minimum(columns, x.sum() / candidates)
    totals = _BINDING * math.sqrt(len(x)) * np.array([most / columns, most * candidates / x.sum()])
    system = np.vstack([terms.real * most, terms.imag * most, totals, _RIDGE * np.eye(len(most))])
    wanted = np.zeros(len(system))
    wanted[: 2 * len(z) + 2] = *observed.real, *observed.imag, *[_BINDING * math.sqrt(len(x))] * 2
    counts = most * nnls(system, wanted, maxiter=100 * len(most))[0]
    return candidates[counts > 0], counts[counts > 0]


def _anchors(x: Floats) -> Floats:
    """The largest eigenvalues, and points spread evenly in a blend of rank and logarithm."""
    logs = np.log(x)
    # A long gap holds no eigenvalue, so it is not worth many points.
    reach = np.append(0, np.cumsum(np.minimum(np.diff(logs), 0.5)))
    path = np.linspace(0, 1, len(x)) + reach / (reach[-1] + 0.1)
    spread = np.exp(np.interp(np.linspace(0, path[-1], _SPREAD_ANCHORS), path, logs))
    return np.append(spread, x[-_TOP_ANCHORS:])


def _whole_eigenvalues(points: Floats, counts: Floats, columns: int) -> tuple[Floats, Floats]:
    """The mean of each 1/P of the mass, which joins a spike that two candidates shared."""
    ends = np.append(0, np.cumsum(counts))
    ends = ends / ends[-1] * columns
    cuts = np.unique([np.floor(ends), np.ceil(ends)])
    shared = np.minimum(cuts[1:, None], ends[1:]) - np.maximum(cuts[:-1, None], ends[:-1])
    return shared.clip(0) @ points / np.diff(cuts), np.diff(cuts)
