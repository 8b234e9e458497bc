"""Expressions that are rational but for one square root, reduced modulo that root's equation."""

from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from operator import mul

import sympy

from rmt.theory.arithmetic.base import Number
from rmt.theory.arithmetic.limits import TooLongError
from rmt.theory.arithmetic.rational import Factored, RationalFunctions, fold, is_rational, sizes

_MAX_WORK = 30_000


@dataclass(frozen=True)
class _Surd:
    """plain + rooted · √square."""

    plain: Factored
    rooted: Factored
    square: Factored

    def __add__(self, other: "_Surd") -> "_Surd":
        return _Surd(self.plain + other.plain, self.rooted + other.rooted, self.square)

    def __mul__(self, other: "_Surd") -> "_Surd":
        plain = self.plain * other.plain + self.rooted * other.rooted * self.square
        return _Surd(plain, self.plain * other.rooted + self.rooted * other.plain, self.square)

    def __pow__(self, exponent: int) -> "_Surd":
        if exponent > 0:
            return reduce(mul, [self] * exponent)
        scale = (self.plain**2 + -(self.rooted**2 * self.square)) ** -1
        return _Surd(self.plain * scale, -self.rooted * scale, self.square) ** -exponent


def reduced(expression: Number, most_work: int = _MAX_WORK) -> Number:
    """As a + b√D, over whichever divisors cannot be cleared of the root; or else as it came.

    A divisor stays if clearing it would make 0/0 at some value of the symbols. The others go even
    where that is longer: sympy cannot see that one such as |r − 1| + r − 1 may vanish in a limit.
    """
    nodes = sizes(expression)
    roots = [node for node in nodes if node.is_Pow and node.exp.is_Rational and node.exp.q == 2]
    if len({root.base for root in roots}) != 1:
        return expression
    radicand, root = roots[0].base, sympy.Dummy("root")
    rational = expression.xreplace({power: root**power.exp.p for power in roots})
    if not is_rational(sizes(rational)) or not is_rational(sizes(radicand)):
        return expression
    try:
        extension = _Extension(rational, root, radicand, most_work)
        top = bottom = extension.of(sympy.S.One)
        for factor in sympy.Mul.make_args(rational):
            if extension.is_regular(value := extension.of(factor)):
                top *= value
            elif factor.is_Pow and extension.is_regular(value := extension.of(1 / factor)):
                bottom *= value
            else:
                return expression
        return min(extension.quotients(top, bottom), key=sympy.count_ops)
    except (TooLongError, ZeroDivisionError):
        return expression


def surd_parts(rational: Number, root: Number, radicand: Number) -> tuple[Number, Number]:
    """a and b, where the expression is a + b · root and root² is the radicand."""
    extension = _Extension(rational, root, radicand, _MAX_WORK)
    value = extension.of(rational)
    return extension.field.expression(value.plain), extension.field.expression(value.rooted)


class _Extension:
    def __init__(self, rational: Number, root: Number, radicand: Number, most_work: int) -> None:
        symbols = (rational.free_symbols | radicand.free_symbols) - {root}
        self.field = field = RationalFunctions(symbols, most_work)
        self.radicand, self.square = radicand, field.as_divisor(field.of(radicand))
        self._known = {root: _Surd(field.zero, field.of(sympy.S.One), self.square)}
        divisors = [n.base for n in sizes(rational) if n.is_Pow and n.exp < 0 and not n.has(root)]
        self._poles = {*self.square.powers}.union(
            *(field.as_divisor(field.of(divisor)).powers for divisor in divisors)
        )

    def of(self, rational: Number) -> _Surd:
        field = self.field
        return fold(
            rational, lambda atom: _Surd(field.of(atom), field.zero, self.square), self._known
        )

    def is_regular(self, value: _Surd) -> bool:
        return all(
            power > 0 or factor in self._poles or factor.as_expr().is_zero is False
            for part in (value.plain, value.rooted)
            for factor, power in part.powers.items()
        )

    def quotients(self, top: _Surd, bottom: _Surd) -> list[Number]:
        return [
            self.field.expression(shared * other**-1) * above / below
            for shared, above in self._spellings(top)
            for other, below in self._spellings(bottom)
        ]

    def _spellings(self, value: _Surd) -> list[tuple[Factored, Number]]:
        """A common factor and the rest, with each power of the root that could be shortest."""
        root, spell = sympy.sqrt(self.radicand), self.field.expression
        if not value.rooted:
            return [(value.plain, sympy.S.One)]
        depth = max([0, *(-value.rooted.powers.get(factor, 0) for factor in self.square.powers)])
        spellings = []
        for k in sorted({0, depth}):
            rooted = value.rooted * self.square**k
            shared = self._shared(value.plain or rooted, rooted)
            plain, rest = (spell(part * shared**-1) for part in (value.plain, rooted))
            spellings.append((shared, plain + rest * root ** (1 - 2 * k)))
        return spellings

    def _shared(self, a: Factored, b: Factored) -> Factored:
        lowest = {f: min(a.powers.get(f, 0), b.powers.get(f, 0)) for f in a.powers | b.powers}
        constant = Fraction(str(sympy.gcd(sympy.Rational(a.constant), sympy.Rational(b.constant))))
        return Factored(self.field, constant, {f: power for f, power in lowest.items() if power})
