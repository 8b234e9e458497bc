"""The limiting spectrum when Σ has one positive eigenvalue: Marchenko–Pastur's closed forms."""

from functools import cached_property

import numpy as np

from rmt.theory.arithmetic.base import Arithmetic, Kind, Number
from rmt.theory.arithmetic.limits import require_short
from rmt.theory.numerics.square_root_bulk import Arc, bulk_density, outer_root
from rmt.theory.spectra.edges import Gaps
from rmt.theory.spectra.limit import LimitSpectrum
from rmt.theory.spectra.population import PopulationMasses


class WhiteSpectrum(LimitSpectrum):
    def __init__(self, ops: Arithmetic, population: PopulationMasses) -> None:
        super().__init__(ops, population)
        self.scale, self.mass = self.masses.points[0], self.masses.masses[0]

    @cached_property
    def edges(self) -> tuple[Number, Number]:
        root = self.ops.sqrt(self.mass)
        # 1 − √r, spelled so that it keeps its digits near r = 1.
        inner = 1 - root if self.ops.kind == Kind.SYMPY else self.row_nullity / (1 + root)
        return self.scale * inner**2, self.scale * (1 + root) ** 2

    def bulks(self) -> list[tuple[Number, Number]]:
        return [self.edges]

    @cached_property
    def gaps(self) -> Gaps:
        inf, root = self.ops.inf, 1 + self.ops.sqrt(self.mass)
        inner = 2 - root if self.ops.kind == Kind.SYMPY else self.row_nullity / root
        ends = (self.scale, self.scale), (self.scale * inner, self.scale * root), self.edges
        return Gaps(*(np.array([[-inf, low], [high, inf]]) for low, high in ends))

    def effective_penalty(self, lam: Number) -> Number:
        if self.ops.kind == Kind.SYMPY and lam == 0:
            return -self.scale * self.row_nullity if self.ops.sign(self.row_nullity) < 0 else lam
        b, c = lam - self.scale * self.row_nullity, lam * self.scale
        root = self.ops.sqrt(b * b + 4 * c)
        return self.ops.by_sign(b, lambda: (root + b) / 2, lambda: 2 * c / (root - b))

    def as_dummy(self, kappa: Number, order: int = 1) -> Number:
        """Through w = κ/(s + κ), which stays finite as λ falls to 0 on either side of r = 1."""
        if self.ops.kind != Kind.SYMPY or kappa.is_infinite:
            return super().as_dummy(kappa, order)
        require_short(1, order)
        roots = {p.base for p in kappa.atoms(type(self.ops.sqrt(2))) if not p.exp.is_Integer}
        if len(roots) != 1:
            return super().as_dummy(kappa, order) if roots else kappa
        w = self.ops.as_dummy(kappa / (self.scale + kappa))
        return self.scale * w / (1 - w)

    def continued_penalty(self, lam: Number) -> Number:
        return self.ops.blockwise(self._continued_penalty, 1, lam)

    def _continued_penalty(self, lam: Number) -> Number:
        ops = self.ops
        if ops.kind == Kind.SYMPY and lam.is_nonnegative:
            return self.effective_penalty(lam)
        is_real = ops.kind == Kind.FLOAT and lam.dtype == float
        if is_real and (lam.min() if lam.ndim else lam) > 0:
            return self.effective_penalty(lam)
        low, high = self.edges
        b, c = lam - self.scale * self.row_nullity, lam * self.scale
        root = outer_root(ops, -lam, lam + high, lam + low)
        if ops.kind == Kind.SYMPY:
            return (root + b) / 2
        agreement = (b.conjugate() * root).real
        return ops.by_sign(agreement, lambda: (root + b) / 2, lambda: 2 * c / (root - b))

    def density(self, x: Number, share: Number) -> Number:
        return bulk_density(self.ops, x, self.edges, share / (2 * self.ops.pi * self.scale), x)

    def mass_below(self, x: Number) -> Number:
        ops, (low, high), arc = self.ops, self.edges, Arc(self.ops, x, self.edges)
        area = arc.chord + arc.pole_term(ops.sqrt(low), ops.sqrt(high), 1)
        return area / (2 * ops.pi * self.scale)
