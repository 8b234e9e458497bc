"""A limit's values to stated digits: in float64, and again in decimals where it cancels."""

import math
import sys
from typing import Any

import numpy as np

from rmt.errors import AccuracyError, InputError
from rmt.theory.cavity.evaluation import Evaluation
from rmt.theory.cavity.fixed_point import FixedPoint
from rmt.theory.cavity.graph import reachable
from rmt.theory.cavity.limits import Limits, Root, System
from rmt.theory.cavity.number_systems import FLOATS, Decimals, Floats
from rmt.theory.cavity.setting import Setting

FLOAT_DIGITS = 11
# A value that cancels by this many digits is zero, and a divisor that does is refused. An input
# far from 1 adds digits, since its powers cancel too.
_CANCELLED_DIGITS, _DIGITS_A_DECADE = 50, 8
_FIRST_GUARD_DIGITS, _MAX_ROUNDS = 26, 6
# Points × cells evaluated together.
_BLOCK = 50_000


@np.errstate(all="ignore")
def evaluate(limits: Limits, setting: Setting, digits: int = FLOAT_DIGITS) -> Any:
    """An array with the setting's shape and a last axis for the expressions.

    It holds floats, or Decimals if more digits are asked for than floats are given.
    """
    nodes = [node for node in reachable(limits.nodes()) if not getattr(node, "is_open", False)]
    if not setting.shape:
        return _to_digits(limits, nodes, setting, digits)
    cells = max(
        (len(p.values) for p in setting.profiles.values() if p.values is not None), default=1
    )
    block = max(_BLOCK // cells, 1)
    parts = (setting.at(slice(i, i + block)) for i in range(0, setting.shape[0], block))
    return np.concatenate([_to_digits(limits, nodes, part, digits) for part in parts])


class Pass:
    """One evaluation of every node. `starts` has float roots, and gains those that it lacks."""

    def __init__(
        self, nodes: list[Any], numbers: Floats, setting: Setting, starts: dict[System, Any]
    ) -> None:
        self.evaluation = at = Evaluation(numbers, setting)
        self.is_solved: dict[System, Any] = {}
        roots: dict[System, tuple[Any, Any]] = {}
        for node in nodes:
            if isinstance(node, System):
                solver = FixedPoint(node, at)
                if node not in starts:
                    starts[node] = solver.search()[0]
                values, errors, self.is_solved[node] = solver.refined(starts[node])
                roots[node] = np.moveaxis(values, -1, 0), np.moveaxis(errors, -1, 0)
            elif isinstance(node, Root):
                at.put(node, *(part[node.index] for part in roots[node.system]))
            else:
                at.add(node)

    def meets(self, subject: Any) -> Any:
        if isinstance(subject, System):
            return self.is_solved[subject]
        at = self.evaluation
        with at.numbers.working():
            value = at.numbers.to_floats(at.value(subject))
        return np.isfinite(at.error(subject)) & np.isfinite(value)


def _to_digits(limits: Limits, nodes: list[Any], setting: Setting, digits: int) -> Any:
    wants_floats = digits <= FLOAT_DIGITS
    results = np.empty((*setting.shape, len(limits.expressions)), float if wants_floats else object)
    pending = np.ones(setting.shape, bool)
    numbers = FLOATS
    starts: dict[System, Any] = {}
    most = sys.maxsize
    for _ in range(_MAX_ROUNDS):
        is_last = numbers.digits >= most
        with numbers.working():
            done = Pass(nodes, numbers, setting, starts)
            at = done.evaluation
            values = at.vector(list(map(at.value, limits.expressions)), object)
        errors = at.vector(list(map(at.error, limits.expressions)))
        is_met = np.ones(setting.shape, bool)
        for subject, refusal in limits.requirements:
            if not (meets := done.meets(subject)).all() and is_last:
                raise InputError(refusal + _first_point(setting, ~meets))
            is_met &= meets
        lost = np.where(errors == 0, 0, np.log10(errors / abs(values.astype(float)) + 1))
        # For 11 digits, a float's bound on its relative error may be 4e-11.
        is_right = digits + lost <= numbers.digits + (1.2 if numbers is FLOATS else -1)
        is_right &= wants_floats or numbers is not FLOATS
        if is_last:
            is_zero = np.isfinite(errors) & (lost >= numbers.digits - 2)
            values, is_right = np.where(is_zero, numbers.constant(0), values), is_right | is_zero
        is_done = is_met & is_right.all(axis=-1)
        results[pending] = values
        if is_done.all():
            return results
        if is_last and not np.isfinite(errors).all():
            raise InputError(
                "the result is not a finite number: it divides by zero, or takes a function "
                "outside its domain" + _first_point(setting, ~np.isfinite(errors).all(axis=-1))
            )
        most = digits + _CANCELLED_DIGITS + math.ceil(_DIGITS_A_DECADE * _decades(setting))
        numbers = Decimals(_next_digits(numbers.digits, digits, most, lost[~is_done]))
        if setting.shape:
            pending[pending] = ~is_done
            setting = setting.at(~is_done)
            starts = {system: roots[~is_done] for system, roots in starts.items()}
    raise AccuracyError(
        f"the limit could not be brought to {digits} digits; an inverse may be too close to "
        "singular, so try a larger penalty"
    )


def _next_digits(used: int, wanted: int, most: int, lost: Any) -> int:
    """Where everything cancelled, the loss is only known to be at least the digits used."""
    worst = float(np.nan_to_num(lost, nan=np.inf, posinf=np.inf).max(initial=0))
    if worst < used - 2 and wanted + worst > used - 1:
        return math.ceil(wanted + worst) + 4
    rungs = (wanted + _FIRST_GUARD_DIGITS, most, 2 * used)
    return next(digits for digits in rungs if digits > used)


def _decades(setting: Setting) -> float:
    """How far from 1 the inputs reach."""
    lists = [profile.values for profile in setting.profiles.values() if profile.values is not None]
    logs = (abs(np.log10(abs(FLOATS.numbers(x)))) for x in [*setting.values.values(), *lists])
    return max((np.max(x, where=np.isfinite(x), initial=0) for x in logs), default=0)


def _first_point(setting: Setting, fails: Any) -> str:
    if setting.shape:
        setting = setting.at(int(np.argmax(np.broadcast_to(fails, setting.shape))))
    values = ", ".join(f"{name} = {float(value):g}" for name, value in setting.values.items())
    return f" (at {values})"
