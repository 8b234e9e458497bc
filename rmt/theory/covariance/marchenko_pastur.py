from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from rmt._common.checks import Floats
from rmt._common.domains import POSITIVE
from rmt._common.types import Scalar
from rmt.theory.arithmetic.base import Arithmetic, Number
from rmt.theory.arithmetic.dispatch import check_parameter
from rmt.theory.covariance.base import GramLaw
from rmt.theory.covariance.limit import CovarianceLaw
from rmt.theory.laws.transforms import quotient
from rmt.theory.numerics.cumulants import dilated
from rmt.theory.numerics.series import Series
from rmt.theory.numerics.series_rings import Workspace
from rmt.theory.numerics.square_root_bulk import semicircle_draws


@dataclass(frozen=True)
class MarchenkoPastur(CovarianceLaw):
    """Limiting spectrum of XᵀX/N for Σ = scale · I and P/N → ratio.

    With r for `ratio` and s for `scale`::

        edges       a, b = s (1 ∓ √r)²
        density     √((x − a)(b − x)) / (2π r s x), with an atom of 1 − 1/r at zero if r > 1
        transform   m(z) = (s(1 − r) − z + √(z − a) √(z − b)) / (2 r s z)

    Every population with one positive eigenvalue shares these, so their code is in
    `rmt.theory.spectra.isotropic`.

    Parameters
    ----------
    ratio : number
        P/N, the number of covariates for each row. Positive.
    scale : number, default 1
        The variance of each entry of X. Positive.

    Examples
    --------
    >>> from math import pi, sqrt
    >>> from rmt import MarchenkoPastur
    >>> r, s, x, z = 0.25, 4, 2, 10
    >>> law = MarchenkoPastur(r, s)
    >>> a, b = law.support()
    >>> a, b
    (1.0, 9.0)
    >>> round(law.pdf(x), 9), round(sqrt((x - a) * (b - x)) / (2 * pi * r * s * x), 9)
    (0.2105422, 0.2105422)
    >>> round(law.stieltjes(z), 9), (s * (1 - r) - z + sqrt((z - a) * (z - b))) / (2 * r * s * z)
    (-0.2, -0.2)
    """

    ratio: Number
    scale: Number = 1

    if TYPE_CHECKING:  # Arguments are checked; the attributes keep the caller's arithmetic.

        def __init__(self, ratio: Scalar, scale: Scalar = 1) -> None: ...

    def __post_init__(self) -> None:
        check_parameter("ratio", self.ratio, POSITIVE)
        check_parameter("scale", self.scale, POSITIVE)

    @property
    def population(self) -> Any:
        """The one distinct eigenvalue of Σ, in an array.

        Examples
        --------
        >>> import rmt
        >>> rmt.MarchenkoPastur(2, scale=3).population
        array([3])
        """
        return np.array([self.scale])

    @property
    def weights(self) -> Any:
        """The weight of that eigenvalue, in an array.

        Examples
        --------
        >>> import rmt
        >>> rmt.MarchenkoPastur(2).weights
        array([1.])
        """
        return np.ones(1)

    def _cumulant_series(self, work: Workspace, count: int) -> Series:
        """κ_k = r^(k−1) s^k."""
        r, s = work.lift(self.ratio), work.lift(self.scale)
        return dilated([s] * count, r * s, first=0)

    def _r_transform(self, ops: Arithmetic, w: Number) -> Number:
        r, s = ops.number(self.ratio), ops.number(self.scale)
        return quotient(s, 1 - r * s * w)

    def _draws(self, rng: Any, count: int) -> Floats:
        """For r ≤ 1, the squared distance from √r to a point on the unit circle.

        The line through both has a semicircular cosine. √r cuts the chord on it in two, and the
        point is at the end of each part in proportion to that part's length.
        """
        ratio = float(self.ratio)
        least = min(ratio, 1 / ratio)
        power = abs(1 - ratio) / max(ratio, 1)  # the product of the two parts
        offset = abs(semicircle_draws(rng, count, least**0.5))
        half_chord = np.sqrt(power + offset * offset)
        long = half_chord + offset
        length = np.where(2 * half_chord * rng.random(count) < long, long, power / long)
        draws = length * length * (float(self.scale) * max(ratio, 1))
        return draws * (rng.random(count) < least) if ratio > 1 else draws

    def _eigenvalues(self, ops: Arithmetic) -> tuple[Any, Any]:
        return self.population, self.weights

    def _transposed(self, ops: Arithmetic) -> GramLaw:
        ratio = ops.exactly(self.ratio)
        return MarchenkoPastur(1 / ratio, ratio * ops.exactly(self.scale))
