"""What a sharp check of the biases simulates, and how far a result is from its goal of 0.5%."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rmt._common.checks import Floats
from rmt._common.design import FixedDesign
from rmt.estimators.ridge.penalties import Penalties
from rmt.simulation.models.random_effects import Model
from rmt.verification.extrapolation import SimulatedMean
from rmt.verification.report import NEAR_ZERO

# The allowance and this many standard errors must be within the goal: 4.5 for the tolerance in a
# long report, and 2.5 so that a miss is rare.
GOAL, MARGIN = 0.005, 7
# Errors of opposite signs can cancel in the change between two runs, so this is always allowed.
MIN_ALLOWANCE = 0.0002


class Limits(NamedTuple):
    method: str
    means: dict[str, SimulatedMean]


@dataclass(frozen=True)
class Setting:
    """The estimators in `names`, in one model."""

    names: Sequence[str]
    penalties: Penalties
    eta: float
    omega: float
    reps: int

    @property
    def model(self) -> Model:
        # The engines take the covariates apart from the model.
        return Model(FixedDesign(2, 1, np.ones(1)), 2, self.eta, self.omega, 1, "gaussian")

    @property
    def least_penalty(self) -> float:
        return float(min(self.penalties.outcome.min(), self.penalties.treatment.min()))

    def size(self, bias: Floats) -> Floats:
        return np.maximum(abs(bias), NEAR_ZERO * abs(self.omega))

    def shortfall(self, limits: Limits) -> float:
        """The error that the bluntest row could see, over the goal."""
        return float(self.shares_of_goal(limits.means).sum(axis=0).max())

    def shares_of_goal(self, means: dict[str, SimulatedMean]) -> Floats:
        """Of each row's noise and of its allowance. No formula has a say in how much is drawn."""
        bias, error, allowance = np.hstack(
            [[mean.mean, mean.standard_error, mean.allowance] for mean in means.values()]
        )
        goal = GOAL * self.size(bias) if self.omega else 1
        return np.array([MARGIN * error, allowance]) / goal
