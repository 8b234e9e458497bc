"""`rmt.audit`: the estimates, ridge's bias in this table, and the verdict."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from rmt._common.checks import Floats, whole_number
from rmt.auditing.comparison import ComparedEffects
from rmt.auditing.conclusion import conclusion, refusal
from rmt.auditing.dependence import dependent_grouping, dependent_numbers, panel_indexes
from rmt.auditing.predictions import Predictions
from rmt.auditing.remarks import assumptions, fit_notes, weighting_note
from rmt.auditing.render import sentences
from rmt.auditing.report import Report, Signal
from rmt.auditing.tables.sample import Observations, prepare
from rmt.auditing.verdict import absorbed_by_controls, judged, too_few_clusters
from rmt.auditing.weighting import weighted_estimate
from rmt.errors import InputError, RmtError
from rmt.estimators.aipw.fit import AIPWFit
from rmt.estimators.results import Estimate, checked_level
from rmt.estimators.ridge.effects import METHODS, Effects, Parameters
from rmt.estimators.ridge.penalties import one_penalty

MAX_REPS = 100_000


def audit(
    data: Any,
    treatment: Any,
    outcome: Any = None,
    lam: float | None = None,
    *,
    alpha: float | None = None,
    covariates: Sequence[Any] | None = None,
    exclude: Sequence[Any] = (),
    categorical: Sequence[Any] = (),
    cluster: Any = None,
    weights: Any = None,
    controls: Any = None,
    treated: Any = None,
    missing: Any = None,
    level: float = 0.95,
    reps: int = 0,
    seed: int = 0,
) -> Report:
    """What should be reported for this effect, and how biased is ridge in these data?

    Parameters
    ----------
    data : matrix, data frame or file
        Its columns go by name, or by index in a matrix.
    treatment, outcome : column or vector
        Without an outcome, only the design is audited.
    lam, alpha : float, optional
        Your ridge penalty on standardised columns, or scikit-learn's, which is N × `lam`.
        Restricted likelihood chooses it otherwise. The recommended estimate does not use it.
    covariates, exclude, categorical : lists of columns
        Those to adjust for (all others by default), to leave out, and to read as labels.
    cluster : column or vector, optional
        Rows with one label may be dependent. Without it, the audit clusters on a column of
        labels or whole numbers within which it finds dependence.
    weights : column or vector, optional
        Sampling weights.
    controls : columns or vectors, optional
        Never penalised. Categorical ones are absorbed as fixed effects.
    treated : optional
        The treatment's level that counts as 1.
    missing : code, list or dict by column, optional
        Values that stand for missing ones. An empty list says that there are none.
    level : float
        Of the estimates' and the biases' intervals.
    reps, seed : int
        `reps` adds a simulation. `seed` drives it, and deals the folds of cross-fit AIPW.

    Returns
    -------
    Report
        A degenerate fit or a suspect table gives the verdict "none", and no exception.

    Examples
    --------
    >>> import rmt
    >>> from rmt.simulation import draw_data
    >>> data = draw_data(rmt.MarchenkoPastur(0.5), n=400, eta=0.5, gamma=1)
    >>> report = rmt.audit(data.X, data.treatment, data.outcome)
    >>> report.verdict, report.recommended.low < 1 < report.recommended.high
    ('report', True)
    """
    reps, seed = whole_number("reps", reps, most=MAX_REPS), whole_number("seed", seed)
    level = checked_level(level)
    sample = prepare(
        data,
        treatment,
        outcome,
        covariates=covariates,
        exclude=exclude,
        categorical=categorical,
        cluster=cluster,
        weights=weights,
        controls=controls,
        treated=treated,
        missing=missing,
    )
    lam = one_penalty(len(sample.X), lam, alpha)
    if reason := " ".join(sample.suspicions) or too_few_clusters(sample, is_automatic=False):
        return _refused(sample, level, reason)
    try:
        effects = _effects(sample, lam, level)
    except InputError:
        if reason := absorbed_by_controls(sample):
            return _refused(sample, level, reason)
        raise
    try:
        sample = _clustered(sample, effects)
        if reason := too_few_clusters(sample, is_automatic=True):
            return _refused(sample, level, reason)
        effects.direct()
    except InputError as error:
        return _refused(sample, level, f"The fit is degenerate: {error}.")
    return _reported(sample, effects, reps, seed)


def _effects(sample: Observations, lam: float | None, level: float) -> ComparedEffects:
    outcome = sample.outcome
    if outcome is None:
        # A design's faults show with any outcome, so noise stands in for one. The stream is its
        # own, as a user's simulated covariate may be the first draws of any plain seed.
        outcome = np.random.default_rng(0).spawn(101)[-1].standard_normal(len(sample.X))
    effects = ComparedEffects(
        sample.X,
        sample.treatment,
        outcome,
        lam,
        cluster=sample.cluster,
        weights=sample.weights,
        controls=sample.controls,
        fixed_effects=sample.fixed_effects or None,
        level=level,
        covariate_names=sample.covariate_names,
        control_names=sample.control_names,
        treatment_name=sample.treatment_name,
        outcome_name=sample.outcome_name or "the outcome",
    )
    effects.panel_indexes = panel_indexes(sample)
    return effects


def _clustered(sample: Observations, effects: ComparedEffects) -> Observations:
    """Cluster the sample and its fits on a column within which the scores are dependent."""
    if sample.cluster is not None or sample.outcome is None:
        return sample
    scores = effects.direct().scores
    name = dependent_grouping(scores, sample.treatment, sample.groupings, effects.panel_indexes)
    codes = None if name is None else sample.groupings[name]
    if found := dependent_numbers(scores, sample.treatment, sample.whole_numbers, codes):
        name, codes = found
    if codes is None:
        return sample
    effects.cluster_on(codes)
    note = (
        f"Rows with the same {name} are dependent, as in a panel, so the interval is clustered by "
        f"{name}. Name a cluster column to choose another."
    )
    return replace(sample, cluster=codes, cluster_name=name, notes=[*sample.notes, note])


@cache
def _version() -> str:
    from importlib.metadata import version  # slow to import

    return version("rmtcalc")


def _described(sample: Observations, level: float) -> Report:
    """The part of a report that needs no fit."""
    return Report(
        treatment=sample.treatment_name,
        outcome=sample.outcome_name,
        contrast=sample.contrast,
        level=level,
        rows=len(sample.X),
        covariates=len(sample.covariate_names),
        covariate_names=list(sample.covariate_names),
        control_names=list(sample.control_names),
        fixed_effects={name: int(codes.max()) + 1 for name, codes in sample.fixed_effects.items()},
        cluster=sample.cluster_name,
        clusters=None if sample.cluster is None else int(sample.cluster.max()) + 1,
        weights=sample.weights_name,
        labels=sample.labels,
        source=sample.source,
        version=_version(),
        dropped_rows=sample.dropped_rows,
        dropped_columns=sample.dropped_columns,
        notes=sample.notes,
        assumptions=[],
    )


def _refused(sample: Observations, level: float, reason: str) -> Report:
    report = replace(_described(sample, level), verdict="none", reason=reason)
    return replace(report, conclusion=refusal(report))


def _reported(sample: Observations, effects: ComparedEffects, reps: int, seed: int) -> Report:
    fit, names, has_outcome = effects.direct(), sample.covariate_names, sample.outcome is not None
    dropped = dict.fromkeys(effects.constant, "constant")
    dropped |= {j: f"a copy of {names[first]}" for j, first in effects.duplicates.items()}
    dropped |= dict.fromkeys(effects.absorbed, "determined by the controls")
    kept = [name for j, name in enumerate(names) if j not in dropped] if dropped else list(names)
    estimates, absent = _estimates(effects) if has_outcome else ({}, {})
    weighted = None
    if sample.is_binary and sample.outcome is not None:
        try:
            weighted = _weighted(sample, sample.outcome, effects, [*dropped], seed)
            estimates["aipw"] = replace(_bare(weighted), lam=None)
        except RmtError as error:
            absent["aipw"] = str(error)
    if effects.lam is not None and "naive" in estimates:
        estimates["penalised"] = effects.penalised()
    report = replace(
        _described(sample, effects.level),
        **judged(effects, has_outcome)._asdict(),
        method=fit.method.replace("direct", "the direct")
        + " with nonlinear terms" * bool(fit.nonlinear_terms and has_outcome),
        nonlinear_terms=list(fit.nonlinear_terms) if has_outcome else [],
        rows=len(effects.rows),
        covariates=effects.columns,
        covariate_names=kept,
        rank=fit.rank,
        estimates=estimates,
        recommended=estimates.get("direct"),
        dropped_rows=sample.dropped_rows + len(sample.X) - len(effects.rows),
        dropped_columns=sample.dropped_columns | {names[j]: why for j, why in dropped.items()},
    )
    if fit.rank:
        report = _with_ridge(report, effects, reps, seed)
    notes = sample.notes + fit_notes(fit, sample, has_outcome)
    if weighted and effects.selected_terms:
        notes.append(weighting_note(effects.selected_terms.names))
    return replace(
        report,
        conclusion=conclusion(report, effects),
        notes=notes + sentences.notes(report, absent, sample.is_binary, weighted),
        assumptions=assumptions(report, fit),
    )


def _weighted(
    sample: Observations, outcome: Floats, effects: ComparedEffects, dropped: list[int], seed: int
) -> AIPWFit:
    if effects.has_dropped_repeats:
        raise InputError("repeated rows would fall on both sides of its folds")
    terms = effects.selected_terms
    columns = None if terms is None else terms.columns
    return weighted_estimate(
        sample, outcome, dropped, seed, effects.level, columns, effects.scaling
    )


def _estimates(effects: Effects) -> tuple[dict[str, Estimate], dict[str, str]]:
    """Those that exist, and why each of the others does not."""
    found, absent = {}, {}
    for method in METHODS:
        try:
            found[method] = _bare(getattr(effects, method)())
        except InputError as error:
            absent[method] = str(error)
    return found, absent


def _bare(fit: Estimate) -> Estimate:
    """Without the arrays that a fit carries."""
    return Estimate(fit.estimate, fit.se, fit.low, fit.high, lam=fit.lam, p_value=fit.p_value)


def _with_ridge(report: Report, effects: ComparedEffects, reps: int, seed: int) -> Report:
    """Add the fitted ridge model, and the biases at the penalty given or chosen."""
    has_outcome, data, naive = (
        report.outcome is not None,
        effects.data,
        report.estimates.get("naive"),
    )
    model = effects.parameters if has_outcome else effects.design_parameters
    lam = effects.lam
    if lam is None:
        lam = model.eta if naive is None or naive.lam is None else naive.lam
    signal = _signal(effects, model, has_outcome)
    reach = max(abs(signal.omega_low or 0), abs(signal.omega_high or 0)) or 2
    biases = {
        name: effects.bias(found, penalises_treatment=name == "penalised")
        for name, found in report.estimates.items()
        if name in ("naive", "penalised")
    }
    if reps:
        from rmt.simulation.models.planted import planted_performance

        simulation = planted_performance(
            data, model, effects.lam, reps, seed, columns=effects.columns, level=effects.level
        )
        report = replace(report, simulation=simulation)
    return replace(
        report,
        lam=lam,
        alpha=report.rows * lam,
        signal=signal,
        bias_per_omega=effects.naive_bias_per_omega(lam),
        naive_bias=biases["naive"].estimate if naive else None,
        naive_bias_in_se=biases["naive"].estimate / naive.se if naive and naive.se else None,
        biases=biases,
        _predictions=Predictions(
            data.positive, data.dimension, effects.penalised_columns(), model, lam, reach, seed
        ),
    )


def _signal(effects: Effects, model: Parameters, has_outcome: bool) -> Signal:
    treatment = effects.treatment_model
    low, median, high = treatment.share(treatment.eta_quantiles()).tolist()
    signal = Signal(model.eta, model.treatment_noise, median, low, high)
    if not has_outcome:
        return signal
    low, median, high = effects.quantiles[1].tolist()
    data, x = effects.data, effects.data.eigenvalues
    left = data.outcome - data.treatment * (effects.quantiles[0, 1] + median * x / (x + model.eta))
    return replace(
        signal,
        eta_outcome=model.eta_outcome,
        outcome_noise=model.outcome_noise,
        outcome_share=max(1 - model.outcome_noise * data.dimension / float(left @ left), 0.0),
        omega=median,
        omega_low=low,
        omega_high=high,
    )
