"""A result in cases, whose limits and series take the case on the side that they come from."""

from typing import Any

import sympy
from sympy.core.relational import Relational

from rmt.theory.arithmetic.base import Number


class Piecewise(sympy.Piecewise):
    """sympy's own takes the case at the point itself. Printers go by the name, so it is kept."""

    def _eval_subs(self, old: Number, new: Number) -> Number:
        # A limit from the left puts r + 1 for a positive r, and r + 1 < 1 would be found false.
        if not (old.is_Symbol and new.is_Add and new.has(old)):
            return super()._eval_subs(old, new)
        held = Undecided(new)
        return self.func(*((e._subs(old, new), c._subs(old, held)) for e, c in self.args))

    def _eval_derivative(self, x: Number) -> Number:
        def slope(value: Number, condition: Any) -> Number:
            is_one_point = isinstance(condition, sympy.Eq) and condition.has(x)
            is_constant = value.is_infinite or value is sympy.nan
            return sympy.nan if is_one_point or is_constant else value.diff(x)

        return self.func(*((slope(*case), case.cond) for case in self.args))

    def _beside_zero(self, x: Number, cdir: Any) -> Number:
        step = sympy.Dummy(positive=True)

        def decided(relation: Any) -> Any:
            gap = (relation.lhs - relation.rhs).replace(Undecided, lambda value: value)
            gap = gap.subs(x, (cdir or 1) * step)
            return relation.func(gap.leadterm(step)[0] if gap.has(step) else gap, 0)

        cases = []
        for value, condition in self.args:
            relations = (r for r in condition.atoms(Relational) if r.has(x))
            cases.append((value, condition.xreplace({r: decided(r) for r in relations})))
        if isinstance(case := sympy.Piecewise(*cases), sympy.Piecewise) and case.has(x):
            raise NotImplementedError("the case depends on the other symbols; give them values")
        return case

    def _eval_as_leading_term(self, x: Number, logx: Any = None, cdir: Any = 0) -> Number:
        return self._beside_zero(x, cdir).as_leading_term(x, logx=logx, cdir=cdir)

    def _eval_nseries(self, x: Number, n: int, logx: Any = None, cdir: Any = 0) -> Number:
        return self._beside_zero(x, cdir)._eval_nseries(x, n=n, logx=logx, cdir=cdir)


class Undecided(sympy.Function):
    """Its argument, with the sign hidden until it is a number."""

    is_extended_real = True

    @classmethod
    def eval(cls, value: Number) -> Number:
        return value if value.is_number else None

    @staticmethod
    def _imp_(value: Any) -> Any:
        return value

    def _sympystr(self, printer: Any) -> str:
        return f"({printer._print(self.args[0])})"

    _latex = _sympystr


class atan2(sympy.atan2):
    """A cdf's angle, which stops at the edges. sympy's search for its limits does not end."""

    def _refuse(self, *_: Any, **__: Any) -> Number:
        raise NotImplementedError("a cdf has no series here; substitute a value, or expand the pdf")

    _eval_is_meromorphic = _eval_as_leading_term = _eval_nseries = _refuse
    _eval_rewrite_as_tractable = _refuse


def sided(expression: Number) -> Number:
    """With each of sympy's Piecewise replaced by ours."""
    return expression.replace(
        lambda node: type(node) is sympy.Piecewise, lambda node: Piecewise(*node.args)
    )
