"""Refusals of a treatment or an outcome that the covariates determine, which name the columns."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from rmt._common.checks import Floats
from rmt.errors import InputError

_MAX_NAMED = 5
# The chance that a column sorts the treatment by luck must be below this.
_LUCK = 1e-12


@dataclass(frozen=True)
class Names:
    """`columns` has those of X, and then those of the numeric controls."""

    treatment: str
    outcome: str
    columns: list[str]

    def determined(self, is_outcome: bool, slopes: Mapping[int, float]) -> InputError:
        """For a linear function of the columns, and for the outcome, of the treatment too."""
        name = self.outcome if is_outcome else self.treatment
        least = 1e-6 * max(map(abs, slopes.values()), default=0)
        largest = sorted(slopes, key=lambda j: -abs(slopes[j]))
        if not (names := [self.columns[j] for j in largest if abs(slopes[j]) > least]):
            return InputError(f"{name} is an exact multiple of {self.treatment}, plus a constant")
        return InputError(
            f"the covariates determine {name} exactly{f', given {self.treatment}' * is_outcome}: "
            f"it is a linear function of {listed(names)}"
        )

    def require_unsorted(self, treatment: Floats, column: Floats, index: int) -> None:
        """Refuse a treatment that only rises or only falls with the column, as at a threshold."""
        order = np.argsort(column)
        steps, is_tied = np.diff(treatment[order]), np.diff(column[order]) == 0
        if steps[is_tied].any() or steps.min() < 0 < steps.max():
            return
        counts = np.unique(treatment, return_counts=True)[1]
        if gammaln(counts + 1).sum() - gammaln(len(order) + 1) < np.log(_LUCK):
            raise InputError(
                f"the covariates determine {self.treatment} exactly: it is a monotone function of "
                f"{self.columns[index]}, so no rows are alike in that and differ in treatment"
            )


def listed(names: list[str]) -> str:
    more = len(names) - _MAX_NAMED
    return ", ".join(names[:_MAX_NAMED]) + f" and {more} more" * (more > 0)
