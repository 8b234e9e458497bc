"""The two estimators' bias against the penalty, in one panel."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rmt._common.checks import Floats
from rmt._common.colours import BLUE, GREEN, ORANGE, PINK, SKY
from rmt._common.output import Table
from rmt.errors import InputError
from rmt.figures.selection import column

COLOURS = {
    "naive": BLUE,
    "zprior": ORANGE,
    "debiased": GREEN,
    "oracle": PINK,
    "debiased_oracle": SKY,
}
LABELS = {
    "naive": "Naive",
    "zprior": "Direct (Z-prior)",
    "debiased": "Debiased",
    "oracle": "Direct, true φ",
    "debiased_oracle": "Debiased, true φ",
}
PENALTY_LABEL = r"Penalty $\lambda$"
MAX_MARKED_POINTS = 30


def draw_bias_curve(table: Table, title: str = "") -> Figure:
    """`table` has the columns lam, naive and zprior."""
    drawable = along_penalties(table)
    figure = Figure(figsize=(5.5, 3.8))
    axes = figure.subplots()
    axes.set(xscale="log", xlabel=PENALTY_LABEL, ylabel="Bias")
    axes.set_title(title, parse_math=False)
    lam, naive, zprior = (column(drawable, name) for name in ("lam", "naive", "zprior"))
    plot_biases(axes, lam, naive, zprior, marker="." if len(lam) <= MAX_MARKED_POINTS else "")
    figure.legend(loc="outside lower center", ncols=2)
    return figure


def along_penalties(table: Table) -> Table:
    """The rows that fit a logarithmic axis, in order."""
    drawable = [row for row in table if 0 < float(row["lam"]) < np.inf]
    if not drawable:
        raise InputError("a plot needs a penalty between 0 and infinity")
    return sorted(drawable, key=lambda row: float(row["lam"]))


def plot_biases(axes: Axes, lam: Floats, naive: Floats, zprior: Floats, **line: Any) -> None:
    axes.axhline(0, color="0.4", linewidth=0.6)
    axes.plot(lam, naive, "--", color=COLOURS["naive"], label=LABELS["naive"], **line)
    axes.plot(lam, zprior, "-", color=COLOURS["zprior"], label=LABELS["zprior"], **line)
    _crop_divergence(axes, lam, naive, zprior)


def _crop_divergence(axes: Axes, lam: Floats, naive: Floats, zprior: Floats) -> None:
    """The naive bias is bounded, so it sets the scale, and a note says where the other goes."""
    reach = 1.25 * np.abs(naive).max()
    furthest = np.abs(zprior).argmax()
    if not 0 < reach < abs(zprior[furthest]):
        return
    visible = np.clip(np.concatenate([naive, zprior, [0]]), -reach, reach)
    margin = 0.04 * np.ptp(visible)
    axes.set_ylim(visible.min() - margin, visible.max() + margin)
    note = f"{zprior[furthest]:.3g} at λ = {lam[furthest]:.3g}".replace("-", "−")
    height = 0.04 if zprior[furthest] < 0 else 0.9
    axes.text(0.98, height, note, transform=axes.transAxes, ha="right", size=7.5, color="#9A6A00")
