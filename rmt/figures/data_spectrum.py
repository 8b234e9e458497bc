"""A table's eigenvalues over its fitted law, and in order beside the population's."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from rmt._common.checks import Floats
from rmt._common.colours import LAW_COLOUR, RED, SAMPLE_COLOUR
from rmt._common.plotting import HEADROOM
from rmt.figures.histogram import BINS, CURVE_POINTS, FAR_ABOVE
from rmt.theory import Law

# A density this many times the tallest bar has bulks much narrower than a bin.
SPIKY = 2


def draw_spectrum(sample: Floats, population: Floats, law: Law, count: int, title: str) -> Figure:
    """Both spectra fall, and the first `count` eigenvalues are marked as factors."""
    figure = Figure(figsize=(8, 3.6))
    for_density, for_order = figure.subplots(1, 2, width_ratios=(3, 2))
    positive = sample[sample > 0]
    is_wide = bool(positive[0] > FAR_ABOVE * np.median(positive))
    _plot_density(for_density, positive, len(sample), law, is_wide)
    if count:
        marks = positive[:count]
        for_density.plot(marks, 0 * marks, "^", color=RED, clip_on=False, label="Factors")
    for values, colour, mark in ((positive, SAMPLE_COLOUR, "."), (population, LAW_COLOUR, "-")):
        shown = values[values > 0]
        for_order.plot(np.arange(1, len(shown) + 1), shown, mark, color=colour, ds="steps-mid")
    for_order.plot(np.arange(1, count + 1), positive[:count], "^", color=RED, markersize=4)
    for_order.set(
        xlabel="Component",
        ylabel="Eigenvalue",
        yscale="log" if is_wide else "linear",
        title="Sample (dots) and Σ (line)",
    )
    if len(population) > FAR_ABOVE * len(positive):
        for_order.set_xscale("log")
    else:
        for_order.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    figure.suptitle(title, parse_math=False)
    figure.legend(loc="outside lower center", ncols=3)
    return figure


def _plot_density(axes: Axes, positive: Floats, columns: int, law: Law, logarithmic: bool) -> None:
    to_axis, from_axis = (np.log10, lambda u: 10**u) if logarithmic else (np.array, np.array)
    places = to_axis(positive)
    margin = (np.ptp(places) or (1 if logarithmic else places[0])) / 10
    ends = (places[-1] - margin, places[0] + margin)
    ends = ends if logarithmic else (max(ends[0], 0), ends[1])
    bins = min(BINS, 3 * math.isqrt(len(positive)) + 3)
    counts, edges = np.histogram(places, bins, ends)
    heights = counts / columns / np.diff(edges)
    zeros = columns - len(positive)
    label = f"Eigenvalues ({zeros:,} zeros are not shown)" if zeros else "Eigenvalues"
    axes.stairs(heights, from_axis(edges), fill=True, color=SAMPLE_COLOUR, label=label)
    x, label = from_axis(np.linspace(*ends, CURVE_POINTS)[1:]), "Fitted law"
    curve = law.pdf(x) * (x * math.log(10) if logarithmic else 1)
    if curve.max() > SPIKY * heights.max():
        x, label = from_axis(edges), "Fitted law, averaged over each bin"
        curve = np.repeat(np.diff(law.cdf(x)) / np.diff(edges), 2)
        x = np.repeat(x, 2)[1:-1]
    axes.plot(x, curve, color=LAW_COLOUR, linewidth=1.1, label=label)
    axes.set(
        xscale="log" if logarithmic else "linear",
        xlim=from_axis(edges[[0, -1]]),
        ylim=(0, 1.05 * np.clip(curve.max(), heights.max(), HEADROOM * heights.max())),
        xlabel="Eigenvalue",
        ylabel="Mass per decade" if logarithmic else "Density",
    )
