"""The operations that formulas are written in, chosen from the types of their arguments."""

import math
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable
from contextlib import AbstractContextManager
from enum import IntEnum
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from rmt._common.checks import require_count, require_size, shown
from rmt._common.domains import Domain
from rmt.errors import InputError

# A float, an array of floats, an mpmath number or a sympy expression.
Number = Any
Lazy = Callable[[], Number]

_MAX_EXACT_BITS = 10**6
UNRESOLVED = "the expectation did not converge; f may be too rough or not integrable"


class Kind(IntEnum):
    """Where arguments differ in kind, the highest decides."""

    FLOAT = 0
    MPMATH = 1
    SYMPY = 2


def kind_of(value: Any) -> Kind:
    if type(value) in (float, int) or value is None:
        return Kind.FLOAT
    # sympy first: its Float also has `_mpf_`.
    if (sympy := sys.modules.get("sympy")) and isinstance(value, sympy.Basic):
        return Kind.SYMPY
    if hasattr(value, "_mpf_") or hasattr(value, "_mpc_"):
        return Kind.MPMATH
    if isinstance(value, np.ndarray) and value.dtype == object:
        value = value.ravel().tolist()
    if isinstance(value, list | tuple):
        return max(map(kind_of, value), default=Kind.FLOAT)
    return Kind.FLOAT


def symbols_in(value: Any) -> set[Any]:
    if kind_of(value) != Kind.SYMPY:
        return set()
    if isinstance(value, np.ndarray | list | tuple):
        return set().union(*map(symbols_in, value))
    return set(value.free_symbols)


