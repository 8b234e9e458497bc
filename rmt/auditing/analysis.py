"""`rmt.audit`: the estimates, and the bias that the theory predicts for this table."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from rmt._common.checks import whole_number
from rmt._common.output import Table
from rmt.auditing.predictions import Predictions
from rmt.auditing.render import sentences
from rmt.auditing.report import Report, Signal
from rmt.auditing.tables.sample import prepare
from rmt.auditing.weighting import weighted_estimate
from rmt.errors import InputError, RmtError
from rmt.estimators.results import Estimate
from rmt.estimators.ridge.effects import METHODS, Effects, Parameters
from rmt.estimators.ridge.penalties import one_penalty
from rmt.estimators.ridge.rotation import rotate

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
    reps: int = 0,
    seed: int = 0,
) -> Report:
    """How biased is a ridge-adjusted effect in these data, and what should be reported?

    `data` is a matrix of covariates, with `treatment` and `outcome` as vectors; or a data frame or
    a file, with their names. The penalty applies to standardised covariates: give `lam`, or
    scikit-learn's `alpha`, or leave it to restricted likelihood. `reps` adds a simulation.
    `seed` drives it, and deals the folds of a binary treatment's cross-fit AIPW estimate.
    """
    reps, seed = whole_number("reps", reps, most=MAX_REPS), whole_number("seed", seed)
    sample = prepare(
        data, treatment, outcome, covariates=covariates, exclude=exclude, categorical=categorical
    )
    n, names = len(sample.X), sample.covariate_names
    lam = one_penalty(n, lam, alpha)
    rotated, constant, duplicates = rotate(sample.X, sample.treatment, sample.outcome)
    columns = len(names) - len(constant) - len(duplicates)
    effects, has_outcome = Effects(rotated, lam), sample.outcome is not None
    model = effects.parameters if has_outcome else effects.design_parameters
    estimates, absent = _estimates(effects) if has_outcome else ({}, {})
    weighted = None
    if sample.is_binary and sample.outcome is not None:
        try:
            weighted = weighted_estimate(sample, sample.outcome, [*constant, *duplicates], seed)
            estimates["aipw"] = Estimate.around(weighted.estimate, weighted.se)
        except RmtError as error:
            absent["aipw"] = str(error)
    naive = estimates.get("naive")
    if lam is None:
        lam = model.eta if naive is None or naive.lam is None else naive.lam

    signal = _signal(effects, model, has_outcome)
    reach = max(abs(signal.omega_low or 0), abs(signal.omega_high or 0)) or 2
    share = effects.naive_bias_per_omega(lam)
    dropped = {names[j]: "constant" for j in constant}
    dropped |= {names[j]: f"a copy of {names[first]}" for j, first in duplicates.items()}
    simulation: Table = []
    if reps:
        from rmt.simulation.models.planted import planted_performance

        simulation = planted_performance(rotated, model, effects.lam, reps, seed=seed)
    report = Report(
        conclusion="",
        treatment=sample.treatment_name,
        outcome=sample.outcome_name if has_outcome else None,
        rows=n,
        covariates=columns,
        rank=len(rotated.positive),
        lam=lam,
        alpha=n * lam,
        estimates=estimates,
        recommended=estimates.get("direct"),
        signal=signal,
        bias_per_omega=share,
        naive_bias=model.omega * share if has_outcome else None,
        naive_bias_in_se=model.omega * share / naive.se if naive and naive.se else None,
        _predictions=Predictions(rotated.positive, n - 1, columns, model, lam, reach, seed),
        simulation=simulation,
        dropped_rows=sample.dropped_rows,
        dropped_columns=sample.dropped_columns | dropped,
        notes=[],
        assumptions=sentences.ASSUMPTIONS.copy(),
    )
    notes = sample.notes + sentences.notes(report, absent, sample.is_binary, weighted)
    return replace(report, conclusion=sentences.conclusion(report, effects), notes=notes)


def _estimates(effects: Effects) -> tuple[dict[str, Estimate], dict[str, str]]:
    """Those that exist, and why each of the others does not."""
    found, absent = {}, {}
    for method in METHODS:
        try:
            found[method] = getattr(effects, method)()
        except InputError as error:
            absent[method] = str(error)
    return found, absent


def _signal(effects: Effects, model: Parameters, has_outcome: bool) -> Signal:
    treatment = effects.treatment_model
    low, median, high = treatment.share(treatment.eta_quantiles()).tolist()
    signal = Signal(model.eta, model.treatment_noise, median, low, high)
    if not has_outcome:
        return signal
    low, median, high = effects.quantiles[1].tolist()
    data, x = effects.data, effects.data.eigenvalues
    left = data.outcome - data.treatment * (
        effects.direct().estimate + median * x / (x + model.eta)
    )
    return replace(
        signal,
        eta_outcome=model.eta_outcome,
        outcome_noise=model.outcome_noise,
        outcome_share=max(1 - model.outcome_noise * data.dimension / float(left @ left), 0.0),
        omega=median,
        omega_low=low,
        omega_high=high,
    )
