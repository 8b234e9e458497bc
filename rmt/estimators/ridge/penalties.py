"""The penalties of the outcome and treatment stages, and their limits 0 and ∞."""

from dataclasses import dataclass

import numpy as np

from rmt._common.checks import Floats, floats_in, one_float, require_size
from rmt._common.domains import Domain
from rmt._common.types import Reals
from rmt.errors import InputError

# The quadratic forms do not cancel at either end, so a penalty this far from the spectrum
# gives the limit to rounding, and its cube is still a float.
LIMIT_RATIO = 1e60
MAX_PATH_ENTRIES = 50_000_000
_NON_NEGATIVE = Domain("zero or positive", lambda x: x >= 0)


def penalty_list(name: str, value: Reals | None) -> Floats:
    lam = np.atleast_1d(floats_in(name, value, _NON_NEGATIVE))
    if lam.ndim != 1 or lam.size == 0:
        raise InputError(f"{name} must be one number or a non-empty list of numbers")
    return lam


def require_room(penalties: int, width: int) -> None:
    name = f"the number of penalties × the {width:,} numbers that each needs"
    require_size(name, penalties * width, MAX_PATH_ENTRIES)


def one_penalty(rows: int, lam: Reals | None = None, alpha: float | None = None) -> float | None:
    """λ, from itself or from scikit-learn's `alpha`; None where neither is given."""
    if lam is not None and alpha is not None:
        raise InputError("pass lam or alpha, not both: alpha is N × lam")
    name, value, unit = ("lam", lam, 1) if alpha is None else ("alpha", alpha, rows)
    return None if value is None else one_float(name, value, _NON_NEGATIVE) / unit


@dataclass(frozen=True, eq=False)
class Penalties:
    """One pair of penalties for each fit."""

    outcome: Floats
    treatment: Floats

    @classmethod
    def checked(cls, lam: Reals | None, lam_treatment: Reals | None) -> "Penalties":
        outcome = penalty_list("lam", lam)
        if lam_treatment is None:
            return cls(outcome, outcome)
        treatment = penalty_list("lam_treatment", lam_treatment)
        if len(treatment) not in (1, len(outcome)):
            raise InputError(
                f"lam_treatment must be one number or as long as lam ({len(outcome)}), "
                f"not of length {len(treatment)}"
            )
        return cls(outcome, np.broadcast_to(treatment, outcome.shape))

    def __len__(self) -> int:
        return len(self.outcome)

    def __getitem__(self, part: slice) -> "Penalties":
        return Penalties(self.outcome[part], self.treatment[part])

    def near(self, scale: float) -> "Penalties":
        """Finite, positive penalties that give the same fits for eigenvalues of size `scale`."""
        least, most = scale / LIMIT_RATIO, scale * LIMIT_RATIO
        both = np.stack([self.outcome, self.treatment])
        if ((both > 0) & (both < least)).any():
            raise InputError(f"a penalty below {least:.1e} is too small here; pass 0 for the limit")
        return Penalties(*both.clip(least, most))
