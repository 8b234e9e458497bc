"""A study's cells beside the published ones and the theory's."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from rmt._common.checks import one_of
from rmt._common.output import Table, as_html, as_markdown
from rmt.simulation.parallel.workers import Progress, workers
from rmt.verification.report import AGREES, DIFFERS, Comparison, judge
from rmt.verification.studies import aipw_table, gp_tables, ridge_table, spike_slab_table
from rmt.verification.studies.study import Run, Study

STUDIES = {
    "table1": ridge_table.TABLE_1,
    "table2": spike_slab_table.TABLE_2,
    "table-s1": gp_tables.TABLE_S1,
    "table-s2": gp_tables.TABLE_S2,
    "table-s3": gp_tables.TABLE_S3,
    "table-s4": gp_tables.TABLE_S4,
    "aipw": aipw_table.AIPW_COVERAGE,
}
FALSE_ALARM_RATE = 0.05
SHOWN_DECIMALS = 4


@dataclass(frozen=True)
class Cell:
    """`ours` agrees if it is within `tolerance` of `published`."""

    setting: str
    method: str
    variant: str
    metric: str
    published: float | None
    ours: float
    monte_carlo_error: float
    theory: float | None
    tolerance: float | None = None
    verdict: str = ""


@dataclass(frozen=True, eq=False)
class Reproduction:
    """`replicates[setting, method, variant]` holds the arrays behind the cells."""

    title: str
    reps: int
    seed: int
    notes: str = field(repr=False)
    rows: tuple[Cell, ...] = field(repr=False)
    replicates: Mapping[tuple[Any, str, str], Run] = field(repr=False)

    def table(self) -> Table:
        return [asdict(cell) for cell in self.rows]

    def rounded(self) -> Table:
        """For reading: fewer digits, and no empty column."""
        table = self.table()
        filled = [key for key in table[0] if any(row[key] not in (None, "") for row in table)]
        return [{key: _shortened(row[key]) for key in filled} for row in table]

    def summary(self) -> str:
        judged = Counter((c.method, c.variant) for c in self.rows if c.verdict)
        agreed = Counter((c.method, c.variant) for c in self.rows if c.verdict == AGREES)
        lines = [
            f"- {', '.join(filter(None, key))}: {agreed[key]} of {n}" for key, n in judged.items()
        ]
        heading = f"{self.reps} replicates, seed {self.seed}."
        if not lines:
            return heading
        return "\n".join([f"{heading} Cells that agree with the paper:", "", *lines])

    def markdown(self) -> str:
        verdicts = any(cell.verdict for cell in self.rows) * (
            f" A cell {DIFFERS} if ours is further from the published value than the tolerance, "
            "which allows for the paper's rounding and for the Monte Carlo error of both runs."
        )
        return (
            f"# {self.title}\n\n{self.summary()}\n\n{self.notes}\n\n"
            f"Written by `rmtcalc reproduce`.{verdicts}\n\n{as_markdown(self.rounded())}"
        )

    def _repr_html_(self) -> str:
        return as_html(self.rounded(), f"{self.title}. {self.reps} replicates")


def _shortened(value: Any) -> Any:
    return round(value, SHOWN_DECIMALS) if isinstance(value, float) else value


def reproduce(
    name: str,
    *,
    reps: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Reproduction:
    """Run a published study, such as "table1", with the paper's replicates unless `reps` is given.

    An interrupted run resumes. `jobs`, `scheduler` and `progress` are those of `simulate`.
    """
    study = STUDIES[one_of("name", name, STUDIES)]
    reps = study.reps if reps is None else reps
    with workers(jobs, scheduler, progress, resume=(name, reps, seed)):
        return compare(study, reps, seed)


def compare(study: Study, reps: int, seed: int = 0) -> Reproduction:
    runs = study.run(reps, seed)
    cells = list(_cells(study, runs))
    # If the paper ran this study, its error is ours at its own number of replicates.
    both_runs = math.sqrt(1 + reps / study.reps)
    comparisons = {
        i: Comparison(
            cell.metric,
            cell.setting,
            cell.published,
            cell.ours,
            cell.monte_carlo_error * both_runs,
            degrees_of_freedom=reps - 1,
            allowance=10.0**-study.decimals / 2,
        )
        for i, cell in enumerate(cells)
        if cell.published is not None
    }
    # A published cell's own noise sets what can be seen, and no replicates of ours reduce it.
    report = judge(list(comparisons.values()), FALSE_ALARM_RATE, resolution=math.inf)
    for i, row in zip(comparisons, report.rows, strict=True):
        cells[i] = replace(cells[i], tolerance=row.tolerance, verdict=row.verdict)
    return Reproduction(study.title, reps, seed, study.notes, tuple(cells), runs)


def _cells(study: Study, runs: Mapping[tuple[Any, str, str], Run]) -> Iterator[Cell]:
    blank = [None] * len(study.metrics)
    for name, setting in study.settings.items():
        for method in study.methods:
            key = name, method.name, method.variant
            published = study.published.get(name, {}).get(method.name, blank)
            theory = study.theory(setting, method) if study.theory else blank
            for metric, paper, predicted in zip(study.metrics, published, theory, strict=True):
                yield Cell(*key, metric.__name__, paper, *metric(*runs[key]), predicted)
