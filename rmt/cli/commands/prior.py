"""`rmtcalc prior`."""

from pathlib import Path
from typing import Any

import click
import numpy as np

from rmt._common.checks import Floats, floats_in, require_size, whole_number
from rmt._common.domains import PROBABILITY
from rmt.cli.files import read_list, read_matrix, reading_options
from rmt.cli.numbers import Exact, number, numbers, orders
from rmt.cli.options import flags, format_option, given, plot_options, seed_option, worker_options
from rmt.cli.printing import progress_bar, show
from rmt.cli.writing import save_plot
from rmt.simulation.parallel.workers import workers
from rmt.simulation.priors import PRIORS, PriorName, draw_selection_bias, hyperparameters

MAX_SIZES = 100


def _one_or_many(text: str) -> Any:
    values = numbers(text)
    return values[0] if len(values) == 1 else values


@click.command("prior")
@click.argument("name", type=click.Choice(list(PRIORS), case_sensitive=False))
@click.option(
    "--p",
    "sizes",
    type=orders,
    metavar="NUMBERS",
    help="Numbers of independent standard normal covariates; 1,10,50 unless given.",
)
@reading_options
@click.option("--data", type=read_matrix, metavar="FILE", help="Your own covariates, a row each.")
@click.option(
    "--propensity", type=read_list, metavar="FILE", help="One for each row of --data (gp, bart)."
)
@click.option(
    "--phi",
    type=_one_or_many,
    metavar="NUMBERS",
    help="Fixed coefficients of the treatment model: one for all, or one each (not bart).",
)
@click.option("--phi-variance", type=number, help="Of φ's entries, 1; or of bart's probit, 9/4.")
@click.option("--beta-variance", type=number, help="Of β's entries or values; 1, or 1/16 for bart.")
@click.option("--treatment-noise", type=number, help="σ_a² (ridge, spike-and-slab); 1.")
@click.option("--a", type=number, help="The treatment's level (ridge, spike-and-slab); 1.")
@click.option("--omega", type=number, help="Centres β on ωφ (ridge, spike-and-slab); 0.")
@click.option("--phi-inclusion", type=number, help="Chance of the slab for φ; 5/P.")
@click.option("--beta-inclusion", type=number, help="Chance of the slab for β; 5/P.")
@click.option(
    "--bandwidth",
    type=_one_or_many,
    metavar="NUMBERS",
    help="Squared length scale of the kernel: one for all, or one each (gp); 1.",
)
@click.option("--intercept", type=number, help="Of the propensity's probit (gp, bart); 0.")
@click.option("--trees", type=int, help="In each forest (bart); 200.")
@click.option("--base", type=number, help="Chance that a root splits (bart); 0.95.")
@click.option("--power", type=number, help="That chance falls as (1 + depth)^−power (bart); 2.")
@click.option("--quantiles", type=numbers, default="0.025,0.25,0.5,0.75,0.975", help="To print.")
@click.option("--reps", type=int, default=1000, help="Draws of Δ.")
@seed_option
@worker_options
@plot_options("a histogram of the draws")
@format_option
def command(
    name: PriorName,
    sizes: list[int] | None,
    data: Floats | None,
    quantiles: list[Exact],
    reps: int,
    seed: int | None,
    jobs: int | None,
    scheduler: str | None,
    plot: Path | None,
    title: str,
    style: str,
    **options: Any,
) -> None:
    """Draw the selection bias Δ that a prior implies, and print its spread and quantiles.

    An option's help ends with its default. The column `zero` is the share of draws at exactly 0.
    """
    settings, taken = given(options), hyperparameters(name)
    if unused := [setting for setting in settings if setting not in taken]:
        raise click.UsageError(f"{flags(unused)} does not apply to {name}: it takes {flags(taken)}")
    if sizes and data is not None:
        raise click.UsageError("give --p or --data, not both")
    levels = floats_in("--quantiles", quantiles, PROBABILITY)
    whole_number("--reps", reps, 2)
    cases = {p: p for p in sizes or (1, 10, 50)} if data is None else {data.shape[1]: data}
    require_size("the number of values of --p", len(cases), MAX_SIZES)
    if plot is not None:
        from rmt.figures.prior_draws import MAX_PANELS, draw_prior_histograms

        require_size("the number of panels", len(cases), MAX_PANELS)
    table, panels = [], {}
    with progress_bar() as progress, workers(jobs, scheduler, progress):
        for p, covariates in cases.items():
            draws = draw_selection_bias(name, covariates, reps=reps, seed=seed or 0, **settings)
            table.append({"p": p} | _summary(draws, levels))
            if plot is not None:
                panels[f"P = {p}"] = draws
    if plot is not None:
        save_plot(lambda: draw_prior_histograms(panels, title), plot)
    show(table, style, f"From {reps:,} draws under the {name} prior.", prior=name, reps=reps)


def _summary(draws: Floats, levels: Floats) -> dict[str, Any]:
    quantiles = zip(levels.tolist(), np.quantile(draws, levels).tolist(), strict=True)
    spread = {"sd": float(draws.std()), "zero": float(np.mean(draws == 0))}
    return spread | {f"q{level:.15g}": value + 0.0 for level, value in quantiles}
