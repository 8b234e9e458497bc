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

    The outcome's fields, ω among them, are None without an outcome.

    Attributes
    ----------
    eta, eta_outcome : float
        The ideal penalties for the treatment, and for the outcome's own signal.
    treatment_noise, outcome_noise : float
        In the treatment's and the outcome's units, squared.
    treatment_share, treatment_share_low, treatment_share_high : float
        The part of the treatment's variance that the model gives to the covariates.
    outcome_share : float
        The part that is not noise, of what the treatment and its prediction leave of this outcome.
    omega, omega_low, omega_high : float
        The selection strength ω: the outcome's coefficients are centred on ωφ.

    Examples
    --------
    >>> import rmt
    >>> from rmt.simulation import draw_data
    >>> data = draw_data(rmt.MarchenkoPastur(0.1), n=200, eta=0.5)
    >>> report = rmt.audit(data.X, data.treatment, data.outcome)
    >>> 0 < report.signal.treatment_share < 1
    True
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
    """A ridge estimate's error in this table, with an interval at the report's level.

    Attributes
    ----------
    estimate, low, high : float
        The ridge fit less the recommended one without nonlinear terms, and the interval's ends.

    Examples
    --------
    >>> import rmt
    >>> data = rmt.simulation.draw_data(rmt.MarchenkoPastur(0.1), n=200, eta=0.5)
    >>> report = rmt.audit(data.X, data.treatment, data.outcome)
    >>> bias = report.biases["naive"]
    >>> bias.low < bias.estimate < bias.high
    True
    """

    estimate: float
    low: float
    high: float


@dataclass(frozen=True, eq=False, kw_only=True)
class Report:
    """What `rmt.audit` found. `print` gives the terminal's report.

    Without an outcome, `estimates` is empty and `recommended` is None. Where nothing could be
    fitted, the verdict is "none", `signal`, `spectrum` and the penalty's numbers are None, and the
    tables are empty.

    Attributes
    ----------
    verdict : {"report", "conditional", "none"}
        The interval can be trusted, given no unmeasured confounding; or the data cannot rule out
        confounding along low-variance directions; or there is no estimate.
    reason, conclusion : str
        Why, in full sentences. `conclusion` starts with the verdict and includes the reason.
    recommended : Estimate or None
        The estimate to report.
    method : str or None
        Whether that is least squares or the direct prior.
    nonlinear_terms : list of str
        Those that it adjusts for.
    estimates : dict of Estimate
        Those that exist of "ols", "naive", "zprior", "direct" and "aipw". "penalised", the ridge
        fit that penalises the treatment too, is there if a penalty was given.
    biases : dict of Bias
        The errors of "naive" and "penalised" in this table.
    level : float
        Of the estimates' and the biases' intervals.
    overturning_share : float or None
        Under "conditional", the share of variance that a confounder in the low-variance directions
        must explain to move the interval's nearer end to zero.
    treatment, outcome, contrast : str
        The two columns' names, and what is compared with what.
    rows, covariates, rank : int
        N, P and the covariates' rank.
    covariate_names, control_names : list of str
        The columns adjusted for, and those never penalised.
    fixed_effects : dict
        Each one's number of levels.
    cluster, weights : str or None
        The columns used for these.
    clusters : int or None
        How many there are.
    labels : dict
        The columns' descriptions, where the file has them.
    source, version : str
        The file, if any, and rmtcalc's version.
    lam, alpha : float or None
        The ridge penalty λ on standardised columns, and scikit-learn's Nλ.
    signal : Signal or None
        The fitted random-effects model.
    bias_per_omega : float or None
        The naive estimate's predicted bias at `lam`, for ω = 1.
    naive_bias, naive_bias_in_se : float or None
        Its bias in this table, and the same in its standard errors.
    simulation : list of dict
        With `reps`: estimator, reps, bias, rmse, coverage and width.
    dropped_rows : int
        How many were left out.
    dropped_columns : dict
        Each column left out, with the reason.
    notes, assumptions : list of str
        Plain sentences.

    Examples
    --------
    >>> import rmt
    >>> from rmt.simulation import draw_data
    >>> data = draw_data(rmt.MarchenkoPastur(0.1), n=200, eta=0.5)
    >>> report = rmt.audit(data.X, data.treatment, data.outcome)
    >>> report.verdict, list(report.estimates)
    ('report', ['ols', 'naive', 'zprior', 'direct'])
    """

    verdict: str = "report"
    reason: str = ""
    conclusion: str = ""
    treatment: str
    outcome: str | None
    contrast: str = ""
    level: float = 0.95
    method: str | None = None
    nonlinear_terms: list[str] = field(default_factory=list)
    rows: int
    covariates: int
    covariate_names: list[str] = field(default_factory=list, repr=False)
    control_names: list[str] = field(default_factory=list, repr=False)
    fixed_effects: dict[str, int] = field(default_factory=dict)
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
    overturning_share: float | None = None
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
        """The predicted errors of "naive" and "zprior" across penalties, computed when first read.

        The columns are estimator, lam, bias, sd, rmse, coverage and simulated. Without an outcome
        it takes ω = 1, and an outcome as noisy and as predictable as the treatment.
        """
        return self._predictions.by_penalty if self._predictions else []

    @property
    def by_omega(self) -> Table:
        """As `by_penalty`, across the selection strength: omega takes the place of lam."""
        return self._predictions.by_omega if self._predictions else []

    @property
    def spectrum(self) -> SpectrumFit | None:
        """The covariates' factors, noise and population spectrum, computed when first read."""
        return self._predictions.spectrum if self._predictions else None

    def estimate_rows(self) -> Table:
        """The rows of `to_frame`, as dictionaries.

        Returns
        -------
        list of dict

        Examples
        --------
        >>> import rmt
        >>> from rmt.simulation import draw_data
        >>> data = draw_data(rmt.MarchenkoPastur(0.1), n=200, eta=0.5)
        >>> report = rmt.audit(data.X, data.treatment, data.outcome)
        >>> report.estimate_rows()[0]["verdict"]
        'report'
        """
        return as_rows(self)

    def to_frame(self) -> "pd.DataFrame":
        """The estimates as a pandas frame or, without an outcome, the bias across penalties.

        Each row carries the verdict, the contrast and the file, so that the frames of several
        audits can be stacked. `recommended` is true in one row, or in none under "none".

        Returns
        -------
        pandas.DataFrame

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

        Returns
        -------
        str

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
        """Every attribute as plain lists, dictionaries and numbers, ready for JSON.

        Returns
        -------
        dict

        Examples
        --------
        >>> import rmt
        >>> from rmt.simulation import draw_data
        >>> data = draw_data(rmt.MarchenkoPastur(0.1), n=200, eta=0.5)
        >>> report = rmt.audit(data.X, data.treatment, data.outcome)
        >>> report.to_dict()["rows"]
        200
        """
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
        """One self-contained page, with plots.

        Returns
        -------
        str

        Examples
        --------
        >>> import rmt
        >>> from rmt.simulation import draw_data
        >>> data = draw_data(rmt.MarchenkoPastur(0.1), n=200, eta=0.5)
        >>> report = rmt.audit(data.X, data.treatment, data.outcome)
        >>> page = report.html()  # doctest: +SKIP
        """
        from rmt.auditing.render.page import page  # loads matplotlib

        return page(self)


def _plain(value: Any) -> Any:
    if isinstance(value, SpectrumFit):
        return value.to_dict()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return dict(vars(value)) if is_dataclass(value) else value
