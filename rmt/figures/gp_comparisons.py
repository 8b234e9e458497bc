"""Figures 4 and 7: the Gaussian-process priors' bias, coverage, RMSE and standard error."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rmt._common.output import Table
from rmt.figures.bias_curve import COLOURS
from rmt.figures.selection import column, distinct, where

_METRICS = {"bias": "Bias", "coverage": "Coverage", "rmse": "RMSE", "average_se": "Average SE"}
_TARGETS = {"bias": 0.0, "coverage": 0.95}
_STYLES = {
    "Naive": ("o--", COLOURS["naive"]),
    "Direct": ("s-", COLOURS["zprior"]),
    "IPW": ("^", COLOURS["debiased"]),
    "SOP": ("D", COLOURS["oracle"]),
    "SOP-GP": ("s", COLOURS["zprior"]),
}


def draw_kernel_comparison(table: Table) -> Figure:
    figure, panels = _panels(table)
    for axes, rows in panels:
        for place, row in enumerate(rows):
            style, colour = _STYLES[row["method"]]
            axes.errorbar(place, row["value"], 2 * row["standard_error"], fmt=style[0], c=colour)
        axes.set_xticks(range(len(rows)), distinct(rows, "method"))
        axes.set_xlim(-0.5, len(rows) - 0.5)
        _mark_target(axes, rows)
    figure.suptitle(f"Nonlinear outcome, heterogeneous effect,  $N$ = {table[0]['n']}")
    return figure


def draw_manifold_curves(table: Table) -> Figure:
    figure, panels = _panels(table)
    for axes, rows in panels:
        for method in distinct(rows, "method"):
            line, (style, colour) = where(rows, method=method), _STYLES[method]
            x, value, error = (column(line, k) for k in ("noise_sd", "value", "standard_error"))
            axes.errorbar(x, value, 2 * error, fmt=style, color=colour, label=method, ms=4)
        axes.set_xscale("log", base=2)
        _mark_target(axes, rows)
    for axes, _ in panels[-len(_METRICS) :]:
        axes.set_xlabel(r"Noise in the covariates, $\sigma_x$")
    figure.suptitle(f"$N$ = {table[0]['n']},  {table[0]['hyperparameters']} hyperparameters")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure


def _panels(table: Table) -> tuple[Figure, list[tuple[Axes, Table]]]:
    """A row of panels for each number of covariates, and a column for each metric."""
    counts = distinct(table, "p")
    figure, panels = Figure(figsize=(10, 0.6 + 2.3 * len(counts))), []
    grid = figure.subplots(len(counts), len(_METRICS), squeeze=False)
    for (i, j), axes in np.ndenumerate(grid):
        metric = list(_METRICS)[j]
        axes.set_title(f"{_METRICS[metric]},  $P$ = {counts[i]}")
        panels.append((axes, where(table, p=counts[i], metric=metric)))
    return figure, panels


def _mark_target(axes: Axes, rows: Table) -> None:
    metric = rows[0]["metric"]
    if metric in _TARGETS:
        axes.axhline(_TARGETS[metric], color="0.5", linewidth=0.8, zorder=1)
    else:
        axes.set_ylim(0, 1.05 * axes.get_ylim()[1])
    if metric == "coverage":
        axes.set_ylim(-0.04, 1.04)