class Arithmetic(ABC):
    """Formulas use + − × ÷, integer literals, and these."""

    kind: Kind
    bits: int
    # Results may be shared between arithmetics with equal keys.
    memory_key: Hashable = None
    # The mpmath arithmetic's context, in place of the global `mpmath.mp`.
    mp: Any
    most_results: int
    pi: Number
    inf: Number
    epsilon: Number
    sqrt: Callable[[Number], Number]
    exp: Callable[[Number], Number]
    log: Callable[[Number], Number]
    atan2: Callable[[Number, Number], Number]
    clip: Callable[[Number, Number, Number], Number]

    @abstractmethod
    def number(self, value: Any) -> Number:
        """One parameter, already checked, in this arithmetic."""

    @abstractmethod
    def argument(self, name: str, value: Any, domain: Domain) -> Number:
        """A user's number or array, checked and converted."""

    @abstractmethod
    def run(self, formula: Callable[..., Number], *arguments: Number) -> Number:
        """The formula's value over the broadcast arguments, as the user receives it."""

    def require_numerical(self, what: str) -> None:  # noqa: B027
        """Refuse sympy: "there is no closed form for `what`"."""

    def require_float64(self, what: str) -> None:
        """Refuse mpmath and sympy: "`what` is float64 only"."""
        if self.kind != Kind.FLOAT:
            raise InputError(f"{what} is float64 only; use float arguments")

    def result_shape(self, *arguments: Number) -> tuple[int, ...]:
        shape = common_shape(arguments)
        require_size(f"the size of a result of shape {shape}", math.prod(shape), self.most_results)
        return shape

    def run_all(self, formula: Callable[..., Any], count: int, *arguments: Number) -> list[Number]:
        """Like `run`, for a formula with `count` values."""
        known: dict[tuple[int, ...], Any] = {}

        def part(index: int, *elements: Number) -> Number:
            key = tuple(map(id, elements))
            if key not in known:
                known[key] = formula(*elements)
            return known[key][index]

        return [self.run(partial(part, index), *arguments) for index in range(count)]

    def compute(self, formula: Callable[[], Any]) -> Any:
        """Like `run`, for a result that is a tuple of numbers or a list of such tuples."""
        with self.working():
            result = formula()
        if isinstance(result, tuple):
            return tuple(map(self.rounded, result))
        return [tuple(map(self.rounded, row)) for row in result]

    def working(self) -> AbstractContextManager[Any]:
        """The settings that formulas run under."""
        return np.errstate(all="ignore")

    def rounded(self, value: Number) -> Number:
        return self.number(value)

    def exactly(self, value: Any) -> Number:
        """A parameter in a form whose sums and products are not rounded."""
        if not getattr(value, "is_Rational", True):  # a sympy number such as √2
            value = value.evalf(self.bits // 3 + 5)
        if getattr(value, "is_Rational", False):
            return Fraction(value.p, value.q)
        if hasattr(value, "_mpf_"):
            from mpmath.libmp import to_rational

            if abs(value._mpf_[2]) > _MAX_EXACT_BITS:
                raise InputError(f"{shown(value)} has too many digits to be written as a fraction")
            return Fraction(*map(int, to_rational(value._mpf_)))
        return Fraction(value.item() if isinstance(value, np.generic) else value)

    def numbers(self, values: Any) -> Any:
        return np.array([self.number(value) for value in values], dtype=object)

    def where(self, condition: Any, then: Lazy, otherwise: Lazy) -> Number:
        return then() if condition else otherwise()

    def by_sign(self, value: Number, if_positive: Lazy, if_negative: Lazy) -> Number:
        """Choose between two equal spellings, each of which cancels where the other does not."""
        return self.where(value < 0, if_negative, if_positive)

    def finite(self, x: Number, bound: Any) -> Number:
        """x, or ±bound where it is further out."""
        return self.clip(x, self.number(-bound), self.number(bound))

    def upper(self, z: Number, least: Number = 0) -> Number:
        """z or its conjugate, at least this far above the real axis."""
        return z.real + 1j * self.clip(abs(z.imag), least, self.inf)

    def mirrored(self, z: Number, value: Number) -> Number:
        """A value above the real axis, carried to z's side of it."""
        return self.where(z.imag < 0, value.conjugate, lambda: value)

    def angle(self, z: Number) -> Number:
        """The argument of z or of its conjugate, from 0 to π."""
        return self.atan2(abs(z.imag), z.real)

    def like(self, z: Number, value: Number) -> Number:
        """`value`, real if z is of a real type."""
        return value if np.iscomplexobj(z) or hasattr(z, "_mpc_") else value.real

    def complex_sqrt(self, z: Number) -> Number:
        return self.sqrt(z + 0j)

    def logs(self, values: Number) -> Number:
        """`log`, of an array too."""
        return np.frompyfunc(self.log, 1, 1)(values)

    def unit_circle(self, count: int) -> Any:
        """Evenly spaced points, none of them real."""
        count += count % 2
        half_turns = (self.number(Fraction(2 * k + 1, count)) for k in range(count))
        return np.array([self.exp(1j * self.pi * turn) for turn in half_turns])

    def is_zero(self, value: Number) -> Any:
        return value == 0

    def may_be_positive(self, value: Number) -> bool:
        return bool(value > 0)

    def sign(self, value: Number) -> int:
        """Of one number. In sympy, a formula that asks this of a symbol comes out in cases."""
        return int(value > 0) - int(value < 0)

    def has_mass(self, mass: Number) -> Any:
        """Whether a listed atom is there. With symbols, it may be for some values only."""
        return True

    def least(self, values: list[Number]) -> Number:
        return min(values)

    def greatest(self, values: Iterable[Number]) -> Number:
        return -self.least([-value for value in values])

    def hull(self, values: list[Number]) -> tuple[Number, Number]:
        return self.least(values), self.greatest(values)

    def probability(self, value: Number) -> Number:
        """Without the rounding error that would carry it past 0 or 1."""
        return self.clip(value, 0, 1)

    def staircase(self, positions: Any, masses: Any, x: Number) -> Number:
        """The sum of the masses at or below x."""
        steps = zip(positions, masses, strict=True)
        return sum(mass * self.where(x >= at, lambda: 1, lambda: 0) for at, mass in steps)

    def is_between(self, z: Number, low: Number, high: Number) -> Any:
        """Whether z, which may be complex, is known to lie in the closed real interval."""
        return (z.imag == 0) & (z.real >= low) & (z.real <= high)

    def blockwise(self, formula: Callable[..., Number], width: int, *arguments: Number) -> Number:
        """`formula(*arguments)`, where each element costs `width` elements of working space."""
        return formula(*arguments)

    def as_dummy(self, value: Number) -> Number:
        """In sympy, a dummy symbol for an irrational value while the formula is simplified."""
        return value


class Elementwise(Arithmetic):
    """An arithmetic of single objects, which meets arrays one element at a time."""

    @abstractmethod
    def _checked(self, name: str, value: Any, domain: Domain) -> Number: ...

    @abstractmethod
    def _run_one(self, formula: Callable[..., Number], *arguments: Number) -> Number: ...

    @abstractmethod
    def integral(self, integrand: Callable[[Number], Number], low: Number, high: Number) -> Number:
        """Over one bulk. Floats integrate all bulks at once, in `quadrature`."""

    def argument(self, name: str, value: Any, domain: Domain) -> Number:
        def check(element: Any) -> Number:
            if not is_number(element):
                raise domain.refuse(name, shown(element))
            return self._checked(name, element, domain)

        require_count(name, value, self.most_results)
        return _each(check, value)

    def run(self, formula: Callable[..., Number], *arguments: Number) -> Number:
        self.result_shape(*arguments)
        return _each(lambda *elements: self._run_one(formula, *elements), *arguments)


def _each(function: Callable[..., Number], *arguments: Any) -> Number:
    if not any(isinstance(argument, np.ndarray | list | tuple) for argument in arguments):
        return function(*arguments)
    with np.errstate(all="ignore"):
        arrays = (np.asarray(argument, dtype=object) for argument in arguments)
        return np.frompyfunc(function, len(arguments), 1)(*arrays)


def is_number(value: Any) -> bool:
    if isinstance(value, list | tuple | np.ndarray):
        return False
    return isinstance(value, int | float | complex | Fraction | np.number) or kind_of(value) > 0


def common_shape(arguments: tuple[Number, ...]) -> tuple[int, ...]:
    shapes = [argument.shape for argument in arguments if isinstance(argument, np.ndarray)]
    try:
        return np.broadcast_shapes(*shapes)
    except ValueError:
        listed = " and ".join(map(str, shapes))
        raise InputError(f"the arguments' shapes {listed} do not broadcast together") from None
