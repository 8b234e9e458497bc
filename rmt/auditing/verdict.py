"""Whether to report the recommended interval: "report", "conditional" or "none", and why."""

from typing import NamedTuple

import numpy as np

from rmt._common.checks import Floats
from rmt.auditing.comparison import ComparedEffects
from rmt.auditing.dependence import MIN_CLUSTERS
from rmt.auditing.tables.columns import listed
from rmt.auditing.tables.sample import Observations
from rmt.estimators.direct.controls import ABSORBED, Controls


class Verdict(NamedTuple):
    verdict: str
    reason: str
    overturning_share: float | None = None


def judged(effects: ComparedEffects, has_outcome: bool) -> Verdict:
    """Of a fit that exists. Without an outcome, it is the verdict that the design allows."""
    found = effects.direct()
    if not found.is_exposed:
        subject = "The interval" if has_outcome else "An interval from this design"
        return Verdict("report", f"{subject} can be trusted, given no unmeasured confounding.")
    reason = (
        f"With {found.rank:,} independent covariates for {len(effects.rows):,} rows, which are not "
        "factors plus white noise, confounding along their low-variance directions would look "
        "like noise, and the data cannot rule it out."
    )
    if not has_outcome:
        return Verdict("conditional", reason)
    share = effects.confounding_share(min(abs(found.low), abs(found.high)))
    change = "move the interval off" if found.low <= 0 <= found.high else "bring the interval to"
    reason += (
        f" To {change} zero, it would have to explain {share:.0%} of the variance of both the "
        "treatment and the rest of the outcome, in the half of the directions with least variance."
    )
    return Verdict("conditional", reason, share)


def too_few_clusters(sample: Observations, is_automatic: bool) -> str | None:
    if sample.cluster is None or (count := sample.cluster.max() + 1) >= MIN_CLUSTERS:
        return None
    name = sample.cluster_name
    lead = f"The rows are dependent within {name}, which" if is_automatic else f"The column {name}"
    return f"{lead} makes only {count} clusters, and an interval needs at least {MIN_CLUSTERS}."


@np.errstate(all="ignore")
def absorbed_by_controls(sample: Observations) -> str | None:
    """Names the controls that determine the treatment or the outcome, if any do."""
    columns = np.empty((len(sample.X), 0)) if sample.controls is None else sample.controls
    effects = sample.fixed_effects
    # Each alone, and then all together.
    candidates: list[tuple[str, Floats | None, list[np.ndarray]]]
    candidates = [(name, None, [codes]) for name, codes in effects.items()]
    candidates += [(name, columns[:, [j]], []) for j, name in enumerate(sample.control_names)]
    if len(candidates) > 1:
        names = listed([*effects, *sample.control_names])
        candidates.append((names, sample.controls, list(effects.values())))
    roles = {sample.treatment_name: sample.treatment, sample.outcome_name: sample.outcome}
    for names, slopes, codes in candidates:
        controls = Controls(len(sample.X), None, slopes, codes)
        for role, values in roles.items():
            if values is None:
                continue
            left = np.linalg.norm(controls.residual(values - values.mean()))
            if left <= ABSORBED * values.std() * len(values) ** 0.5 < np.inf:
                return f"Controlling for {names} leaves no variation in {role}."
    return None
