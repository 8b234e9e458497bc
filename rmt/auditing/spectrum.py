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
    """The covariates' spectrum, read as factors plus noise and as a sample from any population.

    `population` and `law` hold whether or not `bulk_fits`.

    Attributes
    ----------
    empirical : Empirical
        The eigenvalues of XᵀX/N.
    rank : int
        How many are positive.
    factors : int
        The count of `count_factors`, or 0 where it gives a reason in place of a count.
    reason : str or None
        That reason.
    noise : float
        The variance that the factors leave in a covariate, on average.
    bulk_fits : bool
        Whether that noise is white, once its rows and columns are equalised.
    bulk : MarchenkoPastur or None
        At the shape that the factors leave, unless they leave nothing.
    residual : array
        The other equalised eigenvalues, rising, per row of that shape.
    population : Discrete
        The estimated spectrum of Σ.
    level : float
        Of the test that counts the factors.

    Examples
    --------
    >>> import rmt
    >>> from rmt.simulation import draw_data
    >>> data = draw_data(rmt.MarchenkoPastur(0.1), n=200, eta=0.5)
    >>> report = rmt.audit(data.X, data.treatment, data.outcome)
    >>> report.spectrum.rank, report.spectrum.factors
    (20, 0)
    """

    empirical: Empirical
    rank: int
    factors: int
    reason: str | None
    noise: float
    bulk_fits: bool
    bulk: MarchenkoPastur | None
    residual: Floats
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
        """The limiting spectrum that `population` gives at this table's shape."""
        return self.with_rows(self.empirical.n)

    def with_rows(self, n: int) -> SampleCovariance:
        """The law of the same covariates in a table with n rows.

        Parameters
        ----------
        n : int
            The number of rows.

        Returns
        -------
        SampleCovariance
            Pass it to `rmt.risk` to see what more rows would buy.

        Examples
        --------
        >>> import rmt
        >>> from rmt.simulation import draw_data
        >>> data = draw_data(rmt.MarchenkoPastur(0.1), n=200, eta=0.5)
        >>> report = rmt.audit(data.X, data.treatment, data.outcome)
        >>> report.spectrum.with_rows(400).ratio
        0.05
        """
        n = whole_number("n", n, least=1)
        return SampleCovariance(len(self.empirical.eigenvalues) / n, self.population)

    def to_dict(self) -> dict[str, Any]:
        """The fit as plain lists and numbers, ready for JSON. Eigenvalues are in falling order.

        Returns
        -------
        dict

        Examples
        --------
        >>> import rmt
        >>> data = rmt.simulation.draw_data(rmt.MarchenkoPastur(0.1), n=200, eta=0.5)
        >>> report = rmt.audit(data.X, data.treatment, data.outcome)
        >>> import json
        >>> json.loads(json.dumps(report.spectrum.to_dict())) == report.spectrum.to_dict()
        True
        """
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
                "multiplicities": np.array(self.population.weights[::-1], int).tolist(),
            },
        }


def fit_spectrum(
    matrix: DataMatrix, eigenvalues: Floats, rows: int, root: Floats | None = None
) -> SpectrumFit:
    """For columns with `rows` dimensions left, and the positive eigenvalues of XᵀX/rows.

    `root` is the `Basis.gram_root` of those columns.
    """
    rank, columns = len(eigenvalues), matrix.columns
    empirical = Empirical(np.append(np.zeros(columns - rank), np.sort(eigenvalues)), rows)
    found = counted(matrix, rows=rows, root=root)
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
