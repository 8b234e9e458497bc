"""The number that a formula gives, where its symbols have values by name."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import sympy
from scipy.optimize import root

from rmt.errors import InputError
from rmt.symbolic.statement import Formula

DIGITS = 40
# The logarithms from which positive roots are sought.
STARTS = (0, -2, 2, -5, 5, -10, 10, -15, 15)


def value_at(formula: Any, values: Mapping[str, Any], sizes: Sequence[str]) -> float:
    """`formula` is a sympy expression or a `Formula`. λ may stand for lam.

    r_P is the size P over the first size. So is r, if there is no third.
    """
    known = {k: sympy.Float(v, DIGITS) for k, v in values.items() if isinstance(v, int | float)}
    if "lam" in known:
        known.setdefault("lambda", known["lam"])
    ratios = {f"r_{name}": known[name] / known[sizes[0]] for name in sizes[1:]}
    if len(ratios) == 1:
        ratios["r"] = known[sizes[1]] / known[sizes[0]]
    known = ratios | known
    expression, equations = formula, {}
    if isinstance(formula, Formula):
        expression = formula.explicit()
        equations = {x: eq.lhs - eq.rhs for x, eq in formula.equations.items()}
        equations = equations if expression.free_symbols & equations.keys() else {}
    symbols = sympy.Tuple(expression, *equations.values()).free_symbols - equations.keys()
    numbers = {x: known[x.name] for x in symbols if x.name in known}
    # A derived formula knows its integrals and its physical root, at the point where it was made.
    own = getattr(formula, "values", {})
    if all(x in own and math.isclose(own[x], value, rel_tol=1e-12) for x, value in numbers.items()):
        numbers = {x: sympy.Float(value, DIGITS) for x, value in own.items()} | numbers
    if missing := sorted(x.name for x in symbols - numbers.keys()):
        raise InputError(
            f"the formula has the symbol {missing[0]}, and the experiment's numbers are "
            f"{', '.join(known)}"
        )
    if equations.keys() - numbers.keys():
        numbers |= _positive_root({x: side.subs(numbers) for x, side in equations.items()})
    try:
        return float(expression.subs(numbers).evalf(DIGITS, chop=1e-30))
    except (TypeError, AttributeError):
        raise InputError("the formula is not one real number at the experiment's values") from None


def _positive_root(sides: dict[Any, Any]) -> dict[Any, Any]:
    unknowns, zeros = list(sides), list(sides.values())
    residuals = sympy.lambdify([unknowns], zeros, dummify=True)
    found: list[Any] = []
    for start in STARTS:
        with np.errstate(all="ignore"):
            rough = np.exp(root(lambda t: residuals(np.exp(t)), [start] * len(zeros)).x)
        if any(np.allclose(rough, np.array(each, float), atol=0) for each in found):
            continue
        try:
            fine = list(sympy.nsolve(zeros, unknowns, rough.tolist(), prec=DIGITS))
        except (ValueError, ZeroDivisionError, TypeError):
            continue
        if all(x.is_positive for x in fine) and np.allclose(rough, np.array(fine, float), atol=0):
            found.append(fine)
    if len(found) != 1:
        raise InputError(
            f"found {len(found)} positive roots of the formula's equations, and need one; "
            "give the formula as a function that solves them"
        )
    return dict(zip(unknowns, found[0], strict=True))
