"""A report's content in reading order, for the terminal and the page alike."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from rmt._common.output import Table
from rmt.auditing.render.sentences import LABELS, number

if TYPE_CHECKING:
    from rmt.auditing.report import Report

_MAX_ROWS = 5
_MAX_NAMES = 10


@dataclass(frozen=True)
class Section:
    """Paragraphs, then a table of text, then a list. `topic` says which plots belong here."""

    title: str
    paragraphs: list[str] = field(default_factory=list)
    table: Table = ()
    items: list[str] = field(default_factory=list)
    topic: str = ""


def title(report: Report) -> str:
    if report.outcome is None:
        return f"Design audit of {report.treatment}"
    return f"Audit of the effect of {report.treatment} on {report.outcome}"


def shape(report: Report) -> str:
    return (
        f"{_counted(report.rows, 'row')}, {_counted(report.covariates, 'covariate')}, "
        f"P/N = {report.covariates / report.rows:.3g}"
    )


def sections(report: Report) -> list[Section]:
    found = [
        Section("Conclusion", [report.conclusion], topic="conclusion"),
        *([_estimates(report)] if report.estimates else []),
        _signal(report),
        _by_penalty(report),
        _by_omega(report),
        _spectrum(report),
        *([_simulation(report)] if report.simulation else []),
        Section("Notes", items=_dropped_columns(report) + report.notes),
        Section("Assumptions", items=report.assumptions),
    ]
    return [section for section in found if section.paragraphs or section.items]


def printable(text: str) -> str:
    """With control characters and undecodable bytes spelled out: a column's name may hold any."""
    return re.sub("[\x00-\x1f\x7f-\x9f\ud800-\udfff]", lambda c: ascii(c[0])[1:-1], text)


def _estimates(report: Report) -> Section:
    found = report.estimates
    errors = [estimate.se for estimate in found.values() if estimate.se > 0]
    shown = _to_precision(min(errors, default=0))
    table = [
        {
            "estimator": LABELS[name] + ("*" if name == "direct" else ""),
            "estimate": shown(estimate.estimate),
            "std. error": shown(estimate.se),
            "95% interval": f"{shown(estimate.low)} to {shown(estimate.high)}",
            "λ": "" if estimate.lam is None else number(estimate.lam),
        }
        for name, estimate in found.items()
    ]
    text = (
        f"The change in {report.outcome} for one more unit of {report.treatment}. The direct prior "
        "(*) is recommended: it allows for confounding, and for not knowing how well the "
        "covariates predict the treatment."
    )
    return Section("Estimates", [text], table, topic="estimates")


def _signal(report: Report) -> Section:
    signal = report.signal
    strength = (
        f"In the fitted model, the covariates explain {signal.treatment_share:.1%} of the "
        f"variance of {report.treatment} (95% interval {signal.treatment_share_low:.1%} to "
        f"{signal.treatment_share_high:.1%}; η = {number(signal.eta)})."
    )
    if signal.outcome_share is not None:
        strength += (
            f" Of what the treatment and its prediction leave of {report.outcome}, they explain "
            f"{signal.outcome_share:.1%}."
        )
    confounding = (
        "The strength of confounding, ω, is how far the covariates move the outcome directly for "
        "each unit that they move the treatment."
    )
    bias = (
        f"At λ = {number(report.lam)} (scikit-learn's alpha = {number(report.alpha)}), naive "
        f"ridge has a predicted bias of {number(report.bias_per_omega)} × ω"
    )
    if signal.omega is None or signal.omega_low is None or signal.omega_high is None:
        confounding += (
            " Without an outcome it is unknown, so the tables below take an outcome as noisy and "
            "as predictable as the treatment."
        )
    else:
        confounding += (
            f" It is estimated at {number(signal.omega)} (95% interval "
            f"{number(signal.omega_low)} to {number(signal.omega_high)})."
        )
    if report.naive_bias is not None:
        bias += f" = {number(report.naive_bias)}"
    if report.naive_bias_in_se is not None:
        bias += f", or {abs(report.naive_bias_in_se):.1f} standard errors"
    return Section("Signal and predicted bias", [strength, confounding, bias + "."])


