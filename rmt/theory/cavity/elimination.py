"""Sparse linear equations whose coefficients are expressions."""

from collections.abc import Hashable, Iterable
from typing import Any

from rmt.theory.cavity.expression import ZERO, Expression, total

# A linear combination: the coefficient of each unknown or given quantity.
Form = dict[Any, Expression]


def mixed(parts: Iterable[tuple[Expression, Form]]) -> Form:
    """The sum of multiples of forms."""
    like: dict[Hashable, list[Expression]] = {}
    for weight, form in parts:
        for key, coefficient in form.items():
            like.setdefault(key, []).append(weight * coefficient)
    return {key: value for key, terms in like.items() if (value := total(terms))}


def eliminate(equations: dict[Any, Form]) -> tuple[dict[Any, Form], list[Expression]]:
    """Each unknown in the given quantities alone, and the pivots.

    The form under each unknown equals zero, and holds its pivot. A pivot that is zero by its
    structure raises ZeroDivisionError.
    """
    solved: dict[Any, Form] = {}
    pivots = []
    for unknown, form in equations.items():
        for earlier, value in solved.items():
            form = _substituted(form, earlier, value)
        pivots.append(form.get(unknown, ZERO))
        scale = -(pivots[-1] ** -1)
        solved[unknown] = {key: scale * value for key, value in form.items() if key != unknown}
    order = list(solved)
    for unknown in reversed(order):
        for later in [key for key in solved[unknown] if key in solved]:
            solved[unknown] = _substituted(solved[unknown], later, solved[later])
    return solved, pivots


def _substituted(form: Form, unknown: Hashable, value: Form) -> Form:
    if unknown not in form:
        return form
    result = dict(form)
    weight = result.pop(unknown)
    for key, coefficient in value.items():
        result[key] = result.get(key, ZERO) + weight * coefficient
    return {key: coefficient for key, coefficient in result.items() if coefficient}
