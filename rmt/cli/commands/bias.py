"""`rmtcalc bias`."""

import math
from pathlib import Path
from typing import Any

import click
import numpy as np

from rmt._common.output import rows_of
from rmt.cli.digits import digits_option, in_digits, precise, working_digits
from rmt.cli.law_options import law_options
from rmt.cli.numbers import Exact, number, numbers
from rmt.cli.options import (
    format_option,
    given,
    lam_treatment_option,
    omega_option,
    plot_options,
    seed_option,
)
from rmt.cli.printing import show, with_progress
from rmt.cli.writing import save_plot
from rmt.theory import GramLaw, naive_bias, zprior_bias


@click.command("bias")
@law_options(required=True, with_n=True)
@click.option("--eta", type=number, required=True, help="η = ratio/τ², for signal strength τ².")
@click.option(
    "--lam",
    type=numbers,
    default="0.01:100:17",
    help="Penalties λ, as 0,0.1,1/3,inf or as a logarithmic range FIRST:LAST:COUNT.",
)
@omega_option
@lam_treatment_option
@click.option(
    "--risk", is_flag=True, help="Also error and coverage with N rows, from --n or the law."
)
@click.option(
    "--estimators",
    metavar="NAMES",
    help="For --risk: naive,zprior unless given; also debiased, oracle, debiased_oracle.",
)
@click.option("--gamma", type=number, help="For --risk: the true effect, γ; 1 unless given.")
@click.option("--eta-outcome", type=number, help="For --risk: the outcome's η; --eta unless given.")
@click.option("--treatment-noise", type=number, help="For --risk: a variance; 1 unless given.")
@click.option("--outcome-noise", type=number, help="For --risk: a variance; 1 unless given.")
@seed_option
@digits_option
@plot_options("the curves")
@format_option
def command(
    lam: list[Exact],
    risk: bool,
    digits: int | None,
    plot: Path | None,
    title: str,
    style: str,
    **model: Any,
) -> None:
    """Bias of the naive and Z-prior estimates across penalties.

    With --risk, also their spread, RMSE and coverage, and the best penalties.
    """
    model = given(model)
    own_size = model["law"].n
    n = model.pop("n", own_size)
    if risk or n != own_size or model.keys() - {"law", "eta", "omega", "lam_treatment"}:
        from rmt.cli.risk_table import show_risks

        if n in (None, math.inf):
            raise click.UsageError("error and coverage need the sample size, --n")
        show_risks(n=n, lam=lam, digits=digits, plot=plot, title=title, style=style, **model)
        return
    if digits is None:
        table = rows_of(_columns(np.array(lam, dtype=float), **model))
    else:
        with working_digits(digits):
            table = in_digits([_columns(precise(x), **model) for x in with_progress(lam)], digits)
    if plot is not None:
        from rmt.figures.bias_curve import draw_bias_curve

        save_plot(lambda: draw_bias_curve(table, title), plot)
    show(table, style)


def _columns(lam: Any, law: GramLaw, lam_treatment: Exact | None = None, **model: Any) -> dict:
    return {
        "lam": lam,
        "naive": naive_bias(law, lam, **model),
        "zprior": zprior_bias(law, lam, lam_treatment=lam_treatment, **model),
    }
