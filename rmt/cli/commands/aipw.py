"""`rmtcalc aipw`."""

import math
from pathlib import Path
from typing import Any

import click
import numpy as np

from rmt._common.checks import Floats, require_size
from rmt._common.output import Table, rows_of
from rmt.cli.numbers import MAX_POINTS, Exact, number, numbers, pair
from rmt.cli.options import format_option, given, plot_options
from rmt.cli.printing import show, with_progress
from rmt.cli.writing import save_plot
from rmt.theory import aipw_variance, best_aipw_penalty
from rmt.theory.logistic.aipw import REALISTIC_N, USABLE_MARGIN, SplitFactors

MAX_SEARCHES = 1000
POINTS_A_STEP = 2000


@click.command("aipw")
@click.option("--kappa", type=numbers, required=True, help="κ = p/n, below 1/6; a list or range.")
@click.option(
    "--gamma",
    type=numbers,
    required=True,
    help="The propensity's signal γ: the true logit has sd γ√κ; a list or range.",
)
@click.option(
    "--lam",
    type=numbers,
    help="The propensity's penalties λ, as 0,0.1,1/3,inf or as a logarithmic range "
    "FIRST:LAST:COUNT; 0, the MLE, unless given.",
)
@click.option("--n", type=int, help="The sample size: adds standard errors, and decides `usable`.")
@click.option("--noise", type=pair, help="Noise variances of controls,treated; 1,1 unless given.")
@click.option("--signal", type=pair, help="Mean squares of their coefficients; 0,0 unless given.")
@click.option("--correlation", type=number, help="Of the two arms' coefficients; 0 unless given.")
@click.option("--best", is_flag=True, help="Also a row at the penalty with the least variance.")
@click.option("--covariances", is_flag=True, help="Also the covariances between the splits.")
@plot_options("the variance")
@format_option
def command(
    kappa: list[Exact],
    gamma: list[Exact],
    lam: list[Exact] | None,
    best: bool,
    covariances: bool,
    plot: Path | None,
    title: str,
    style: str,
    **model: Any,
) -> None:
    """The variance of cross-fit AIPW when p/n does not vanish, beside the classical one.

    Variances are multiplied by n. --best without --lam prints the best penalty alone.
    """
    model = given(model)
    lam = lam or ([] if best else [0])
    points = _points(kappa, gamma, lam, best)
    table: list[dict[str, Any]] = []
    for start in with_progress(range(0, points.shape[1], POINTS_A_STEP)):
        table += _rows(points[:, start : start + POINTS_A_STEP], covariances, model)
    if best and lam:
        for index, row in enumerate(table):
            row["best"] = index % (len(lam) + 1) == len(lam)
    if plot is not None:
        from rmt.figures.aipw_curve import draw_aipw_curve

        parameters = ["lam", "kappa", "gamma"] if lam else ["kappa", "gamma"]
        save_plot(lambda: draw_aipw_curve(table, parameters, title), plot)
    n = model.get("n", REALISTIC_N)
    show(table, style, _warning(table, n), n=n)


def _points(kappa: list[Exact], gamma: list[Exact], lam: list[Exact], best: bool) -> Floats:
    """Rows κ, γ and λ of every combination; the best penalty follows those that were given."""
    require_size("the number of rows", len(kappa) * len(gamma) * (len(lam) + best), MAX_POINTS)
    designs = [(float(k), float(g)) for k in kappa for g in gamma]
    if best:
        require_size("the number of searches for --best", len(designs), MAX_SEARCHES)
    points = []
    for design in with_progress(designs) if best else designs:
        penalties = [*lam, best_aipw_penalty(*design)] if best else lam
        points += [(*design, float(penalty)) for penalty in penalties]
    return np.array(points).T


def _rows(points: Floats, covariances: bool, model: dict[str, Any]) -> list[dict[str, Any]]:
    limit = aipw_variance(*points, **model)
    names = ["f", "total", "classical", *(SplitFactors._fields if covariances else ["single"])]
    columns = dict(zip(("kappa", "gamma", "lam"), points, strict=True))
    columns |= {name: getattr(limit, name) for name in names}
    if "n" in model:
        root = math.sqrt(model["n"])
        columns["se"] = np.sqrt(limit.total) / root
        columns["classical_se"] = np.sqrt(limit.classical) / root
    columns |= {"least_n": limit.least_n, "usable": limit.usable}
    return rows_of(columns)


def _warning(table: Table, n: int) -> str:
    unusable = sum(not row["usable"] for row in table)
    if not unusable:
        return ""
    where = f" in {unusable} of {len(table)} rows" if len(table) > 1 else ""
    return (
        f"The limit is not usable at n = {n:,}{where}: it describes a typical data set only if n "
        f"is at least {USABLE_MARGIN} × least_n."
    )
