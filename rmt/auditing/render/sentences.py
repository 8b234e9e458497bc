"""An audit's findings in plain words."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rmt.estimators.aipw.fit import AIPWFit

if TYPE_CHECKING:
    from rmt.auditing.report import Report

LABELS = {
    "ols": "least squares",
    "naive": "naive ridge",
    "zprior": "plug-in Z-prior",
    "direct": "direct prior",
    "aipw": "cross-fit AIPW",
    "penalised": "fully penalised ridge",
}
_DOMINANT_ROW = 0.1


def number(value: float) -> str:
    return f"{value:,.0f}" if 100 <= abs(value) < 1e7 else f"{value:z.3g}"


def treatment_variance(report: Report) -> str:
    has_controls = bool(report.control_names or report.fixed_effects)
    return f"the variance of {report.treatment}" + " that the controls leave" * has_controls


def notes(
    report: Report, absent: dict[str, str], is_binary: bool, weighted: AIPWFit | None
) -> list[str]:
    found = [
        "Each covariate is centred and scaled to unit variance, so the penalty is λ on those "
        "columns, or scikit-learn's alpha = Nλ after StandardScaler. The treatment and the outcome "
        "keep their units. The intercept is not penalised, and takes one of the N rows' dimensions."
    ] * bool(report.rank)
    if (lost := min(report.covariates, report.rows - 1) - (report.rank or 0)) > 0:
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
