"""A user's own formula, in any of its forms, as numbers at an experiment's points."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from rmt._common.checks import Floats, finite_floats
from rmt.errors import InputError
from rmt.simulation.engines.user_function import UserFunction


def claimed(formula: Any, function: UserFunction, shape: tuple[int, ...]) -> dict[Any, Floats]:
    """A flat array for each of the formula's keys, or under None."""
    named = [point | function.profiles | function.others for point in function.points]
    if isinstance(formula, Mapping):
        found = {key: claimed(each, function, shape) for key, each in formula.items()}
        if not found or any(None not in each for each in found.values()):
            raise InputError("a dict of formulas must hold one formula for each of its keys")
        return {key: each[None] for key, each in found.items()}
    if hasattr(formula, "free_symbols") or hasattr(formula, "right_side"):
        from rmt.symbolic.substitution import value_at

        formula = [value_at(formula, values, function.sizes) for values in named]
        formula = np.reshape(formula, shape)
    elif callable(formula):
        results = [called(formula, values) for values in named]
        if isinstance(results[0], Mapping):
            columns = {key: [result[key] for result in results] for key in results[0]}
            return {key: _one_each(column, len(named)) for key, column in columns.items()}
        return {None: _one_each(results, len(named))}
    values = finite_floats("formula", formula)
    try:
        return {None: np.broadcast_to(values, shape).ravel()}
    except ValueError:
        raise InputError(
            f"formula has the shape {values.shape}, and the experiment {shape}"
        ) from None


def called(formula: Callable[..., Any], values: Mapping[str, Any]) -> Any:
    """With those of `values` that it names."""
    try:
        signature = inspect.signature(formula)
        takes_all = any(p.kind is p.VAR_KEYWORD for p in signature.parameters.values())
        given = {k: v for k, v in values.items() if takes_all or k in signature.parameters}
        signature.bind(**given)
    except (TypeError, ValueError) as error:
        raise InputError(f"formula may take {', '.join(values)} by name: {error}") from None
    return formula(**given)


def _one_each(results: list[Any], count: int) -> Floats:
    values = finite_floats("the formula's value", results)
    if values.shape != (count,):
        raise InputError("formula is called at one point at a time, and must return one number")
    return values
