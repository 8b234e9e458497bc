"""An audit's findings in plain words."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from rmt.estimators.aipw.fit import AIPWFit
from rmt.estimators.ridge.effects import Effects
from rmt.estimators.ridge.prior import direct_quantiles

if TYPE_CHECKING:
    from rmt.auditing.report import Report

LABELS = {
    "ols": "least squares",
    "naive": "naive ridge",
    "zprior": "plug-in Z-prior",
    "direct": "direct prior",
    "aipw": "cross-fit AIPW",
}
ASSUMPTIONS = [
    "No unmeasured confounding: the covariates hold everything that moves both the treatment and "
    "the outcome. The data cannot check this.",
    "Linear models: the treatment and the outcome are linear in the covariates, with one effect "
    "for all rows and independent noise of constant variance.",
    "Dense effects: many covariates each matter a little, and after standardising none is "
    "expected to matter more than another.",
]
# A bias of this many standard errors takes a 95% interval's coverage down to 92%.
_HARMLESS_BIAS = 0.5
_DOMINANT_ROW = 0.1


def number(value: float) -> str:
    return f"{value:,.0f}" if 100 <= abs(value) < 1e7 else f"{value:z.3g}"


def conclusion(report: Report, effects: Effects) -> str:
    if (found := report.recommended) is None:
        return (
            f"The covariates explain about {report.signal.treatment_share:.0%} of the variance of "
            f"{report.treatment}, and naive ridge at λ = {report.lam:.3g} would be biased by "
            f"{report.bias_per_omega:.2g} times the strength of confounding, ω."
        )
    digits = 2 - math.floor(math.log10(found.high - found.low))
    estimate, low, high = (
        f"{round(value, digits):z,.{max(digits, 0)}f}"
        for value in (found.estimate, found.low, found.high)
    )
    text = (
        f"Report an effect of {report.treatment} on {report.outcome} of {estimate} "
        f"(95% interval {low} to {high}), from the direct prior."
    )
    if reason := _why_wide(report, effects):
        text += f" The data say little about this effect: {reason}."
    if (size := report.naive_bias_in_se) is not None:
        verdict = (
            "too little to matter" if abs(size) < _HARMLESS_BIAS else "so its interval misleads"
        )
        low_omega, high_omega = report.signal.omega_low or 0, report.signal.omega_high or 0
        if reason or (abs(size) >= _HARMLESS_BIAS and low_omega < 0 < high_omega):
            verdict = "though that prediction is uncertain, even in its sign"
        bias = number(float(f"{report.naive_bias:.2g}") if abs(size) > 1e-3 else 0)
        text += (
            f" Naive ridge has a predicted bias of {bias} "
            f"({abs(size):.1f} standard errors), {verdict}."
        )
    return text


def _why_wide(report: Report, effects: Effects) -> str:
    """Empty unless the interval is several times what the sample size alone would give."""
    data, signal = effects.data, report.signal
    slope = data.treatment @ data.outcome / (data.treatment @ data.treatment)
    scatter = np.linalg.norm(data.outcome - slope * data.treatment) / np.linalg.norm(data.treatment)
    if effects.direct().se < 4 * scatter / math.sqrt(report.rows):
        return ""
    if signal.treatment_share_low > 0.8:
        return (
            f"the covariates explain {signal.treatment_share:.1%} of the variance of "
            f"{report.treatment}, which leaves little to compare"
        )
    known = replace(effects.treatment_model, eta=np.array([signal.eta]), weights=np.ones(1))
    if np.ptp(effects.quantiles[0]) > 1.5 * np.ptp(direct_quantiles(data, known)[0]):
        return (
            f"with {report.covariates:,} covariates for {report.rows:,} rows, they cannot tell how "
            f"much of {report.treatment} the covariates explain ({signal.treatment_share_low:.0%} "
            f"to {signal.treatment_share_high:.0%})"
        )
    return f"{report.treatment} is hard to tell from its prediction by the covariates"


def notes(
    report: Report, absent: dict[str, str], is_binary: bool, weighted: AIPWFit | None
) -> list[str]:
    found = [
        "Each covariate is centred and scaled to unit variance, so the penalty is λ on those "
        "columns, or scikit-learn's alpha = Nλ after StandardScaler. The treatment and the outcome "
        "keep their units. The intercept is not penalised, and takes one of the N rows' dimensions."
    ]
    if (lost := min(report.covariates, report.rows - 1) - report.rank) > 0:
        found.append(
            f"The covariates have rank {report.rank:,}: exact linear relations among them, such as "
            f"indicators that sum to one, cost {lost:,}. All of these columns stay in the fits."
        )
    if is_binary:
        found.append(
            f"{report.treatment} is binary. The linear estimates are the average treatment "
            "effect if the effect is the same for all rows. If not, they weight each row by "
            "the variance of its treatment given the covariates, which is largest where either arm "
            "is likely."
        )
    if weighted:
        found.append(_weighting(weighted))
    return found + [f"No {LABELS[name]} estimate: {why}." for name, why in absent.items()]


def _weighting(fit: AIPWFit) -> str:
    se, robust, classical = map(number, (fit.constant.se, fit.robust.se, fit.classical.se))
    text = (
        "Cross-fit AIPW estimates the average effect over all rows, even if the effect varies. Its "
        f"propensities are ridge logistic fits, with the penalty {number(fit.lam)} on the summed "
        "loss chosen by approximate leave-one-out. Its standard error allows for many covariates: "
        f"it is {se} for constant noise in each arm, or {robust} from each row's own residual if "
        f"that is significantly more. The classical one is {classical}. "
    )
    if fit.se not in (fit.constant.se, fit.robust.se):
        text += f"Allowing for the clusters raises it to {number(fit.se)}. "
    squares = fit.split_weights.mean(axis=0) ** 2
    if (share := squares.max() / squares.sum()) > _DOMINANT_ROW:
        text += f"One row has {share:.0%} of the squared weights, so this estimate is unstable. "
    if not fit.clipped:
        return text + "No propensity was clipped."
    return text + (
        f"It clipped {fit.clipped:,} of {fit.propensities.size:,} propensities (two a row) to "
        f"at least {fit.clip:.2g} from 0 and 1: such rows have few like them in the other arm."
    )
