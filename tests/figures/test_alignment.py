import numpy as np
import pytest

import rmt
from rmt.figures.catalogue import FIGURES, file_names
from rmt.figures.selection import column, where

LAM = [0.25, 0.5, 1, 2, 4]


@pytest.fixture(scope="module")
def table():
    return FIGURES["alignment"].study(lam=LAM, eta=0.5, omega=2, reps=12)


@pytest.mark.parametrize("ratio", [0.5, 2])
def test_an_even_signal_has_the_papers_biases(table, ratio):
    law = rmt.SampleCovariance(ratio, [10, 1, 0.1])
    for name, formula in (("naive", rmt.naive_bias), ("zprior", rmt.zprior_bias)):
        curve = where(table, signal="all", ratio=ratio, kind="curve", estimator=name)
        assert column(curve, "bias") == pytest.approx(formula(law, LAM, 0.5 * 3.7, 2), rel=1e-9)


def test_the_points_follow_their_own_curves_and_not_another_signals(table):
    points = where(table, kind="point")
    curves = [row for row in where(table, kind="curve") if row["lam"] in LAM[1:-1]]

    def typical_gap(curves):
        gaps = (column(points, "bias") - column(curves, "bias")) / column(points, "standard_error")
        return np.sqrt(np.mean(gaps**2))

    order = ["bottom", "all", "top"]
    swapped = sorted(curves, key=lambda row: (row["ratio"], order.index(row["signal"])))
    assert typical_gap(curves) < 2 < 4 < typical_gap(swapped)


def test_each_panel_draws_its_three_curves(table):
    panels = FIGURES["alignment"].draw(table).axes
    assert len(panels) == 6
    assert "bottom" in panels[2].get_title()
    lines, _ = panels[2].get_legend_handles_labels()
    for line, name in zip(lines, ("naive", "zprior", "dml"), strict=True):
        curve = where(table, signal="bottom", ratio=0.5, kind="curve", estimator=name)
        assert line.get_ydata() == pytest.approx(column(curve, "bias"))
    assert file_names("alignment")[0] == "alignment.png"
