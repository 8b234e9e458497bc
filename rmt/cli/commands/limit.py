"""`rmtcalc limit`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click

from rmt import experiments
from rmt._common.checks import one_of
from rmt._common.output import Table
from rmt.cli.experiment_options import built, experiment_options
from rmt.cli.options import flags, format_option, given, plot_options, seed_option, worker_options
from rmt.cli.printing import progress_bar, show, show_source, show_text
from rmt.cli.quantities import summary
from rmt.cli.user_code import named_function
from rmt.cli.writing import save_plot
from rmt.experimenting.curves import Curves, curves_of, flat, returns_matrix
from rmt.experimenting.experiment import Experiment

_SIMULATION = ("reps", "max_reps", "seed", "jobs", "scheduler")
_ARGUMENTS = ("sizes", "parameters", "profiles", "files", "weights")


@click.command("limit")
@click.argument("name", metavar="FILE.py:FUNCTION|NAME")
@experiment_options
@click.option("--n", type=int, help="Also the standard deviation at n; for --verify, its larger n.")
@click.option("--formula", is_flag=True, help="Print the solved formula.")
@click.option("--latex", is_flag=True, help="Print it as LaTeX.")
@click.option("--verify", is_flag=True, help="Check the limit by running the function.")
@click.option("--reps", type=int, help="For --verify: replicates; up to 1600 unless given.")
@click.option("--max-reps", type=int, help="For --verify: the most, if a check could not see 5%.")
@seed_option
@worker_options
@plot_options("the curve, with the simulated points of --verify")
@format_option
def command(
    name: str,
    formula: bool,
    latex: bool,
    verify: bool,
    plot: Path | None,
    title: str,
    style: str,
    **options: Any,
) -> int:
    """The limit of an estimator that is written as a numpy function.

    FILE.py is run as Python. NAME is one of the gallery's, such as naive, dml or ridge_risk. Lists
    give every combination. With --verify, it exits with 1 unless the check passes.
    """
    arguments = {key: options.pop(key) for key in _ARGUMENTS}
    options = given(options)
    if not verify and (extra := [key for key in _SIMULATION if key in options]):
        raise click.UsageError(f"{flags(extra)} needs --verify")
    if (formula or latex) and (verify or plot or options or style != "table"):
        raise click.UsageError(
            "a formula is printed alone: drop --verify, --plot, --n and --format"
        )
    if plot is not None:
        one_of("a plot's suffix", plot.suffix.lower(), (".png", ".pdf", ".svg"))

    result: Callable[[], None]
    passed = True
    with named_function(name) as function:
        experiment = built(function, experiments.SIZES.get(name, {}), **arguments)
        if formula or latex:
            found = experiment.formula()
            each = found.values() if isinstance(found, dict) else [found]
            text = "\n\n\n".join(f.latex() if latex else f.text() for f in each)
            result = partial(show_source if latex else show_text, text)
        elif verify:
            with progress_bar() as progress:
                report = experiment.verify(**options, progress=progress)
            facts = ("passed", "conclusive", "false_alarm_rate", "notes")
            beside = {key: getattr(report, key) for key in facts}
            result = partial(show, report.table(), style, report.summary(), **beside)
            draw, passed = partial(report.plot, title), report.passed
        else:
            table, draw = _derived(experiment, options.get("n"), title)
            result = partial(show, table, style)
        if plot is not None:
            save_plot(draw, plot)
    result()
    return 0 if passed else 1


def _derived(experiment: Experiment, n: int | None, title: str) -> tuple[Table, Any]:
    """The table, and a function that draws it."""
    if returns_matrix(experiment):
        if n is not None:
            raise click.UsageError("--n gives the sd of a scalar, and this function has a matrix")
        law = experiment.law()
        table = [
            {"quantity": quantity, "at": at, "value": float(value)}
            for quantity, at, value in summary(law)
        ]
        return table, partial(_draw, law, title)
    curves = curves_of(experiment)
    columns = {"limit": curves.limits} | ({} if n is None else {"sd": flat(experiment.sd(n))})
    varying = curves.function.varying
    # A parameter keeps its column, beside a result's of the same name.
    names = {name: f"{name}_given" if name in (*columns, "result") else name for name in varying}
    table = [
        {names[name]: value for name, value in point.items() if name in names}
        | ({} if key is None else {"result": str(key)})
        | {quantity: float(values[key][i]) for quantity, values in columns.items()}
        for i, point in enumerate(curves.function.points)
        for key in curves.limits
    ]
    return table, partial(_draw, curves, title)


def _draw(subject: Any, title: str) -> Any:
    from rmt.experimenting.plots import draw_curves, draw_law

    return (
        draw_curves(subject, (), title) if isinstance(subject, Curves) else draw_law(subject, title)
    )
