"""Figure 5: v(−λ) above the naive bias, a column for each ratio."""

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import NullLocator

from rmt._common.output import Table
from rmt.figures.bias_curve import PENALTY_LABEL
from rmt.figures.selection import column, distinct, where


def draw_latent_factor(table: Table) -> Figure:
    ratios, noise_sds = distinct(table, "ratio"), distinct(table, "noise_sd")
    colours = colormaps["viridis"](np.linspace(0, 0.85, len(noise_sds)))
    figure = Figure(figsize=(2.4 * len(ratios) + 1.8, 5))
    grid = figure.subplots(2, len(ratios), sharex=True, sharey="row", squeeze=False)
    for (top, bottom), ratio in zip(grid.T, ratios, strict=True):
        for noise_sd, colour in zip(noise_sds, colours, strict=True):
            curve = where(table, ratio=ratio, noise_sd=noise_sd)
            lam = column(curve, "lam")
            for axes, name in ((top, "v"), (bottom, "bias")):
                axes.plot(lam, column(curve, name), "-", color=colour)
                axes.plot(lam, column(curve, f"{name}_limit"), ":", color=colour)
            bottom.plot(lam, column(curve, "bias_finite"), "-.", color=colour, linewidth=1)
        top.plot(lam, 1 / lam, "--", color="black", linewidth=1)
        top.set(title=f"$r$ = {ratio:g}", xscale="log", yscale="log")
        top.xaxis.set_minor_locator(NullLocator())
        top.yaxis.set_minor_locator(NullLocator())
        bottom.set_xlabel(PENALTY_LABEL)
    grid[0, 0].set_ylabel(r"$v(-\lambda)$")
    grid[1, 0].set_ylabel("Bias of naive ridge")
    keys = [
        (colour, "-", rf"$\sigma_x$ = {noise_sd:g}")
        for noise_sd, colour in zip(noise_sds, colours, strict=True)
    ]
    keys += [
        ("0.4", "-", f"Spikes kept, $N$ = {table[0]['n']}"),
        ("0.4", "-.", "Finite-sample bias"),
        ("0.4", ":", r"Limit $N \to \infty$"),
        ("black", "--", r"Ideal $1/\lambda$"),
    ]
    handles = [Line2D([], [], color=colour, ls=dash, label=label) for colour, dash, label in keys]
    title = rf"$L$ = {table[0]['factors']},  $\eta$ = {table[0]['eta']:g}"
    figure.legend(handles=handles, title=title, loc="outside right center")
    figure.align_ylabels()
    return figure
