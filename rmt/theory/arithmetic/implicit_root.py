"""Roots with no closed form, as sympy functions that give the right answer or none."""

from functools import lru_cache, partial
from typing import Any

import numpy as np
import sympy
from sympy.core.evalf import evalf

from rmt.errors import InputError
from rmt.theory.arithmetic import puiseux
from rmt.theory.arithmetic.approach import take_over
from rmt.theory.arithmetic.base import Arithmetic, Kind, Number
from rmt.theory.arithmetic.dispatch import arithmetic_for
from rmt.theory.arithmetic.expansion import T
from rmt.theory.arithmetic.precision import working_bits

_GUARD_BITS, _STEP_BITS = 20, 128

take_over()


class ImplicitRoot(sympy.Function):
    """The root of an equation whose parameters are this function's arguments.

    A subclass gives `_solve` and `_residual`, and `_label` and `_shown` to print by. It gains
    `evalf`, `diff`, `lambdify`, `limit` and `series`. The last two follow the equation's one
    positive root; `_is_regular` and `_leading` may widen or narrow that. One unknown of a system
    gives `fdiff` in place of `_residual`, and is expanded only where `_is_regular`.
    Define subclasses at the top of a module, so that they pickle.
    """

    _label = "v"

    @classmethod
    def _solve(cls, ops: Arithmetic, *arguments: Number) -> Number:
        """In floats or mpmath. The numbers are whatever a user put in, so check them."""
        raise NotImplementedError

    def _residual(self, root: Number) -> Number:
        """Zero at the root."""
        raise NotImplementedError(f"no expansion of {self} is known here")

    def _shown(self) -> dict[int, Number]:
        """What is printed in brackets, by the index of the argument. The rest pick the name."""
        return dict(enumerate(self.args))

    def _is_regular(self) -> bool:
        """Whether the root is known to be finite, non-zero and analytic at these arguments."""
        return False

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls._imp_ = staticmethod(cls._numerically)  # what `lambdify` calls

    @classmethod
    def _numerically(cls, *arguments: Any) -> Number:
        ops = arithmetic_for(*arguments)
        if ops.kind == Kind.SYMPY:
            return cls(*arguments)
        with ops.working():
            values = np.frompyfunc(partial(cls._solve, ops), len(arguments), 1)(*arguments)
        if ops.kind == Kind.MPMATH:
            return np.frompyfunc(ops.rounded, 1, 1)(values)
        return np.array(np.asarray(values).tolist())[()]

    def _eval_evalf(self, bits: int) -> Number:
        return sympy.Expr._from_mpmath(_to_bits(self, bits), bits) if self.is_number else None

    def fdiff(self, argindex: int = 1) -> Number:
        root, moved, arguments = sympy.Dummy(), sympy.Dummy(), list(self.args)
        value, arguments[argindex - 1] = arguments[argindex - 1], moved
        residual = self.func(*arguments, evaluate=False)._residual(root)
        return (-residual.diff(moved) / residual.diff(root)).xreplace({root: self, moved: value})

    # `limit` and `series` come here through `approach`. sympy's other expansions would take this
    # function to be smooth everywhere, and only NotImplementedError stops them.

    def _eval_is_meromorphic(self, x: Number, a: Number) -> None:
        return None

    def _eval_nseries(self, x: Number, *_: Any, **__: Any) -> Number:
        if self.has(x):
            raise NotImplementedError(f"expand {self} with limit, or with series to a given order")
        return self

    _eval_as_leading_term = _eval_nseries

    def approached(self, x: Number, path: Number) -> "ImplicitRoot":
        """This root in the variable t of a series, where x is `path`."""
        arguments = [argument.xreplace({x: path}) for argument in self.args]
        if not all(argument.is_rational_function(T) for argument in arguments):
            raise NotImplementedError(f"the arguments of {self} must be rational in the variable")
        exact = (sympy.nsimplify(a, rational=True) if a.has(sympy.Float) else a for a in arguments)
        return self.func(*map(sympy.cancel, exact), evaluate=False)

    def regular_value(self) -> Number:
        """At t = 0, or None unless the root is known to be analytic there."""
        ends = [argument.subs(T, 0) for argument in self.args]
        is_finite = not sympy.Tuple(*ends).has(sympy.zoo, sympy.nan)
        is_regular = is_finite and self.func(*ends, evaluate=False)._is_regular()
        return self.func(*ends) if is_regular else None

    def singular_terms(self, depth: int) -> tuple[dict[Number, Number], Number]:
        """The coefficients of t's powers within `depth` of the first, and the next power."""
        (first, power), root = self._leading(T), sympy.Dummy()
        terms = puiseux.terms_of(self._residual(root), root, T)
        found = puiseux.coefficients(terms, power, first, depth * power.q)
        return {power + sympy.Rational(k, power.q): c for k, c in enumerate(found)}, power + depth

    def _leading(self, t: Number) -> tuple[Number, Number]:
        """c and p, where the root is c t^p to first order."""
        root = sympy.Dummy()
        power, edge = puiseux.leading_balance(puiseux.terms_of(self._residual(root), root, t))
        return positive_root(edge), power

    def _name(self, printer: Any) -> str:
        """Within one printed expression, the roots of different equations are numbered."""
        hidden = tuple(a for i, a in enumerate(self.args) if i not in self._shown())
        seen = vars(printer).setdefault("_implicit_roots", {}).setdefault(self._label, {})
        number = seen.setdefault((self.func, hidden), len(seen) + 1)
        return self._label if number == 1 else f"{self._label}_{number}"

    def _sympystr(self, printer: Any) -> str:
        return f"{self._name(printer)}({', '.join(map(printer._print, self._shown().values()))})"

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        name = printer._print(sympy.Symbol(self._name(printer))) + (f"^{{{exp}}}" if exp else "")
        return rf"{name}\left({', '.join(map(printer._print, self._shown().values()))}\right)"

    def _pretty(self, printer: Any) -> Any:
        return printer._print(sympy.Function(self._name(printer))(*self._shown().values()))


