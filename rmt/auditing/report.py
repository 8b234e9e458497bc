"""What an audit returns."""

from dataclasses import asdict, dataclass, field, fields, is_dataclass
from typing import Any

from rmt._common.output import Table
from rmt.auditing.render.text import as_text
from rmt.auditing.spectrum import SpectrumFit
from rmt.estimators.results import Estimate


@dataclass(frozen=True)
class Signal:
    """The fitted random-effects model. Intervals are 95%, and noises are variances.

    `treatment_share` is the part of the treatment's variance that the model gives to the
    covariates. `outcome_share` is the part that is not noise, of what the treatment and its
    prediction leave of this outcome. The outcome's fields are None without one.
    """

    eta: float
    treatment_noise: float
    treatment_share: float
    treatment_share_low: float
    treatment_share_high: float
    eta_outcome: float | None = None
    outcome_noise: float | None = None
    outcome_share: float | None = None
    omega: float | None = None
    omega_low: float | None = None
    omega_high: float | None = None


@dataclass(frozen=True, eq=False)
class Report:
    """Without an outcome, `estimates` is empty and `recommended` is None.

    `bias_per_omega` is the naive estimate's predicted bias at `lam` for ω = 1, `naive_bias` that
    at the estimated ω, and `naive_bias_in_se` the same in its standard errors. `by_penalty` and
    `by_omega` have the columns estimator, lam or omega, bias, sd, rmse, coverage and simulated,
    for "naive" and "zprior". Without an outcome they take ω = 1, and an outcome as noisy and as
    predictable as the treatment. `simulation` has estimator, reps, bias, rmse, coverage and width.
    """

    conclusion: str
    treatment: str
    outcome: str | None
    rows: int
    covariates: int
    rank: int
    lam: float
    alpha: float
    estimates: dict[str, Estimate]
    recommended: Estimate | None
    signal: Signal
    bias_per_omega: float
    naive_bias: float | None
    naive_bias_in_se: float | None
    by_penalty: Table = field(repr=False)
    by_omega: Table = field(repr=False)
    spectrum: SpectrumFit = field(repr=False)
    simulation: Table = field(repr=False)
    dropped_rows: int
    dropped_columns: dict[str, str] = field(repr=False)
    notes: list[str]
    assumptions: list[str]

    def estimate_rows(self) -> Table:
        """The estimates as a table or, without an outcome, the bias across penalties."""
        rows = [{"estimator": name} | asdict(found) for name, found in self.estimates.items()]
        return rows or self.by_penalty

    def to_dict(self) -> dict[str, Any]:
        return {item.name: _plain(getattr(self, item.name)) for item in fields(self)}

    def __str__(self) -> str:
        return as_text(self)

    def html(self) -> str:
        """One self-contained page, with plots."""
        from rmt.auditing.render.page import page  # loads matplotlib

        return page(self)


def _plain(value: Any) -> Any:
    if isinstance(value, SpectrumFit):
        return value.to_dict()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return dict(vars(value)) if is_dataclass(value) else value
