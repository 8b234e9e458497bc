import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from rmt._common.checks import Floats, one_of, whole_number
from rmt._common.design import Sampler
from rmt._common.domains import FINITE, POSITIVE, REAL
from rmt._common.types import Reals, Value
from rmt.errors import AccuracyError, InputError
from rmt.theory.arithmetic.base import Arithmetic, Number
from rmt.theory.arithmetic.dispatch import check_parameter
from rmt.theory.arithmetic.floats import FLOATS
from rmt.theory.laws.airy_tail import FAR, log_upper_tail
from rmt.theory.laws.base import Law
from rmt.theory.laws.core import on_arrays
from rmt.theory.laws.painleve import BOTTOM, TOP, log_cdf
from rmt.theory.numerics.interpolation import on_unit_interval
from rmt.theory.numerics.quadrature import integrate
from rmt.theory.numerics.roots import solve_increasing
from rmt.theory.numerics.support import refuse_on_support

_PANELS = np.array(list(pairwise([BOTTOM, -8, 0, 8, TOP])))
_MIN_UPPER_TAIL = 1e-300
_MAX_CANCELLATION = 1e4


@dataclass(frozen=True)
class TracyWidom(Law):
    """The law of loc + scale · T, where T is the limit of a largest eigenvalue; float64 only.

    `sf`, `logsf` and `isf` keep their relative accuracy in the upper tail. `largest_eigenvalue`
    gives the `loc` and `scale` of a sample covariance.

    Parameters
    ----------
    beta : {1, 2, 4}, default 1
        1 for real matrices, 2 for complex and 4 for quaternion. For 4 the convention is Tracy and
        Widom's, as in Bornemann's tables: the mean of T is −2.3069.
    loc : float, default 0
        The centre, in the units of the eigenvalue.
    scale : float, default 1
        Positive, in the same units.

    Examples
    --------
    >>> import rmt
    >>> law = rmt.TracyWidom(beta=2)
    >>> round(law.mean(), 4), round(law.sf(0), 4)
    (-1.7711, 0.0306)
    """

    beta: int = 1
    loc: float = 0
    scale: float = 1

    _is_bounded = False
    _is_float_only = True

    def __post_init__(self) -> None:
        one_of("beta", whole_number("beta", self.beta), (1, 2, 4))
        check_parameter("loc", self.loc, FINITE)
        check_parameter("scale", self.scale, POSITIVE)
        self._arithmetic()

    def _arithmetic(self, *arguments: Any) -> Arithmetic:
        super()._arithmetic(*arguments).require_float64("TracyWidom")
        return FLOATS

    @property
    def _unit(self) -> float:
        """The length of one unit of Painlevé's variable s."""
        return float(self.scale) / math.sqrt(2 if self.beta == 4 else 1)

    def _standard(self, x: Number) -> Number:
        return (x - float(self.loc)) / self._unit

    def _placed(self, s: Number) -> Number:
        return float(self.loc) + self._unit * s

    def _bulks(self, ops: Arithmetic) -> list[tuple[Number, Number]]:
        return [(-ops.inf, ops.inf)]

    def _standard_density(self, s: Number) -> Number:
        return abs(log_cdf(self.beta).slope(s)) * np.exp(log_cdf(self.beta)(s))

    def _density(self, ops: Arithmetic, x: Number) -> Number:
        return self._standard_density(self._standard(x)) / self._unit

    def _mass_below(self, ops: Arithmetic, x: Number) -> Number:
        return ops.blockwise(lambda x: np.exp(log_cdf(self.beta)(self._standard(x))), 4, x)

    _cdf = _mass_below

    def _sf(self, ops: Arithmetic, x: Number) -> Number:
        return abs(np.expm1(log_cdf(self.beta)(self._standard(x))))

    def logsf(self, x: Reals) -> Value:
        """The natural logarithm of P(X > x), which keeps its digits where `sf` underflows.

        Parameters
        ----------
        x : float or array_like
            Points on the real line, in the units of the law.

        Returns
        -------
        float or ndarray
            With the shape of `x`.

        Examples
        --------
        >>> import rmt
        >>> round(rmt.TracyWidom().logsf(900), 2)
        -18007.06
        """

        def formula(ops: Arithmetic, x: Number) -> Number:
            s = self._standard(x)
            below = log_cdf(self.beta)(s)
            near = np.where(below < -1, np.log1p(-np.exp(below)), np.log(abs(np.expm1(below))))
            return np.where(s < FAR, near, log_upper_tail(self.beta, np.maximum(s, FAR)))

        return self._at(formula, "x", x, REAL)

    def _upper_quantile(self, ops: Arithmetic, q: Number) -> Number:
        if np.any((q > 0) & (q < _MIN_UPPER_TAIL)):
            raise InputError(f"q must be 0 or at least {_MIN_UPPER_TAIL:g}")
        return self._invert(np.log1p(-np.ravel(q))).reshape(np.shape(q))

    def _shifted(self, offset: Number) -> Law:
        return replace(self, loc=self.loc + offset)

    def _scaled(self, factor: Number) -> Law:
        check_parameter("the factor of a TracyWidom law", factor, POSITIVE)
        return replace(self, loc=self.loc * factor, scale=self.scale * factor)

    @np.errstate(all="ignore")
    def _quantiles(self, q: Floats) -> Floats:
        return on_unit_interval(lambda q: self._invert(np.log(q)), q)

    def _invert(self, log_q: Floats) -> Floats:
        """Solves in the depth below TOP, against which log(−log F) is close to straight."""
        curve = log_cdf(self.beta)
        goal = np.log(-log_q)
        inside = np.flatnonzero(np.isfinite(goal))
        wanted, depths = goal[inside], goal.copy()

        def residual(depth: Floats, index: Any) -> tuple[Floats, Floats]:
            value = curve(TOP - depth)
            return np.log(-value) - wanted[index], -curve.slope(TOP - depth) / value

        is_normal = curve.terms[0] < -np.finfo(float).tiny
        start = np.interp(wanted, np.log(-curve.terms[0, is_normal]), TOP - curve.nodes[is_normal])
        depths[inside] = solve_increasing(
            residual, start - curve.step, start + curve.step, start, 1e-10
        )
        return self._placed(TOP - depths)

    def _standard_mean(self, f: Callable[[Floats], Any]) -> Number:
        return integrate(f, self._standard_density, _PANELS)

    def _integrate(self, ops: Arithmetic, f: Callable[[Number], Number]) -> Number:
        return self._standard_mean(lambda s: on_arrays(f)(self._placed(s)))

    def _moment(self, ops: Arithmetic, k: int) -> Number:
        # In these units the highest powers stay in range over the whole grid.
        size = ops.number(abs(self.loc) + 8 * self._unit)
        return self._standard_mean(lambda s: (self._placed(s) / size) ** k) * size**k

    def _variance(self, ops: Arithmetic) -> Number:
        mean = self._standard_mean(lambda s: s)
        return self._standard_mean(lambda s: (s - mean) ** 2) * self._unit**2

    def _resolvent(self, ops: Arithmetic, z: Number, power: int) -> Number:
        refuse_on_support(z, z.imag == 0)

        def at(point: complex) -> complex:
            value = self._standard_mean(lambda s: (s - point) ** -power)
            size = self._standard_mean(lambda s: abs(s - point) ** -power)
            if size > _MAX_CANCELLATION * abs(value):
                raise AccuracyError("the transform cancels; move z further from the real line")
            return value

        values = np.vectorize(at, otypes=[complex])(self._standard(z))[()]
        return values / ops.number(self._unit) ** power

    def _boundary_real_part(self, ops: Arithmetic, x: Number) -> Number:
        density = self._standard_density

        def at(s: float) -> float:
            if not BOTTOM < s < TOP:
                return self._standard_mean(lambda t: 1 / (t - s))
            # Folding the line about s cancels the pole.
            ends = np.unique(np.append(0, abs(_PANELS - s)))
            panels = np.array(list(pairwise(ends[np.append(True, np.diff(ends) > 0.1)])))
            return integrate(lambda u: (density(s + u) - density(s - u)) / u, np.ones_like, panels)

        return np.vectorize(at, otypes=[float])(self._standard(x))[()] / self._unit

    def _sample_eigenvalues(self, sampler: Sampler, size: int) -> Floats:
        """A replicate is one number: a Wigner matrix's largest eigenvalue, centred and scaled."""
        # Tracy and Widom's unit for β = 4 is that of a matrix with 2N eigenvalues.
        unit = float(self.scale) * (2 ** (1 / 6) if self.beta == 4 else 1)
        # Centring at this order in place of N removes the gap of order N^(−1/3).
        order = size + 1 / 2 - 1 / self.beta
        largest = math.sqrt(size) * sampler.wigner_largest(size, self.beta)
        return float(self.loc) + unit * order ** (1 / 6) * (largest - 2 * math.sqrt(order))
