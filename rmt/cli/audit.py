"""`rmtcalc audit`: how biased an estimate from the user's own table is, and what to report."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import click

import rmt
from rmt._common.output import as_json, write_files
from rmt.cli.files import read, reading_options
from rmt.cli.numbers import number
from rmt.cli.options import file_option, format_option, given
from rmt.cli.printing import progress_bar, show, show_text
from rmt.simulation.parallel.workers import workers


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--treatment", required=True, metavar="NAME", help="Column of the treatment.")
@click.option("--outcome", metavar="NAME", help="Column of the outcome; none audits the design.")
@click.option(
    "--covariates", multiple=True, metavar="A,B", help="Adjust for these, not all other columns."
)
@click.option("--exclude", multiple=True, metavar="A,B", help="Columns to leave out.")
@click.option("--categorical", multiple=True, metavar="A,B", help="Columns that hold categories.")
@click.option("--lam", type=number, help="Your ridge penalty, λ.")
@click.option("--alpha", type=number, help="The penalty in scikit-learn's units, Nλ.")
@click.option(
    "--simulate",
    "reps",
    type=click.IntRange(min=1),
    metavar="REPS",
    help="Also simulate this many data sets on your covariates.",
)
@click.option(
    "--seed", type=int, help="Seed of the simulations and of AIPW's folds; 0 unless given."
)
@file_option("--html", "Also write the report as one page with plots.")
@reading_options
@format_option
def command(file: Path, html: Path | None, style: str, **options: Any) -> None:
    """Audit a treatment effect in a CSV, TSV, xlsx or Parquet FILE."""
    options = given(options)
    if "lam" in options and "alpha" in options:
        raise click.UsageError("give --lam or --alpha, not both")
    if html is not None and html.exists() and file.exists() and html.samefile(file):
        raise click.UsageError(f"--html would overwrite the data in {file}")
    table = read(file)
    for role in ("covariates", "exclude", "categorical"):
        if lists := options.pop(role):
            options[role] = _names(lists, table.columns)
    with progress_bar() as progress, workers(progress=progress):
        report = rmt.audit(table, **options)
    if html is not None:
        write_files({html: report.html().encode()})
    if style == "json":
        show_text(as_json(report.to_dict()).rstrip())
    elif style == "csv":
        show(report.estimate_rows(), style)
    else:
        show_text(str(report).rstrip())


def _names(lists: Sequence[str], columns: Collection[str]) -> list[str]:
    """Split at commas, except a name that has a comma in it."""
    split = ([text] if text in columns else text.split(",") for text in lists)
    return [name for names in split for name in names if name.strip()]
