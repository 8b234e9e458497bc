import numpy as np
import pytest
from matplotlib.patches import FancyArrowPatch

import rmt
from rmt.figures.dependence_graphs import draw_dependence_graphs
from rmt.figures.prior_draws import draw_bart_prior, draw_prior_histograms
from rmt.figures.selection import column, where
from rmt.verification.studies.bart_prior import bart_prior_draws
from rmt.verification.studies.dependence_graphs import dependence_edges


def test_figure_2_narrows_and_shows_both_spreads():
    table = bart_prior_draws((1, 40), reps=100)
    wide, narrow = (column(where(table, p=p), "delta").std() for p in (1, 40))
    assert wide > 3 * narrow
    first, second = draw_bart_prior(table).axes
    assert first.get_title() == f"P = 1 (author's sd ≈ 0.097)\nsd {wide:#.2g}"
    assert "author" not in second.get_title()
    assert first.get_xlim() == second.get_xlim()
    with pytest.raises(rmt.InputError, match="whole"):
        bart_prior_draws([1.5])


def test_a_histogram_leaves_out_the_atom_and_its_mass():
    panels = {"some": [0, 0, 0, 1], "tiny": [1e-9, -1e-9], "none": [0]}
    some, tiny, _ = draw_prior_histograms(panels).axes
    heights, edges, _ = some.patches[0].get_data()
    assert heights @ np.diff(edges) == pytest.approx(0.25)
    assert "75% at 0" in some.get_title()
    assert tiny.get_xlim()[1] < 1e-8


def test_figure_3_draws_each_factorisation():
    table = dependence_edges()
    parents = [{row["parent"] for row in where(table, panel=p, child="β")} for p in "abc"]
    assert parents == [set(), {"φ"}, {"A", "X"}]
    panels = draw_dependence_graphs(table).axes
    assert [len(axes.findobj(FancyArrowPatch)) for axes in panels] == [5, 6, 7]
