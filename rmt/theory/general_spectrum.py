"""The limiting spectrum when Σ has several distinct positive eigenvalues."""

from functools import cached_property

import numpy as np

from rmt.errors import InputError
from rmt.theory.arithmetic import Kind, Number
from rmt.theory.domains import LARGEST, SMALLEST
from rmt.theory.floats import FLOATS
from rmt.theory.implicit import implicit_transform
from rmt.theory.limit_spectrum import LimitSpectrum
from rmt.theory.silverstein import Silverstein


class GeneralSpectrum(LimitSpectrum):
    @cached_property
    def equation(self) -> Silverstein:
        return Silverstein.of(self.population)

    @cached_property
    def _real_equation(self) -> Silverstein:
        return self.equation.compressed(2)

    @cached_property
    def _in_floats(self) -> "GeneralSpectrum":
        return GeneralSpectrum(FLOATS, self.population.in_floats())

    def effective_penalty(self, lam: Number) -> Number:
        ops = self.ops
        if ops.kind == Kind.SYMPY:
            return 1 / implicit_transform(lam, self.masses)
        is_own_root = (lam == ops.inf) | ((lam == 0) & (self.spare_rows >= 0))
        regular = ops.where(is_own_root, lambda: lam**0, lambda: lam)
        return ops.where(is_own_root, lambda: lam, lambda: self._solve(regular))

    def _solve(self, lam: Number) -> Number:
        if self.ops.kind == Kind.FLOAT:
            start = self._real_equation.guess(lam)
        else:
            near = np.float64(min(max(lam, SMALLEST), LARGEST))
            start = max(1, lam / LARGEST) * self.ops.number(self._in_floats._solve(near))
        return self._real_equation.refine(self.ops, lam, start)

    def continued_penalty(self, lam: Number) -> Number:
        if self.ops.kind != Kind.SYMPY and (np.iscomplexobj(lam) or not np.all(lam >= 0)):
            raise InputError("this law's transform is available on the negative real axis only")
        return self.ops.blockwise(self.effective_penalty, min(self.masses.size, 64), lam)

    def bulks(self) -> list[tuple[Number, Number]]:
        raise InputError("the density is available for Marchenko–Pastur laws only")

    def density(self, x: Number, share: Number) -> Number:
        return self.bulks()

    def mass_below(self, x: Number) -> Number:
        return self.bulks()
