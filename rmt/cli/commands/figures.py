"""`rmtcalc figures`."""

from pathlib import Path
from typing import Any

import click

from rmt.cli.numbers import number, numbers
from rmt.cli.options import (
    flags,
    format_option,
    given,
    omega_option,
    seed_option,
    worker_options,
)
from rmt.cli.printing import progress_bar, show
from rmt.cli.writing import out_option, raise_failed_write, write_outputs
from rmt.figures.catalogue import FIGURES, figure_files, file_names
from rmt.simulation.parallel.workers import workers


def _chosen(names: tuple[str, ...]) -> list[str]:
    return list(dict.fromkeys(names or (name for name in FIGURES if not FIGURES[name].is_slow)))


@click.command("figures")
@click.argument("names", nargs=-1, type=click.Choice(list(FIGURES), case_sensitive=False))
@worker_options
@out_option(
    "Folder for the files.",
    lambda options: [file for name in _chosen(options["names"]) for file in file_names(name)],
    "figures",
)
@click.option("--ratios", type=numbers, help="P/N, one column of panels each.")
@click.option("--etas", type=numbers, help="η, one row of panels each (Figures 1 and s1).")
@click.option("--eta", type=number, help="η (Figures 5 and alignment).")
@click.option("--noise-sds", type=numbers, help="σ, the noise in the covariates (Figures 5 to 7).")
@click.option("--covariates", type=numbers, help="P, a column of panels each (Figures 2, 4 and 7).")
@click.option("--hyperparameters", metavar="true|fitted", help="Of the priors (Figure 7).")
@click.option("--factors", type=int, help="Number of latent factors (Figures 5 and 6).")
@click.option("--lam", type=numbers, help="Penalties λ on the curves, such as 0.01:5:200.")
@omega_option
@click.option("--kappa", type=number, help="p/n (aipw-histogram and aipw-penalty).")
@click.option("--gamma", type=number, help="Strength of the propensity's signal (AIPW).")
@click.option("--n", type=int, help="Observations N.")
@click.option("--reps", type=int, help="Replicates, where the figure simulates.")
@seed_option
@format_option
def command(
    names: tuple[str, ...],
    out: Path,
    style: str,
    jobs: int | None,
    scheduler: str | None,
    **options: Any,
) -> None:
    """Draw the paper's figures as PNG and PDF, with their numbers as CSV.

    Without names, this draws those that take seconds. Each figure has its own default grid.
    """
    chosen = _chosen(names)
    settings = given(options)
    taken = {setting for name in chosen for setting in FIGURES[name].settings}
    if unused := [setting for setting in settings if setting not in taken]:
        raise click.UsageError(f"{flags(unused)} does not apply to Figure {', '.join(chosen)}")
    contents, table = {}, []
    with progress_bar() as progress, workers(jobs, scheduler, progress, resume=(chosen, settings)):
        for name in chosen:
            own = {key: value for key, value in settings.items() if key in FIGURES[name].settings}
            for file, content in figure_files(name, **own).items():
                contents[out / file] = content
                table.append({"figure": name, "file": str(out / file)})
        write_outputs(contents)
        raise_failed_write()
    show(table, style)
