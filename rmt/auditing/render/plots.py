"""An audit's plots, each small enough for a phone. None holds any of the user's text."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from rmt._common.colours import GREEN, LAW_COLOUR, ORANGE, PINK, RED, SAMPLE_COLOUR
from rmt._common.plotting import HEADROOM
from rmt.auditing.render.sentences import LABELS
from rmt.auditing.render.spelling import percent
from rmt.auditing.render.summary import label, shown_estimates
from rmt.auditing.spectrum import SpectrumFit

if TYPE_CHECKING:
    from rmt.auditing.report import Report

_COLOURS = {
    "ols": "0.35",
    "naive": RED,
    "penalised": ORANGE,
    "zprior": GREEN,
    "direct": LAW_COLOUR,
    "aipw": PINK,
}
_LINES = {"naive": "-", "zprior": "--"}
_MAX_MARKERS = 300


def plots(report: Report, topic: str) -> dict[str, Callable[[], Figure]]:
    """The plots of one section, each under a description for those who cannot see it."""
    if topic == "estimates":
        description = f"The estimates with their {percent(report.level)} intervals"
        return {description: partial(_estimates, report)}
    if topic in ("lam", "omega"):
        symbol = "λ" if topic == "lam" else "ω"
        return {
            f"Predicted {quantity} across {symbol}": partial(_curves, report, topic, quantity)
            for quantity in ("bias", "coverage")
        }
    if topic == "spectrum" and (fit := report.spectrum):
        scree = {"The eigenvalues, their fitted law and its population": partial(_scree, fit)}
        bulk = {"The eigenvalues below the factors, against white noise": partial(_bulk, fit)}
        return {**scree, **bulk} if fit.bulk_fits else {**scree}
    return {}


def _panel(height: float = 2.8) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(3.8, height))
    return figure, figure.subplots()


def _legend(figure: Figure) -> Figure:
    figure.legend(loc="outside lower center", ncols=3, fontsize=8, columnspacing=1)
    return figure


def _estimates(report: Report) -> Figure:
    estimates = shown_estimates(report)
    count = len(estimates)
    figure, axes = _panel(0.7 + 0.33 * count)
    for place, (name, found) in enumerate(estimates.items()):
        width = 2.6 if name == "direct" else 1.4
        axes.plot([found.low, found.high], [place] * 2, color=_COLOURS[name], linewidth=width)
        axes.plot(found.estimate, place, "o", color=_COLOURS[name])
    # Zero is marked where it is in view, but must not squeeze the intervals.
    axes.set_xlim(axes.get_xlim())
    axes.axvline(0, color="0.5", linewidth=0.8, zorder=1)
    axes.set_yticks(range(count), [label(report, name) for name in estimates])
    axes.set(ylim=(count - 0.5, -0.5), xlabel=f"Effect, with its {percent(report.level)} interval")
    axes.xaxis.set_major_locator(MaxNLocator(4))
    return figure


def _curves(report: Report, key: str, quantity: str) -> Figure:
    figure, axes = _panel()
    table = report.by_penalty if key == "lam" else report.by_omega
    for name, line in _LINES.items():
        if points := [(row[key], row[quantity]) for row in table if row["estimator"] == name]:
            axes.plot(*np.transpose(points), line, color=_COLOURS[name], label=LABELS[name])
    axes.axhline(0 if quantity == "bias" else 0.95, color="0.5", linewidth=0.8, zorder=1)
    if key == "lam":
        axes.set(xscale="log", xlabel="Penalty λ")
        mark, meaning = report.lam or None, "this λ"
    else:
        axes.set(xlabel="Strength of confounding ω")
        axes.xaxis.set_major_locator(MaxNLocator(5))
        mark, meaning = report.signal.omega if report.signal else None, "estimated ω"
    if mark is not None and np.isfinite(mark):
        axes.axvline(mark, color="0.2", linestyle=":", linewidth=1, label=meaning)
    axes.set_ylabel("Bias" if quantity == "bias" else "Coverage of a 95% interval")
    if quantity == "coverage":
        axes.set_ylim(-0.02, 1.02)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    elif reach := 3 * max(abs(row["bias"]) for row in table if row["estimator"] == "naive"):
        # With P > N the Z-prior's bias has a pole at λ = 0, which would flatten everything else.
        axes.set_ylim(*np.clip(axes.get_ylim(), -reach, reach))
    return _legend(figure)


def _scree(fit: SpectrumFit) -> Figure:
    figure, axes = _panel()
    falling = fit.empirical.eigenvalues[::-1][: fit.rank]
    ranks = np.unique(np.geomspace(1, fit.rank, _MAX_MARKERS).round().astype(int))
    axes.plot(ranks, falling[ranks - 1], "o", color=ORANGE, markersize=3, label="sample")
    # The law's k-th eigenvalue is where it expects k − ½ larger ones.
    x = np.geomspace(falling[-1] / 2, falling[0] * 2, 300)
    places = len(fit.empirical.eigenvalues) * fit.law.sf(x) + 0.5
    is_shown = (places > 0.6) & (places < fit.rank + 0.4)
    axes.plot(places[is_shown], x[is_shown], color="0.2", linewidth=0.9, label="fitted law")
    is_positive = fit.population.points > 0
    points, counts = fit.population.points[is_positive], fit.population.weights[is_positive]
    edges = np.append(0, np.cumsum(counts[::-1])) + 0.5
    axes.stairs(points[::-1], edges, baseline=None, color=LAW_COLOUR, label="its population")
    axes.set(xscale="log", yscale="log", xlabel="Rank", ylabel="Eigenvalue", xlim=(0.8, None))
    return _legend(figure)


def _bulk(fit: SpectrumFit) -> Figure:
    figure, axes = _panel()
    assert fit.bulk is not None
    ((low, high),) = fit.bulk.bulks()
    span = min(low, fit.residual[0]), max(high, fit.residual[-1])
    bins = int(np.clip(np.sqrt(2 * len(fit.residual)), 4, 40))
    heights, edges = np.histogram(fit.residual, bins, span, density=True)
    which = f"all but the top {fit.factors:,}" if fit.factors else "sample"
    axes.stairs(heights, edges, fill=True, color=SAMPLE_COLOUR, label=which)
    x = low + (high - low) * np.sin(np.linspace(0.001, np.pi / 2, 200)) ** 2
    density = fit.bulk.pdf(x) * max(fit.bulk.ratio, 1)
    axes.plot(x, density, color=LAW_COLOUR, label="Marchenko–Pastur")
    tallest = max(heights.max(), min(density.max(), HEADROOM * heights.max()))
    axes.set(xlabel="Eigenvalue", ylabel="Density", ylim=(0, 1.05 * tallest))
    axes.xaxis.set_major_locator(MaxNLocator(4))
    return _legend(figure)
