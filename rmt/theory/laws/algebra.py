"""The algebraic methods of every law. Their modules know each kind of law, so they load late."""

from importlib import import_module
from typing import Any

from rmt.errors import InputError
from rmt.theory.arithmetic.base import Number


class Algebra:
    def moments(self, k: int) -> list[Number]:
        """E[X], ..., E[X^k]."""
        return list(import_module("rmt.theory.laws.moments").moments(self, k))

    def free_cumulants(self, k: int) -> list[Number]:
        """κ_1, ..., κ_k, which add under a free sum."""
        return list(import_module("rmt.theory.laws.moments").free_cumulants(self, k))

    def r_transform(self, w: Number) -> Number:
        """R(w) = κ_1 + κ_2 w + ..., for real w."""
        return import_module("rmt.theory.laws.transforms").r_transform(self, w)

    def s_transform(self, w: Number) -> Number:
        """S(w) = (1 + w)/(w z), where E[X/(z − X)] = w, for real w and a law on [0, ∞)."""
        return import_module("rmt.theory.laws.transforms").s_transform(self, w)

    def polynomial(self) -> Any:
        """The irreducible L with L(m, z) = 0 for m = E[1/(X − z)], in plain symbols m and z."""
        return import_module("rmt.symbolic.polynomial").polynomial(self)

    def _repr_latex_(self) -> str | None:
        """None leaves Jupyter to print the text."""
        try:
            return str(import_module("rmt.symbolic.polynomial").latex(self))
        except InputError:
            return None
