"""Spectra of small matrices that together hold exactly a given population."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import blas
from scipy.special import digamma

from rmt._common.checks import Floats
from rmt.simulation.ensembles.band_models import chi

MAX_CUTS = 4
# Past this spread of the variances, a Gram matrix loses the small eigenvalues.
WIDEST_SPREAD = 1e8
CONTROL_SCALES = 3
CONTROLS = 5 + CONTROL_SCALES


@dataclass(frozen=True, eq=False)
class Blocks:
    """Complex Gaussian matrices of n rows, whose mean spectrum is O(1/n²) from its limit.

    The positive, descending `variances` have `columns_per_row` each. A matrix has whole columns,
    so it takes those at offset, offset + 1, … along the population. A uniform offset gives each
    variance its exact share, however rare it is.
    """

    n: int
    variances: Floats
    columns_per_row: Floats

    @cached_property
    def ends(self) -> Floats:
        return np.round(self.n * np.cumsum(self.columns_per_row), 11)

    @cached_property
    def strata(self) -> Floats:
        """Bounds of ranges of offsets, cut where a column's variance changes the most."""
        drops = np.append(self.variances[1:], 0) / self.variances
        cuts = np.round(self.ends[np.argsort(drops, kind="stable")] % 1, 11)
        distinct = list(dict.fromkeys(cuts[cuts > 0].tolist()))
        return np.unique([0, *distinct[:MAX_CUTS], 1])

    @property
    def rank(self) -> int:
        return min(self.n, int(np.ceil(self.ends[-1])))

    def draw(self, rng: np.random.Generator) -> tuple[Floats, Floats, Floats]:
        """One matrix from each stratum: eigenvalues of XX*/n, their masses, and controls.

        The last eigenvalue is the null space's. The controls have a mean of exactly zero.
        """
        shares = np.diff(self.strata)
        eigenvalues = np.zeros((len(shares), self.rank))
        controls = np.zeros(CONTROLS)
        for i, offset in enumerate(rng.uniform(self.strata[:-1], self.strata[1:])):
            places = np.arange(offset, self.ends[-1])
            columns = self.variances[np.searchsorted(self.ends[:-1], places, side="right")]
            spectrum, deviations = self._matrix(rng, columns)
            eigenvalues[i, : len(spectrum)] = spectrum
            controls += shares[i] * deviations
        masses = np.append(np.repeat(shares, self.rank), self.n - self.rank)
        return np.append(eigenvalues, 0), masses, controls

    def _matrix(self, rng: np.random.Generator, columns: Floats) -> tuple[Floats, Floats]:
        n, p = self.n, len(columns)
        rank, top = min(n, p), self.variances[0]
        # Bartlett's factor of X*, whose rows keep the lengths of X's columns.
        factor = np.tril(rng.standard_normal((p, 2 * rank)).view(complex), -1)
        np.fill_diagonal(factor, chi(rng, 2.0 * (n - np.arange(rank)), 1))
        lengths = np.vecdot(factor, factor).real / (2 * n)
        white = _white_controls(factor / np.sqrt(2), max(n, p))
        relative = columns / top
        factor *= np.sqrt(relative / (2 * n))[:, None]
        if columns[0] < WIDEST_SPREAD * columns[rank - 1]:
            x = np.linalg.eigvalsh(blas.zherk(1.0, factor.T, lower=True)).clip(0)
        else:
            x = np.linalg.svd(factor, compute_uv=False) ** 2
        # The first three moments of a complex Wishart matrix, at this very size.
        t1, t2, t3 = (np.sum(relative**k) / n for k in (1, 2, 3))
        expected = t1, t1**2 + t2, t1**3 + 3 * t1 * t2 + t3 * (1 + n**-2.0)
        moments = [np.sum(x**k) / n - mean for k, mean in enumerate(expected, 1)]
        # The moments see only the largest variances; the columns' lengths see the others.
        by_scale = (columns / (columns + self._scales[:, None])) @ (lengths - 1)
        return top * x, np.concatenate([moments, by_scale, white])

    @cached_property
    def _scales(self) -> Floats:
        return np.geomspace(self.variances[-1], self.variances[0], CONTROL_SCALES + 1)[:-1]


def _white_controls(factor: np.ndarray, degrees: int) -> list[float]:
    """The log determinant and second moment of the Wishart matrix for Σ = I, less their means."""
    rank, gram = factor.shape[1], blas.zherk(1.0, factor.T, lower=True)
    root = factor if len(factor) == rank else np.linalg.cholesky(gram)
    log_determinant = 2 * np.log(root.diagonal().real).sum()
    squares = 2 * np.vdot(gram, gram).real - np.sum(gram.diagonal().real ** 2)
    return [
        log_determinant - digamma(degrees - np.arange(rank)).sum(),
        squares / (rank * degrees * (rank + degrees)) - 1,
    ]
