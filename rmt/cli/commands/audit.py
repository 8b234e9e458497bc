"""`rmtcalc audit`: how biased an estimate from the user's own table is, and what to report."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

import rmt
from rmt._common.output import as_json, inert
from rmt.cli.files import listed_names, read, reading_options
from rmt.cli.numbers import number
from rmt.cli.options import format_option, given
from rmt.cli.printing import progress_bar, show, show_source, show_text
from rmt.cli.writing import file_option, write_outputs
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
@click.option(
    "--controls",
    multiple=True,
    metavar="A,B",
    help="Columns that are never penalised; categorical ones are fixed effects.",
)
@click.option("--cluster", metavar="NAME", help="Column within whose levels rows are dependent.")
@click.option("--weights", metavar="NAME", help="Column of sampling weights.")
@click.option("--treated", metavar="VALUE", help="The treatment's value in the treated arm.")
@click.option(
    "--missing",
    multiple=True,
    metavar="CODES",
    help="Codes of missing values: -99,-98 for all columns, income=-99 for one, or none.",
)
@click.option("--level", type=number, help="Level of the intervals; 0.95 unless given.")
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
@click.option("--latex", is_flag=True, help="Print the estimates as a LaTeX table.")
@reading_options
@format_option
def command(file: Path, html: Path | None, latex: bool, style: str, **options: Any) -> None:
    """Audit a treatment effect in a CSV, TSV, xlsx, Parquet, Stata or SPSS FILE."""
    options = given(options)
    if "lam" in options and "alpha" in options:
        raise click.UsageError("give --lam or --alpha, not both")
    if latex and style != "table":
        raise click.UsageError("give --latex or --format, not both")
    table = read(file)
    for role in ("covariates", "exclude", "categorical", "controls"):
        if lists := options.pop(role):
            options[role] = listed_names(lists, table.columns)
    if lists := options.pop("missing"):
        options["missing"] = _missing_codes(lists)
    with progress_bar() as progress, workers(progress=progress):
        report = rmt.audit(table, **options)
    if html is not None:
        write_outputs({html: report.html().encode()})
    if style == "json":
        show_source(as_json(report.to_dict()).rstrip())
    elif style == "csv":
        show([{k: inert(v) for k, v in row.items()} for row in report.estimate_rows()], style)
    elif latex:
        show_source(report.latex())
    else:
        show_text(str(report))


def _missing_codes(lists: Sequence[str]) -> dict[str | None, list[str]]:
    """By column. The key None stands for all the others."""
    codes: dict[str | None, list[str]] = {}
    for column, _, text in (each.rpartition("=") for each in lists):
        if not (found := listed_names([text], ())):
            raise click.UsageError("--missing needs codes, such as -99, or the word none")
        codes.setdefault(column or None, []).extend([] if text == "none" else found)
    return codes
