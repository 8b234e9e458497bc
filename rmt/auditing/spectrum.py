"""The covariates' spectrum, as factors plus noise and as a sample from any population."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rmt._common.checks import Floats, whole_number
from rmt._common.white_edge import LEVEL
from rmt.multivariate.factors import counted
from rmt.multivariate.matrix import DataMatrix
from rmt.theory import Discrete, Empirical, MarchenkoPastur, SampleCovariance, estimate_population


@dataclass(frozen=True, eq=False)
class SpectrumFit:
    """Two readings of one spectrum. `population` and `law` hold whether or not `bulk_fits`."""

    empirical: Empirical
    rank: int
    factors: int  # of `count_factors`, or 0 where it gives a `reason` in place of a count
    reason: str | None
    noise: float  # the variance that the factors leave in a covariate, on average
    bulk_fits: bool  # whether that noise is white, once its rows and columns are equalised
    bulk: MarchenkoPastur | None  # at the shape that the factors leave, unless they leave nothing
    residual: Floats  # the other equalised eigenvalues, rising, per row of that shape
    population: Discrete
    level: float = LEVEL

    @property
    def bulk_distance(self) -> float | None:
        """Kolmogorov's, between `residual` and the positive part of `bulk`."""
        if self.bulk is None:
            return None
        below, size = 1 - self.bulk.sf(self.residual) * max(self.bulk.ratio, 1), len(self.residual)
        return float(abs(below - (np.arange(size) + 0.5) / size).max() + 0.5 / size)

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
            "reason": self.reason,
            "level": self.level,
            "bulk_ratio": float(self.bulk.ratio) if self.bulk else None,
            "bulk_distance": self.bulk_distance,
            "bulk_fits": self.bulk_fits,
            "eigenvalues": self.empirical.eigenvalues[::-1][: self.rank].tolist(),
            "population": {
                "eigenvalues": self.population.points[::-1].tolist(),
                "multiplicities": [int(count) for count in self.population.weights[::-1]],
            },
        }


def fit_spectrum(centred: Floats, eigenvalues: Floats, rows: int) -> SpectrumFit:
    """For columns with `rows` dimensions left, and the positive eigenvalues of XᵀX/rows."""
    rank, columns = len(eigenvalues), centred.shape[1]
    empirical = Empirical(np.append(np.zeros(columns - rank), np.sort(eigenvalues)), rows)
    found = counted(DataMatrix(centred, np.zeros(columns), None, None), rows=rows)
    return SpectrumFit(
        empirical,
        rank,
        found.count or 0,
        found.reason,
        found.noise,
        found.is_white,
        found.bulk,
        found.residual,
        estimate_population(empirical),
    )
