"""What every estimator of a treatment effect returns."""

from dataclasses import dataclass, field

from rmt._common.variants import NORMAL_QUANTILE


@dataclass(frozen=True)
class Estimate:
    """A treatment effect with its 95% interval. Every estimator's result derives from this.

    Attributes
    ----------
    estimate, se : float
        The effect, and its standard error or posterior standard deviation.
    low, high : float
        The ends of the interval.
    lam : float or None
        The penalty, where the method has a single one.

    Examples
    --------
    >>> from rmt.estimators import Estimate
    >>> round(Estimate.around(2, se=0.5).high, 2)
    2.98
    """

    estimate: float
    se: float
    low: float
    high: float
    lam: float | None = field(default=None, kw_only=True)

    @staticmethod
    def around(
        estimate: float, se: float, lam: float | None = None, quantile: float = NORMAL_QUANTILE
    ) -> "Estimate":
        """The estimate with the interval ± `quantile` × `se`."""
        estimate, se, half = float(estimate), float(se), float(quantile * se)
        lam = None if lam is None else float(lam)
        return Estimate(estimate, se, estimate - half, estimate + half, lam=lam)