def evalf_rule(root: ImplicitRoot, bits: int, options: dict[str, Any]) -> tuple[Any, ...]:
    """For sympy's `evalf_table`. Its general rule is slow if a root occurs many times."""
    number = root.subs(options["subs"]) if "subs" in options else root
    if not isinstance(number, ImplicitRoot):
        return evalf(number, bits, options)
    if not number.is_number:
        raise NotImplementedError
    value = _to_bits(number, bits)
    real, imaginary = (part._mpf_ if part else None for part in (value.real, value.imag))
    return real, imaginary, real and bits, imaginary and bits


def _to_bits(root: ImplicitRoot, bits: int) -> Number:
    # sympy asks again and again, at slowly rising precision, when a sum cancels.
    return _value(root, -(-(bits + _GUARD_BITS) // _STEP_BITS) * _STEP_BITS)


@lru_cache(maxsize=256)
def _value(root: ImplicitRoot, bits: int) -> Number:
    with working_bits(bits):
        return root._numerically(*(a._to_mpmath(bits, allow_ints=False) for a in root.args))


def positive_root(coefficients: list[Number]) -> Number:
    """Of a polynomial that has just one, in radicals if its factor is quadratic."""
    x = sympy.Dummy()
    for factor, _ in sympy.Poly(coefficients, x).factor_list()[1]:
        first, *rest = factor.all_coeffs()
        if sympy.factor(first * rest[-1]).is_negative:
            monic = [sympy.factor(c / first) for c in rest]
            if len(monic) == 2:
                return sympy.sqrt(sympy.factor(monic[0] ** 2 / 4 - monic[1])) - monic[0] / 2
            return -monic[0] if len(monic) == 1 else PositiveRoot(*monic)
    raise NotImplementedError("the root depends on the signs of the other symbols")


class PositiveRoot(ImplicitRoot):
    """The one positive root of xⁿ + a₁xⁿ⁻¹ + ... + aₙ, whose arguments are a₁, ..., aₙ.

    Its powers from the n-th on are written in lower ones, so that a sum which is zero cancels.
    """

    is_positive = True
    _label = "root"

    @classmethod
    def _solve(cls, ops: Arithmetic, *arguments: Number) -> Number:
        if not arguments[-1] < 0:
            raise InputError("these values are outside the case that the limit was taken in")
        terms = [1, *map(ops.number, arguments)]
        high = 1 + max(map(abs, terms))
        low = -terms[-1] / (high - terms[-1])
        while high - low > 4 * ops.epsilon * high:
            middle = ops.sqrt(low) * ops.sqrt(high)
            value = sum(term * middle**k for k, term in enumerate(reversed(terms)))
            low, high = (middle, high) if value < 0 else (low, middle)
        return high

    def _residual(self, root: Number) -> Number:
        return sum(c * root**k for k, c in enumerate(reversed([1, *self.args])))

    def _is_regular(self) -> bool:
        return bool(self.args[-1].is_negative)

    def _eval_power(self, exponent: Number) -> Number:
        if not (exponent.is_Integer and exponent >= len(self.args)):
            return None
        x = sympy.Dummy()
        return sympy.rem(x**exponent, self._residual(x), x).xreplace({x: self})
