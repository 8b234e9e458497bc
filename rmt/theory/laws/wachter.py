import math
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np

from rmt._common.checks import Floats, one_float
from rmt._common.design import CHEAP_COLUMNS, MatrixSize, Sampler
from rmt._common.domains import POSITIVE
from rmt._common.types import Scalar
from rmt.errors import InputError
from rmt.theory.arithmetic.base import Arithmetic, Kind, Number
from rmt.theory.arithmetic.dispatch import check_parameter
from rmt.theory.laws.base import Law, Ring
from rmt.theory.laws.discrete import Discrete
from rmt.theory.laws.transforms import quotient
from rmt.theory.numerics.cumulants import cumulants_from_moments, dilated
from rmt.theory.numerics.series import Series, integer_power
from rmt.theory.numerics.series_rings import Workspace
from rmt.theory.numerics.square_root_bulk import (
    Arc,
    Edges,
    bulk_density,
    outer_root,
    quadratic_resolvent,
)
from rmt.theory.numerics.support import refuse_on_support


def _anchored(below: Number, above: Number) -> tuple[int, Number]:
    return (0, below * below) if below < above else (1, -above * above)


@dataclass(frozen=True)
class Wachter(Law):
    """Limiting spectrum of (S₁ + S₂)⁻¹S₁, where Sᵢ = XᵢᵀXᵢ, P/N₁ → a and P/N₂ → b.

    The Xᵢ are Nᵢ × P with one covariance, and the Sᵢ are not divided by Nᵢ: the mean is
    b/(a + b). Where a exceeds 1, an atom of mass 1 − 1/a is at 0; where b does, 1 − 1/b is at 1.

    With p = 1/a, q = 1/b and n = p + q, the edges are (√(p(n − 1)) ± √q)²/n², and between them
    the density is n √((x − low)(high − x))/(2π x(1 − x)). It is the law of a projection of rank p
    in n dimensions, compressed to one of them.

    Parameters
    ----------
    a, b : number
        The ratios P/N₁ and P/N₂. Positive, with 1/a + 1/b > 1.

    Examples
    --------
    >>> import rmt
    >>> law = rmt.Wachter(2, 0.5)
    >>> law.atoms(), law.mean()
    ({0.0: 0.5}, 0.2)
    """

    a: Number
    b: Number

    if TYPE_CHECKING:

        def __init__(self, a: Scalar, b: Scalar) -> None: ...

    def __post_init__(self) -> None:
        check_parameter("a", self.a, POSITIVE)
        check_parameter("b", self.b, POSITIVE)
        if (self._rows(self._arithmetic())[2] <= 1) in (True,):
            raise InputError(
                f"1/a + 1/b must exceed 1, so that S₁ + S₂ has more rows than columns, "
                f"but a = {self.a} and b = {self.b}"
            )

    def _rows(self, ops: Arithmetic) -> tuple[Number, Number, Number]:
        """p = N₁/P, q = N₂/P and their sum n, unrounded."""
        p, q = 1 / ops.exactly(self.a), 1 / ops.exactly(self.b)
        return p, q, p + q

    def _edge_roots(self, ops: Arithmetic) -> tuple[Edges, Edges]:
        """The square roots of the edges' distances from 0, and from 1."""
        p, q, n = self._rows(ops)
        # Subtracting before rounding loses no digits.
        p, q, n, excess, p_gap, q_gap = map(ops.number, (p, q, n, n - 1, abs(p - 1), abs(q - 1)))
        left, right = ops.sqrt(p * excess) + ops.sqrt(q), ops.sqrt(q * excess) + ops.sqrt(p)
        return (p_gap / left, left / n), (right / n, q_gap / right)

    def _anchored_edges(self, ops: Arithmetic) -> list[tuple[int, Number]]:
        """Each edge as the nearer of 0 and 1, and an offset: a narrow gap keeps its digits."""
        if ops.kind == Kind.SYMPY:  # their sum and product then expand to rational functions
            p, q, n = self._rows(ops)
            return [(0, (ops.sqrt(p * (n - 1)) + s * ops.sqrt(q)) ** 2 / n**2) for s in (-1, 1)]
        (near, far), (far_above, near_above) = self._remembered(ops, "roots", self._edge_roots)
        return [_anchored(near, far_above), _anchored(far, near_above)]

    def _edges(self, ops: Arithmetic) -> Edges:
        low, high = self._anchored_edges(ops)
        return low[0] + low[1], high[0] + high[1]

    def _nullities(self, ops: Arithmetic) -> list[Number]:
        """The masses at 0 and at 1, unrounded."""
        return self._remembered(
            ops, "nullities", lambda ops: [(1 - p + abs(1 - p)) / 2 for p in self._rows(ops)[:2]]
        )

    def _atoms(self, ops: Arithmetic) -> tuple[Any, Any]:
        atoms = {end: mass for end, mass in enumerate(self._nullities(ops)) if mass != 0}
        return ops.numbers(list(atoms)), ops.numbers(list(atoms.values()))

    def _bulks(self, ops: Arithmetic) -> list[Edges]:
        return [self._edges(ops)]

    def _hull(self, ops: Arithmetic) -> Edges:
        (low, high), (p, q, _) = self._edges(ops), self._rows(ops)
        low = ops.where(p < 1, lambda: ops.number(0), lambda: low)
        return low, ops.where(q < 1, lambda: ops.number(1), lambda: high)

    def _height(self, ops: Arithmetic) -> Number:
        return (1 / ops.number(self.a) + 1 / ops.number(self.b)) / (2 * ops.pi)

    def _density(self, ops: Arithmetic, x: Number) -> Number:
        return bulk_density(ops, x, self._edges(ops), self._height(ops), x * (1 - x))

    def _mass_below(self, ops: Arithmetic, x: Number) -> Number:
        arc = Arc(ops, x, self._edges(ops))
        from_zero, from_one = self._remembered(ops, "roots", self._edge_roots)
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

    def _im_log_potential(self, ops: Arithmetic, z: Number) -> Number:
        (p, q, n), m = map(ops.number, self._rows(ops)), self._resolvent(ops, z, 1)
        # Subtracting the end first keeps the digits beside an atom there.
        at_zero, at_one = (ops.angle(z - end - (n - 1) / m) for end in (0, 1))
        return q * at_zero + p * at_one - (n - 1) * (ops.pi - ops.angle(m))

    def _resolvent(self, ops: Arithmetic, z: Number, power: int) -> Number:
        p, q, n = self._rows(ops)
        past_edges = (z - end - offset for end, offset in self._anchored_edges(ops))
        root = ops.number(n) * ops.as_dummy(outer_root(ops, z, *past_edges))
        # Without the atoms, the linear coefficient and the root never cancel.
        mass = 1 - sum(self._nullities(ops))
        at_zero, at_one = ops.number(abs(p - 1)), ops.number(abs(q - 1))
        quadratic = [z * (z - 1), 2 * z - 1, 1]
        linear = [at_one * z + at_zero * (z - 1), at_one + at_zero]
        value = quadratic_resolvent(quadratic, linear, ops.number(mass * (mass - n)), root, power)
        for position, weight in zip(*self._atoms(ops), strict=True):
            refuse_on_support(z, z == position)
            value = value + weight * integer_power(1 / (position - z), power)
        return value

    def _cumulant_series(self, work: Workspace, count: int) -> Series:
        p, _, n = self._rows(work.ops)
        of_projection = cumulants_from_moments(work.dot, [work.lift(p / n)] * count, 1, work.unit)
        return dilated(of_projection, work.lift(1 / n), first=0)

    def _r_transform(self, ops: Arithmetic, w: Number) -> Number:
        if ops.kind != Kind.SYMPY:
            return super()._r_transform(ops, w)
        p, q, n = self._rows(ops)
        return Discrete([1, 0], [p, q])._r_transform(ops, w / n)

    def _s_transform(self, ops: Arithmetic, w: Number) -> Number:
        if ops.kind != Kind.SYMPY:
            return super()._s_transform(ops, w)
        p, _, n = self._rows(ops)
        return quotient(n + w, p + w)

    def _polynomial(self, ring: Ring, m: Number, z: Number) -> Any:
        p, q = 1 / ring.exact(self.a), 1 / ring.exact(self.b)
        return z * (z - 1) * m**2 + (p - 1 - (p + q - 2) * z) * m + 1 - p - q

    def _matrix_size(self, count: int) -> MatrixSize:
        """Where no size nearby gives whole N₁ and N₂, the law is rounded with them."""
        a, b = one_float("a", self.a), one_float("b", self.b)
        share = min(1, 1 / a, 1 / b, 1 / a + 1 / b - 1)
        if share < 1 / CHEAP_COLUMNS:
            raise InputError(
                f"a simulation needs a bulk with 1/{CHEAP_COLUMNS} of the mass or more"
            )
        sizes = np.arange(math.ceil(count / share), 2 * math.ceil(count / share))
        misfits = sum(np.abs(sizes / ratio - np.round(sizes / ratio)) for ratio in (a, b))
        size = int(sizes[np.argmin(np.round(misfits, 9))])
        n1, n2 = round(size / a), round(size / b)
        return MatrixSize(replace(self, a=Fraction(size, n1), b=Fraction(size, n2)), size, "P")

    def _sample_eigenvalues(self, sampler: Sampler, size: int) -> Floats:
        return sampler.manova(size, round(size / self.a), round(size / self.b))
