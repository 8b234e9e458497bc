"""What the laws share whose density is √((x − low)(high − x)) over a polynomial."""

from typing import Any

import numpy as np

from rmt._common.checks import Floats
from rmt.theory.arithmetic.base import Arithmetic, Kind, Number
from rmt.theory.numerics.series import Series, product_term
from rmt.theory.numerics.support import refuse_on_support

Edges = tuple[Number, Number]


def bulk_density(
    ops: Arithmetic, x: Number, edges: Edges, height: Number, divisor: Number
) -> Number:
    """height · √((x − low)(high − x)) / divisor inside the bulk, and zero elsewhere."""
    product = (x - edges[0]) * (edges[1] - x)
    return ops.where(product > 0, lambda: height * ops.sqrt(product) / divisor, lambda: 0)


def semicircle_draws(rng: Any, count: int, radius: float) -> Floats:
    """One coordinate of points that are uniform in a disc."""
    area, turn = rng.random(count), rng.random(count)
    # The tangent is vectorised where the sine is not.
    slope = np.tan((turn - 0.5) * (np.pi / 2))
    return np.sqrt(area) * (2 * radius) * slope / (1 + slope * slope)


class Arc:
    """The half circle over a bulk, from the lower edge to the point above x."""

    def __init__(self, ops: Arithmetic, x: Number, edges: Edges) -> None:
        low, high = edges
        self.ops, self.length = ops, high - low
        self.x = ops.clip(x, low, high)
        self.left, self.right = self.x - low, high - self.x
        self.chord = ops.sqrt(self.left * self.right)
        if ops.kind == Kind.SYMPY:  # Outside the bulk, √0 would have no derivative.
            chord = self.chord
            self.chord = ops.where((x > low) & (x < high), lambda: chord, lambda: ops.number(0))
        self.angle = ops.atan2(2 * self.chord, self.right - self.left)

    def pole_term(self, root_low: Number, root_high: Number, side: int) -> Number:
        """∫ chord / |t − pole| dt up to x, less side · chord.

        The roots are those of the pole's distances to the edges. `side` is 1 for a pole left of
        the bulk and −1 for one right of it.
        """
        width = side * self.length / (root_high + root_low)
        sweep = width**2 / 2 * self.angle
        if root_low * root_high == 0:
            return sweep
        lead = self.ops.atan2(width * self.chord, root_low * self.right + root_high * self.left)
        return sweep - 2 * root_low * root_high * lead


def outer_root(ops: Arithmetic, z: Number, past_low: Number, past_high: Number) -> Number:
    """√(past_low · past_high), on the branch that grows like its factors.

    They are a point's distances past the edges of a bulk. If it is inside, the error names z.
    """
    if ops.kind == Kind.FLOAT and not np.iscomplexobj(z):
        product = past_low * past_high
        refuse_on_support(z, product <= 0)
        return np.copysign(np.sqrt(product), past_low)
    is_past_low = ops.is_between(past_low, 0, abs(past_low))
    refuse_on_support(z, is_past_low & ops.is_between(-past_high, 0, abs(past_high)))
    if ops.kind == Kind.SYMPY and z.is_real:
        # One real root, which numpy and math can take.
        root = ops.sqrt((past_low * past_high).expand())
        if past_high.is_negative or past_low.is_positive:
            return -root if past_high.is_negative else root
        return root * ops.where((past_low + past_high).expand() > 0, lambda: 1, lambda: -1)
    # Each factor's cut runs to the left, so past both edges the two cancel.
    root = ops.sqrt(past_low) * ops.sqrt(past_high)
    return root.real if ops.kind == Kind.MPMATH and not hasattr(z, "_mpc_") else root


def quadratic_resolvent(a: Series, b: Series, c: Number, root: Number, power: int) -> Number:
    """∫ (x − z)^−power, for the transform m = 2c/(b + root) that solves a m² − b m + c = 0.

    `a` and `b` are Taylor series about z, and `root` is that of the discriminant.
    """
    m: Series = [2 * c / (b[0] + root)]
    square: Series = []
    for n in range(1, power):
        square[n - 1 :] = [product_term(m, m, n - 1), product_term(m, m, n)]
        m.append((product_term(a, square, n) - product_term(b, m, n)) / root)
    return m[-1]
