"""`rmtcalc reproduce`."""

import sys
from pathlib import Path
from typing import Any

import click
from rich.console import Console
from rich.progress import Progress

from rmt.cli.options import format_option, given, seed_option
from rmt.cli.printing import show
from rmt.output import as_csv, write_files
from rmt.verification.studies.reproduction import STUDIES, reproduce


@click.command("reproduce")
@click.argument("name", type=click.Choice(list(STUDIES), case_sensitive=False))
@click.option("--reps", type=int, help="Replicates of each setting; the paper's unless given.")
@click.option("--jobs", type=int, default=1, help="Worker processes. They change no number.")
@seed_option
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="Also write the table to this folder, as Markdown and CSV.",
)
@format_option
def command(name: str, out: Path | None, style: str, **options: Any) -> None:
    """Rerun a published study, and print its cells beside ours and the theory's.

    A cell that disagrees with the paper is flagged. It is a finding, so the exit code stays 0.
    """
    with Progress(
        console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()
    ) as bar:
        task = bar.add_task("Replicating", total=None)
        result = reproduce(
            name,
            **given(options),
            progress=lambda done, total: bar.update(task, completed=done, total=total),
        )
    if out is not None:
        texts = {f"{name}.md": result.markdown(), f"{name}.csv": as_csv(result.table())}
        write_files({out / file: text.encode() for file, text in texts.items()})
    table = result.rounded() if style == "table" else result.table()
    show(table, style, result.summary(), title=result.title, reps=result.reps, seed=result.seed)
