"""The random-effects model in which an effect is estimated."""

from typing import NamedTuple

from rmt._common.domains import FINITE, PENALTY, POSITIVE
from rmt._common.variants import Target, Variant
from rmt.errors import InputError
from rmt.theory.arithmetic.base import Arithmetic, Number

_DOMAINS = {"omega": FINITE, "gamma": FINITE, "lam_treatment": PENALTY}


class OutcomeModel(NamedTuple):
    """The arguments of `rmt.risk` that have these names."""

    eta: Number
    omega: Number = 1
    gamma: Number = 1
    eta_outcome: Number = None
    treatment_noise: Number = 1
    outcome_noise: Number = 1
    lam_treatment: Number = None

    def checked(self, ops: Arithmetic, variant: Variant) -> list[Number]:
        """The fields in order, for `ops.run`. A `lam_treatment` of None is left out."""
        fields = self._asdict() | ({"eta_outcome": self.eta} if self.eta_outcome is None else {})
        if self.lam_treatment is None:
            del fields["lam_treatment"]
        elif variant.target is not Target.FITTED_RESIDUAL:
            message = f"lam_treatment does not apply: {variant.name!r} fits no treatment model"
            raise InputError(message)
        return [ops.argument(name, fields[name], _DOMAINS.get(name, POSITIVE)) for name in fields]

    def in_units(self, unit: Number) -> "OutcomeModel":
        """With ω and γ in this unit. In that of σ_y/σ_a, both noises have a variance of 1."""
        return self._replace(omega=self.omega / unit, gamma=self.gamma / unit)
