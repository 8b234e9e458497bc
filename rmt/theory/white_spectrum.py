"""The limiting spectrum when Σ has one positive eigenvalue: Marchenko–Pastur's closed forms."""

from functools import cached_property

import numpy as np

from rmt.theory.arithmetic import Arithmetic, Kind, Number
from rmt.theory.limit_spectrum import LimitSpectrum
from rmt.theory.population import Population
from rmt.theory.support import refuse_on_support


class WhiteSpectrum(LimitSpectrum):
    def __init__(self, ops: Arithmetic, population: Population) -> None:
        super().__init__(ops, population)
        self.scale, self.mass = self.masses.points[0], self.masses.masses[0]

    @cached_property
    def edges(self) -> tuple[Number, Number]:
        root = self.ops.sqrt(self.mass)
        # 1 − √r, spelled so that it keeps its digits near r = 1.
        inner = 1 - root if self.ops.kind == Kind.SYMPY else self.spare_rows / (1 + root)
        return self.scale * inner**2, self.scale * (1 + root) ** 2

    def bulks(self) -> list[tuple[Number, Number]]:
        return [self.edges]

    def effective_penalty(self, lam: Number) -> Number:
        b, c = lam - self.scale * self.spare_rows, lam * self.scale
        root = self.ops.sqrt(b * b + 4 * c)
        return self.ops.by_sign(b, lambda: (root + b) / 2, lambda: 2 * c / (root - b))

    def continued_penalty(self, lam: Number) -> Number:
        return self.ops.blockwise(self._continued_penalty, 1, lam)

    def _continued_penalty(self, lam: Number) -> Number:
        ops, (low, high) = self.ops, self.edges
        b, c = lam - self.scale * self.spare_rows, lam * self.scale
        if ops.kind == Kind.SYMPY and lam.is_nonnegative:
            return self.effective_penalty(lam)
        if ops.kind == Kind.FLOAT and not np.iscomplexobj(lam):
            if lam.min() > 0:
                return self.effective_penalty(lam)
            refuse_on_support(-lam, (lam + low <= 0) & (lam + high >= 0))
            root = np.copysign(np.sqrt((lam + low) * (lam + high)), lam + high)
        else:
            refuse_on_support(-lam, ops.is_between(-lam, low, high))
            # Each factor's cut runs to the left, so past both edges the two cancel.
            root = ops.sqrt(lam + low) * ops.sqrt(lam + high)
            if ops.kind == Kind.MPMATH and not hasattr(lam, "_mpc_"):
                root = root.real
        if ops.kind == Kind.SYMPY:
            return (root + b) / 2
        agreement = (b.conjugate() * root).real
        return ops.by_sign(agreement, lambda: (root + b) / 2, lambda: 2 * c / (root - b))

    def density(self, x: Number, share: Number) -> Number:
        return self.ops.blockwise(lambda x: self._density(x, share), 1, x)

    def mass_below(self, x: Number) -> Number:
        return self.ops.blockwise(self._mass_below, 1, x)

    def _density(self, x: Number, share: Number) -> Number:
        ops, (low, high) = self.ops, self.edges
        height = share / (2 * ops.pi * self.scale)
        product = (x - low) * (high - x)
        return ops.where(product > 0, lambda: height * ops.sqrt(product) / x, lambda: 0)

    def _mass_below(self, x: Number) -> Number:
        ops, (low, high) = self.ops, self.edges
        x = ops.clip(x, low, high)
        left, right = x - low, high - x
        root_low, root_high = ops.sqrt(low), ops.sqrt(high)
        width = (high - low) / (root_high + root_low)
        chord = ops.sqrt(left * right)
        angle = ops.atan2(2 * chord, right - left) / 2
        lead = ops.atan2(width * chord, root_low * right + root_high * left) if low != 0 else 0
        area = chord + width**2 * angle - 2 * root_low * root_high * lead
        return area / (2 * ops.pi * self.scale)
