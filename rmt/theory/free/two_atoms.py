"""Free operations on two laws of two atoms each, where float64 cannot solve the equation.

Both self-energies are Möbius maps. At a value that the atoms reach in two ways, as two coins sum to
zero, one map undoes the other and every ω is a root. Nearby, the equation cancels.
"""

from collections.abc import Callable
from typing import Any

from rmt.theory.arithmetic.base import Number
from rmt.theory.arithmetic.floats import FLOATS
from rmt.theory.laws.base import Law

# Closer than this to a degenerate point, relatively, float64 would lose more than four digits.
REACH = 1e-4


def degenerate_points(laws: tuple[Law, Law], combine: Callable[[Any, Any], Any]) -> list[float]:
    if any(len(law._atoms(FLOATS)[0]) != 2 or law._bulks(FLOATS) for law in laws):
        return []
    (a, b), (c, d) = (law._atoms(FLOATS)[0] for law in laws)
    pairs = [(combine(a, c), combine(b, d)), (combine(a, d), combine(b, c))]
    size = max(abs(value) for pair in pairs for value in pair)
    return [x for x, y in pairs if abs(x - y) < REACH * size]


def fixed_point(
    laws: tuple[Law, Law], link: Callable[[Number], Any], z: Number, size: float, bits: int
) -> Number:
    """The attracting root of ω = link(h₂(link(h₁(ω)))). `link(z)` is a Möbius map's matrix."""
    from rmt.theory.arithmetic.multiprecision import PreciseArithmetic
    from rmt.theory.arithmetic.precision import working_bits

    with working_bits(4 * bits):
        ops = PreciseArithmetic()
        step = ops.mp.matrix(link(ops.number(z) + 1j * ops.mp.ldexp(size, -2 * bits)))
        whole = ops.mp.eye(2)
        for law in laws:
            (x, y), mean = law._atoms(ops)[0], law._moment(ops, 1)
            whole = step * ops.mp.matrix([[-mean, x * y], [1, mean - x - y]]) * whole
        (a, b), (c, d) = whole.tolist()
        root = ops.mp.sqrt((a - d) ** 2 + 4 * b * c)
        return (a - d + max(root, -root, key=lambda r: abs(a + d + r))) / (2 * c)
