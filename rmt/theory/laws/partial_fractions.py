"""The exact mean of a rational function, from moments and the transform's derivatives."""

from collections.abc import Callable
from typing import Any

import sympy

from rmt._common.checks import require_size
from rmt.errors import NoClosedFormError
from rmt.theory.arithmetic.base import Arithmetic, Number
from rmt.theory.arithmetic.floats import FLOATS
from rmt.theory.numerics.series import quotient
from rmt.theory.numerics.support import OnSupportError, PoleError

MAX_DEGREE = 100


def rational_mean(law: Any, ops: Arithmetic, f: Callable[[Number], Number]) -> Number | None:
    """E f(X), or None if f is not rational."""
    x = sympy.Dummy("x", real=True)
    if (expression := _as_rational(law, ops, f, x)) is None:
        return None
    top, bottom = (sympy.Poly(part, x) for part in sympy.fraction(sympy.cancel(expression)))
    require_size("the degree of f", max(top.degree(), bottom.degree()), MAX_DEGREE)
    whole, rest = top.div(bottom)
    terms = [c * law.moment(k) for (k,), c in whole.terms()]
    is_real = all(c.is_real for c in (*top.coeffs(), *bottom.coeffs()))
    poles = _poles(bottom)
    for pole, order in poles.items():
        is_paired = is_real and pole.is_real is False and pole.conjugate() in poles
        if is_paired and sympy.im(pole).is_negative:
            continue
        lead, *later = _taylor(bottom, pole, 2 * order)[order:]
        residues = quotient([_taylor(rest, pole, order)], lead, [[0, *(-c for c in later)]])[0]
        powers = _resolvents(law, pole, order)
        if any(isinstance(power, float | complex) for power in powers):
            raise NoClosedFormError("this law's transform")
        term = sum(c * power for c, power in zip(residues[::-1], powers, strict=True))
        # A conjugate pair is written as a real part, so that it evaluates to a real number.
        is_halved = is_paired and sympy.im(pole).is_positive
        terms.append(2 * sympy.re(term, evaluate=False) if is_halved else term)
    return sympy.Add(*terms)


def _as_rational(law: Any, ops: Arithmetic, f: Callable[[Number], Number], x: Any) -> Any:
    try:
        expression = ops.number(f(x))
    except Exception:  # f wants a number, and what else is wrong with it shows when it gets one
        return None
    if not (isinstance(expression, sympy.Expr) and expression.is_rational_function(x)):
        return None
    expression = _in_fractions(ops, expression)
    # A test such as `x == 0` is simply false for a symbol, yet it counts at an atom.
    for atom in law._atoms(ops)[0]:
        value = ops.number(f(atom))
        if not (value.has(sympy.nan, sympy.zoo) or _agree(value, expression.subs(x, atom))):
            return None
    return expression


def _agree(value: Any, exact: Any) -> bool:
    """Up to rounding, where f holds floats."""
    if not value.has(sympy.Float):
        return bool(sympy.cancel(value - exact) == 0)
    return not (value.is_number and exact.is_number) or bool(
        abs(value - exact) <= 1e-12 * (1 + abs(value))
    )


def _in_fractions(ops: Arithmetic, expression: Any) -> Any:
    """A float is the decimal that it prints as."""
    floats = expression.atoms(sympy.Float)
    return expression.xreplace(
        {
            n: ops.number(float(n)) if n._prec <= FLOATS.bits else sympy.Rational(str(n))
            for n in floats
        }
    )


def _poles(denominator: Any) -> dict[Any, int]:
    """With their orders. Radicals of cubics and quartics would hide which of them are real."""
    poles: dict[Any, int] = {}
    for factor, order in denominator.factor_list()[1]:
        if factor.degree() > 2 and (factor.domain.is_ZZ or factor.domain.is_QQ):
            roots = dict.fromkeys(factor.all_roots(), 1)
        else:
            roots = sympy.roots(factor)
        if sum(roots.values()) < factor.degree():
            raise NoClosedFormError("the poles of f")
        for root, times in roots.items():
            poles[root] = poles.get(root, 0) + order * times
    return poles


def _taylor(polynomial: Any, point: Any, count: int) -> list[Any]:
    terms = []
    for k in range(count):
        terms.append(sympy.expand(polynomial.as_expr().subs(polynomial.gen, point)))
        terms[-1], polynomial = terms[-1] / sympy.factorial(k), polynomial.diff()
    return terms


def _resolvents(law: Any, pole: Any, order: int) -> list[Any]:
    """E (X − pole)^−k for k = 1, ..., order."""
    try:
        # An implicit transform does not know its support, but the floats do.
        if pole.is_number and pole.is_real and not law._symbols:
            FLOATS.run(lambda z: law._resolvent(FLOATS, z, 1), FLOATS.number(float(pole)))
        return [law.stieltjes(pole, k) / sympy.factorial(k) for k in range(order)]
    except OnSupportError:
        raise PoleError(pole) from None
