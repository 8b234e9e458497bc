"""The report as one flat table, for a data frame or a CSV file."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from rmt._common.output import Table

if TYPE_CHECKING:
    from rmt.auditing.report import Report

_NUMBERS = ("estimate", "se", "low", "high", "p_value", "lam")
_BIAS = {"bias": "estimate", "bias_low": "low", "bias_high": "high"}
_CONTEXT = (
    *("level", "contrast", "treatment", "outcome", "rows", "covariates", "cluster", "weights"),
    *("reason", "source", "version"),
)


def as_rows(report: Report) -> Table:
    """Where nothing was fitted, one row without numbers still gives the verdict and its reason."""
    curves = report.by_penalty if report.outcome is None else []
    rows = curves or [_row(report, name) for name in report.estimates or [""]]
    context = {name: getattr(report, name) for name in _CONTEXT}
    return [{"verdict": report.verdict, **row, **context} for row in rows]


def _row(report: Report, name: str) -> dict[str, Any]:
    found, bias = report.estimates.get(name), report.biases.get(name)
    return {
        "estimator": name,
        "recommended": name == "direct" and report.recommended is not None,
        **{column: getattr(found, column, None) for column in _NUMBERS},
        **{column: getattr(bias, part, None) for column, part in _BIAS.items()},
        "method": report.method if name == "direct" else None,
        "nonlinear_terms": "; ".join(report.nonlinear_terms) if name == "direct" else None,
    }
