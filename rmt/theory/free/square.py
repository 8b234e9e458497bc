from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rmt._common.checks import Floats, require_size
from rmt._common.design import Sampler
from rmt.theory.arithmetic.base import Arithmetic, Kind, Number
from rmt.theory.arithmetic.floats import FLOATS
from rmt.theory.free.base import Derived
from rmt.theory.free.matrices import Rounding, eigenvalues
from rmt.theory.free.mixture import merged_bulks
from rmt.theory.laws.base import MAX_ORDER, Law, Ring, check_operand
from rmt.theory.laws.discrete import merged_atoms
from rmt.theory.laws.moments import moment_series
from rmt.theory.laws.transforms import transform
from rmt.theory.numerics.jets import Jet
from rmt.theory.numerics.series import Series
from rmt.theory.numerics.series_rings import Workspace
from rmt.theory.numerics.support import naming


@dataclass(frozen=True, eq=False)
class Square(Derived):
    """The law of X²."""

    law: Law

    def __post_init__(self) -> None:
        check_operand("law", self.law)

    def _atoms(self, ops: Arithmetic) -> tuple[Any, Any]:
        positions, masses = self.law._atoms(ops)
        return merged_atoms(ops, positions**2, masses)

    def _bulks(self, ops: Arithmetic) -> list[tuple[Number, Number]]:
        return merged_bulks(ops, [_squared(ops, *bulk) for bulk in self.law._bulks(ops)])

    def _bounds(self, ops: Arithmetic) -> tuple[Number, Number]:
        return _squared(ops, *self.law._bounds(ops))

    def _density(self, ops: Arithmetic, x: Number) -> Number:
        def positive() -> Number:
            root = ops.sqrt(abs(x))
            return (self.law._density(ops, root) + self.law._density(ops, -root)) / (2 * root)

        return ops.where(x > 0, positive, lambda: 0)

    def _mass_below(self, ops: Arithmetic, x: Number) -> Number:
        root = ops.sqrt(ops.clip(x, 0, ops.inf))
        return self.law._mass_below(ops, root) - self.law._mass_below(ops, -root)

    def _integrate(self, ops: Arithmetic, f: Callable[[Number], Number]) -> Number:
        return self.law._integrate(ops, lambda x: f(x * x))

    def _from_roots(self, ops: Arithmetic, z: Jet) -> tuple[Jet]:
        root = z.sqrt(ops.complex_sqrt)
        return ((transform(self.law, ops, root) - transform(self.law, ops, -root)) / (2 * root),)

    def _resolvents(self, ops: Arithmetic, z: Number, count: int) -> list[Number]:
        if ops.kind == Kind.SYMPY:
            return self._from_roots(ops, Jet.variable(z, count))[0].terms
        clearance = self._remembered(FLOATS, "hull", self._hull)[0]

        def from_circle(z: Jet) -> tuple[Jet]:
            # The two roots cancel near zero, so Cauchy's formula brings the value in from outside.
            points = ops.unit_circle(3 * ops.bits) * ops.number(0.75 * clearance)
            values = self._remembered(
                ops,
                "circle",
                lambda ops: [self._from_roots(ops, Jet([p]))[0].terms[0] for p in points],
            )
            terms = [
                value * point / (-z + point) for point, value in zip(points, values, strict=True)
            ]
            return (sum(terms[1:], terms[0]) / len(points),)

        with naming(z):
            (result,) = Jet.piecewise(
                abs(z) < clearance / 4,
                from_circle,
                lambda z: self._from_roots(ops, z),
                Jet.variable(z, count),
            )
        return [ops.like(z, term) for term in result.terms]

    def _im_log_potential(self, ops: Arithmetic, z: Number) -> Number:
        root = ops.complex_sqrt(z)
        left, right = (self.law._im_log_potential(ops, at) for at in (-root.conjugate(), root))
        return right + ops.pi - left

    def _moment_series(self, work: Workspace, count: int) -> Series:
        require_size("the order needed of the innermost law", 2 * count, 2 * MAX_ORDER)
        return moment_series(work, self.law, 2 * count)[1::2]

    def _at_order(self, rounding: Rounding, order: int) -> Law:
        return replace(self, law=rounding.law(self.law, order))

    def _sample_eigenvalues(self, sampler: Sampler, size: int) -> Floats:
        return np.sort(eigenvalues(self.law, sampler, size) ** 2)

    def _polynomial(self, ring: Ring, m: Number, z: Number) -> Any:
        # Here z stands for √z, in which the resultant is even once its powers are gone.
        inner, x = ring.of(self.law), ring.x
        at_roots = ring.substituted(inner, x, z), ring.substituted(inner, x - 2 * z * m, -z)
        even = ring.primitive(ring.eliminated(*at_roots))
        return ring.own_factor(self, ring.with_z_for_z_squared(even))


def _squared(ops: Arithmetic, low: Number, high: Number) -> tuple[Number, Number]:
    return ops.clip(0, low, high) ** 2, ops.greatest([low**2, high**2])
