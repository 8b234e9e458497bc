"""Figure 5: v(−λ) above three readings of the naive bias, a column for each ratio."""

import numpy as np
from matplotlib import colormaps, rcParams
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import NullLocator

from rmt._common.output import Table
from rmt._common.plotting import NotebookFigure
from rmt.figures.bias_curve import PENALTY_LABEL
from rmt.figures.selection import column, distinct, where


def draw_latent_factor(table: Table) -> Figure:
    ratios, noise_sds = distinct(table, "ratio"), distinct(table, "noise_sd")
    colours = colormaps["viridis"](np.linspace(0, 0.85, len(noise_sds)))
    ink, setting = rcParams["text.color"], table[0]
    # The three cross one another, so each has a row of its own.
    biases = [
        ("bias", "-", "Spikes kept"),
        ("bias_finite", "-.", "Finite sample"),
        ("bias_limit", ":", r"Limit $N \to \infty$"),
    ]
    figure = NotebookFigure(figsize=(max(1.9 * len(ratios) + 0.8, 6.5), 7.6), layout="constrained")
    grid = figure.subplots(1 + len(biases), len(ratios), sharex=True, squeeze=False)
    for shared in (grid[0], grid[1:].ravel()):
        for axes in shared[1:]:
            axes.sharey(shared[0])
    for (top, *lower), ratio in zip(grid.T, ratios, strict=True):
        for noise_sd, colour in zip(noise_sds, colours, strict=True):
            curve = where(table, ratio=ratio, noise_sd=noise_sd)
            lam = column(curve, "lam")
            top.plot(lam, column(curve, "v"), "-", color=colour)
            top.plot(lam, column(curve, "v_limit"), ":", color=colour)
            for axes, (name, dash, _) in zip(lower, biases, strict=True):
                axes.plot(lam, column(curve, name), dash, color=colour)
        top.plot(lam, 1 / lam, "--", color=ink, linewidth=1)
        top.set(title=f"$r$ = {ratio:g}", xscale="log", yscale="log")
        top.xaxis.set_minor_locator(NullLocator())
        top.yaxis.set_minor_locator(NullLocator())
        lower[-1].set_xlabel(PENALTY_LABEL)
    for axes in grid.flat:
        axes.label_outer()
    grid[0, 0].set_ylabel(r"$v(-\lambda)$")
    for axes, (_, _, label) in zip(grid[1:, 0], biases, strict=True):
        axes.set_ylabel(f"Naive bias\n{label}")
    keys = [
        (colour, "-", rf"$\sigma_x$ = {noise_sd:g}")
        for noise_sd, colour in zip(noise_sds, colours, strict=True)
    ]
    keys += [("0.5", dash, label) for _, dash, label in biases]
    keys += [(ink, "--", r"Ideal $1/\lambda$")]
    handles = [Line2D([], [], color=colour, ls=dash, label=label) for colour, dash, label in keys]
    title = rf"$L$ = {setting['factors']},  $\eta$ = {setting['eta']:g},  $N$ = {setting['n']}"
    figure.legend(handles=handles, title=title, loc="outside lower center", ncols=4)
    figure.align_ylabels()
    return figure
