"""`rmtcalc reproduce`."""

from pathlib import Path
from typing import Any

import click

from rmt._common.output import as_csv
from rmt.cli.options import format_option, given, seed_option, worker_options
from rmt.cli.printing import progress_bar, show
from rmt.cli.writing import out_option, raise_failed_write, write_outputs
from rmt.simulation.parallel.workers import holding_checkpoints
from rmt.verification.studies.reproduction import STUDIES, StudyName, reproduce


@click.command("reproduce")
@click.argument("name", type=click.Choice(list(STUDIES), case_sensitive=False))
@click.option("--reps", type=int, help="Replicates of each setting; the paper's unless given.")
@seed_option
@worker_options
@out_option(
    "Also write the table to this folder, as Markdown and CSV.",
    lambda options: [f"{options['name']}.md", f"{options['name']}.csv"],
)
@format_option
@holding_checkpoints()
def command(name: StudyName, out: Path | None, style: str, **options: Any) -> None:
    """Rerun a published study, and print its cells beside ours and the theory's.

    A cell that disagrees with the paper is flagged. It is a finding, so the exit code stays 0.
    An interrupted run resumes.
    """
    with progress_bar() as progress:
        result = reproduce(name, **given(options), progress=progress)
    if out is not None:
        texts = {f"{name}.md": result.markdown(), f"{name}.csv": as_csv(result.table())}
        write_outputs({out / file: text.encode() for file, text in texts.items()})
    table = result.rounded() if style == "table" else result.table()
    show(table, style, result.summary(), title=result.title, reps=result.reps, seed=result.seed)
    raise_failed_write()
