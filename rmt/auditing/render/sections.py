"""A whole report in reading order: the summary, the caveats, then the theory's diagnostics."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from rmt._common.output import Table
from rmt.auditing.render.sentences import LABELS, number, treatment_variance
from rmt.auditing.render.spelling import counted, percent, to_precision
from rmt.auditing.render.summary import Section, caveats, summary

if TYPE_CHECKING:
    from rmt.auditing.report import Report, Signal

_MAX_ROWS = 5
# Fewer eigenvalues have no shape to fit, and at a lower P/N sampling hardly moves them.
_MIN_RANK = 20
_MIN_RATIO = 0.05


def sections(report: Report, *, in_full: bool = False) -> list[Section]:
    """`in_full` adds what says little without its plots, or rests on a model that is in doubt."""
    found = summary(report) + caveats(report)
    if report.signal is None or report.verdict == "none":
        return found
    in_full = in_full or report.outcome is None
    if in_full or report.verdict == "report":
        found += [_signal(report, report.signal), _by_penalty(report, report.signal)]
    if in_full:
        found.append(_by_omega(report))
    return found + _spectrum(report) + ([_simulation(report)] if report.simulation else [])


def _signal(report: Report, signal: Signal) -> Section:
    strength = (
        "The model has random slopes, and independent noise of equal variance. On average over "
        f"its slopes, the covariates explain {signal.treatment_share:.1%} of "
        f"{treatment_variance(report)} (95% interval {signal.treatment_share_low:.1%} to "
        f"{signal.treatment_share_high:.1%}; η = {number(signal.eta)})."
    )
    if signal.outcome_share is not None:
        strength += (
            f" In this table they explain {signal.outcome_share:.1%} of what the treatment and its "
            f"prediction leave of {report.outcome}."
        )
    confounding = (
        "The strength of confounding, ω, is how far the covariates move the outcome directly for "
        "each unit that they move the treatment."
    )
    if signal.omega is None:
        confounding += (
            " Without an outcome it is unknown, so the tables below take an outcome as noisy and "
            "as predictable as the treatment."
        )
    else:
        confounding += f" It is estimated at {number(signal.omega)}."
    if report.verdict == "conditional":
        confounding += " The model leaves out confounding along low-variance directions."
    return Section("The fitted ridge model", [strength, confounding])


def _by_penalty(report: Report, signal: Signal) -> Section:
    omega = 1 if signal.omega is None else signal.omega
    text = (
        f"Over data sets from that model at ω = {number(omega)}: the mean error, which can differ "
        "from this table's, and the coverage of a 95% interval. Here the Z-prior uses the same λ "
        "for the treatment as for the outcome."
    )
    return _curves("Across penalties", text, report.by_penalty, "lam", "λ")


def _by_omega(report: Report) -> Section:
    text = f"The same at λ = {number(report.lam or 0)}, for other values of ω."
    return _curves("Across strengths of confounding", text, report.by_omega, "omega", "ω")


def _curves(heading: str, text: str, curves: Table, key: str, symbol: str) -> Section:
    values = sorted({row[key] for row in curves})
    picks = np.linspace(0, len(values) - 1, min(len(values), _MAX_ROWS)).round().astype(int)
    # The middle of a symmetric grid is zero but for rounding.
    noise = 1e-12 * abs(values[0])
    rows = {values[i]: {symbol: number(values[i] * (abs(values[i]) > noise))} for i in picks}
    # Digits far below the sampling error say nothing.
    largest = max(abs(row["bias"]) for row in curves if row["estimator"] == "naive")
    shown = to_precision(max(largest, min(row["sd"] for row in curves) / 10))
    for row in curves:
        if row[key] in rows:
            name = {"naive": "naive", "zprior": "Z-prior"}[row["estimator"]]
            rows[row[key]][f"{name} bias"] = shown(row["bias"])
            rows[row[key]][f"{name} coverage"] = f"{row['coverage']:.0%}"
    if any(row["simulated"] for row in curves):
        text += " Where few directions carry the fit, simulation replaces the formulas."
    return Section(heading, [text], list(rows.values()), topic=key)


def _spectrum(report: Report) -> list[Section]:
    if (report.rank or 0) < _MIN_RANK or (fit := report.spectrum) is None:
        return []
    if fit.rank < _MIN_RATIO * report.rows and not fit.factors:
        return []
    shape = "The covariates do not look like a few factors plus white noise."
    if fit.factors:
        shape = (
            f"A clear gap sets {counted(fit.factors, 'factor')} apart. The other eigenvalues do "
            "not look like white noise."
        )
    if fit.bulk_fits:
        shape = (
            f"A sequential Tracy–Widom test at the {fit.level:.0%} level finds "
            f"{counted(fit.factors, 'factor') if fit.factors else 'no factor'}. With rows and "
            f"columns equalised, the {'other ' if fit.factors else ''}eigenvalues agree with white "
            f"noise of variance {number(fit.noise)}, where each covariate has variance 1."
        )
    sample = fit.empirical.eigenvalues[-fit.rank :]
    population = fit.population.points[fit.population.points > 0]
    spread = (
        f"The correlation matrix has positive eigenvalues from {number(sample[0])} to "
        f"{number(sample[-1])}. Without sampling noise, their estimated range is "
        f"{number(population[0])} to {number(population[-1])}."
    )
    return [Section("Spectrum of the covariates", [f"{shape} {spread}"], topic="spectrum")]


def _simulation(report: Report) -> Section:
    shown = to_precision(min(row["rmse"] for row in report.simulation))
    table = [
        {
            "estimator": LABELS[row["estimator"]],
            "replicates": f"{row['reps']:,}",
            "bias": shown(row["bias"]),
            "RMSE": shown(row["rmse"]),
            f"{percent(report.level)} coverage": f"{row['coverage']:.1%}",
            "interval width": shown(row["width"]),
        }
        for row in report.simulation
    ]
    text = "Treatments and outcomes drawn from the fitted model, on these same covariates."
    return Section("Simulation", [text], table)
