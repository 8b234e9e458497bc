"""Scalar expressions: a rational number times powers of atoms.

Nothing is multiplied out, so an expression is as long as the computation that made it. Like terms
and like factors are collected, which is how a structural zero shows itself.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from rmt.theory.cavity.graph import Graph, Node

Rational = int | Fraction
Rewrite = Callable[["Expression"], "Expression"]


class Atom(Node):
    # It takes a value at each position of an axis.
    varies = False
    # It holds an unknown of equations that are still to be solved.
    is_open = False
    is_positive = False

    def arguments(self) -> Iterable["Expression"]:
        return ()

    def parts(self) -> Iterable[Node]:
        return atoms_in(self.arguments())

    def rebuilt(self, rewrite: Rewrite) -> "Expression":
        """The same operation on rewritten arguments."""
        return self.expression

    def derivative(self, of: Rewrite) -> "Expression":
        """The chain rule, given the derivative `of` any argument."""
        return ZERO

    @property
    def expression(self) -> "Expression":
        return Expression(1, ((self, 1),))

    def __post_init__(self) -> None:
        for atom in atoms_in(self.arguments()):
            self.varies |= atom.varies
            self.is_open |= atom.is_open


class Expression(NamedTuple):
    coefficient: Rational
    factors: tuple[tuple[Atom, Rational], ...] = ()

    def __bool__(self) -> bool:
        return bool(self.coefficient)

    def __neg__(self) -> "Expression":
        return Expression(_times(-1, self.coefficient), self.factors)

    def __add__(self, other: Any) -> "Expression":
        return total((self, _lifted(other)))

    def __sub__(self, other: Any) -> "Expression":
        return total((self, -_lifted(other)))

    def __rsub__(self, other: Any) -> "Expression":
        return -self + other

    def __mul__(self, other: Any) -> "Expression":
        if other is ONE or self is ZERO:
            return self
        if other is ZERO:
            return other
        coefficient, factors = other if type(other) is Expression else constant(other)
        if not (coefficient := _times(coefficient, self.coefficient)):
            return ZERO
        if not (factors and self.factors):
            return Expression(coefficient, factors or self.factors)
        powers = dict(self.factors)
        for atom, exponent in factors:
            powers[atom] = _plus(powers[atom], exponent) if atom in powers else exponent
        return _product(coefficient, sorted(powers.items(), key=_by_atom))

    def __radd__(self, other: Any) -> "Expression":
        return self + other

    def __rmul__(self, other: Any) -> "Expression":
        return self * other

    def __truediv__(self, other: Any) -> "Expression":
        return self * _lifted(other) ** -1

    def __rtruediv__(self, other: Any) -> "Expression":
        return self**-1 * other

    def __pow__(self, exponent: int) -> "Expression":
        if exponent == 1:
            return self
        base = self.coefficient
        coefficient = base ** abs(exponent) if base in (1, -1) else Fraction(base) ** exponent
        powers = [(atom, _times(power, exponent)) for atom, power in self.factors]
        return _product(_plain(coefficient), powers)

    def split(self) -> tuple["Expression", "Expression"]:
        """The part that is one number, and the part that varies along an axis."""
        varying = tuple(factor for factor in self.factors if factor[0].varies)
        if not varying:
            return self, ONE
        rest = tuple(factor for factor in self.factors if not factor[0].varies)
        return Expression(self.coefficient, rest), Expression(1, varying)

    def terms(self) -> Iterable["Expression"]:
        match self.factors:
            case ((Sum(terms), 1),):
                scale = Expression(self.coefficient)
                return terms if scale == ONE else [scale * term for term in terms]
        return (self,)


ZERO, ONE = Expression(0), Expression(1)


@dataclass(eq=False)
class Symbol(Atom):
    """A size's proportion, a parameter, or log N."""

    name: str
    is_positive: bool = False


@dataclass(eq=False)
class Sum(Atom):
    terms: tuple[Expression, ...]

    def arguments(self) -> Iterable[Expression]:
        return self.terms

    def rebuilt(self, rewrite: Rewrite) -> Expression:
        return total(map(rewrite, self.terms))

    def derivative(self, of: Rewrite) -> Expression:
        return total(map(of, self.terms))


@dataclass(eq=False)
class Radicand(Atom):
    """A product under a root, whose factors may each be negative."""

    base: Expression
    is_positive = True

    def arguments(self) -> Iterable[Expression]:
        return (self.base,)

    def rebuilt(self, rewrite: Rewrite) -> Expression:
        return rewrite(self.base)

    def derivative(self, of: Rewrite) -> Expression:
        return of(self.base)


