"""The notes and assumptions that depend on how the recommended estimate was reached."""

from rmt.auditing.render.sentences import number
from rmt.auditing.render.spelling import counted, listed
from rmt.auditing.report import Report
from rmt.auditing.tables.sample import Observations
from rmt.estimators.direct.result import DirectFit

_MAX_NAMED = 10


def fit_notes(fit: DirectFit, sample: Observations, has_outcome: bool) -> list[str]:
    notes = []
    if fit.repeated_rows:
        rows = sample.row_numbers + 1
        pairs = [f"{rows[copy]} repeats {rows[first]}" for copy, first in fit.repeated_rows.items()]
        fate = "were left out" if fit.has_dropped_repeats else "stay in, and are too few to matter"
        notes.append(f"Repeated rows {fate}: data row {listed(pairs, _MAX_NAMED)}.")
    notes += [
        f"The control {name} is a number, so it has one slope and no fixed effects. Name it as "
        "categorical too, to absorb each of its levels."
        for name in sample.control_names
        if name in sample.groupings or name == sample.cluster_name
    ]
    if not has_outcome:
        return notes
    free = [sample.covariate_names[j] for j in fit.screened]
    free += [counted(fit.components, "leading principal component")] * bool(fit.components)
    if free:
        notes.append(f"The direct prior leaves unpenalised: {listed(free, _MAX_NAMED)}.")
    if fit.nonlinear_terms:
        notes.append(
            f"Nonlinear terms move the estimate by {number(fit.nonlinear_shift)}, which is more "
            f"than its standard error, so it adjusts for them: "
            f"{listed(fit.nonlinear_terms, _MAX_NAMED)}. The other regressions are linear."
        )
    elif fit.nonlinear_shift:
        notes.append(
            f"Nonlinear terms would move the estimate by {number(fit.nonlinear_shift)}, which is "
            "less than its standard error, so they are left out. A move of over a third of a "
            "standard error widens the recommended interval."
        )
    return notes


def weighting_note(terms: list[str]) -> str:
    return f"The models of cross-fit AIPW include nonlinear terms: {listed(terms, _MAX_NAMED)}."


def assumptions(report: Report, fit: DirectFit) -> list[str]:
    units = f"Different levels of {report.cluster}" if report.cluster else "The rows"
    found = [
        "No unmeasured confounding: the covariates hold everything that moves both the treatment "
        "and the outcome, and nothing that the treatment moves. The data cannot check this.",
        "The covariates act linearly, or through the squares, products and bends that were tried.",
        f"{units} are independent. Their noise may differ in variance.",
    ]
    if fit.method != "least squares":
        found.append(
            "Dense effects: beside the strong covariates and leading components, many covariates "
            "each matter a little, and none is expected to matter more than another."
        )
    return found
