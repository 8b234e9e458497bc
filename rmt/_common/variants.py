"""The ridge variants, as the theory, the fits and the simulations all read them.

With M = λ(K + λ)⁻¹ and K = XXᵀ/N, each is the M-weighted regression of the outcome on a target.
"""

from dataclasses import dataclass
from enum import Enum

from rmt._common.checks import one_of
from rmt._common.types import Estimator

# Of a 95% interval.
NORMAL_QUANTILE = 1.959963984540054


class Target(Enum):
    """The regressor whose coefficient is the estimate."""

    TREATMENT = "A"
    FITTED_RESIDUAL = "A − Â"
    TRUE_RESIDUAL = "A − Xφ"


@dataclass(frozen=True)
class Variant:
    """With `has_control`, the rest of the treatment (Â or Xφ) is a second unpenalised regressor."""

    name: Estimator
    target: Target
    has_control: bool = False


NAIVE = Variant("naive", Target.TREATMENT)
ZPRIOR = Variant("zprior", Target.FITTED_RESIDUAL, has_control=True)
ORACLE = Variant("oracle", Target.TRUE_RESIDUAL, has_control=True)
DEBIASED = Variant("debiased", Target.FITTED_RESIDUAL)
DEBIASED_ORACLE = Variant("debiased_oracle", Target.TRUE_RESIDUAL)
VARIANTS: dict[str, Variant] = {
    variant.name: variant for variant in (NAIVE, ZPRIOR, ORACLE, DEBIASED, DEBIASED_ORACLE)
}


def variant_named(name: object, argument: str = "estimator") -> Variant:
    return VARIANTS[one_of(argument, name, VARIANTS)]
