"""The report's opening paragraph: the verdict, the effect, and what ridge would have cost."""

import math
from dataclasses import replace

import numpy as np

from rmt.auditing.render.sentences import number, treatment_variance
from rmt.auditing.render.spelling import percent
from rmt.auditing.render.summary import described
from rmt.auditing.report import Report, Signal
from rmt.estimators.results import Estimate
from rmt.estimators.ridge.effects import Effects
from rmt.estimators.ridge.prior import direct_quantiles

# A bias of this many standard errors takes a 95% interval's coverage down to 92%.
_HARMLESS_BIAS = 0.5
_RIDGES = {"naive": "Naive ridge", "penalised": "Ridge that penalises the treatment too"}


def refusal(report: Report) -> str:
    return f"No estimate is recommended for {report.contrast}. {report.reason}"


def conclusion(report: Report, effects: Effects) -> str:
    signal = report.signal
    if (found := report.recommended) is None:
        if signal is None:
            return report.reason
        return (
            f"{report.reason} The covariates explain about {_explained(signal, effects):.0%} of "
            f"{treatment_variance(report)}. For {report.contrast}, naive ridge at "
            f"λ = {report.lam:.3g} would be biased by {report.bias_per_omega:.2g} times the "
            "strength of confounding, ω."
        )
    estimate, low, high = _rounded(found.estimate, found.low, found.high, digits=3)
    effect = (
        f"an effect on {described(report, report.outcome or '')} of {estimate} "
        f"({percent(report.level)} interval {low} to {high}) "
        f"for {report.contrast}, from {report.method}"
    )
    if report.cluster:
        effect += f", clustered by {report.cluster}"
    lead = "Report" if report.verdict == "report" else "On one condition, the data give"
    parts = [f"{lead} {effect}.", report.reason]
    if signal and (cause := _why_wide(report, found, signal, effects)):
        parts.append(f"The data say little about this effect: {cause}.")
    return " ".join(
        parts + [_bias(report, name, bool(report.nonlinear_terms)) for name in report.biases]
    )


def _explained(signal: Signal, effects: Effects) -> float:
    """In this table. The model's share is a mean over slopes, far from it with few covariates."""
    a = effects.data.treatment
    return max(1 - signal.treatment_noise * effects.data.dimension / float(a @ a), 0)


def _rounded(estimate: float, low: float, high: float, digits: int) -> list[str]:
    """To the decimal place that gives the interval's width this many digits."""
    places = digits - 1 - math.floor(math.log10(high - low))
    return [f"{round(value, places):z,.{max(places, 0)}f}" for value in (estimate, low, high)]


def _bias(report: Report, name: str, is_curved: bool) -> str:
    bias, se = report.biases[name], report.estimates[name].se
    if bias.low == bias.high:
        return f"{_RIDGES[name]} is least squares at λ = {number(report.lam or 0)}."
    estimate, low, high = _rounded(bias.estimate, bias.low, bias.high, digits=2)
    text = f"{_RIDGES[name]} has a bias of {estimate} ({low} to {high})"
    if is_curved:
        text += " against the linear fit"
    is_harmless = max(-bias.low, bias.high) < _HARMLESS_BIAS * se
    if report.verdict == "conditional":
        return f"{text}, to which such confounding would add."
    if is_harmless:
        return f"{text}, too little to matter."
    if bias.low <= 0 <= bias.high:
        return f"{text}, which may or may not matter."
    if abs(bias.estimate) < _HARMLESS_BIAS * se:
        return f"{text}, or {abs(bias.estimate) / se:.1f} of its standard errors."
    return f"{text}, so its interval misleads."


def _why_wide(report: Report, found: Estimate, signal: Signal, effects: Effects) -> str:
    """Empty unless the covariates make the interval several times what N alone would give."""
    data = effects.data
    slope = data.treatment @ data.outcome / (data.treatment @ data.treatment)
    scatter = np.linalg.norm(data.outcome - slope * data.treatment) / np.linalg.norm(data.treatment)
    if found.se < 4 * scatter / math.sqrt(report.clusters or report.rows):
        return ""
    if signal.treatment_share_low > 0.8:
        return (
            f"the covariates explain {_explained(signal, effects):.1%} of "
            f"{treatment_variance(report)}, which leaves little to compare"
        )
    known = replace(effects.treatment_model, eta=np.array([signal.eta]), weights=np.ones(1))
    if np.ptp(effects.quantiles[0]) > 1.5 * np.ptp(direct_quantiles(data, known)[0]):
        return (
            f"with {report.covariates:,} covariates for {report.rows:,} rows, they cannot tell how "
            f"much of {report.treatment} the covariates explain ({signal.treatment_share_low:.0%} "
            f"to {signal.treatment_share_high:.0%})"
        )
    return f"{report.treatment} is hard to tell from its prediction by the covariates"
