"""The covariates' spectrum, as factors plus white noise and as a sample from any population."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from rmt._common.checks import Floats, floats_in, require_size, whole_number
from rmt._common.domains import POSITIVE
from rmt.theory import Discrete, Empirical, MarchenkoPastur, SampleCovariance
from rmt.theory.covariance.deconvolution import estimate_population, independent_shape

LEVEL = 0.01
# TracyWidom(1).isf(LEVEL). Solving Painlevé II for it would cost more than the rest of the fit.
CRITICAL_VALUE = 2.0234492814


@dataclass(frozen=True, eq=False)
class SpectrumFit:
    """Two readings of one spectrum. `population` and `law` hold whether or not `bulk_fits`."""

    empirical: Empirical
    factors: int  # eigenvalues that a sequential Tracy–Widom test at `level` sets apart
    bulk: MarchenkoPastur  # at the shape that the factors leave
    residual: Floats  # the other positive eigenvalues, rising, per row of that shape
    bulk_distance: float  # Kolmogorov's, between `residual` and the positive part of `bulk`
    population: Discrete
    level: float = LEVEL

    @property
    def noise(self) -> float:
        """The variance of the white noise in one covariate."""
        return float(self.bulk.scale)

    @property
    def rank(self) -> int:
        return self.factors + len(self.residual)

    @property
    def bulk_fits(self) -> bool:
        """Whether the covariates look like few factors plus white noise; if not, the count is moot.

        On a smooth spectrum the test peels eigenvalues off until the rest fit, so both must hold.
        """
        size = len(self.residual)
        is_close = self.bulk_distance <= 0.02 + (1 + math.log(size) / 2) / size
        return is_close and self.factors <= self.rank / 5

    @property
    def law(self) -> SampleCovariance:
        return self.with_rows(self.empirical.n)

    def with_rows(self, n: int) -> SampleCovariance:
        """The law of the same covariates in a table with n rows."""
        n = whole_number("n", n, least=1)
        return SampleCovariance(len(self.empirical.eigenvalues) / n, self.population)

    def to_dict(self) -> dict[str, Any]:
        return {
            "rows": self.empirical.n,
            "columns": len(self.empirical.eigenvalues),
            "rank": self.rank,
            "noise": self.noise,
            "factors": self.factors,
            "level": self.level,
            "bulk_ratio": float(self.bulk.ratio),
            "bulk_distance": self.bulk_distance,
            "bulk_fits": self.bulk_fits,
            "eigenvalues": self.empirical.eigenvalues[::-1][: self.rank].tolist(),
            "population": {
                "eigenvalues": self.population.points[::-1].tolist(),
                "multiplicities": [int(count) for count in self.population.weights[::-1]],
            },
        }


def fit_spectrum(eigenvalues: Any, rows: int, columns: int) -> SpectrumFit:
    """Fit the positive eigenvalues of XᵀX/rows, where `rows` is N − 1 for centred columns."""
    rows, columns = whole_number("rows", rows, least=1), whole_number("columns", columns, least=1)
    rising = np.sort(floats_in("eigenvalues", eigenvalues, POSITIVE, ndim=1))
    rank = whole_number("the number of eigenvalues", len(rising), least=1)
    require_size("the number of eigenvalues", rank, min(rows, columns))
    empirical = Empirical(np.append(np.zeros(columns - rank), rising), rows)

    n, p = independent_shape(rank, rows, columns)
    factors = _count_factors(rising, n, p)
    n_left, p_left = n - factors, p - factors
    residual = rising[: rank - factors] * n / n_left
    bulk = MarchenkoPastur(p_left / n_left, float(residual.sum() / p_left))
    distance = _distance(residual, bulk)
    return SpectrumFit(empirical, factors, bulk, residual, distance, estimate_population(empirical))


def _count_factors(rising: Floats, rows: int, columns: int) -> int:
    """The least k whose next eigenvalue could be the top of (rows − k) × (columns − k) noise."""
    k = np.arange(len(rising))
    # Sums of squares in units of the noise variance, which the same eigenvalues estimate.
    tops = (rising / np.cumsum(rising))[::-1] * (rows - k) * (columns - k)
    # The constants of `largest_eigenvalue`, for every k at once.
    a, b = np.sqrt(rows - k - 0.5), np.sqrt(columns - k - 0.5)
    is_noise = tops <= (a + b) * (a + b + CRITICAL_VALUE * np.cbrt(1 / a + 1 / b))
    is_noise[-1] = True
    return int(np.argmax(is_noise))


def _distance(residual: Floats, bulk: MarchenkoPastur) -> float:
    below = 1 - bulk.sf(residual) * max(bulk.ratio, 1)
    size = len(residual)
    return float(abs(below - (np.arange(size) + 0.5) / size).max() + 0.5 / size)
