from dataclasses import dataclass
from typing import Any

import numpy as np

from rmt._common.checks import Floats
from rmt._common.domains import POSITIVE
from rmt.theory.arithmetic.base import Arithmetic, Number
from rmt.theory.arithmetic.dispatch import check_parameter
from rmt.theory.arithmetic.floats import FLOATS, PLAIN, PLAIN_TYPES
from rmt.theory.covariance.base import GramLaw
from rmt.theory.covariance.limit import CovarianceLaw
from rmt.theory.numerics.square_root_bulk import semicircle_draws
from rmt.theory.spectra.base import Spectrum
from rmt.theory.spectra.isotropic import WhiteSpectrum, white_density, white_edges
from rmt.theory.spectra.population import OneEigenvalue


@dataclass(frozen=True)
class MarchenkoPastur(CovarianceLaw):
    """Limiting spectrum of XᵀX/N for Σ = scale · I and P/N → ratio.

    The bulk's edges are scale · (1 ± √ratio)². A ratio above 1 puts an atom of mass 1 − 1/ratio
    at zero.
    """

    ratio: Number
    scale: Number = 1

    def __post_init__(self) -> None:
        check_parameter("ratio", self.ratio, POSITIVE)
        check_parameter("scale", self.scale, POSITIVE)

    @property
    def population(self) -> Any:
        return np.array([self.scale])

    @property
    def weights(self) -> Any:
        return np.ones(1)

    @property
    def _is_plain(self) -> bool:
        return type(self.ratio) in PLAIN_TYPES and type(self.scale) in PLAIN_TYPES

    def _build_spectrum(self, ops: Arithmetic) -> Spectrum:
        if ops is FLOATS and self._is_plain:
            return WhiteSpectrum(ops, OneEigenvalue(self.ratio, self.scale))
        return super()._build_spectrum(ops)

    def _density(self, ops: Arithmetic, x: Number) -> Number:
        if ops is not PLAIN:
            return super()._density(ops, x)
        edges = white_edges(ops, self.scale, self.ratio, 1 - self.ratio)
        return white_density(ops, x, edges, self.scale, 1 / self.ratio)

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
