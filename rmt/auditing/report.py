"""What an audit returns."""

from dataclasses import dataclass, field, fields, is_dataclass
from typing import TYPE_CHECKING, Any

from rmt._common.output import Table
from rmt.auditing.predictions import Predictions
from rmt.auditing.render.latex import as_latex
from rmt.auditing.render.markup import notebook
from rmt.auditing.render.rows import as_rows
from rmt.auditing.render.text import as_text
from rmt.auditing.spectrum import SpectrumFit
from rmt.estimators.results import Estimate

if TYPE_CHECKING:
    import pandas as pd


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


@dataclass(frozen=True)
class Bias:
    """A ridge estimate's error in this table, with an interval at the report's level."""

    estimate: float
    low: float
    high: float


@dataclass(frozen=True, eq=False, kw_only=True)
class Report:
    """What `rmt.audit` found. docs/audit.md describes each attribute.

    `verdict` is "report", "conditional" or "none", and `reason` says why in full sentences.
    `conclusion` starts with the verdict and includes the reason. Without an outcome, `estimates` is
    empty and `recommended` is None. Where nothing could be fitted, the verdict is "none", `signal`,
    `spectrum` and the penalty's numbers are None, and the tables are empty.

    `estimates["penalised"]`, the ridge fit that penalises the treatment too, is there if a penalty
    was given. `biases` holds its error and the naive estimate's, under the same keys.

    `bias_per_omega` is the naive estimate's predicted bias at `lam` for ω = 1, `naive_bias` that
    in this table, and `naive_bias_in_se` the same in its standard errors. `by_penalty` and
    `by_omega` have the columns estimator, lam or omega, bias, sd, rmse, coverage and simulated,
    for "naive" and "zprior". Without an outcome they take ω = 1, and an outcome as noisy and as
    predictable as the treatment. `simulation` has estimator, reps, bias, rmse, coverage and width.
    """

    verdict: str = "report"
    reason: str = ""
    conclusion: str = ""
    treatment: str
    outcome: str | None
    contrast: str = ""
    level: float = 0.95
    method: str | None = None  # behind `recommended`: "least squares" or "the direct prior"
    nonlinear_terms: list[str] = field(default_factory=list)  # in it too, as `method` then says
    rows: int
    covariates: int
    covariate_names: list[str] = field(default_factory=list, repr=False)
    control_names: list[str] = field(default_factory=list, repr=False)
    fixed_effects: dict[str, int] = field(default_factory=dict)  # each one's number of levels
    cluster: str | None = None
    clusters: int | None = None
    weights: str | None = None
    labels: dict[str, str] = field(default_factory=dict, repr=False)
    source: str | None = None
    version: str = ""
    rank: int | None = None
    lam: float | None = None
    alpha: float | None = None
    estimates: dict[str, Estimate] = field(default_factory=dict)
    recommended: Estimate | None = None
    overturning_share: float | None = None  # under "conditional"; `reason` explains it
    signal: Signal | None = None
    bias_per_omega: float | None = None
    naive_bias: float | None = None
    naive_bias_in_se: float | None = None
    biases: dict[str, Bias] = field(default_factory=dict)
    simulation: Table = field(default=(), repr=False)
    dropped_rows: int
    dropped_columns: dict[str, str] = field(repr=False)
    notes: list[str]
    assumptions: list[str]
    _predictions: Predictions | None = field(default=None, repr=False)

    @property
    def by_penalty(self) -> Table:
        return self._predictions.by_penalty if self._predictions else []

    @property
    def by_omega(self) -> Table:
        return self._predictions.by_omega if self._predictions else []

    @property
    def spectrum(self) -> SpectrumFit | None:
        return self._predictions.spectrum if self._predictions else None

    def estimate_rows(self) -> Table:
        """The rows of `to_frame`, as dictionaries."""
        return as_rows(self)

    def to_frame(self) -> "pd.DataFrame":
        """The estimates as a pandas frame or, without an outcome, the bias across penalties.

        Each row carries the verdict, the contrast and the file, so that the frames of several
        audits can be stacked. `recommended` is true in one row, or in none under "none".

        Examples
        --------
        >>> import rmt
        >>> from rmt.simulation import draw_data
        >>> data = draw_data(rmt.MarchenkoPastur(0.1), n=200, eta=0.5)
        >>> frame = rmt.audit(data.X, data.treatment, data.outcome).to_frame()
        >>> frame.loc[frame.recommended, "estimator"].item()
        'direct'
        """
        import pandas as pd

        return pd.DataFrame(as_rows(self))

    def latex(self) -> str:
        r"""The estimates as a LaTeX table for a paper. It is ASCII, and needs no package.

        Examples
        --------
        >>> import rmt
        >>> from rmt.simulation import draw_data
        >>> data = draw_data(rmt.MarchenkoPastur(0.1), n=200, eta=0.5)
        >>> print(rmt.audit(data.X, data.treatment, data.outcome).latex())  # doctest: +ELLIPSIS
        % Verdict: report
        \begin{table}...
        """
        return as_latex(self)

    def to_dict(self) -> dict[str, Any]:
        names = [item.name for item in fields(self) if not item.name.startswith("_")]
        names += ["by_penalty", "by_omega", "spectrum"]
        return {name: _plain(getattr(self, name)) for name in names}

    def __str__(self) -> str:
        return as_text(self)

    def __repr__(self) -> str:
        shown = ("verdict", "contrast", "outcome", "recommended", "level", "reason")
        return f"Report({', '.join(f'{name}={getattr(self, name)!r}' for name in shown)})"

    def _repr_html_(self) -> str:
        return notebook(self)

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
