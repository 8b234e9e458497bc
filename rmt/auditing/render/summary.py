"""What a reader needs first: the verdict, the estimates, ridge's bias and what was adjusted for."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from rmt._common.output import Table
from rmt.auditing.render.sentences import LABELS, number
from rmt.auditing.render.spelling import counted, listed, p_value, percent, to_precision

if TYPE_CHECKING:
    from rmt.auditing.report import Report
    from rmt.estimators.results import Estimate

_MAX_NAMES = 100
_MAX_DROPPED = 10


@dataclass(frozen=True)
class Section:
    """Paragraphs, then a table of text, then a list. `topic` says which plots belong here."""

    title: str
    paragraphs: list[str] = field(default_factory=list)
    table: Table = ()
    items: list[str] = field(default_factory=list)
    topic: str = ""


def headline(report: Report) -> str:
    return f"Verdict: {report.verdict}"


def title(report: Report) -> str:
    if report.outcome is None:
        return f"Design audit of {report.treatment}"
    return f"Effect of {report.treatment} on {report.outcome}"


def summary(report: Report) -> list[Section]:
    found = [Section(headline(report), [report.conclusion], topic="verdict")]
    if report.recommended:
        found += [_estimates(report), *([_biases(report)] if report.biases else [])]
    facts = [f"{name}: {text}" for name, text in specification(report, _MAX_NAMES).items()]
    return [*found, Section("What was used", items=facts, topic="specification")]


def caveats(report: Report) -> list[Section]:
    notes = Section("Notes", items=_dropped_columns(report) + report.notes)
    return [
        part for part in (notes, Section("Assumptions", items=report.assumptions)) if part.items
    ]


def shown_estimates(report: Report) -> dict[str, Estimate]:
    """The recommended one first."""
    return {"direct": report.recommended} | report.estimates if report.recommended else {}


def label(report: Report, name: str) -> str:
    if name != "direct":
        return LABELS[name]
    return "recommended" if report.verdict == "report" else "conditional"


def estimate_table(report: Report) -> Table:
    shown = _in_outcome_units(report)
    return [
        {
            "estimator": label(report, name),
            "estimate": shown(found.estimate),
            "std. error": shown(found.se),
            f"{percent(report.level)} interval": f"{shown(found.low)} to {shown(found.high)}",
            "p-value": p_value(found.p_value),
        }
        for name, found in shown_estimates(report).items()
    ]


def described(report: Report, name: str) -> str:
    return f"{name} ({report.labels[name]})" if report.labels.get(name) else name


def specification(report: Report, most: int) -> dict[str, str]:
    """What a reader needs to repeat the audit. A list stops after `most` names."""

    def columns(names: list[str]) -> str:
        return listed([described(report, name) for name in names[:most]] + names[most:], most)

    dropped = f", after dropping {report.dropped_rows:,}" if report.dropped_rows else ""
    effects = [f"{name} ({counted(n, 'level')})" for name, n in report.fixed_effects.items()]
    clusters = f" ({counted(report.clusters, 'cluster')})" if report.clusters else ""
    facts = {
        "Outcome": report.outcome and described(report, report.outcome),
        "Treatment": described(report, report.treatment),
        "Contrast": report.contrast,
        "Rows": f"{report.rows:,}{dropped}",
        f"Covariates ({report.covariates:,})": columns(report.covariate_names),
        "Controls, never penalised": columns(report.control_names),
        "Fixed effects": listed(effects, most),
        "Clustered by": report.cluster and report.cluster + clusters,
        "Weights": report.weights,
        "File": report.source,
        "Version": f"rmtcalc {report.version}",
    }
    return {name: text for name, text in facts.items() if text}


def _in_outcome_units(report: Report) -> Callable[[float], str]:
    errors = [found.se for found in report.estimates.values() if found.se > 0]
    return to_precision(min(errors, default=0))


def _estimates(report: Report) -> Section:
    text = f"For {report.contrast}. The first row is the verdict's; the rest are for comparison."
    return Section(title(report), [text], estimate_table(report), topic="estimates")


def _biases(report: Report) -> Section:
    shown = _in_outcome_units(report)
    table = [
        {
            "estimator": LABELS[name],
            "bias": shown(bias.estimate),
            f"{percent(report.level)} interval": f"{shown(bias.low)} to {shown(bias.high)}",
        }
        for name, bias in report.biases.items()
    ]
    text = (
        f"At λ = {number(report.lam or 0)} (scikit-learn's alpha = {number(report.alpha or 0)}). "
        "Naive ridge penalises the covariates alone"
    )
    if "penalised" in report.biases:
        text += f", and {LABELS['penalised']} the standardised treatment too"
    if report.lam == float("inf"):
        text += ". At this penalty it leaves the covariates out"
    if report.verdict == "conditional":
        text += ". Confounding that the data cannot see would add to this bias"
    return Section("Ridge's bias in this table", [f"{text}."], table)


def _dropped_columns(report: Report) -> list[str]:
    dropped = [f"{name} ({reason})" for name, reason in report.dropped_columns.items()]
    if not dropped:
        return []
    return [f"Dropped {counted(len(dropped), 'column')}: {listed(dropped, _MAX_DROPPED, '; ')}."]
