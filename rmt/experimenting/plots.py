"""An experiment's curve with its simulated points, and its law over sampled eigenvalues."""

import math
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rmt._common.checks import Floats, require_size
from rmt._common.colours import BLUE, GREEN, LAW_COLOUR, ORANGE, PINK, RED, SAMPLE_COLOUR, SKY
from rmt._common.plotting import HEADROOM, NotebookFigure
from rmt.errors import RmtError
from rmt.experimenting.curves import Curves, Spectra, flat, label, row_name
from rmt.theory import Law
from rmt.verification.extrapolation import GROWTH
from rmt.verification.report import Row

COLOURS = (BLUE, ORANGE, GREEN, PINK, SKY, RED)
MAX_PANELS = MAX_LINES = 12
CURVE_POINTS, HISTOGRAM_REPS = 200, 50
# Positive values that span this factor get a logarithmic axis.
WIDE = 20


def draw_curves(curves: Curves, rows: Sequence[Row] = (), title: str = "") -> Figure:
    """A panel for each result, along the argument with the most values."""
    function, keys = curves.function, list(curves.claims or curves.limits)
    along = (function.varying or function.sizes)[0]
    x = np.array([point[along] for point in function.points])
    lines = defaultdict(list)
    for i in np.argsort(x):
        lines[label(function, i, but=along)].append(i)
    require_size("the number of curves in a plot", len(lines), MAX_LINES)
    is_wide = x.max() >= WIDE * x.min() > 0
    found = {(row.formula, row.setting): row for row in rows}
    figure, panels = _panels(len(keys), title)
    for number, (name, indices) in enumerate(lines.items()):
        colour, suffix = COLOURS[number % len(COLOURS)], f", {name}" if name else ""
        grid, limits = _filled_in(curves, along, indices, is_wide)
        for axes, key in zip(panels, keys, strict=True):
            if limits:
                _line(axes, grid, limits[key], color=colour, label=f"Limit{suffix}")
            if curves.claims:
                style = {"color": colour if name else ORANGE, "linestyle": "--", "marker": "x"}
                claim = curves.claims[key][indices]
                _line(axes, x[indices], claim, label=f"Formula{suffix}", markersize=4, **style)
            quantity = row_name(key, "formula" if curves.claims else "limit")
            judged = [
                (x[i], row) for i in indices if (row := found.get((quantity, curves.setting(i))))
            ]
            if judged:
                at, simulated, bars = np.array([(a, r.simulated, r.tolerance) for a, r in judged]).T
                legend = None if number else "Simulated, with its tolerance"
                dots = colour if name else "0.15"
                axes.errorbar(at, simulated, bars, fmt="o", ms=3.5, color=dots, label=legend)
    for axes, key in zip(panels, keys, strict=True):
        axes.set_xscale("log" if is_wide else "linear")
        axes.set_xlabel(along, parse_math=False)
        axes.set_ylabel("Result" if key is None else str(key), parse_math=False)
        if len(x) == 1:
            axes.set_xticks(x)
    _legend(figure)
    return figure


def _filled_in(
    curves: Curves, along: str, indices: list[int], is_wide: bool
) -> tuple[Floats, dict[Any, Floats]]:
    """The limits between the given points too, unless `along` is a count or they do not exist."""
    points = [curves.function.points[i] for i in indices]
    x = np.array([point[along] for point in points])
    if curves.limits and 1 < len(x) < CURVE_POINTS / 4 and x.dtype.kind == "f":
        grid = (np.geomspace if is_wide else np.linspace)(x[0], x[-1], CURVE_POINTS)
        with suppress(RmtError, TypeError):
            return grid, flat(curves.experiment.replace(**points[0] | {along: grid}).limit())
    return x, {key: values[indices] for key, values in curves.limits.items()}


def _line(axes: Axes, x: Floats, y: Floats, **style: Any) -> None:
    if len(x) == 1:
        axes.axhline(y[0], **style).set_marker("")
    else:
        axes.plot(x, y, markevery=math.ceil(len(x) / 20), **style)


def draw_spectra(spectra: Spectra, title: str = "") -> Figure:
    figure, panels = _panels(len(spectra.ensembles), title)
    for axes, (name, ensemble) in zip(panels, spectra.ensembles.items(), strict=True):
        law, n = ensemble.law, GROWTH * ensemble.size
        draws = ensemble.draw(n, HISTOGRAM_REPS, spectra.seed).ravel()
        atoms = [float(x) for x in law.atoms()]
        spread = draws[(abs(draws[:, None] - atoms) > 1e-9 * abs(draws).max()).all(axis=1)]
        if len(spread):
            counts, edges = np.histogram(spread, 60)
            heights = counts / len(draws) / np.diff(edges)
            axes.stairs(heights, edges, fill=True, color=SAMPLE_COLOUR, label="Simulated")
            axes.set_ylim(0, HEADROOM * heights.max())
        _density(axes, law, f"Eigenvalues of {name}, n={n}")
    _legend(figure)
    return figure


def draw_law(law: Law, title: str = "") -> Figure:
    figure, (axes,) = _panels(1, title)
    _density(axes, law, "Eigenvalue")
    return figure


def _density(axes: Axes, law: Law, what: str) -> None:
    if bulks := law.bulks():
        # Short of the edges, where a density may be infinite.
        places = (np.arange(CURVE_POINTS) + 0.5) / CURVE_POINTS
        x = np.array([low + (high - low) * places for low, high in np.array(bulks, float)])
        lines = axes.plot(x.T, law.pdf(x).T, color=LAW_COLOUR)
        lines[0].set_label("Limit")
        axes.set_ylim(bottom=0)
    masses = "".join(f"; mass {float(m):.3g} at {float(x):.3g}" for x, m in law.atoms().items())
    axes.set_xlabel(what + masses, parse_math=False)
    axes.set_ylabel("Density")


def _panels(count: int, title: str) -> tuple[Figure, list[Axes]]:
    require_size("the number of panels in a plot", count, MAX_PANELS)
    columns = min(count, 2)
    rows = math.ceil(count / columns)
    figure = NotebookFigure(figsize=(1.5 + 4 * columns, 0.8 + 3 * rows), layout="constrained")
    if title:
        figure.suptitle(title, parse_math=False)
    panels = [figure.add_subplot(rows, columns, i + 1) for i in range(count)]
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
    return figure, panels


def _legend(figure: Figure) -> None:
    entries = figure.axes[0].get_legend_handles_labels()
    figure.legend(*entries, loc="outside lower center", ncols=2, frameon=False)
