from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from rmt._common.domains import POSITIVE
from rmt.errors import InputError
from rmt.theory.arithmetic.base import Arithmetic, Kind, Number
from rmt.theory.arithmetic.dispatch import check_parameter
from rmt.theory.arithmetic.floats import PLAIN_TYPES
from rmt.theory.laws.base import Law
from rmt.theory.numerics.series import integer_power
from rmt.theory.numerics.square_root_bulk import (
    Arc,
    Edges,
    bulk_density,
    outer_root,
    quadratic_resolvent,
)
from rmt.theory.numerics.support import refuse_on_support


def _anchored(ops: Arithmetic, below: Number, above: Number) -> tuple[int, Number]:
    return (0, below * below) if ops.kind == Kind.SYMPY or below < above else (1, -above * above)


@dataclass(frozen=True)
class Wachter(Law):
    """Limiting spectrum of (S₁ + S₂)⁻¹S₁, where Sᵢ = XᵢᵀXᵢ, P/N₁ → a and P/N₂ → b.

    The Xᵢ are Nᵢ × P with one covariance, and the Sᵢ are not divided by Nᵢ: the mean is
    b/(a + b). Where a exceeds 1, an atom of mass 1 − 1/a is at 0; where b does, 1 − 1/b is at 1.
    """

    a: Number
    b: Number

    def __post_init__(self) -> None:
        check_parameter("a", self.a, POSITIVE)
        check_parameter("b", self.b, POSITIVE)
        if self._is_plain and (self.a <= 1 or self.b <= 1):
            return
        if (self._rows(self._arithmetic())[2] <= 1) in (True,):
            raise InputError(
                f"1/a + 1/b must exceed 1, so that S₁ + S₂ has more rows than columns, "
                f"but a = {self.a} and b = {self.b}"
            )

    @property
    def _is_plain(self) -> bool:
        return type(self.a) in PLAIN_TYPES and type(self.b) in PLAIN_TYPES

    def _rows(self, ops: Arithmetic) -> tuple[Number, Number, Number]:
        """p = N₁/P, q = N₂/P and their sum n, unrounded."""
        p, q = 1 / ops.exactly(self.a), 1 / ops.exactly(self.b)
        return p, q, p + q

    def _rounded_rows(self, ops: Arithmetic) -> Iterable[Number]:
        """p, q, n, n − 1, |p − 1| and |q − 1|, none of which loses digits by cancelling."""
        a, b = self.a, self.b
        if not ops.kind and self._is_plain and (a <= 1 or b <= 1):
            spare = (1 - a) / a + 1 / b if a < b else (1 - b) / b + 1 / a
            return 1 / a, 1 / b, 1 / a + 1 / b, spare, abs(1 - a) / a, abs(1 - b) / b
        p, q, n = self._rows(ops)
        return map(ops.number, (p, q, n, n - 1, abs(p - 1), abs(q - 1)))

    def _edge_roots(self, ops: Arithmetic) -> tuple[Edges, Edges]:
        """The square roots of the edges' distances from 0, and from 1."""
        p, q, n, spare, p_gap, q_gap = self._rounded_rows(ops)
        left, right = ops.sqrt(p * spare) + ops.sqrt(q), ops.sqrt(q * spare) + ops.sqrt(p)
        return (p_gap / left, left / n), (right / n, q_gap / right)

    def _anchored_edges(self, ops: Arithmetic) -> list[tuple[int, Number]]:
        """Each edge as the nearer of 0 and 1, and an offset: a narrow gap keeps its digits."""
        (near, far), (far_above, near_above) = self._edge_roots(ops)
        return [_anchored(ops, near, far_above), _anchored(ops, far, near_above)]

    def _edges(self, ops: Arithmetic) -> Edges:
        low, high = self._anchored_edges(ops)
        return low[0] + low[1], high[0] + high[1]

    def _missing_rank(self, ops: Arithmetic) -> list[Number]:
        """The masses at 0 and at 1, unrounded."""
        return [(1 - rows + abs(1 - rows)) / 2 for rows in self._rows(ops)[:2]]

    def _atoms(self, ops: Arithmetic) -> tuple[Any, Any]:
        atoms = {end: mass for end, mass in enumerate(self._missing_rank(ops)) if mass != 0}
        return ops.numbers(list(atoms)), ops.numbers(list(atoms.values()))

    def _bulks(self, ops: Arithmetic) -> list[Edges]:
        return [self._edges(ops)]

    def _height(self, ops: Arithmetic) -> Number:
        return (1 / ops.number(self.a) + 1 / ops.number(self.b)) / (2 * ops.pi)

    def _density(self, ops: Arithmetic, x: Number) -> Number:
        return bulk_density(ops, x, self._edges(ops), self._height(ops), x * (1 - x))

    def _mass_below(self, ops: Arithmetic, x: Number) -> Number:
        arc, (from_zero, from_one) = Arc(ops, x, self._edges(ops)), self._edge_roots(ops)
        return self._height(ops) * (arc.pole_term(*from_zero, 1) + arc.pole_term(*from_one, -1))

    def _moment(self, ops: Arithmetic, k: int) -> Number:
        # x(1 − x) times the law is a semicircle, whose moments obey Motzkin's recurrence.
        # Each is the difference of two of ours; that cancels, so nothing is rounded.
        p, q, n = self._rows(ops)
        moment, before, current = p / n, 0, 1
        for j in range(1, k):
            moment -= p * q * (n - 1) * current / n ** (2 * j + 1)
            rising = (2 * j + 1) * (p * (n - 1) + q) * current
            before, current = current, (rising - (j - 1) * (n * (p - 1)) ** 2 * before) / (j + 2)
            current = current.expand() if ops.kind == Kind.SYMPY else current
        return ops.number(moment)

    def _variance(self, ops: Arithmetic) -> Number:
        p, q, n = self._rows(ops)
        return ops.number(p * q / n**3)

    def _angle(self, ops: Arithmetic, z: Number) -> Number:
        # The law is a projection of rank p in n dimensions, compressed to one of them.
        (p, q, n), m = map(ops.number, self._rows(ops)), self._resolvent(ops, z, 1)
        omega = z - (n - 1) / m
        return q * ops.angle(omega) + p * ops.angle(omega - 1) - (n - 1) * (ops.pi - ops.angle(m))

    def _resolvent(self, ops: Arithmetic, z: Number, power: int) -> Number:
        p, q, n = self._rows(ops)
        past_edges = (z - end - offset for end, offset in self._anchored_edges(ops))
        root = ops.number(n) * ops.as_dummy(outer_root(ops, z, *past_edges))
        # Without the atoms, the linear coefficient and the root never cancel.
        mass = 1 - sum(self._missing_rank(ops))
        at_zero, at_one = ops.number(abs(p - 1)), ops.number(abs(q - 1))
        quadratic = [z * (z - 1), 2 * z - 1, 1]
        linear = [at_one * z + at_zero * (z - 1), at_one + at_zero]
        value = quadratic_resolvent(quadratic, linear, ops.number(mass * (mass - n)), root, power)
        for position, weight in zip(*self._atoms(ops), strict=True):
            refuse_on_support(z, z == position)
            value = value + weight * integer_power(1 / (position - z), power)
        return value
