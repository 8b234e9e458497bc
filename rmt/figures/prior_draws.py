"""Histograms of the selection bias's prior, one for each number of covariates; also Figure 2."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from rmt._common.checks import Floats, finite_floats, whole_number
from rmt._common.output import Table
from rmt._common.plotting import NotebookFigure
from rmt._common.types import RealArray
from rmt.figures.bias_curve import COLOURS
from rmt.figures.selection import column, distinct, where

MAX_PANELS = 8
COLUMNS = 4
BINS = 41
# Panels whose widths differ by more than this get their own axes, or the narrowest would vanish.
MAX_SHARED_RATIO = 20


def draw_prior_histograms(draws: Mapping[Any, RealArray], title: str = "") -> Figure:
    """A figure with a histogram of the selection bias Δ under each prior.

    Each panel states its standard deviation, and the share of draws that are exactly zero, which
    it does not draw. Its range leaves out at most one draw in 500. The panels share their
    horizontal scale unless their widths differ by a factor of more than 20.

    Parameters
    ----------
    draws : dict of label to array_like
        From 1 to 8 panels: each label, shown as plain text, with its draws of Δ in the outcome's
        units, as from `rmt.draw_selection_bias`.
    title : str
        Plain text above the panels.

    Returns
    -------
    matplotlib.figure.Figure
        In your current matplotlib style. A notebook shows it, and its `savefig` writes it.

    Examples
    --------
    >>> import rmt
    >>> figure = rmt.figures.draw_prior_histograms({"my prior": [-1, 0, 0, 1]})
    >>> print(figure.axes[0].get_title())
    my prior
    sd 0.71; 50% at 0, not drawn
    """
    count = whole_number("the number of panels", len(draws), 1, MAX_PANELS)
    samples = [finite_floats("draws", values, 1) for values in draws.values()]
    whole_number("the number of draws", min(map(len, samples)), 1)
    rows = math.ceil(count / COLUMNS)
    columns = math.ceil(count / rows)
    figure = NotebookFigure(figsize=(max(2.5 * columns, 4.5), 2.7 * rows), layout="constrained")
    reaches = [_reach(values) for values in samples]
    is_shared = max(reaches) <= MAX_SHARED_RATIO * min(reaches)
    for index, (label, values, reach) in enumerate(zip(draws, samples, reaches, strict=True)):
        axes = figure.add_subplot(rows, columns, index + 1)
        counts, edges = np.histogram(values[values != 0], BINS, (-reach, reach))
        axes.stairs(counts / len(values) / np.diff(edges), edges, fill=True, color=COLOURS["naive"])
        notes = [f"{label}", f"sd {values.std():#.2g}"]
        if zeros := np.mean(values == 0):
            notes[1] += f"; {100 * zeros:.3g}% at 0, not drawn"
        axes.set_title("\n".join(notes), parse_math=False)
        limit = max(reaches) if is_shared else reach
        axes.set(xlim=(-limit, limit), xlabel=r"Selection bias $\Delta$")
        axes.set_ylim(bottom=0)
        axes.set_ylabel("" if index % columns else "Density")
        axes.ticklabel_format(scilimits=(-2, 4))
        axes.locator_params(nbins=5)
    if title:
        figure.suptitle(title, parse_math=False)
    return figure


def draw_bart_prior(table: Table) -> Figure:
    panels = {}
    for p in distinct(table, "p"):
        rows = where(table, p=p)
        authors = rows[0]["authors_sd"]
        label = f"P = {p}" + (f" (author's sd ≈ {authors:.3f})" if authors else "")
        panels[label] = column(rows, "delta")
    return draw_prior_histograms(panels)


def _reach(values: Floats) -> float:
    """Half the histogram's width, which leaves out at most one draw in 500."""
    sizes = abs(values[values != 0])
    return 1.05 * float(np.quantile(sizes, 0.998, method="higher")) if len(sizes) else 1.0
