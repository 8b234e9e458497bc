"""`rmtcalc bias`."""

from fractions import Fraction
from pathlib import Path
from typing import Any

import click
import numpy as np

from rmt.cli.law_options import law_options
from rmt.cli.numbers import Exact, number, numbers
from rmt.cli.options import format_option, given, lam_treatment_option, omega_option
from rmt.cli.printing import show, with_progress
from rmt.output import Table, write_files
from rmt.theory import GramLaw, naive_bias, zprior_bias

MAX_DIGITS = 1000
GUARD_DIGITS = 10


@click.command("bias")
@law_options(required=True)
@click.option("--eta", type=number, required=True, help="η = ratio/τ², for signal strength τ².")
@click.option(
    "--lam",
    type=numbers,
    default="0.01:100:17",
    help="Penalties λ, as 0,0.1,1/3,inf or as a logarithmic range FIRST:LAST:COUNT.",
)
@omega_option
@lam_treatment_option
@click.option("--digits", type=click.IntRange(1, MAX_DIGITS), help="Compute this many digits.")
@click.option(
    "--plot",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Also draw the curves, as .png, .pdf or .svg.",
)
@click.option("--title", default="", help="Title of the plot.")
@format_option
def command(
    lam: list[Exact], digits: int | None, plot: Path | None, title: str, style: str, **model: Any
) -> None:
    """Bias of the naive and Z-prior estimates across penalties."""
    model = given(model)
    table = _in_floats(lam, model) if digits is None else _in_digits(lam, model, digits)
    if plot is not None:
        from rmt.figures.bias_curve import draw_bias_curve
        from rmt.figures.rendering import render

        (image,) = render(lambda: draw_bias_curve(table, title), [plot.suffix])
        write_files({plot: image})
    show(table, style)


def _columns(lam: Any, law: GramLaw, lam_treatment: Exact | None = None, **model: Any) -> dict:
    return {
        "lam": lam,
        "naive": naive_bias(law, lam, **model),
        "zprior": zprior_bias(law, lam, lam_treatment=lam_treatment, **model),
    }


def _in_floats(lam: list[Exact], model: dict[str, Any]) -> Table:
    columns = _columns(np.array(lam, dtype=float), **model)
    rows = np.column_stack(list(columns.values())).tolist()
    return [dict(zip(columns, row, strict=True)) for row in rows]


def _in_digits(lam: list[Exact], model: dict[str, Any], digits: int) -> Table:
    """Cells are text, since a JSON reader would round a number to 17 digits."""
    import mpmath

    def cell(value: Any) -> str | float:
        return mpmath.nstr(value, digits) if mpmath.isfinite(value) else float(value)

    table = []
    with mpmath.workdps(digits + GUARD_DIGITS):
        for penalty in with_progress(lam):
            parts = penalty.as_integer_ratio() if isinstance(penalty, Fraction) else (penalty, 1)
            row = _columns(mpmath.fdiv(*parts), **model)
            table.append({name: cell(value) for name, value in row.items()})
    return table
