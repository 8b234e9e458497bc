"""The spectrum of Σ, estimated from one sample spectrum. See theory/population.md."""

import numpy as np

from rmt._common.checks import Floats
from rmt.errors import InputError
from rmt.theory.covariance.empirical import Empirical
from rmt.theory.covariance.oracle import expected_oracle
from rmt.theory.covariance.population_models import Fit, weighted_fits
from rmt.theory.laws.discrete import Discrete


def estimate_population(law: Empirical) -> Discrete:
    """The P eigenvalues of Σ, for the independent rows whose sample spectrum is `law`.

    They are a posterior mean over smooth, clustered and spiked spectra. The weights are
    multiplicities, and the mean is that of `law`. If the columns were centred, `law.n` should
    be N − 1. Eigenvalues of rounding size count as zero.
    """
    if not isinstance(law, Empirical):
        raise InputError(f"law must be Empirical, not {type(law).__name__}")
    law._require_floats("estimating a population")
    every = law.eigenvalues.astype(float)
    if not every.any():
        return Discrete([0.0], [len(every)])
    x = _above_rounding(every, law.n)
    rows, columns = independent_shape(len(x), law.n, len(every))
    unit, x = x[-1], x / x[-1]
    fits = weighted_fits(x, rows, columns)
    mean = np.sum([weight * _whole_eigenvalues(fit) for weight, fit in fits], axis=0)
    mean = unit * _with_sum(mean, x.sum())
    return Discrete(*np.unique(np.append(np.zeros(len(every) - columns), mean), return_counts=True))


def shrunk_eigenvalues(x: Floats, rows: int, columns: int, power: int) -> Floats:
    """The posterior mean of uᵀΣᵖᵒʷᵉʳu for all P sample eigenvectors u, by rising eigenvalue.

    `x` holds the positive eigenvalues, rising, of a table of full rank.
    """
    unit, x = x[-1], x / x[-1]
    mean = np.zeros(columns)
    for weight, fit in weighted_fits(x, rows, columns):
        points = _with_sum(np.exp(fit.logs), x.sum(), fit.counts)
        mean += weight * expected_oracle(points, fit.counts, rows, power)
    return unit**power * (_with_sum(mean, x.sum()) if power == 1 else mean)


def independent_shape(rank: int, rows: int, columns: int) -> tuple[int, int]:
    """The shape without the rows or columns that the others determine.

    The spectrum cannot say which are to blame. A wide table that keeps most of its rank is taken
    to repeat some rows, and any other to have collinear columns.
    """
    if rank == min(rows, columns):
        return rows, columns
    return (rank, columns) if rows < min(columns, 2 * rank) else (rows, rank)


def _above_rounding(every: Floats, rows: int) -> Floats:
    """The positive eigenvalues, rising, without those below a cliff that rounding explains."""
    x = np.sort(every[every > 0])
    cliff = x[:-1] < 1e-4 * x[1:]
    tiny = x[:-1] < 1e-14 * x[-1]
    # In a wide table, a small Σ cannot explain a few small eigenvalues, whatever the precision.
    few = (rows < len(every)) & (np.arange(1, len(x)) < len(x) / 2)
    last = np.flatnonzero(cliff & (tiny | few)).max(initial=-1)
    return x[last + 1 :]


def _whole_eigenvalues(fit: Fit) -> Floats:
    """The mean of each 1/P of the mass, rising."""
    order = np.argsort(fit.logs)
    points, ends = np.exp(fit.logs[order]), np.append(0, np.cumsum(fit.counts[order]))
    ends *= round(ends[-1]) / ends[-1]
    cuts = np.unique([np.floor(ends + 1e-9), np.ceil(ends - 1e-9)])
    shared = np.minimum(cuts[1:, None], ends[1:]) - np.maximum(cuts[:-1, None], ends[:-1])
    return np.repeat(shared.clip(0) @ points / np.diff(cuts), np.diff(cuts).astype(int))


def _with_sum(values: Floats, total: float, counts: Floats | float = 1.0) -> Floats:
    """Each value moves in proportion to its variance, so a spike's error stays off the bulk."""
    shift = (total - (counts * values).sum()) / (counts * values**2).sum()
    values = values * (1 + np.clip(shift * values, -0.3, 0.3))
    return values * (total / (counts * values).sum())
