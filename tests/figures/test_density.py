import numpy as np
import pytest

from rmt.figures.density import draw_density
from rmt.figures.histogram import sample_histogram
from rmt.theory import Empirical, LatentFactor, MarchenkoPastur, SampleCovariance, equicorrelated


@pytest.mark.parametrize(
    ("law", "logarithmic"),
    [
        (MarchenkoPastur(1), False),
        (MarchenkoPastur(0.5).companion(), False),
        (LatentFactor(2, 0.25, n=100), True),
        (SampleCovariance(0.01, [1e-6, 1, 1e6]), True),
    ],
    ids=["hard edge", "companion", "far spikes", "wide"],
)
def test_areas_are_masses(law, logarithmic):
    histogram = sample_histogram(law, seed=0)
    axis = np.log10 if logarithmic else np.array
    assert histogram.logarithmic == logarithmic
    bars = histogram.heights * np.diff(axis(histogram.bin_edges))
    _, masses, shares = histogram.atoms.T
    assert shares == pytest.approx(masses)
    assert bars.sum() + histogram.outside + shares.sum() == pytest.approx(1)
    under_curves = sum(np.trapezoid(height, axis(x)) for x, height in histogram.curves)
    assert under_curves == pytest.approx(1 - masses.sum(), abs=0.01)
    inner = histogram.bin_edges[histogram.bin_edges > 0]
    assert bars[1 - len(inner) :] == pytest.approx(np.diff(law.cdf(inner)), abs=0.01)


def test_a_rare_spike_is_simulated_and_visible():
    histogram = sample_histogram(SampleCovariance(5, equicorrelated(0.5, 1500)), seed=0)
    assert histogram.heights[histogram.bin_edges[:-1] > 500].any()
    density, atom = draw_density(histogram).axes
    assert density.get_yscale() == "log"
    assert [text.get_text() for text in atom.texts] == ["0.8"]


def test_a_law_without_a_density_is_drawn_as_masses():
    (axes,) = draw_density(sample_histogram(Empirical([0, 2, 2, 5], 9), seed=0)).axes
    assert axes.lines[0].get_xydata().tolist() == [[0, 0.25], [2, 0.5], [5, 0.25]]
