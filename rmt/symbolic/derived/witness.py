"""One point at which the limit exists. It tells which factor of an equation holds the root."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from typing import Any

import numpy as np

from rmt._common.profiles import Profile, rational
from rmt.errors import AccuracyError, InputError
from rmt.symbolic.derived.quotients import Quotient, number
from rmt.symbolic.derived.variables import Given
from rmt.theory.cavity.entrywise import Call
from rmt.theory.cavity.expression import Atom, Symbol
from rmt.theory.cavity.graph import reachable
from rmt.theory.cavity.limits import Limits, ProfileValue, Root, System
from rmt.theory.cavity.numerical import evaluate
from rmt.theory.cavity.setting import Setting
from rmt.theory.cavity.spaces import Segment
from rmt.theory.tracing.arguments import Arguments
from rmt.theory.tracing.trace import Trace

# Symbols and abstract profiles are tried near each of these.
_TRIAL_SCALES = (0.37, 2.9, 0.043, 31.0)


def _is_symbolic(value: Any) -> bool:
    return bool(getattr(value, "free_symbols", None))


def _is_positive(values: Any) -> bool:
    if np.asarray(values).dtype != object:
        return bool(np.all(np.greater(values, 0)))
    return all(x.is_positive if _is_symbolic(x) else x > 0 for x in np.ravel(values))


class Witness:
    """The first of the given points, with the first size as the unit.

    It `is_given` unless trial numbers stand in for symbols or abstract profiles. If no trial has a
    limit, the `roots` and the `limits` are nan.
    """

    def __init__(self, arguments: Arguments, trace: Trace, limits: Limits) -> None:
        self.arguments, self.variables = arguments, {}  # type: ignore[var-annotated]
        self._point = next(arguments.points())
        self.fixed = {x.name: value.coefficient for x, value in trace.recorder.fixed.items()}  # type: ignore[attr-defined]
        # A size that the function used as a number keeps the scale that it was given in.
        is_scaled = self.fixed.keys() & set(arguments.sizes)
        self.unit = rational(self._point[arguments.sizes[0]]) if is_scaled else Fraction(1)
        nodes = reachable(limits.nodes())
        parts = [part for node in nodes if isinstance(node, Atom) for part in node.arguments()]
        parts += [x for x, _ in limits.requirements if not isinstance(x, System)]
        factors = (factor for part in (*parts, *limits.expressions) for factor in part.factors)
        under_roots = [atom for atom, power in factors if power.denominator > 1]
        self._under_roots = {x.name for x in under_roots if isinstance(x, ProfileValue)}
        # The other parameters' signs do not matter to the formula, so none is assumed.
        self._signed = set(
            reachable([*under_roots, *(x for x in nodes if isinstance(x, System | Call))])
        )
        lists = [p.values for p in arguments.profiles.values()]
        self.is_given = not any(map(_is_symbolic, self._point.values())) and not any(
            x is None or (x.dtype == object and any(map(_is_symbolic, x))) for x in lists
        )
        roots = [
            node.graph.node(Root, node, i)
            for node in nodes
            if isinstance(node, System)
            for i in range(len(node.equations))
        ]
        wanted = Limits([*(x.expression for x in roots), *limits.expressions], limits.requirements)
        self.roots: dict[Atom, Any] = dict.fromkeys(roots, np.float64("nan"))
        self.limits = dict.fromkeys(limits.expressions, np.float64("nan"))
        for setting in self._settings():
            self.setting = setting
            with suppress(*(() if self.is_given else (InputError, AccuracyError))):
                values = evaluate(wanted, self.setting)
                self.roots = dict(zip(roots, values, strict=False))
                self.limits = dict(zip(limits.expressions, values[len(roots) :], strict=True))
                break

    def _settings(self) -> Iterator[Setting]:
        for scale in _TRIAL_SCALES:
            trials = iter(scale * np.random.default_rng(0).uniform(0.7, 1.3, 10_000))
            yield self._setting(trials)

    def _setting(self, trials: Iterator[float]) -> Setting:
        known: dict[Any, float] = {}

        def plain(x: Any) -> float:
            if not _is_symbolic(x):
                return float(x)
            for symbol in sorted(x.free_symbols - known.keys(), key=str):
                known[symbol] = next(trials) * (-1 if symbol.is_negative else 1)
            return float(x.subs(known))

        values = {name: plain(x) for name, x in self._point.items()}
        sizes = self.arguments.sizes
        values |= {name: values[name] / values[sizes[0]] * float(self.unit) for name in sizes}
        profiles = dict(self.arguments.profiles)
        for name, p in profiles.items():
            if p.values is None:
                profiles[name] = Profile(p.size, [k * next(trials) for k in (1, 3, 2, 4, 1, 2, 3)])
            elif p.values.dtype == object:
                profiles[name] = Profile(p.size, list(map(plain, p.values)), p.weights)
        return Setting(values, profiles)

    def quotient(self, atom: Symbol | ProfileValue) -> Quotient:
        name, sizes = atom.name, self.arguments.sizes
        if isinstance(atom, ProfileValue):
            values = self.setting.profile_on(name, atom.segment)
            given = self.arguments.profiles[name].values
            is_plain = given is not None and given.dtype != object
            is_positive = name in self._under_roots or (is_plain and bool(given.min() >= 0))
            return self._variable(name, values, is_positive, atom.segment)
        if name in self.fixed:
            return number(self.fixed[name])
        if name == sizes[0]:
            return number(self.unit)
        value = np.float64(self.setting.values[name])
        if name in sizes:
            return number(self.unit) * self._variable(name, value / float(self.unit), True)
        is_positive = atom in self._signed and _is_positive(self.arguments.numbers[name])
        return self._variable(name, value, is_positive)

    def _variable(self, name: str, value: Any, is_positive: bool, segment: Any = None) -> Quotient:
        if (name, segment) not in self.variables:
            self.variables[name, segment] = Given(name, value, is_positive, segment)
        return self.variables[name, segment].quotient

    def weights(self, segment: Segment) -> Any:
        widths = self.setting.cells(segment).widths
        return np.asarray(widths / widths.sum(), dtype=float)
