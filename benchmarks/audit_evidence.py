"""Writes verification/audit.md: how often the audit says "report" and misses, beside two peers.

It takes about two hours. Finished cells are kept in build/audit-evidence, so a run can be stopped
and resumed; empty that folder after a change to the method.
"""

import timing  # noqa: F401  # isort: skip

import json
import subprocess
import sys
import tempfile

import audit_designs
import double_selection
import numpy as np
from audit_designs import EFFECT, draw
from peers import HERE, peer_python
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.preprocessing import scale

import rmt
from rmt._common.output import as_markdown

CACHE = HERE.parent / "build" / "audit-evidence"
RATIOS = (0.05, 0.5, 0.9, 2)
# Data sets in a cell. One at N = 1000 goes on to the larger number if over 5% of the first miss.
REPS = {200: (400, 400), 1000: (100, 400)}
SELECTION_REPS, DOUBLE_ML_REPS = {200: 100, 1000: 40}, {200: 50, 1000: 10}


def cached(compute):
    def load_or_compute(design, n, p):
        path = CACHE / f"{compute.__name__}-{design.__name__}-{n}-{p}.json"
        if not path.exists():
            found = compute(design, n, p)
            CACHE.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(found))
            print(path.stem, file=sys.stderr)
        return np.array(json.loads(path.read_text()), dtype=float)

    return load_or_compute


def covers(fits):
    return (fits[:, 1] <= EFFECT) & (fits[:, 2] >= EFFECT)


def is_reported_miss(fits):
    return (fits[:, 3] == 1) & ~covers(fits)


def audited(study):
    report = rmt.audit(study.X, study.treatment, study.outcome, cluster=study.cluster)
    if (found := report.recommended) is None:
        return [np.nan, np.nan, np.nan, False]
    return [found.estimate, found.low, found.high, report.verdict == "report"]


@cached
def audits(design, n, p):
    first, most = REPS[n]
    fits = [audited(draw(design, n, p, replicate)) for replicate in range(first)]
    if is_reported_miss(np.array(fits)).mean() > 0.05:
        fits += [audited(draw(design, n, p, replicate)) for replicate in range(first, most)]
    return fits


@cached
def double_selections(design, n, p):
    return [double_selection.fit(*draw(design, n, p, k)[:3]) for k in range(SELECTION_REPS[n])]


@cached
def double_ml_fits(design, n, p):
    studies = [draw(design, n, p, replicate)[:3] for replicate in range(DOUBLE_ML_REPS[n])]
    with tempfile.NamedTemporaryFile(suffix=".npz") as file:
        np.savez(file.name, *map(np.array, zip(*studies, strict=True)))
        command = [peer_python("doubleml"), HERE / "double_ml.py", file.name]
        return json.loads(subprocess.check_output(command))


def on_real_covariates(name, X):
    """The prior's own model, on one fixed matrix."""
    X = scale(X[:, np.ptp(X, axis=0) > 0])

    def design(rng, n, p):
        return audit_designs.confounded(rng, X)

    design.__name__ = name
    return row(design, *X.shape, audits(design, 200, 0))


def percent(flags):
    return f"{100 * np.mean(flags):.1f}"


def width(fits):
    return f"{np.nanmedian(fits[:, 2] - fits[:, 1]):.2f}"


def row(design, n, p, fits):
    return {
        "design": design.__name__,
        "N": n,
        "P": p,
        "data sets": len(fits),
        "report, %": percent(fits[:, 3]),
        "report and miss, %": percent(is_reported_miss(fits)),
        "covers, %": percent(covers(fits)),
        "width": width(fits),
    }


def cell(design, n, ratio):
    p = round(ratio * n)
    found = row(design, n, p, audits(design, n, p))
    for name, peer in (("double selection", double_selections), ("DoubleML", double_ml_fits)):
        fits = peer(design, n, p)
        found[name] = f"{100 * covers(fits).mean():.0f}% ({width(fits)})"
    return found


def section(title, designs):
    legend = "".join(f"- `{design.__name__}`: {design.__doc__}\n" for design in designs)
    tables = [[cell(design, n, ratio) for design in designs for ratio in RATIOS] for n in REPS]
    misses = [float(found["report and miss, %"]) for table in tables for found in table]
    summary = (
        f"In {sum(miss <= 8 for miss in misses)} of {len(misses)} cells, at most 8% of the data "
        f'sets get "report" with an interval that misses. The mean is {np.mean(misses):.1f}% '
        f"and the largest {max(misses)}%."
    )
    return "\n".join([f"## {title}\n\n{summary}\n", legend, *map(as_markdown, tables)])


METHOD = f"""\
# The audit's recommended interval

Written by `benchmarks/audit_evidence.py`, from the designs of `benchmarks/audit_designs.py`. The
true effect is 1, the level is 95%, and `rmt.audit` runs with its defaults and any cluster labels.

"Covers" counts every data set, whatever its verdict, and the width is the median. A cell at
N = 1000 has 100 data sets, or 400 if more than 5 of those got "report" and missed. A share near
5% has a standard error of 2.2 points from 100, and 1.1 from 400.

The peers' columns give coverage and width on the first data sets of a cell. Double selection
(plug-in lasso, HC1) has {SELECTION_REPS[200]} at N = 200, and {SELECTION_REPS[1000]} at N = 1000.
DoubleML (partially linear, five folds, `RidgeCV`) has {DOUBLE_ML_REPS[200]} and
{DOUBLE_ML_REPS[1000]}. Neither is given the clusters. The first assumes sparse slopes, and the
second needs P/N → 0, so most designs are outside their guarantees.

Of the later designs, `middling`, `panel`, `fading_factors` and `genotypes` are new in kind.
Dummies, binary outcomes and varying effects had been tried, in other designs, while the method was
built. Its clustered variance for P ≤ N/2 was corrected after `panel` was written, for a failure in
`clustered`.
"""

if __name__ == "__main__":
    real = [
        on_real_covariates("breast cancer", load_breast_cancer().data),
        on_real_covariates("digits", load_digits().data[:100]),
    ]
    parts = [
        METHOD,
        section("Designs that the method was built on", audit_designs.KNOWN),
        section("Designs written after the method", audit_designs.HELD_OUT),
        "## Real covariates\n\nThe prior's own model, on two of scikit-learn's data sets.\n",
        as_markdown(real),
    ]
    (HERE.parent / "verification" / "audit.md").write_text("\n".join(parts), "utf-8")
