"""What is known of the effect: one t law from least squares, or a mixture from the prior."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtr

from rmt._common.checks import Floats
from rmt.estimators.results import Estimate
from rmt.estimators.ridge.prior import mixture_quantiles


class Mixture(NamedTuple):
    """Without a standard error of its own, it has the 95% interval's half-width over 1.96."""

    weights: Floats
    centres: Floats
    sds: Floats
    degrees: Floats
    se: float | None = None

    def widened(self, variance: float) -> "Mixture":
        return self._replace(sds=np.sqrt(self.sds**2 + variance))

    def estimate(self, level: float) -> Estimate:
        if not self.sds.all():
            return Estimate.around(self.centres[0], 0)
        levels = np.array([(1 - level) / 2, 0.5, (1 + level) / 2, 0.025, 0.975])
        low, median, high, *usual = mixture_quantiles(*self[:4], levels).tolist()
        se = float(np.ptp(usual) / (2 * ndtri(0.975))) if self.se is None else self.se
        tails = stdtr(self.degrees, np.outer([-1, 1], self.centres / self.sds)) @ self.weights
        return Estimate(median, se, low, high, p_value=min(2 * float(tails.min()), 1))
