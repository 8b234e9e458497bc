"""`rmtcalc spectrum`: the factors, the noise and the covariance of the user's own table."""

import sys
import textwrap
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click
import numpy as np
import polars as pl

import rmt
from rmt._common.checks import Floats, require_size
from rmt._common.output import Table, inert, readable, rows_of
from rmt.auditing.tables.columns import listed
from rmt.auditing.tables.measurements import Measurements
from rmt.cli.console import legible
from rmt.cli.files import read_data, reading_options
from rmt.cli.numbers import number
from rmt.cli.options import format_option, given, plot_options
from rmt.cli.printing import show, show_text
from rmt.cli.writing import file_option, write_outputs
from rmt.errors import InputError
from rmt.multivariate.factors import FactorCount

MAX_COVARIANCE_COLUMNS = 5000
# People see the factors and at least this many components.
MIN_SHOWN = 10


@click.command("spectrum")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--columns", multiple=True, metavar="A,B", help="Use these, not all numeric ones.")
@click.option("--exclude", multiple=True, metavar="A,B", help="Columns to leave out.")
@click.option("--level", type=number, help="The chance of finding a factor in noise.")
@file_option("--covariance", "Also write the cleaned covariance, as .csv.")
@plot_options("the eigenvalues over the fitted law")
@reading_options
@format_option
def command(
    file: Path,
    columns: tuple[str, ...],
    exclude: tuple[str, ...],
    level: float | None,
    covariance: Path | None,
    plot: Path | None,
    title: str,
    style: str,
) -> None:
    """The factors, the noise and the spectrum of Σ for the rows of FILE.

    FILE is a CSV, TSV, xlsx, Parquet, Stata, SPSS or .npy file. Columns of text, dates and row
    numbers are left out.
    """
    if covariance and covariance.suffix.lower() not in (".csv", ".txt", ""):
        raise InputError(f"--covariance writes CSV, so {covariance} must end in .csv")
    data = read_data(file, columns, exclude)
    if covariance:
        require_size(
            "the number of columns of --covariance", len(data.columns), MAX_COVARIANCE_COLUMNS
        )
    found = rmt.count_factors(data, **given({"level": level}))
    sample = np.sort(found.empirical.eigenvalues)[::-1]
    population = found.population.ppf((np.arange(len(sample))[::-1] + 0.5) / len(sample))

    files = {}
    if plot:
        from rmt._common.plotting import render
        from rmt.figures.data_spectrum import draw_spectrum

        def draw() -> Any:
            return draw_spectrum(sample, population, found.law, found.count or 0, title)

        files[plot] = render(draw, [plot.suffix])[0]
    if covariance:
        files[covariance] = _as_csv(rmt.shrink_covariance(data), data.columns)
    if files:
        write_outputs(files)

    rows, notes = _rows(found, sample, population), _notes(data)
    if style == "table":
        show_text(_heading(found, data) + "\n")
        shown = [{k: v for k, v in row.items() if k != "is_factor"} for row in rows]
        show(shown[: max(MIN_SHOWN, len(found.components))], style, _footer(population, notes))
        return
    keys = ("count", "reason", "noise", "is_white", "level", "names", "noise_by_column")
    summary: dict[str, Any] = {"n": len(data.values)} | {key: getattr(found, key) for key in keys}
    show(rows, style, **summary, dropped_columns=data.dropped_columns, suspicions=data.suspicions)
    if style == "csv":
        for note in notes + [f"No count: {found.reason}."] * (found.count is None):
            click.echo(legible(note, sys.stderr), err=True)


def _rows(found: FactorCount, sample: Floats, population: Floats) -> Table:
    """One for each eigenvalue. Only the leading ones were tested."""
    tested = [asdict(component) for component in found.components]
    tested += [dict.fromkeys(tested[0])] * (len(sample) - len(tested))
    places = np.arange(1, len(sample) + 1)
    columns = {"component": places, "sample": sample, "population": population}
    rows = rows_of(columns | {"is_factor": places <= (found.count or 0)})
    return [row | tests for row, tests in zip(rows, tested, strict=True)]


def _heading(found: FactorCount, data: Measurements) -> str:
    size = "{:,} rows and {:,} columns".format(*data.values.shape)
    if found.count is None:
        return f"{size}\n" + textwrap.fill(f"Factors: no count, as {found.reason}", 100)
    return (
        f"{size}\nFactors: {found.count}, at the level {found.level:g}\n"
        f"Noise: variance {readable(found.noise)}, on average over the columns"
        + "; not white, even once equalised"
        * bool(found.noise and not found.is_white)
    )


def _footer(population: Floats, notes: list[str]) -> str:
    least, lower, median, upper, most = map(readable, np.quantile(population, np.linspace(0, 1, 5)))
    paragraphs = [
        f"Σ's {len(population):,} eigenvalues run from {least} to {most}, with the quartiles "
        f"{lower}, {median} and {upper}. --format csv lists them all.",
        "sample and population are eigenvalues in the table's units. The other columns are of the "
        "equalised table, whose noise has variance 1.",
        *notes,
    ]
    return "\n".join(textwrap.fill(text, 100, break_on_hyphens=False) for text in paragraphs)


def _notes(data: Measurements) -> list[str]:
    dropped = [f"{name} ({why})" for name, why in data.dropped_columns.items()]
    notes = [f"Left out: {listed(dropped)}."] if dropped else []
    return notes + [f"{text} It was read as a number." for text in data.suspicions[:5]]


def _as_csv(covariance: Floats, names: list[str]) -> bytes:
    """The first cell marks the file as ours."""
    labels = [inert(name) for name in names]
    body = pl.DataFrame(covariance, orient="row").insert_column(0, pl.Series("name", labels))
    header = pl.DataFrame({"name": ["cleaned_covariance", *labels]}).transpose()
    return "".join(part.write_csv(include_header=False) for part in (header, body)).encode()
