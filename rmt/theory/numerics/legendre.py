"""A density held as Legendre series on panels, so that its transform is right up to the axis."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.polynomial import legendre

from rmt._common.checks import Floats
from rmt.errors import AccuracyError

_TERMS = 20
_NODES, _WEIGHTS = legendre.leggauss(32)
_TO_SERIES = legendre.legvander(_NODES, 31) * _WEIGHTS[:, None] * (np.arange(32) + 0.5)
_MAX_PANELS = 4000
# Inside this ellipse about a panel (half the sum of the distances to its ends, over its half
# width), the Gauss rule no longer resolves the pole.
_NEAR = 1.4
_MAX_POWER_NEAR = 6


@dataclass(frozen=True, eq=False)
class Panels:
    """`values` are the density at each panel's Gauss nodes, times its half width."""

    low: Floats
    high: Floats
    values: Floats

    @classmethod
    def fitted(cls, pdf: Callable, mass_between: Callable, breaks: Floats) -> "Panels":
        low, high = breaks[:-1], breaks[1:]
        done: list[tuple[Floats, Floats, Floats]] = []
        while len(low):
            if len(low) + sum(len(part[0]) for part in done) > _MAX_PANELS:
                raise AccuracyError("the population's density is too rough; pass its quantiles")
            half = (high - low) / 2
            values = pdf((low + half)[:, None] + half[:, None] * _NODES) * half[:, None]
            values = np.nan_to_num(values, nan=0, posinf=0)
            mass = mass_between(low, high)
            # Beside a singular end, rounding the nodes moves the density, and the cdf is better.
            noise = 2e-15 * high / half * np.ptp(values, axis=1)
            tail = abs(values @ _TO_SERIES[:, _TERMS:]).max(1)
            is_smooth = tail <= 2e-13 * values.max(1) + noise
            is_whole = abs(values @ _WEIGHTS - mass) <= 1e-10 + 4 * noise
            is_done = (is_smooth & is_whole) | (half < 1e-14 * high) | (mass < 1e-20) & (low == 0)
            is_unresolved = (~is_smooth | (noise > 1e-13 * mass)) & (mass > 1e-13) & values.any(1)
            factors = mass[is_unresolved] / (values[is_unresolved] @ _WEIGHTS)
            values[is_unresolved] *= factors[:, None]
            done.append((low[is_done], high[is_done], values[is_done]))
            low, middle, high = low[~is_done], (low + half)[~is_done], high[~is_done]
            low, high = np.append(low, middle), np.append(middle, high)
        low, high, values = (np.concatenate(parts) for parts in zip(*done, strict=True))
        kept = np.argsort(low)
        kept = kept[values[kept].any(1)]
        return cls(low[kept], high[kept], values[kept] / (values @ _WEIGHTS).sum())

    @cached_property
    def points(self) -> Floats:
        return self.low[:, None] + (self.high - self.low)[:, None] * (1 + _NODES) / 2

    @cached_property
    def weights(self) -> Floats:
        return self.values * _WEIGHTS

    def intervals(self) -> list[tuple[float, float]]:
        holes = np.flatnonzero(self.low[1:] > self.high[:-1])
        return list(
            zip(self.low[np.append(0, holes + 1)], self.high[np.append(holes, -1)], strict=True)
        )

    def _near(self, z: Any, reach: float = _NEAR) -> tuple[Any, ...]:
        distances = abs(z - self.low[:, None]) + abs(z - self.high[:, None])
        return np.nonzero(distances < reach * (self.high - self.low)[:, None])

    def resolvents(self, z: Any, count: int) -> list[Any]:
        """∫ (x − z)^−k for k = 1, ..., count and a one-dimensional z."""
        if count > _MAX_POWER_NEAR and len(self._near(z, 2.5)[0]):
            raise AccuracyError(
                "so high a derivative needs z further from the population's support"
            )
        panel, point = self._near(z)
        inverse = 1 / (self.points[:, None, :] - z[:, None])
        power, results = inverse, []
        for exact in self._exact_integrals(panel, z[point], count):
            sums = (power @ self.weights[:, :, None])[:, :, 0]
            sums[panel, point] = exact if np.iscomplexobj(z) else exact.real
            results.append(sums.sum(0))
            power = power * inverse
        return results

    def angle(self, z: Any) -> Any:
        """∫ arg(z − x) for a one-dimensional z with Im z ≥ 0."""
        panel, point = self._near(z)
        angles = np.arctan2(z.imag[:, None], z.real[:, None] - self.points[:, None, :])
        sums = (angles @ self.weights[:, :, None])[:, :, 0]
        # By parts, with the panel's own cdf as the series.
        cdf = legendre.legint(self._series[panel], lbnd=-1, axis=1)
        by_parts = self._exact_integrals(panel, z[point], 1, cdf)[0].imag
        at_end = self.weights[panel].sum(1) * np.angle(z[point] - self.high[panel])
        sums[panel, point] = at_end - by_parts * (self.high - self.low)[panel] / 2
        return sums.sum(0)

    @cached_property
    def _series(self) -> Floats:
        return self.values @ _TO_SERIES[:, :_TERMS]

    def _exact_integrals(self, panel: Any, z: Any, count: int, series: Any = None) -> list[Any]:
        """Each series against (t − ζ)^−k, by the Legendre recurrence, in the units of x."""
        series = self._series[panel] if series is None else series
        half = (self.high - self.low)[panel] / 2
        left, right = (z + 0j - self.low[panel]) / half, (z + 0j - self.high[panel]) / half
        zeta, results = (left + right) / 2, []
        lower: list[Any] = [2] + [0] * series.shape[1]
        for k in range(1, count + 1):
            first = np.log(right) - np.log(left)
            if k > 1:
                first = ((-left) ** (1 - k) - (-right) ** (1 - k)) / (k - 1)
            terms = [first, zeta * first + lower[0]]
            for n in range(1, series.shape[1] - 1):
                terms.append(
                    ((2 * n + 1) * (zeta * terms[n] + lower[n]) - n * terms[n - 1]) / (n + 1)
                )
            results.append((np.array(terms) * series.T).sum(0) / half**k)
            lower = terms
        return results