def constant(value: Rational) -> Expression:
    return Expression(_plain(value))


def atoms_in(expressions: Iterable[Expression]) -> Iterator[Atom]:
    return (atom for expression in expressions for atom, _ in expression.factors)


def total(expressions: Iterable[Expression]) -> Expression:
    given = [expression for expression in expressions if expression.coefficient]
    if len(given) < 2:
        return given[0] if given else ZERO
    like: dict[Any, Rational] = {}
    for expression in given:
        for coefficient, factors in expression.terms():
            like[factors] = _plus(like[factors], coefficient) if factors in like else coefficient
    terms = [
        Expression(coefficient, factors) for factors, coefficient in like.items() if coefficient
    ]
    if len(terms) < 2:
        return terms[0] if terms else ZERO
    terms.sort(key=lambda term: [(atom.serial, power) for atom, power in term.factors])
    return terms[-1].factors[0][0].graph.node(Sum, tuple(terms)).expression


def power(graph: Graph, base: Expression, exponent: Rational) -> Expression:
    """A root is spread over those factors that cannot be negative."""
    if exponent.denominator == 1:
        return base ** int(exponent)
    if not base:
        return base**exponent.numerator
    size = base.coefficient if base.coefficient > 0 else -base.coefficient
    result = _root(graph, size.numerator, exponent) * _root(graph, size.denominator, -exponent)
    signed = []
    for atom, order in base.factors:
        if atom.is_positive or order.denominator > 1:
            result *= _product(1, [(atom, _times(order, exponent))])
        else:
            signed.append((atom, order))
    rest = Expression(1 if base.coefficient > 0 else -1, tuple(signed))
    match rest:
        case (1, ()):
            return result
        case (1, ((atom, 1 | -1 as order),)):
            return result * Expression(1, ((atom, _times(order, exponent)),))
    return result * Expression(1, ((graph.node(Radicand, rest), _plain(exponent)),))


class Substitution:
    """Rewrites expressions. `replace` gives an atom's new value, or None to look inside it."""

    def __init__(self, replace: Callable[[Any], Expression | None]) -> None:
        self._replace = replace
        self._known: dict[Atom, Expression] = {}

    def __call__(self, expression: Expression) -> Expression:
        result = Expression(expression.coefficient)
        for atom, order in expression.factors:
            result *= power(atom.graph, self._of(atom), order)
        return result

    def _of(self, atom: Atom) -> Expression:
        if atom not in self._known:
            value = self._replace(atom)
            self._known[atom] = atom.rebuilt(self) if value is None else value
        return self._known[atom]


class Derivative:
    """∂/∂`variable`, as a function of expressions."""

    def __init__(self, variable: Atom) -> None:
        self._known = {variable: ONE}

    def __call__(self, expression: Expression) -> Expression:
        terms = []
        for atom, order in expression.factors:
            if atom not in self._known:
                self._known[atom] = atom.derivative(self)
            if slope := self._known[atom]:
                terms.append(expression * Expression(order, ((atom, -1),)) * slope)
        return total(terms)


def _lifted(value: Any) -> Expression:
    return value if type(value) is Expression else constant(value)


class _Fraction(Fraction):
    """Keeps its hash. A derivation hashes the same few fractions thousands of times."""

    @cached_property
    def _hash(self) -> int:
        return super().__hash__()

    def __hash__(self) -> int:  # type: ignore[override]
        return self._hash


@lru_cache(maxsize=4096)
def _plain(value: Rational) -> Rational:
    """Whole numbers stay ints, which are twenty times faster than fractions."""
    if value.denominator == 1:
        return value.numerator
    return _Fraction(value)


_times = lru_cache(maxsize=4096)(lambda a, b: _plain(a * b))
_plus = lru_cache(maxsize=4096)(lambda a, b: _plain(a + b))


def _by_atom(factor: tuple[Atom, Rational]) -> int:
    return factor[0].serial


def _product(coefficient: Rational, powers: list[tuple[Atom, Rational]]) -> Expression:
    factors, unwrapped = [], []
    for factor in powers:
        atom, exponent = factor
        if type(atom) is Radicand and type(exponent) is int:
            unwrapped.append(atom.base**exponent)
        elif exponent:
            factors.append(factor)
    result = Expression(coefficient, tuple(factors))
    for part in unwrapped:
        result *= part
    return result


def _root(graph: Graph, whole: int, exponent: Rational) -> Expression:
    root = round(min(whole, 2**53) ** (1 / exponent.denominator))
    if root**exponent.denominator == whole:
        return constant(root) ** exponent.numerator
    return Expression(1, ((graph.node(Radicand, constant(whole)), _plain(exponent)),))
