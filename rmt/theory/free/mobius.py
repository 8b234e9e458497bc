from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rmt._common.checks import Floats
from rmt._common.design import Sampler
from rmt._common.domains import FINITE, SCALE
from rmt.errors import InputError
from rmt.theory.arithmetic.base import Arithmetic, Number
from rmt.theory.arithmetic.dispatch import check_parameter
from rmt.theory.arithmetic.floats import FLOATS
from rmt.theory.free.base import Derived
from rmt.theory.free.matrices import Rounding, eigenvalues
from rmt.theory.laws.base import Law, Ring, check_operand
from rmt.theory.laws.discrete import merged_atoms
from rmt.theory.laws.moments import cumulant_series, moment_series
from rmt.theory.laws.transforms import pencil, transform
from rmt.theory.numerics.cumulants import dilated, shifted
from rmt.theory.numerics.jets import Jet
from rmt.theory.numerics.series import Series
from rmt.theory.numerics.series_rings import Workspace
from rmt.theory.numerics.support import naming


@dataclass(frozen=True, eq=False)
class Mobius(Derived):
    """The law of (aX + b)/(cX + d). The pole −d/c must be off the support of X."""

    law: Law
    a: Number
    b: Number
    c: Number
    d: Number

    def __post_init__(self) -> None:
        check_operand("law", self.law)
        for name in "abcd":
            check_parameter(name, getattr(self, name), FINITE)
        if self._coefficients(self._arithmetic())[4] == 0:
            raise InputError("ad − bc is zero, so the map is constant; use Discrete([value])")
        if self.c != 0 and not self._symbols:
            check_parameter("|c|", abs(self.c), SCALE)
            pole = -float(self.d) / float(self.c)
            parts = [*self.law._bulks(FLOATS), *((x, x) for x in self.law._atoms(FLOATS)[0])]
            if any(low <= pole <= high for low, high in parts):
                raise InputError(
                    f"the map's pole {pole + 0:g} lies on the law's support, "
                    "so the result would be unbounded"
                )

    def _coefficients(self, ops: Arithmetic) -> list[Number]:
        """a, b, c, d and the determinant."""
        a, b, c, d = map(ops.exactly, (self.a, self.b, self.c, self.d))
        return [ops.number(value) for value in (a, b, c, d, a * d - b * c)]

    def _image(self, ops: Arithmetic, x: Number) -> Number:
        a, b, c, d, _ = self._coefficients(ops)
        return (a * x + b) / (c * x + d)

    def _source(self, ops: Arithmetic, y: Number) -> tuple[Number, Number]:
        """The x that maps to y, as a numerator and a denominator."""
        a, b, c, d, _ = self._coefficients(ops)
        return y * d - b, a if c == 0 else a - y * c

    def _real_source(self, ops: Arithmetic, y: Number) -> tuple[Number, Number]:
        """x, and dx/dy."""
        top, bottom = self._source(ops, y if self._symbols else ops.finite(y, 2 * self._radius))
        bottom = ops.where(bottom == 0, lambda: ops.epsilon**4 * top, lambda: bottom)
        return top / bottom, self._coefficients(ops)[4] / bottom**2

    def _atoms(self, ops: Arithmetic) -> tuple[Any, Any]:
        positions, masses = self.law._atoms(ops)
        return merged_atoms(ops, [self._image(ops, x) for x in positions], masses)

    def _ordered(self, ops: Arithmetic, ends: tuple[Number, Number]) -> tuple[Number, Number]:
        return ops.hull([self._image(ops, end) for end in ends])

    def _bulks(self, ops: Arithmetic) -> list[tuple[Number, Number]]:
        bulks = [self._ordered(ops, bulk) for bulk in self.law._bulks(ops)]
        return bulks if self._symbols else sorted(bulks)

    def _bounds(self, ops: Arithmetic) -> tuple[Number, Number]:
        return self._ordered(ops, self.law._bounds(ops)) if self.c == 0 else super()._bounds(ops)

    def _density(self, ops: Arithmetic, x: Number) -> Number:
        source, slope = self._real_source(ops, x)
        return self.law._density(ops, source) * abs(slope)

    def _mass_below(self, ops: Arithmetic, x: Number) -> Number:
        *_, c, d, determinant = self._coefficients(ops)
        source, total = self._real_source(ops, x)[0], 1 - sum(self.law._atoms(ops)[1])
        # The real line is a circle cut at the pole, and the map runs round it one way or the other.
        onward = self.law._mass_below(ops, source)
        if c != 0:
            wrapped = ops.where(source < -d / c, lambda: total, lambda: 0)
            onward = onward - self.law._mass_below(ops, -d / c) + wrapped
        return ops.where(determinant > 0, lambda: onward, lambda: total - onward)

    def _integrate(self, ops: Arithmetic, f: Callable[[Number], Number]) -> Number:
        return self.law._integrate(ops, lambda x: f(self._image(ops, x)))

    def _resolvents(self, ops: Arithmetic, z: Number, count: int) -> list[Number]:
        *_, c, d, _ = self._coefficients(ops)
        top, bottom = self._source(ops, Jet.variable(z, count))
        with naming(z):
            if c == 0:
                return (transform(self.law, ops, top / bottom) * (d / bottom)).terms
            plain, weighted = pencil(self.law, ops, top, bottom)
        return (weighted * c + plain * d).terms

    def _im_log_potential(self, ops: Arithmetic, z: Number) -> Number:
        a, _, c, d, determinant = self._coefficients(ops)
        top, bottom = self._source(ops, z)
        angle = self.law._im_log_potential(ops, ops.upper(top / bottom))
        if c == 0:
            return angle if determinant > 0 else ops.pi - angle
        angle = angle - ops.pi * self.law._sf(ops, -d / c)
        return ops.angle(z - a / c) + (angle if determinant > 0 else -angle)

    def _affine_part(self, work: Workspace) -> tuple[Number, Number]:
        """The map is slope · Y + offset, where Y is X, or 1/(X − pole) if there is a pole."""
        a, b, c, d = map(work.ops.exactly, (self.a, self.b, self.c, self.d))
        slope, offset = (a / d, b / d) if c == 0 else ((b * c - a * d) / c**2, a / c)
        return work.lift(slope), work.lift(offset)

    def _moment_series(self, work: Workspace, count: int) -> Series:
        def at_pole(ops: Arithmetic) -> Series:
            pole = ops.number(-work.ops.exactly(self.d) / work.ops.exactly(self.c))
            return self.law._resolvents(ops, pole, count)

        slope, offset = self._affine_part(work)
        if self.c == 0:
            inner = moment_series(work, self.law, count)
        else:
            inner = work.measured((self, count), at_pole)
        return shifted(work.dot, dilated(inner, slope), offset)

    def _cumulant_series(self, work: Workspace, count: int) -> Series | None:
        if self.c != 0:
            return None
        slope, offset = self._affine_part(work)
        mean, *rest = dilated(cumulant_series(work, self.law, count), slope)
        return [mean + offset, *rest]

    def _r_transform(self, ops: Arithmetic, w: Number) -> Number:
        if self.c != 0:
            return super()._r_transform(ops, w)
        a, b, d = map(ops.number, (self.a, self.b, self.d))
        return (a * self.law._r_transform(ops, a * w / d) + b) / d

    def _at_order(self, rounding: Rounding, order: int) -> Law:
        return replace(self, law=rounding.law(self.law, order))

    def _sample_eigenvalues(self, sampler: Sampler, size: int) -> Floats:
        return np.sort(self._image(FLOATS, eigenvalues(self.law, sampler, size)))

    def _polynomial(self, ring: Ring, m: Number, z: Number) -> Any:
        a, b, c, d = map(ring.exact, (self.a, self.b, self.c, self.d))
        inner = (m * (a - c * z) - c) * (a - c * z) / (a * d - b * c)
        return ring.substituted(ring.of(self.law), inner, (d * z - b) / (a - c * z))
