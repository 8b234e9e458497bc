"""What every estimator of a treatment effect returns."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.special import stdtr, stdtrit

from rmt._common.checks import one_float
from rmt._common.domains import Domain

_LEVEL = Domain("between 0 and 1 (from 0.001), such as 0.95", lambda x: (x >= 1e-3) & (x < 1))


@dataclass(frozen=True)
class Estimate:
    """A treatment effect with its interval. Every estimator's result derives from this.

    Attributes
    ----------
    estimate, se : float
        The effect, and its standard error or posterior standard deviation.
    low, high : float
        The ends of the interval, which is at 95% unless a `level` was given.
    lam : float or None
        The penalty, where the method has a single one.
    p_value : float
        Two-sided, against an effect of zero. It is normal where the method has no law of its own.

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
    p_value: float = field(default=None, kw_only=True)  # type: ignore[assignment]

    def __post_init__(self) -> None:
        if self.p_value is None:
            object.__setattr__(self, "p_value", p_value_of(self.estimate, self.se))

    @staticmethod
    def around(
        estimate: float,
        se: float,
        lam: float | None = None,
        *,
        level: float = 0.95,
        degrees: float = np.inf,
    ) -> "Estimate":
        """The estimate with its t interval.

        Parameters
        ----------
        estimate, se : float
            The effect and its standard error.
        lam : float, optional
            The penalty to record.
        level : float
            Of the interval.
        degrees : float
            Of freedom. Infinity gives the normal interval.

        Returns
        -------
        Estimate

        Examples
        --------
        >>> from rmt.estimators import Estimate
        >>> round(Estimate.around(0, se=1, degrees=10).high, 3)
        2.228
        """
        estimate, se = float(estimate), float(se)
        half = -se * float(stdtrit(degrees, (1 - level) / 2))
        lam, p_value = None if lam is None else float(lam), p_value_of(estimate, se, degrees)
        return Estimate(estimate, se, estimate - half, estimate + half, lam=lam, p_value=p_value)


def p_value_of(estimate: Any, se: Any, degrees: float = np.inf) -> Any:
    """Two-sided, against an effect of zero."""
    with np.errstate(all="ignore"):
        tails = 2 * stdtr(degrees, -np.nan_to_num(np.divide(abs(estimate), se)))
    return tails if np.ndim(tails) else float(tails)


def checked_level(level: float) -> float:
    return one_float("level", level, _LEVEL)
