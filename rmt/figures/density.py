"""A law's density over a simulated histogram, with its atoms on an axis of their own."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rmt._common.checks import Floats
from rmt._common.colours import LAW_COLOUR, SAMPLE_COLOUR
from rmt._common.plotting import HEADROOM
from rmt.figures.histogram import Histogram

# A bulk this much lower than the tallest would vanish on a linear axis.
FAINT = 0.05
WIDEST_LINEAR_SPREAD = 1000


def draw_density(histogram: Histogram, title: str = "") -> Figure:
    figure = Figure(figsize=(6.5, 3.8))
    if not histogram.curves:
        _plot_stems(figure.subplots(), histogram.atoms)
    elif len(histogram.atoms):
        for_density, for_atoms = figure.subplots(1, 2, width_ratios=(6, 1))
        _plot_density(for_density, histogram)
        _plot_masses(for_atoms, histogram.atoms)
    else:
        _plot_density(figure.subplots(), histogram)
    figure.axes[0].set_title(title, parse_math=False)
    figure.legend(loc="outside lower center", ncols=3)
    return figure


def _plot_density(axes: Axes, histogram: Histogram) -> None:
    source = histogram.source
    if histogram.outside:
        source += f" ({100 * histogram.outside:.2g}% off the axis)"
    axes.stairs(
        histogram.heights, histogram.bin_edges, fill=True, color=SAMPLE_COLOUR, label=source
    )
    for number, (x, height) in enumerate(histogram.curves):
        axes.plot(x, height, color=LAW_COLOUR, linewidth=1.1, label="" if number else "Limit")
    axes.set(
        xscale="log" if histogram.logarithmic else "linear",
        xlim=histogram.bin_edges[[0, -1]],
        xlabel="Eigenvalue",
        ylabel="Mass per decade" if histogram.logarithmic else "Density",
    )
    peaks = np.array([height.max() for _, height in histogram.curves])
    tallest = max(histogram.heights.max(), min(peaks.max(), HEADROOM * histogram.heights.max()))
    if 0 < peaks.min() < FAINT * tallest:
        axes.set(yscale="log", ylim=(peaks.min() / 10, 2 * tallest))
        return
    axes.set_ylim(0, 1.05 * tallest)
    if peaks.max() > 1.05 * tallest:
        note = "The density rises off the top"
        axes.text(0.5, 0.97, note, transform=axes.transAxes, ha="center", va="top", c=LAW_COLOUR)


def _plot_masses(axes: Axes, atoms: Floats) -> None:
    """An atom has a mass and no density, so it cannot share the density's axis."""
    positions, masses, shares = atoms.T
    places = np.arange(len(atoms))
    axes.bar(places, shares, width=0.6, color=SAMPLE_COLOUR)
    axes.plot(places, masses, "o", color=LAW_COLOUR)
    for place, mass in zip(places.tolist(), masses, strict=True):
        axes.annotate(f"{mass:.3g}", (place, mass), (0, 6), textcoords="offset points", ha="center")
    axes.set_xticks(places, [f"{position:g}" for position in positions])
    axes.set(xlim=(-0.7, len(atoms) - 0.3), ylim=(0, 1.1), xlabel="Atom", ylabel="Mass")


def _plot_stems(axes: Axes, atoms: Floats) -> None:
    positions, masses, _ = atoms.T
    axes.vlines(positions, 0, masses, color=LAW_COLOUR, linewidth=0.7)
    axes.plot(positions, masses, ".", color=LAW_COLOUR, label="Atoms")
    axes.set(xlabel="Eigenvalue", ylabel="Mass", ylim=(0, None))
    if masses.min() < FAINT * masses.max():
        axes.set(ylim=(masses.min() / 10, 1.5), yscale="log")
    positive = positions[positions > 0]
    if positive.size and positive.max() > WIDEST_LINEAR_SPREAD * positive.min():
        axes.set_xscale("symlog", linthresh=positive.min())
