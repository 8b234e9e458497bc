"""Figure 1 and supplementary Figure 1: a panel for each η and law."""

from collections.abc import Callable

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from rmt._common.output import Table
from rmt._common.plotting import NotebookFigure
from rmt.figures.bias_curve import COLOURS, PENALTY_LABEL, plot_biases
from rmt.figures.selection import column, distinct, where


def draw_estimated_penalties(table: Table) -> Figure:
    def mark(axes: Axes, points: Table, colour: str) -> None:
        lam, bias = column(points, "lam"), column(points, "bias")
        axes.plot(lam, bias, "o", color=colour, markeredgecolor="black", markersize=5.5)

    return _panels(table, mark, r"$\lambda$ estimated from one data set")


def draw_simulated_bias(table: Table) -> Figure:
    def mark(axes: Axes, points: Table, colour: str) -> None:
        lam, bias, error = (column(points, name) for name in ("lam", "bias", "standard_error"))
        axes.errorbar(lam, bias, 2 * error, fmt="o", color=colour, markersize=3, elinewidth=0.9)

    return _panels(table, mark, "Mean of simulated fits ± 2 standard errors")


def _panels(table: Table, mark: Callable[[Axes, Table, str], None], mark_label: str) -> Figure:
    key = "law" if "law" in table[0] else "ratio"
    etas, laws = distinct(table, "eta"), distinct(table, key)
    names = ("naive", "zprior")
    figure = NotebookFigure(
        figsize=(max(2.2 * len(laws), 6.5), 2.1 * len(etas) + 0.6), layout="constrained"
    )
    grid = figure.subplots(len(etas), len(laws), sharex=True, squeeze=False)
    for row, eta in zip(grid, etas, strict=True):
        row[0].set_ylabel("Bias")
        for axes, law in zip(row, laws, strict=True):
            panel = where(table, eta=eta, **{key: law})
            naive, zprior = (where(panel, kind="curve", estimator=name) for name in names)
            plot_biases(axes, column(naive, "lam"), column(naive, "bias"), column(zprior, "bias"))
            # A penalty estimated far outside the grid must not stretch every panel.
            axes.set_xlim(axes.get_xlim())
            for name in names:
                mark(axes, where(panel, kind="point", estimator=name), COLOURS[name])
            if key == "law":
                axes.set_title(f"{law}\nη = {eta:g},  r = {panel[0]['ratio']:g}", parse_math=False)
            else:
                axes.set_title(rf"$\eta$ = {eta:g},  $r$ = {law:g}")
    for axes in grid[-1]:
        axes.set_xlabel(PENALTY_LABEL)
    lines, _ = grid[0, 0].get_legend_handles_labels()
    point = Line2D([], [], color="0.35", marker="o", markersize=4, linestyle="", label=mark_label)
    figure.legend(handles=[*lines, point], loc="outside lower center", ncols=3)
    figure.align_ylabels()
    return figure
