"""The functions that an expression may apply to each entry, beside powers."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from rmt.theory.cavity.expression import ONE, ZERO, Atom, Expression, Rewrite, constant, total
from rmt.theory.cavity.graph import Graph


class Rule(NamedTuple):
    """`slopes(f, *x)` lists the partial derivatives, where `f(name, *x)` applies any rule."""

    on_floats: Callable[..., Any]
    on_mpmath: Callable[..., Any]
    slopes: Callable[..., list[Any]]


def _named(name: str, in_mpmath: str, slope: Callable[..., Any]) -> Rule:
    return Rule(
        getattr(np, name), lambda mp, x: getattr(mp, in_mpmath)(x), lambda f, x: [slope(f, x)]
    )


def _special(name: str, slope: Callable[..., Any]) -> Rule:
    def on_floats(x: Any) -> Any:
        from scipy import special

        return getattr(special, name)(x)

    return Rule(on_floats, lambda mp, x: getattr(mp, name)(x), lambda f, x: [slope(f, x)])


RULES = {
    "exp": _named("exp", "exp", lambda f, x: f("exp", x)),
    "log": _named("log", "log", lambda f, x: 1 / x),
    "sin": _named("sin", "sin", lambda f, x: f("cos", x)),
    "cos": _named("cos", "cos", lambda f, x: -f("sin", x)),
    "tanh": _named("tanh", "tanh", lambda f, x: 1 - f("tanh", x) ** 2),
    "arctan": _named("arctan", "atan", lambda f, x: 1 / (1 + x**2)),
    "sign": _named("sign", "sign", lambda f, x: 0),
    "floor": _named("floor", "floor", lambda f, x: 0),
    "erf": _special("erf", lambda f, x: 2 * f("exp", -(x**2) - f("log", f("pi")) / 2)),
    "pi": Rule(lambda: np.float64(math.pi), lambda mp: +mp.pi, lambda f: []),
    "log_abs": Rule(lambda x: np.log(abs(x)), lambda mp, x: mp.log(abs(x)), lambda f, x: [1 / x]),
    "conjugate": Rule(np.conj, lambda mp, x: x, lambda f, x: [1]),
    "power": Rule(
        np.power,
        lambda mp, x, y: x**y,
        lambda f, x, y: [y * f("power", x, y - 1), f("power", x, y) * f("log", x)],
    ),
    "where": Rule(
        np.where,
        lambda mp, test, x, y: x if test else y,
        lambda f, test, x, y: [0, f("sign", test) ** 2, 1 - f("sign", test) ** 2],
    ),
}


@dataclass(eq=False)
class Call(Atom):
    name: str
    inputs: tuple[Expression, ...]

    def arguments(self) -> Iterable[Expression]:
        return self.inputs

    def rebuilt(self, rewrite: Rewrite) -> Expression:
        # The branch that is not taken may divide by zero.
        if self.name == "where" and not (test := rewrite(self.inputs[0])).factors:
            return rewrite(self.inputs[1 if test else 2])
        return call(self.graph, self.name, *map(rewrite, self.inputs))

    def derivative(self, of: Rewrite) -> Expression:
        changes = list(map(of, self.inputs))
        if not any(changes):
            return ZERO
        slopes = RULES[self.name].slopes(lambda *what: call(self.graph, *what), *self.inputs)
        return total(change * slope for change, slope in zip(changes, slopes, strict=True))


def call(graph: Graph, name: str, *inputs: Expression) -> Expression:
    if inputs and not inputs[0].factors:
        match name, inputs[0].coefficient:
            case "sign", value:
                return constant((value > 0) - (value < 0))
            case "floor", value:
                return constant(math.floor(value))
            case "conjugate", _:
                return inputs[0]
            case "where", value:
                return inputs[1 if value else 2]
            case ("log", 1) | ("log_abs", 1 | -1) | ("sin" | "tanh" | "arctan" | "erf", 0):
                return ZERO
            case "exp" | "cos", 0:
                return ONE
    return graph.node(Call, name, inputs).expression
