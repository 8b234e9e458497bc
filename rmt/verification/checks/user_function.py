"""A scalar result of a user's function, at two sizes, against its limit and its variance."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rmt._common.checks import Floats
from rmt.simulation.engines.user_function import BLOCK
from rmt.verification.extrapolation import GROWTH, SimulatedMean, average, extrapolate
from rmt.verification.report import NEAR_ZERO, Comparison

# A ratio has heavy tails at a small n. Cutting a normal law off here moves its sd by 0.006%.
FENCE = 4
NORMAL_IQR, NORMAL_95 = 1.349, 1.959964
# With this share of its draws past the fence, a result is far from normal.
HEAVY = 0.01
# Between the sizes, a spread in 1/√n shrinks to 1/2 and a bare trace's to 1/4.
FAST = 0.35
# A statistic that moves by this share between the sizes is not yet near its limit.
UNSETTLED = 0.3
# What a fit loses to rounding, as a share; and a result that is zero but for rounding.
ROUNDING, NOTHING = 1e-9, 1e-12


@dataclass(frozen=True)
class Sampled:
    """`draws` are at n/GROWTH and at n. Each `block` of them shares its rounded sizes.

    `gap` is the power of 1/n at which the result nears a constant, or None if that is not known:
    it may then be an indicator, whose rare values count in full. `is_coarse` says that n is too
    small to hold a profile's rare values.
    """

    draws: tuple[Floats, Floats]
    n: int
    setting: str
    gap: float | None
    is_coarse: bool = False
    block: int = BLOCK

    @property
    def is_premature(self) -> bool:
        """Whether n is too small to say anything of the limit."""
        return self.is_coarse or self._heavy_tails[1]

    @cached_property
    def _blocks(self) -> list[Floats]:
        lower, median, upper = np.array([np.quantile(x, [0.25, 0.5, 0.75]) for x in self.draws]).T
        reach, draws = FENCE * (upper - lower) / NORMAL_IQR, list(self.draws)
        # Where the spread is in 1/n, the outliers are only the sizes' random rounding.
        if self.gap is not None and reach[1] > FAST * reach[0] > 0:
            draws = list(map(np.clip, draws, median - reach, median + reach))
        return [x.reshape(-1, self.block) for x in draws]

    @cached_property
    def _heavy_tails(self) -> list[bool]:
        pairs = zip(self.draws, self._blocks, strict=True)
        return [bool((x != fenced.ravel()).mean() > HEAVY) for x, fenced in pairs]

    @cached_property
    def _variances(self) -> list[Floats]:
        """Of each block, times its n."""
        sizes = (self.n / GROWTH, self.n)
        return [n * x.var(axis=1, ddof=1) for n, x in zip(sizes, self._blocks, strict=True)]

    def limit(self, name: str, theory: float) -> Comparison:
        small, large = (variances.mean() for variances in self._variances)
        # The noise of one observation gives a value near zero its unit.
        noise = np.sqrt(large if large < 2 * small else large / self.n)
        unit = noise if abs(theory) > NOTHING else (noise + NOTHING / ROUNDING) / NEAR_ZERO
        means = [x.mean(axis=1) for x in self._blocks]
        # The smaller size's mean is then not yet on its line in 1/n.
        curvature = np.sqrt(large / self.n) / GROWTH if self._heavy_tails[0] else 0
        allowance = curvature + NOTHING * (abs(theory) <= NOTHING)
        return self._compare(name, theory, means, unit, allowance)

    def variance(self, name: str, theory: float, limit: float) -> Comparison:
        """n · Var, whose gap is in 1/n even where its limit is zero."""
        size = abs(limit) + NOTHING / ROUNDING
        unit = 0 if theory else size**2
        return self._compare(name, theory, self._variances, unit, self.n * (ROUNDING * size) ** 2)

    def sd(self, name: str, theory: float, limit: float) -> Comparison:
        """The test of `variance`, in the units of √n · sd."""
        found = self.variance(name, theory**2, limit)
        slope = theory + max(found.simulated, 0) ** 0.5
        return replace(
            found,
            theory=theory,
            simulated=theory + (found.simulated - theory**2) / slope,
            standard_error=found.standard_error / slope,
            allowance=found.allowance / slope,
        )

    def coverage(self, name: str, sd: float, limit: float) -> Comparison:
        """How often the result is in the normal law's central 95%."""
        inside = [
            (abs(x - limit) <= NORMAL_95 * sd / np.sqrt(n)).reshape(-1, self.block).mean(axis=1)
            for x, n in zip(self.draws, (self.n / GROWTH, self.n), strict=True)
        ]
        found = self._compare(name, 0.95, inside, 1, 0)
        # A sample with few misses understates its own error.
        least = np.sqrt(0.95 * 0.05 / len(self.draws[1])) * GROWTH / (GROWTH - 1)
        return replace(found, standard_error=max(found.standard_error, float(least)))

    def _compare(
        self, name: str, theory: float, values: list[Floats], unit: float, allowance: float
    ) -> Comparison:
        small, large = map(average, values)
        limit, step = extrapolate(small, large), large.mean - small.mean
        # The extrapolation allows for a gap that halves. One below 1/√n does not.
        slower = 1 / (GROWTH ** min(self.gap or 1, 1 / 2) - 1) - 1
        allowance += ROUNDING * abs(limit.mean) + slower * abs(step)
        if self.is_premature:
            allowance += abs(theory - limit.mean) + max(abs(theory), NEAR_ZERO * unit)
        elif _is_unsettled(small, large) and (theory - limit.mean) * step > 0:
            allowance += abs(theory - limit.mean)
        return limit.compare(name, self.setting, theory, allowance, unit=unit)[0]


def _is_unsettled(small: SimulatedMean, large: SimulatedMean) -> bool:
    """Such a statistic may still be on its way to any value further on."""
    step, error = abs(large.mean - small.mean), np.hypot(small.standard_error, large.standard_error)
    return bool(step > max(UNSETTLED * max(abs(small.mean), abs(large.mean)), 3 * error))
