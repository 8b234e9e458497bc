"""Bias, spread, RMSE and coverage against the penalty."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from rmt._common.output import Table
from rmt.figures.bias_curve import COLOURS, LABELS, PENALTY_LABEL, along_penalties
from rmt.figures.selection import column, distinct, where

_PANELS = {"bias": "Bias", "sd": "Standard deviation", "rmse": "RMSE", "coverage": "Coverage"}


def draw_risk_curves(
    table: Table, zero_bias: float | None, least_rmse: Mapping[str, float], title: str = ""
) -> Figure:
    """`table` has a row for each estimator and penalty, with the attributes of a `Risk`."""
    table = along_penalties(table)
    low, high = table[0]["lam"], table[-1]["lam"]
    figure = Figure(figsize=(9, 5.6))
    panels = dict(zip(_PANELS, figure.subplots(2, 2, sharex=True).flat, strict=True))
    keys = []
    for estimator in distinct(table, "estimator"):
        curve, colour = where(table, estimator=estimator), COLOURS[estimator]
        lam, simulated = column(curve, "lam"), where(curve, simulated=True)
        for name, axes in panels.items():
            axes.plot(lam, column(curve, name), color=colour, marker="." if len(lam) == 1 else "")
            axes.plot(column(simulated, "lam"), column(simulated, name), "x", color=colour, ms=4)
        panels["sd"].plot(lam, column(curve, "posterior_sd"), "--", color=colour, linewidth=1)
        if low <= least_rmse[estimator] <= high:
            panels["rmse"].axvline(least_rmse[estimator], color=colour, ls="-.", linewidth=0.9)
        keys.append(Line2D([], [], color=colour, label=LABELS[estimator]))
    keys.append(Line2D([], [], color="0.3", ls="--", lw=1, label="Posterior s.d."))
    keys.append(Line2D([], [], color="0.3", ls="-.", lw=0.9, label="Least RMSE"))
    for name, axes in panels.items():
        axes.set(xscale="log", ylabel=_PANELS[name])
        if zero_bias is not None and low <= zero_bias <= high:
            axes.axvline(zero_bias, color="0.3", ls=":", linewidth=1)
    if zero_bias is not None:
        keys.append(Line2D([], [], color="0.3", ls=":", lw=1, label="Zero Z-prior bias"))
    if where(table, simulated=True):
        keys.append(Line2D([], [], color="0.3", ls="", marker="x", label="Simulated"))
    panels["bias"].axhline(0, color="0.4", linewidth=0.6)
    # A plug-in fit's bias can diverge at small penalties, and would flatten every other curve.
    reach, biases = 4 * column(where(table, lam=high), "rmse").max(), column(table, "bias")
    if abs(biases).max() > reach:
        panels["bias"].set_ylim(1.05 * np.clip([min(*biases, 0), max(*biases, 0)], -reach, reach))
    panels["sd"].set_yscale("log")
    panels["rmse"].set(yscale="log", xlabel=PENALTY_LABEL)
    panels["coverage"].axhline(0.95, color="0.4", linewidth=0.6)
    panels["coverage"].set(ylim=(-0.03, 1.03), xlabel=PENALTY_LABEL)
    figure.suptitle(title, parse_math=False)
    figure.legend(handles=keys, loc="outside right center")
    return figure
