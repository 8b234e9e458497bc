"""Naive ridge, the Z-prior and DML: a row for each ratio, a column for each place of the signal."""

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from rmt._common.colours import PINK
from rmt._common.output import Table
from rmt.figures.bias_curve import COLOURS, PENALTY_LABEL, plot_biases
from rmt.figures.selection import column, distinct, where

_COLOURS = COLOURS | {"dml": PINK}
_PLACES = {"top": "Σ's top third", "all": "all eigenvectors", "bottom": "Σ's bottom third"}


def draw_bias_by_alignment(table: Table) -> Figure:
    ratios, names = distinct(table, "ratio"), distinct(table, "estimator")
    figure = Figure(figsize=(8.4, 2.4 * len(ratios) + 0.6))
    grid = figure.subplots(len(ratios), len(_PLACES), sharex=True, squeeze=False)
    for row, ratio in zip(grid, ratios, strict=True):
        for axes, (place, words) in zip(row, _PLACES.items(), strict=True):
            panel = where(table, ratio=ratio, signal=place)
            curves = {name: where(panel, kind="curve", estimator=name) for name in names}
            lam = column(curves["naive"], "lam")
            plot_biases(axes, lam, *(column(curves[name], "bias") for name in ("naive", "zprior")))
            axes.plot(lam, column(curves["dml"], "bias"), "-.", color=PINK, label="Cross-fit DML")
            for name in names:
                points = where(panel, kind="point", estimator=name)
                at, bias, error = (column(points, key) for key in ("lam", "bias", "standard_error"))
                axes.errorbar(at, bias, 2 * error, fmt="o", color=_COLOURS[name], ms=3, lw=0.9)
            axes.set(xscale="log", title=f"$r$ = {ratio:g},  signal on {words}")
        # One scale for a row, set after each panel has cropped its own divergence.
        lows, highs = zip(*(axes.get_ylim() for axes in row), strict=True)
        for axes in row:
            axes.set_ylim(min(lows), max(highs))
        row[0].set_ylabel("Bias")
    for axes in grid[-1]:
        axes.set_xlabel(PENALTY_LABEL)
    lines, _ = grid[0, 0].get_legend_handles_labels()
    label = "Mean of simulated fits ± 2 standard errors"
    point = Line2D([], [], color="0.35", marker="o", markersize=4, linestyle="", label=label)
    figure.legend(handles=[*lines, point], loc="outside lower center", ncols=4)
    figure.align_ylabels()
    return figure
