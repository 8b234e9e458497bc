"""A study's cells beside the published ones and the theory's."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal

from rmt._common.checks import one_of
from rmt._common.output import Table, as_html, as_markdown
from rmt.simulation.parallel.workers import Progress, workers
from rmt.verification.report import AGREES, DIFFERS, Comparison, judge
from rmt.verification.studies import aipw_table, gp_tables, ridge_table, spike_slab_table
from rmt.verification.studies.study import Run, Study

StudyName = Literal["table1", "table2", "table-s1", "table-s2", "table-s3", "table-s4", "aipw"]
STUDIES: dict[StudyName, Study] = {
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
    """One number of a study's table.

    Attributes
    ----------
    setting, method, variant, metric : str
        Which number. Variants are our readings of one published method.
    published, theory : float or None
        The paper's value and the theory's prediction, where there is one.
    ours, monte_carlo_error : float
        Our value, and its standard error.
    tolerance : float or None
        Allows for the paper's rounding, and for the Monte Carlo error of both runs.
    verdict : str
        "agrees" if `ours` is within `tolerance` of `published`, else "differs". It is empty where
        nothing was published.
    """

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
    """What `reproduce` found. In Jupyter it shows as a table.

    Attributes
    ----------
    title, notes : str
        The study, and how we read it.
    reps, seed : int
        Of this run.
    rows : tuple of Cell
        Every number of the table.
    replicates : dict
        `replicates[setting, method, variant]` is the pair (fits, truth) behind the cells. The fits
        have arrays `estimate`, `se`, `low` and `high`.

    Examples
    --------
    >>> import rmt
    >>> fits, truth = rmt.reproduce("table1", reps=2).replicates["Fixed", "Direct", "plug-in"]
    >>> (fits.estimate - truth).shape
    (2,)
    """

    title: str
    reps: int
    seed: int
    notes: str = field(repr=False)
    rows: tuple[Cell, ...] = field(repr=False)
    replicates: Mapping[tuple[Any, str, str], Run] = field(repr=False)

    def table(self) -> Table:
        """The cells with every digit, as a list of dictionaries.

        Returns
        -------
        list of dict

        Examples
        --------
        >>> import rmt
        >>> found = rmt.reproduce("table1", reps=2)
        >>> found.table()[0]["method"]
        'Direct'
        """
        return [asdict(cell) for cell in self.rows]

    def rounded(self) -> Table:
        """`table` for reading: four decimals, and no empty column.

        Returns
        -------
        list of dict

        Examples
        --------
        >>> import rmt
        >>> found = rmt.reproduce("table1", reps=2)
        >>> len(found.rounded()) == len(found.rows)
        True
        """
        table = self.table()
        filled = [key for key in table[0] if any(row[key] not in (None, "") for row in table)]
        return [{key: _shortened(row[key]) for key in filled} for row in table]

    def summary(self) -> str:
        """How many of each method's cells agree with the paper, as Markdown.

        Returns
        -------
        str

        Examples
        --------
        >>> import rmt
        >>> found = rmt.reproduce("table1", reps=2)
        >>> "Direct" in found.summary()
        True
        """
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
        """The summary, the notes and the rounded table, as a Markdown page.

        Returns
        -------
        str

        Examples
        --------
        >>> import rmt
        >>> found = rmt.reproduce("table1", reps=2)
        >>> found.summary() in found.markdown()
        True
        """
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
    name: StudyName,
    *,
    reps: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Reproduction:
    """A published simulation study, rerun, with each cell beside the paper's and the theory's.

    An interrupted run resumes when it is called again.

    Parameters
    ----------
    name : {"table1", "table2", "table-s1", "table-s2", "table-s3", "table-s4", "aipw"}
        Linero's tables for ridge, spike-and-slab and Gaussian-process priors, or the coverage of
        cross-fit AIPW.
    reps : int, optional
        The replicates of each setting, at least 2. It defaults to the study's own number.
    seed : int
        Fixes every draw.
    jobs : int, optional
        The number of local workers. Without it, a long run moves to one for each core.
    scheduler : str, optional
        The address of a Dask cluster to run on. The numbers are the same everywhere.
    progress : callable, optional
        `progress(done, total)` is called as the work finishes.

    Returns
    -------
    Reproduction

    Examples
    --------
    >>> import rmt
    >>> cell = rmt.reproduce("table1", reps=2).rows[1]
    >>> cell.method, cell.metric, cell.published, round(cell.theory, 2)
    ('Direct', 'width', 0.39, 0.38)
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
