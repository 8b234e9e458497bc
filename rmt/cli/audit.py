"""`rmtcalc audit`: how biased an estimate from the user's own table is, and what to report."""

from collections.abc import Collection, Sequence
from pathlib import Path

import click

import rmt
from rmt._common.output import as_json, write_files
from rmt.cli.files import read, reading_options
from rmt.cli.numbers import Exact, number
from rmt.cli.options import file_option, format_option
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
def command(
    file: Path,
    treatment: str,
    outcome: str | None,
    covariates: Sequence[str],
    exclude: Sequence[str],
    categorical: Sequence[str],
    lam: Exact | None,
    alpha: Exact | None,
    reps: int | None,
    seed: int | None,
    html: Path | None,
    style: str,
) -> None:
    """Audit a treatment effect in a CSV, TSV, xlsx or Parquet FILE."""
    if lam is not None and alpha is not None:
        raise click.UsageError("give --lam or --alpha, not both")
    if html is not None and html.exists() and file.exists() and html.samefile(file):
        raise click.UsageError(f"--html would overwrite the data in {file}")
    table = read(file)
    with progress_bar() as progress, workers(progress=progress):
        report = rmt.audit(
            table,
            treatment,
            outcome,
            None if lam is None else float(lam),
            alpha=None if alpha is None else float(alpha),
            covariates=_names(covariates, table.columns) if covariates else None,
            exclude=_names(exclude, table.columns),
            categorical=_names(categorical, table.columns),
            reps=reps or 0,
            seed=seed or 0,
        )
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
