"""What one trace knows beside its values: the user's lines, the guards, and the branches taken."""

import linecache
import math
import sys
from collections.abc import Callable
from enum import Flag, auto
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from rmt._common.profiles import rational
from rmt.errors import InputError
from rmt.theory.arithmetic.base import symbols_in
from rmt.theory.cavity.expression import (
    Atom,
    Expression,
    Rational,
    Substitution,
    Symbol,
    atoms_in,
    constant,
)
from rmt.theory.cavity.graph import Graph, Node, reachable
from rmt.theory.cavity.limits import Limits
from rmt.theory.cavity.numerical import evaluate
from rmt.theory.cavity.program import Measure
from rmt.theory.cavity.rules import Guard
from rmt.theory.cavity.setting import Setting
from rmt.theory.cavity.spaces import Axis, Space

_OWN_PACKAGES = ("rmt.theory.", "rmt._common.", "numpy.")


class Diverges(BaseException):
    """The points of a setting take different branches. A user's `except` must not catch this."""

    def __init__(self, is_first: Any) -> None:
        self.is_first = is_first


class Dropped(Flag):
    """What a value leaves out because it vanishes beside the rest. A tie may depend on it."""

    NOTHING = 0
    ROUNDING = auto()
    TERM = auto()


def line_of(filename: str, number: int | None) -> str:
    """The start of an error's message."""
    source = linecache.getline(filename, number or 0).strip()[:100]
    return f"{Path(filename).name}, line {number}" + (f", `{source}`: " if source else ": ")


def is_users(frame: Any) -> bool:
    return not frame.f_globals.get("__name__", "").startswith(_OWN_PACKAGES)


def _users_frame() -> Any:
    frame: Any = sys._getframe()
    while frame.f_back and not is_users(frame):
        frame = frame.f_back
    return frame


def users_line() -> str:
    frame = _users_frame()
    return line_of(frame.f_code.co_filename, frame.f_lineno)


def refusal(reason: str) -> InputError:
    return InputError(users_line() + reason)


class Recorder:
    def __init__(self, sizes: list[str], setting: Setting) -> None:
        self.graph, self.setting = Graph(), setting
        self.axes = {
            name: Axis(self.graph.node(Symbol, name, True).expression, name) for name in sizes
        }
        self.log_n = self.graph.node(Symbol, "log N", True)
        self.next_index: Callable[[], int] = count().__next__
        self.guards: dict[Any, Guard] = {}
        # These must hold too for the result to be differentiable.
        self.kinks: list[Guard] = []
        # The part of a space that each mask picks, which folds ask for again and again.
        self.selections: dict[tuple[Expression, Space], Space | None] = {}
        self.lines: dict[Node, str] = {}
        # Symbols that the function used as plain numbers, and the sign that each branch found.
        self.fixed: dict[Atom, Expression] = {}
        self.signs: dict[Expression, int] = {}
        # The least power of N by which a dropped term was smaller than one that was kept.
        self.least_gap: Any = np.inf
        # By the operation in progress and by its inputs.
        self.dropped = Dropped.NOTHING
        # The function's own, which afterwards tells the `return` that ran.
        self.frame: Any = None

    def drop(self, what: Dropped, gap: Any) -> None:
        if gap < np.inf:
            self.dropped |= what
            self.least_gap = min(self.least_gap, gap)

    def note_frame(self) -> None:
        if self.frame is None:
            self.frame = _users_frame()
            while self.frame.f_back and is_users(self.frame.f_back):
                self.frame = self.frame.f_back

    def require_finite(self, value: Expression, reason: str, space: Space | None = None) -> None:
        if (value, space) not in self.guards:
            self.guards[value, space] = Guard(value, users_line() + reason, space)

    def symbols_in(self, value: Expression, use: str) -> list[Symbol]:
        nodes = reachable(atoms_in([value]))
        if any(isinstance(node, Measure) for node in nodes):
            raise refusal(
                f"{use} depends on a random value, which has only a limit here; "
                "write the estimator as one formula, with a fixed number of steps"
            )
        if self.log_n in nodes:
            raise refusal(f"{use} depends on {self.log_n.name}, which must then be a number")
        return [node for node in nodes if isinstance(node, Symbol)]

    def sign(self, value: Expression) -> int:
        """For a branch on sizes and parameters."""
        if not value.factors:
            return (value.coefficient > 0) - (value.coefficient < 0)
        names = [symbol.name for symbol in self.symbols_in(value, "this branch")]
        setting = Setting({name: self.setting.values[name] for name in names}, {})
        if unknown := [name for name in names if symbols_in(setting.values[name])]:
            signs = self._assumed_signs(value, setting, unknown[0])
        else:
            signs = np.sign(evaluate(Limits([value], []), setting)[..., 0])
        self.signs[value] = int(_common(signs))
        return self.signs[value]

    def _assumed_signs(self, value: Expression, setting: Setting, name: str) -> Any:
        from rmt.theory.cavity.exact import ExactEvaluation

        points = map(setting.at, range(math.prod(setting.shape)))
        signs = [ExactEvaluation(point, list(self.axes)).sign(value) for point in points]
        if None in signs:
            raise refusal(
                f"this branch depends on {name}, which must then be a number, or have "
                "assumptions that decide it, as 1 + a positive symbol is above 1"
            )
        return np.array(signs).reshape(setting.shape)[()]

    def number(self, value: Expression, use: str) -> Rational:
        """For a loop's count or a slice's share. Its symbols are numbers from now on."""
        for symbol in self.symbols_in(value, use):
            if symbols_in(given := self.setting.values[symbol.name]):
                raise refusal(f"{use} depends on {symbol.name}, which must then be a number")
            self.fixed[symbol] = constant(rational(_common(given)))
        if (value := self.with_numbers(value)).factors:
            return rational(evaluate(Limits([value], []), Setting({}, {}))[0])
        return value.coefficient

    def with_numbers(self, value: Expression) -> Expression:
        return Substitution(self.fixed.get)(value) if self.fixed else value


def _common(values: Any) -> Any:
    if not np.ndim(values):
        return values
    if not (is_first := values == values[0]).all():
        raise Diverges(is_first)
    return values[0]
