"""Users' arrays, checked and freed of their units, as spike-and-slab regressions."""

import numpy as np

from rmt._common.checks import Floats, flag, require_size, whole_number
from rmt._common.types import RealArray
from rmt.errors import InputError
from rmt.estimators.inputs import checked_data, checked_matrix, checked_phi
from rmt.estimators.scaling import standardised
from rmt.estimators.spike_slab.sweep import SubsetRegression

MIN_ROWS, MAX_SAMPLED_COLUMNS, MAX_SAMPLED_ENTRIES = 8, 50_000, 50_000_000


class Standardised:
    """`X` and `treatment` have columns of length 1, centred if there is an intercept."""

    def __init__(self, X: RealArray, treatment: RealArray, intercept: bool):
        X = checked_matrix(X)
        whole_number("the number of rows", len(X), MIN_ROWS)
        require_size("the number of columns of X", X.shape[1], MAX_SAMPLED_COLUMNS)
        require_size("the number of entries of X", X.size, MAX_SAMPLED_ENTRIES)
        self._intercept = flag("intercept", intercept)
        self._degrees = len(X) - self._intercept
        self.X, self._lengths = self._unit(checked_data("X", X, 2))
        treatment = checked_data("treatment", treatment, 1, len(X))
        self.treatment, self._treatment_length = self._unit(treatment)
        if not self._treatment_length:
            raise InputError("treatment does not vary, so its effect is not identified")

    def _unit(self, columns: Floats) -> tuple[Floats, Floats]:
        """The scaled columns and their former lengths: both 0 where only rounding error is left."""
        design = standardised(columns.reshape(len(columns), -1), centre=self._intercept)
        root = np.sqrt(len(columns))
        lengths = root * design.scales * ~design.is_constant
        return design.columns.reshape(columns.shape) / root, lengths.reshape(columns.shape[1:])

    def standard_slopes(self, phi: RealArray) -> Floats:
        return checked_phi(phi, self.X) * self._lengths

    def matching_pursuit(self, most: int) -> list[int]:
        """The treatment's predictors, in the order of orthogonal matching pursuit."""
        most = min(most, self.X.shape[1], self._degrees // 2)
        residual, found, chosen = self.treatment, np.zeros((most, len(self.X))), []
        for direction in found:
            chosen.append(int(abs(residual @ self.X).argmax()))
            column = self.X[:, chosen[-1]]
            column = column - found @ column @ found
            direction[:] = column / max(float(np.linalg.norm(column)), 1e-8)
            residual = residual - direction * (direction @ residual)
        return chosen

    def treatment_model(self, prior: Floats) -> SubsetRegression:
        return SubsetRegression(
            self.X, self.treatment, np.zeros(len(prior) + 1), self._degrees, prior
        )

    def outcome_model(
        self, outcome: Floats, control: Floats | None, prior: Floats
    ) -> tuple[SubsetRegression, float, Floats]:
        """The regression, and the factors that give its effect and slopes the users' units."""
        y, outcome_length = self._unit(outcome)
        if not outcome_length:
            raise InputError("outcome does not vary")
        columns, degrees = np.column_stack([self.X, y, self.treatment]), self._degrees - 1
        if control is not None and (direction := self._unit(control)[0]).any():
            columns -= np.outer(direction, direction @ columns)
            degrees -= 1
        columns, treatment = columns[:, :-1], columns[:, -1]
        if (variation := np.linalg.norm(treatment)) < 1e-7:
            raise InputError("the covariates determine the treatment exactly")
        along = treatment @ columns / variation
        columns -= np.outer(treatment / variation, along)
        if (left := np.linalg.norm(columns[:, -1])) < 1e-12:
            raise InputError("the treatment determines the outcome exactly, which leaves no noise")
        along[-1] /= left
        model = SubsetRegression(columns[:, :-1], columns[:, -1] / left, along, degrees, prior)
        unit = outcome_length * left
        slope_units = unit / np.where(self._lengths, self._lengths, np.inf)
        return model, float(unit / (variation * self._treatment_length)), slope_units