def _by_penalty(report: Report) -> Section:
    omega = 1 if report.signal.omega is None else report.signal.omega
    text = (
        f"Predicted bias, and coverage of the 95% interval, at ω = {number(omega)}. Here the "
        "Z-prior uses the same λ for the treatment as for the outcome."
    )
    return _curves("Across penalties", text, report.by_penalty, "lam", "λ")


def _by_omega(report: Report) -> Section:
    text = f"The same at λ = {number(report.lam)}, for other values of ω."
    return _curves("Across strengths of confounding", text, report.by_omega, "omega", "ω")


def _curves(heading: str, text: str, curves: Table, key: str, symbol: str) -> Section:
    values = sorted({row[key] for row in curves})
    picks = np.linspace(0, len(values) - 1, min(len(values), _MAX_ROWS)).round().astype(int)
    # The middle of a symmetric grid is zero but for rounding.
    noise = 1e-12 * abs(values[0])
    rows = {values[i]: {symbol: number(values[i] * (abs(values[i]) > noise))} for i in picks}
    # Digits far below the sampling error say nothing.
    largest = max(abs(row["bias"]) for row in curves if row["estimator"] == "naive")
    shown = _to_precision(max(largest, min(row["sd"] for row in curves) / 10))
    for row in curves:
        if row[key] in rows:
            name = {"naive": "naive", "zprior": "Z-prior"}[row["estimator"]]
            rows[row[key]][f"{name} bias"] = shown(row["bias"])
            rows[row[key]][f"{name} coverage"] = f"{row['coverage']:.0%}"
    if any(row["simulated"] for row in curves):
        text += " Where few directions carry the fit, simulation replaces the formulas."
    return Section(heading, [text], list(rows.values()), topic=key)


def _spectrum(report: Report) -> Section:
    fit = report.spectrum
    factors = _counted(fit.factors, "factor") if fit.factors else "no factor"
    test = f"A sequential Tracy–Widom test at the {fit.level:.0%} level finds {factors}"
    if fit.bulk_fits:
        verdict = (
            f"{test}. The {'other ' if fit.factors else ''}eigenvalues agree with white noise of "
            f"variance {number(fit.noise)}, where each covariate has variance 1."
        )
    else:
        verdict = (
            f"The covariates do not look like a few factors plus white noise. {test} among "
            f"{_counted(fit.rank, 'eigenvalue')} and a noise variance of {number(fit.noise)}, "
            "but neither number should be trusted here."
        )
    sample = fit.empirical.eigenvalues[-fit.rank :]
    population = fit.population.points[fit.population.points > 0]
    spread = (
        f"The correlation matrix has positive eigenvalues from {number(sample[0])} to "
        f"{number(sample[-1])}. Without sampling noise, their estimated range is "
        f"{number(population[0])} to {number(population[-1])}. The effect estimates and the "
        "predicted bias use the observed eigenvalues, and depend on neither fit."
    )
    return Section("Spectrum of the covariates", [verdict, spread], topic="spectrum")


def _simulation(report: Report) -> Section:
    shown = _to_precision(min(row["rmse"] for row in report.simulation))
    table = [
        {
            "estimator": LABELS[row["estimator"]],
            "replicates": f"{row['reps']:,}",
            "bias": shown(row["bias"]),
            "RMSE": shown(row["rmse"]),
            "coverage": f"{row['coverage']:.1%}",
            "interval width": shown(row["width"]),
        }
        for row in report.simulation
    ]
    text = "Treatments and outcomes drawn from the fitted model, on these same covariates."
    return Section("Simulation", [text], table)


def _dropped_columns(report: Report) -> list[str]:
    dropped = [f"{name} ({reason})" for name, reason in report.dropped_columns.items()]
    if not dropped:
        return []
    more = len(dropped) - _MAX_NAMES
    rest = f"; and {more:,} more, which the JSON report lists" if more > 0 else ""
    return [f"Dropped {_counted(len(dropped), 'column')}: {'; '.join(dropped[:_MAX_NAMES])}{rest}."]


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _to_precision(size: float) -> Callable[[float], str]:
    """One number of decimals for a whole table: those that give `size` three digits."""
    if not 1e-6 < size < 1e9:
        return lambda value: f"{value:z.6g}"
    decimals = max(2 - math.floor(math.log10(size)), 0)
    return lambda value: f"{value:z,.{decimals}f}"
