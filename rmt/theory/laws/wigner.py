import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from rmt._common.checks import Floats, one_float
from rmt._common.design import Sampler
from rmt._common.domains import POSITIVE
from rmt._common.types import Scalar
from rmt.theory.arithmetic.base import Arithmetic, Number
from rmt.theory.arithmetic.dispatch import check_parameter
from rmt.theory.laws.base import Law, Ring
from rmt.theory.numerics.series import Series, integer_power
from rmt.theory.numerics.series_rings import Workspace
from rmt.theory.numerics.square_root_bulk import (
    Arc,
    Edges,
    bulk_density,
    outer_root,
    quadratic_resolvent,
    semicircle_draws,
)


@dataclass(frozen=True)
class Wigner(Law):
    """The semicircle on ±2σ, with density √(4σ² − x²)/(2πσ²), where σ² is `variance`.

    It is the limiting spectrum of a symmetric n × n matrix whose entries are independent, with
    mean zero and variance `variance`/n.

    Parameters
    ----------
    variance : number, default 1
        σ², the variance of the law. Positive.

    Examples
    --------
    >>> import rmt
    >>> rmt.Wigner(variance=4).support()
    (-4.0, 4.0)
    """

    variance: Number = 1

    if TYPE_CHECKING:

        def __init__(self, variance: Scalar = 1) -> None: ...

    def __post_init__(self) -> None:
        check_parameter("variance", self.variance, POSITIVE)

    def _edges(self, ops: Arithmetic) -> Edges:
        radius = 2 * ops.sqrt(self._variance(ops))
        return -radius, radius

    def _bulks(self, ops: Arithmetic) -> list[Edges]:
        return [self._edges(ops)]

    def _density(self, ops: Arithmetic, x: Number) -> Number:
        return bulk_density(ops, x, self._edges(ops), 1 / (2 * ops.pi), self._variance(ops))

    def _mass_below(self, ops: Arithmetic, x: Number) -> Number:
        arc = Arc(ops, x, self._edges(ops))
        return (arc.angle + arc.x * arc.chord / (4 * self._variance(ops))) / ops.pi

    def _moment(self, ops: Arithmetic, k: int) -> Number:
        if k % 2:
            return 0
        catalan = math.comb(k, k // 2) // (k // 2 + 1)
        return ops.number(catalan) * integer_power(self._variance(ops), k // 2)

    def _variance(self, ops: Arithmetic) -> Number:
        return ops.number(self.variance)

    def _im_log_potential(self, ops: Arithmetic, z: Number) -> Number:
        m = self._resolvent(ops, z, 1)
        return ops.pi - ops.angle(m) + self._variance(ops) * (m * m).imag / 2

    def _resolvent(self, ops: Arithmetic, z: Number, power: int) -> Number:
        low, high = self._edges(ops)
        root = ops.as_dummy(outer_root(ops, z, z - low, z - high))
        return quadratic_resolvent([-self._variance(ops)], [z, 1], -1, root, power)

    def _cumulant_series(self, work: Workspace, count: int) -> Series:
        return [0, work.lift(self.variance), *[0] * count][:count]

    def _r_transform(self, ops: Arithmetic, w: Number) -> Number:
        return self._variance(ops) * w

    def _polynomial(self, ring: Ring, m: Number, z: Number) -> Any:
        return ring.exact(self.variance) * m**2 + z * m + 1

    def _sample_eigenvalues(self, sampler: Sampler, size: int) -> Floats:
        return sampler.wigner(size, one_float("variance", self.variance))

    def _draws(self, rng: Any, count: int) -> Floats:
        return semicircle_draws(rng, count, 2 * math.sqrt(self.variance))
