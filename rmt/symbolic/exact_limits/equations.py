"""A fixed point's equations in sympy. They hold nothing of the trace, so they pickle."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import product
from typing import Any

import sympy

from rmt.theory.arithmetic.base import Number
from rmt.theory.arithmetic.limits import MAX_LENGTH, TooLongError
from rmt.theory.arithmetic.rational import fold, length
from rmt.theory.cavity.entrywise import Call, call
from rmt.theory.cavity.exact import ExactEvaluation
from rmt.theory.cavity.expression import Atom, Derivative, Rational, Sum, Symbol, constant
from rmt.theory.cavity.graph import Graph
from rmt.theory.cavity.limits import Shift, System, Unknown


def _symbols(letter: str, count: int) -> list[Number]:
    return [sympy.Symbol(f"{letter}{index}") for index in range(count)]


def _conjugate(symbol: Number) -> Number:
    return sympy.Symbol(f"conjugate_{symbol}")


@dataclass(frozen=True)
class Equations:
    """A `System`, with its averages written out: rational in unknowns, shifts and parameters."""

    shifted_images: tuple[Number, ...]
    shifted_stability: tuple[tuple[int, int, Number], ...]
    shifts: tuple[Number, ...]
    parameters: tuple[Number, ...]

    @cached_property
    def unknowns(self) -> list[Number]:
        return _symbols("u", len(self.shifted_images))

    @cached_property
    def images(self) -> list[Number]:
        """What each unknown equals."""
        return list(map(self._unshifted, self.shifted_images))

    @cached_property
    def stability(self) -> dict[tuple[int, int], Number]:
        return {(i, j): self._unshifted(entry) for i, j, entry in self.shifted_stability}

    def _unshifted(self, value: Number) -> Number:
        zeros = dict.fromkeys([*self.shifts, *map(_conjugate, self.shifts)], sympy.S.Zero)
        return value.xreplace(zeros | {_conjugate(u): u for u in self.unknowns})

    @cached_property
    def system(self) -> System:
        """For the numerical solver, which finds each parameter under its name."""
        graph = Graph()
        unknowns = [graph.node(Unknown, i) for i in range(len(self.unknowns))]
        shifts = [graph.node(Shift, i) for i in range(len(self.shifts))]
        known = {p: graph.node(Symbol, p.name, False).expression for p in self.parameters}
        for symbol, atom in zip([*self.unknowns, *self.shifts], [*unknowns, *shifts], strict=True):
            known[symbol] = atom.expression
            known[_conjugate(symbol)] = call(graph, "conjugate", atom.expression)

        def converted(value: Number) -> Any:
            return fold(value, lambda number: constant(Fraction(number.p, number.q)), known)

        images = tuple(map(converted, self.shifted_images))
        pairs = product(enumerate(images), enumerate(map(Derivative, unknowns)))
        jacobian = tuple((i, j, slope) for (i, f), (j, of) in pairs if (slope := of(f)))
        stability = tuple((i, j, converted(entry)) for i, j, entry in self.shifted_stability)
        return graph.node(System, images, jacobian, stability, len(shifts))

    def __reduce__(self) -> tuple[Any, ...]:
        fields = self.shifted_images, self.shifted_stability, self.shifts, self.parameters
        return Equations, fields


def equations_of(system: System, at: ExactEvaluation) -> tuple[Equations, list[Number]]:
    """With the finished values of their parameters. Rational numbers are written in."""
    inside = _Opened(at, system)
    images = tuple(map(inside.value, system.equations))
    stability = tuple((i, j, inside.value(entry)) for i, j, entry in system.stability)
    if length(sympy.Tuple(*images, *(entry for _, _, entry in stability))) > MAX_LENGTH:
        raise TooLongError(f"an inverse's equations have over {MAX_LENGTH:,} parts")
    parameters = tuple(inside.parameters.values())
    return Equations(images, stability, inside.shifts, parameters), list(inside.parameters)


class _Opened(ExactEvaluation):
    """Whatever holds no unknown is one parameter, so that a penalty of zero can be seen."""

    def __init__(self, outside: ExactEvaluation, system: System) -> None:
        super().__init__(outside.setting, [])
        self._outside = outside
        self._unknowns = _symbols("u", len(system.equations))
        self.shifts = tuple(_symbols("shift", system.shifts))
        self.parameters: dict[Number, Number] = {}

    def _parameter(self, value: Number) -> Number:
        if (value := self._outside.finished(value)).is_Rational:
            return value
        sign = -1 if value.is_negative else 1
        fresh: Number = sympy.Symbol(f"p{len(self.parameters)}")
        self.parameters.setdefault(sign * value, fresh)
        return sign * self.parameters[sign * value]

    def _power(self, atom: Atom, exponent: Rational, cell: int) -> Number:
        if atom.is_open:
            return super()._power(atom, exponent, cell)
        root = self._outside._power(atom, Fraction(1, exponent.denominator), cell)
        return self._parameter(root) ** exponent.numerator

    def _value_of(self, atom: Atom, cell: int) -> Number:
        match atom:
            case Unknown(index):
                return self._unknowns[index]
            case Shift(index):
                return self.shifts[index]
            case Call("conjugate", (inner,)):
                conjugates = {x: _conjugate(x) for x in (*self._unknowns, *self.shifts)}
                return self.value(inner, cell).xreplace(conjugates)
            case Sum(terms):
                opened = [term for term in terms if any(a.is_open for a, _ in term.factors)]
                closed = [self._outside.value(term, cell) for term in terms if term not in opened]
                parts = [self.value(term, cell) for term in opened]
                return self.joined(sympy.Add, [self._parameter(sympy.Add(*closed)), *parts])
        return super()._value_of(atom, cell)
