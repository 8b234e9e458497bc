from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from rmt._common.checks import Floats
from rmt.errors import AccuracyError, InputError
from rmt.theory.arithmetic.base import Arithmetic, Number
from rmt.theory.arithmetic.floats import FLOATS
from rmt.theory.laws.base import Law
from rmt.theory.laws.core import on_arrays
from rmt.theory.numerics.legendre import Panels
from rmt.theory.numerics.point_masses import Masses
from rmt.theory.numerics.quadrature import integrate
from rmt.theory.numerics.support import refuse_on_support

# An unbounded tail is cut where this much mass is left.
TAIL = 1e-40


def is_distribution(value: Any) -> bool:
    return hasattr(value, "cdf") and hasattr(value, "support") and not isinstance(value, Law)


def _too_heavy(k: int) -> AccuracyError:
    return AccuracyError(
        f"the population's tail is too heavy for a moment of order {k}; truncate it"
    )


@dataclass(frozen=True, eq=False)
class Continuous(Law):
    """A continuous scipy distribution on [0, ∞), in float64."""

    distribution: Any

    _is_float_only = True

    def __post_init__(self) -> None:
        try:
            low, high = map(float, self.distribution.support())
            is_continuous = not hasattr(getattr(self.distribution, "dist", None), "pmf")
        except TypeError:
            is_continuous = False
        if not is_continuous:
            raise InputError("population must be one continuous distribution, with its parameters")
        if not 0 <= low < high:
            raise InputError(
                f"population must live on [0, inf), but its support is {low} to {high}"
            )
        self._require_moment(1)

    @cached_property
    @np.errstate(all="ignore")
    def panels(self) -> Panels:
        law = self.distribution
        sf = law.sf if hasattr(law, "sf") else law.ccdf
        (low, high), middle = law.support(), law.median()
        # Panels of one octave resolve every ridge penalty's integrand.
        octaves = middle * 2.0 ** np.arange(-200, 200)
        octaves = octaves[(octaves > low) & (octaves < high)]
        first = max(np.count_nonzero(law.cdf(octaves) < 1e-20) - 1, 0) if low == 0 else 0
        last = np.count_nonzero(sf(octaves) > TAIL) + 1
        ends = [high] if last > len(octaves) and high < np.inf else []

        def mass_between(low: Floats, high: Floats) -> Floats:
            return np.where(low < middle, law.cdf(high) - law.cdf(low), sf(low) - sf(high))

        return Panels.fitted(law.pdf, mass_between, np.array([low, *octaves[first:last], *ends]))

    @property
    def _is_truncated(self) -> bool:
        return bool(self.distribution.support()[1] == np.inf)

    def _require_moment(self, k: int) -> None:
        if not self._panels_hold_moment(k):
            raise _too_heavy(k)

    def _panels_hold_moment(self, k: int) -> bool:
        x = self.panels.points
        terms = self.panels.weights * (x / x.max()) ** k
        return not self._is_truncated or terms[x > x.max() / 2].sum() <= 1e-13 * terms.sum()

    @np.errstate(all="ignore")
    def _moment_past_panels(self, k: int, within: float) -> float:
        """Octave by octave, until the density underflows."""
        nodes, weights = np.polynomial.legendre.leggauss(24)
        x = self.panels.high.max() * 2.0 ** (np.arange(900)[:, None] + (nodes + 1) / 2)
        density = self.distribution.pdf(x)
        terms = np.exp((k + 1) * np.log(x) + np.log(density)) @ weights * np.log(2) / 2
        terms = terms[np.logical_and.accumulate((density > 1e-290).all(axis=1))]
        if not (terms.size and terms[-1] <= 1e-15 * (within + terms.sum()) < np.inf):
            raise _too_heavy(k)
        return terms.sum()

    def _arithmetic(self, *arguments: Any) -> Arithmetic:
        super()._arithmetic(*arguments).require_float64("a scipy distribution")
        return FLOATS

    def _rule(self) -> Masses:
        return Masses(self.panels.points.ravel(), self.panels.weights.ravel())

    def _bulks(self, ops: Arithmetic) -> list[tuple[Number, Number]]:
        return self.panels.intervals()

    def _density(self, ops: Arithmetic, x: Number) -> Number:
        return self.distribution.pdf(x)

    def _mass_below(self, ops: Arithmetic, x: Number) -> Number:
        return self.distribution.cdf(x)

    def _quantiles(self, q: Floats) -> Floats:
        law = self.distribution
        return law.ppf(q) if hasattr(law, "ppf") else law.icdf(q)

    def _integrate(self, ops: Arithmetic, f: Callable[[Number], Number]) -> Number:
        panels = np.column_stack([self.panels.low, self.panels.high])
        return integrate(on_arrays(f), self.distribution.pdf, panels)

    def _moment(self, ops: Arithmetic, k: int) -> Number:
        within = self._rule().moment(k, np.ones(self.panels.points.size))
        return within + (0 if self._panels_hold_moment(k) else self._moment_past_panels(k, within))

    def _variance(self, ops: Arithmetic) -> Number:
        self._require_moment(2)
        rule = self._rule()
        return rule.integrate((rule.points - self._moment(ops, 1)) ** 2)

    def _resolvent(self, ops: Arithmetic, z: Number, power: int) -> Number:
        for low, high in self._bulks(ops):
            refuse_on_support(z, ops.is_between(z, low, high))
        return self._resolvents(ops, z, power)[-1]

    def _resolvents(self, ops: Arithmetic, z: Number, count: int) -> list[Number]:
        return list(self._blockwise(ops, lambda z: tuple(self.panels.resolvents(z, count)), z))

    def _im_log_potential(self, ops: Arithmetic, z: Number) -> Number:
        return self._blockwise(ops, lambda z: (self.panels.angle(z),), z)[0]

    def _blockwise(self, ops: Arithmetic, formula: Callable, z: Number) -> tuple[Number, ...]:
        ops.require_float64("a scipy distribution")
        parts = ops.blockwise(formula, self.panels.points.size, np.atleast_1d(z))
        return tuple(part.reshape(np.shape(z))[()] for part in parts)
