"""The spectrum of Σ, estimated from one sample spectrum. See theory/population.md."""

import numpy as np

from rmt._common.checks import Floats
from rmt.errors import InputError
from rmt.theory.covariance.empirical import Empirical
from rmt.theory.covariance.oracle import expected_oracle, spike_oracle
from rmt.theory.covariance.population_models import Fit, is_repeated, weighted_fits
from rmt.theory.laws.discrete import Discrete

# No sample tells eigenvalues this close apart, and each distinct one slows every use of the law.
_RESOLUTION, _MANY_EIGENVALUES = 1e-3, 1000


def estimate_population(law: Empirical) -> Discrete:
    """The P eigenvalues of Σ, for the independent rows whose sample spectrum is `law`.

    They are a posterior mean over smooth, clustered and spiked spectra.

    Parameters
    ----------
    law : Empirical
        The spectrum of XᵀX/N. If the columns were centred, `law.n` should be N − 1. Eigenvalues of
        rounding size count as zero.

    Returns
    -------
    Discrete
        Its weights are multiplicities, and its mean is that of `law`. It serves as the
        `population` of `SampleCovariance`. Of more than 1,000 eigenvalues, neighbours within 0.1%
        are pooled.

    Examples
    --------
    >>> import rmt
    >>> sample = rmt.Empirical([0.8, 1.0, 1.2, 9.0], n=100)
    >>> population = rmt.estimate_population(sample)
    >>> round(population.mean(), 6), int(population.weights.sum())
    (3.0, 4)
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
    mean = np.sum([weight * _eigenvalues(fit) for weight, fit in fits], axis=0)
    mean = unit * _with_trace(mean, x.sum(), rows)
    mean = np.append(np.zeros(len(every) - columns), _pooled(mean))
    return Discrete(*np.unique(mean, return_counts=True))


def shrunk_eigenvalues(x: Floats, rows: int, columns: int, power: int) -> Floats:
    """The posterior mean of uᵀΣᵖᵒʷᵉʳu for all P sample eigenvectors u, by rising eigenvalue.

    `x` holds the positive eigenvalues, rising, of a table of full rank.
    """
    unit, x = x[-1], x / x[-1]
    mean, null = np.zeros(columns), columns - len(x)
    for weight, fit in weighted_fits(x, rows, columns):
        points, counts = _sorted(fit)
        values = expected_oracle(points, counts, rows, power)
        if fit.graded:
            # Where blocks are further apart than the noise, their steps show in the oracle.
            starts = np.unique((np.cumsum(counts) - counts - null).clip(0))
            sizes = np.diff(starts, append=len(x))
            values[null:] = _graded(np.add.reduceat(values[null:], starts) / sizes, sizes)
        if power == 1 and (spikes := fit.free_spikes):
            is_loose = ~is_repeated(x, rows)[-spikes:]
            values[-spikes:][is_loose] = spike_oracle(x, spikes, rows)[is_loose]
        mean += weight * values
    return unit**power * (_with_trace(mean, x.sum(), rows) if power == 1 else mean)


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


def _pooled(values: Floats) -> Floats:
    if len(values) <= _MANY_EIGENVALUES:
        return values
    bins = (np.log(values / values.min()) / _RESOLUTION).astype(np.intp)
    return np.bincount(bins, values)[bins] / np.bincount(bins)[bins]


def _sorted(fit: Fit) -> tuple[Floats, np.ndarray]:
    counts = fit.counts.round().astype(int)
    order = np.argsort(fit.logs)
    order = order[counts[order] > 0]
    return np.exp(fit.logs[order]), counts[order]


def _eigenvalues(fit: Fit) -> Floats:
    return (_graded if fit.graded else np.repeat)(*_sorted(fit))


def _graded(means: Floats, counts: np.ndarray) -> Floats:
    """Blocks that keep their means, each with the gentler of the slopes to its two neighbours."""
    centres = np.cumsum(counts) - (counts + 1) / 2
    slopes = np.pad(np.diff(np.log(means)) / np.diff(centres), 1)
    slopes = np.median([slopes[1:], slopes[:-1], np.zeros(len(means))], axis=0)
    offsets = np.arange(counts.sum()) - np.repeat(centres, counts)
    shape = np.exp(np.repeat(slopes, counts) * offsets)
    totals = np.add.reduceat(shape, np.cumsum(counts) - counts)
    return shape * np.repeat(means * counts / totals, counts)


def _with_trace(values: Floats, trace: float, rows: int) -> Floats:
    """The trace is unbiased. The bulk makes it up within its own noise, and the top the rest."""
    # A lone variance has least squared error at N/(N + 2) of its unbiased estimate.
    values = values / (1 + 2 / rows * values**2 / (values @ values))
    bulk = np.minimum(values, 3 * np.median(values))
    noise = np.sqrt(2 / (rows * len(values)))
    values = values + bulk * np.clip((trace - values.sum()) / bulk.sum(), -noise, noise)
    values *= 1 + np.clip((trace - values.sum()) * values / (values @ values), -0.3, 0.3)
    return values * (trace / values.sum())
