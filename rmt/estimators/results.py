"""What every estimator of a treatment effect returns."""

from dataclasses import dataclass

from rmt._common.variants import NORMAL_QUANTILE


@dataclass(frozen=True)
class Estimate:
    """`lam` is the outcome model's ridge penalty, where the method has a single one."""

    estimate: float
    se: float
    low: float
    high: float
    lam: float | None = None

    @classmethod
    def around(
        cls, estimate: float, se: float, lam: float | None = None, reach: float = NORMAL_QUANTILE
    ) -> "Estimate":
        estimate, se, half = float(estimate), float(se), float(reach * se)
        return cls(
            estimate, se, estimate - half, estimate + half, lam if lam is None else float(lam)
        )
