"""What every prior shares: the covariates that Δ averages over, and a propensity on them."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from rmt._common.checks import Floats, floats, floats_in, whole_number
from rmt._common.domains import PROBABILITY, Domain
from rmt.errors import InputError
from rmt.simulation.limits import MAX_REPLICATE_ENTRIES, PARAMETER

MAX_COVARIATES = 10_000_000
# For draws that cost a few numbers each.
LARGE_BLOCK = 50_000


class PriorSampler(NamedTuple):
    draw: Callable[[np.random.Generator, int], Floats]
    block: int


class CovariatePopulation:
    """Equally likely `rows`, or where that is None, `p` independent standard normal covariates."""

    def __init__(self, covariates: Any) -> None:
        self.rows: Floats | None = None
        if np.isscalar(covariates):
            self.p = whole_number("the number of covariates", covariates, 1, MAX_COVARIATES)
            return
        rows = floats("covariates", covariates)
        whole_number("the number of entries in covariates", rows.size, 1, MAX_REPLICATE_ENTRIES)
        self.rows, self.p = floats_in("covariates", rows, PARAMETER, 2), rows.shape[1]
        if (rows == rows[0]).all():
            raise InputError("covariates must have at least two different rows")

    def per_covariate(self, name: str, value: Any, domain: Domain = PARAMETER) -> Floats:
        values = floats_in(name, value, domain)
        if values.shape not in [(), (self.p,)]:
            raise InputError(
                f"{name} must be one number, or one for each of the {self.p} covariates, "
                f"not an array of shape {values.shape}"
            )
        return np.broadcast_to(values, self.p)

    def contrast(self, propensity: Any) -> Floats:
        """The weights w with Δ = Σ wᵢ β(xᵢ), for a propensity given row by row."""
        if self.rows is None:
            raise InputError("propensity has one value a row, so it needs a matrix of covariates")
        values = floats_in("propensity", propensity, PROBABILITY, 1)
        if len(values) != len(self.rows):
            raise InputError(f"propensity has {len(values)} values for {len(self.rows)} rows")
        if not values.any():
            raise InputError("propensity must not be 0 in every row")
        return (values - values.mean()) / values.sum()


def refuse_beside(name: str, **replaced: Any) -> None:
    if given := [other for other, value in replaced.items() if value is not None]:
        raise InputError(f"{name} fixes the treatment model, so {given[0]} does not apply")
