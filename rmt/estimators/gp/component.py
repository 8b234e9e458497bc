"""A variance component of unknown strength: the covariance is noise · (I + strength · K)."""

from typing import NamedTuple

import numpy as np
from scipy import linalg

from rmt._common.checks import Floats

_LOG_STRENGTHS = np.linspace(-7, 7, 57)
_QUANTILES = (np.arange(5) + 0.5) / 5
_ROUNDING = 1e-9


class Component(NamedTuple):
    """K's eigenvectors and eigenvalues. Its diagonal is about 1."""

    axes: Floats
    variances: Floats

    @classmethod
    def of_slopes(cls, Z: Floats) -> "Component":
        """A small slope on each standardised column."""
        axes, singular, _ = np.linalg.svd(Z, full_matrices=False)
        return cls(axes, singular**2 / Z.shape[1])

    def kernel(self) -> Floats:
        factor = self.axes * np.sqrt(self.variances)
        return factor @ factor.T

    def strengths(self, response: Floats, columns: list[Floats]) -> Floats:
        """Five equally likely strengths, given a flat prior on K's share of the variance."""
        data = np.column_stack([linalg.orth(np.column_stack(columns), _ROUNDING), response])
        products, rotated = data.T @ data, self.axes.T @ data
        degrees, heights = len(data) - data.shape[1] + 1, []
        for strength in np.exp(_LOG_STRENGTHS):
            signals = strength * self.variances
            forms = products - rotated.T * (signals / (1 + signals)) @ rotated
            whole, fixed = (np.linalg.slogdet(part)[1] for part in (forms, forms[:-1, :-1]))
            deviance = degrees * (whole - fixed) + fixed + np.log1p(signals).sum()
            heights.append(np.log(strength / (1 + strength) ** 2) - deviance / 2)
        masses = np.exp(np.array(heights) - max(heights))
        below = (masses.cumsum() - masses / 2) / masses.sum()
        return np.exp(np.interp(_QUANTILES, below, _LOG_STRENGTHS))

    def covariance(self, response: Floats, columns: list[Floats]) -> Floats:
        """strength · K, at the median strength."""
        return np.median(self.strengths(response, columns)) * self.kernel()

    def fits(self, response: Floats, columns: list[Floats]) -> list[Floats]:
        """The component's posterior mean at each of the strengths, beside `columns`."""
        basis, fits = linalg.orth(np.column_stack(columns), _ROUNDING), []
        for strength in self.strengths(response, columns):
            shares = 1 - 1 / (1 + strength * self.variances)
            solved = basis - self.axes * shares @ (self.axes.T @ basis)
            left = response - basis @ np.linalg.solve(solved.T @ basis, solved.T @ response)
            fits.append(self.axes @ (shares * (left @ self.axes)))
        return fits
