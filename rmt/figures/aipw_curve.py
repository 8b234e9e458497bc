"""The variance of cross-fit AIPW along whichever of its parameters varies most."""

from itertools import groupby

import numpy as np
from matplotlib.figure import Figure

from rmt._common.output import Table
from rmt.errors import InputError
from rmt.figures.bias_curve import MAX_MARKED_POINTS, PENALTY_LABEL, along_penalties
from rmt.figures.selection import column

SYMBOLS = {"lam": "λ", "kappa": "κ", "gamma": "γ"}
AXIS_LABELS = {"lam": PENALTY_LABEL, "kappa": r"$\kappa = p/n$", "gamma": r"Signal $\gamma$"}
MAX_CURVES = 8


def draw_aipw_curve(table: Table, parameters: list[str], title: str = "") -> Figure:
    """`table` has the columns total, classical, usable and those named in `parameters`."""
    across = max(parameters, key=lambda name: len({row[name] for row in table}))
    others = [name for name in parameters if name != across]
    rows = along_penalties(table) if across == "lam" else table
    rows = sorted(rows, key=lambda row: [row[name] for name in (*others, across)])
    curves = [list(curve) for _, curve in groupby(rows, lambda row: [row[n] for n in others])]
    if len(curves) > MAX_CURVES:
        raise InputError(f"a plot holds at most {MAX_CURVES} curves, not {len(curves)}")

    figure = Figure(figsize=(5.5, 3.8))
    axes = figure.subplots()
    axes.set(xscale="log" if across == "lam" else "linear", xlabel=AXIS_LABELS[across])
    axes.set_ylabel("n × variance")
    axes.set_title(title, parse_math=False)
    for index, curve in enumerate(curves):
        x, total, classical = (column(curve, name) for name in (across, "total", "classical"))
        unusable = np.array([not row["usable"] for row in curve])
        label = ", ".join(f"{SYMBOLS[name]} = {curve[0][name]:g}" for name in others)
        colour, marker = f"C{index}", "." if len(x) <= MAX_MARKED_POINTS else ""
        axes.plot(x, total, color=colour, marker=marker, label=f"Cross-fit, {label}")
        axes.plot(x, classical, "--", color=colour, marker="_" if len(x) == 1 else "")
        axes.plot(x[unusable], total[unusable], "x", color=colour)
    if 0 < 10 * min(row["total"] for row in rows) < max(row["total"] for row in rows):
        axes.set_yscale("log")
    axes.plot([], [], "--", color="0.4", label="Classical")
    if not all(row["usable"] for row in rows):
        axes.plot([], [], "x", color="0.4", label="Limit not usable")
    figure.legend(loc="outside lower center", ncols=2)
    return figure
