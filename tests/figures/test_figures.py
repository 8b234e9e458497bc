import csv
import io

import numpy as np
import pytest

from rmt._common.plotting import render
from rmt.errors import InputError
from rmt.figures.bias_curve import draw_bias_curve
from rmt.figures.catalogue import FIGURES, figure_files
from rmt.figures.selection import column, where
from rmt.theory import MarchenkoPastur, naive_bias, zprior_bias

FORMULAS = {"naive": naive_bias, "zprior": zprior_bias}
CURVE = [{"lam": 1, "naive": 0.5, "zprior": 0.1}, {"lam": 2, "naive": 0.6, "zprior": 0.2}]


def test_files_are_undated_and_the_same_on_every_run():
    settings = {"etas": [0.4], "ratios": [2], "lam": [1, 2], "n": 50}
    files = figure_files("1", **settings)
    assert files == figure_files("1", **settings)
    assert files["figure1.png"].startswith(b"\x89PNG")
    assert files["figure1.pdf"].startswith(b"%PDF")
    assert b"Date" not in files["figure1.pdf"]
    first = next(csv.DictReader(io.StringIO(files["figure1.csv"].decode())))
    assert float(first["bias"]) == pytest.approx(0.7795187907885)


def test_figure_1_marks_a_direct_penalty_near_eta_and_a_smaller_naive_one():
    table = FIGURES["1"].study(etas=[0.4], ratios=[1], omega=2)
    naive, direct = where(table, kind="point")
    assert direct["lam"] == pytest.approx(0.4, rel=0.35)
    assert naive["lam"] < direct["lam"]
    assert abs(direct["bias"]) < 0.1 * naive["bias"]


def test_supplementary_points_lie_on_the_curves():
    table = FIGURES["s1"].study(etas=[2], ratios=[0.5])
    for name, formula in FORMULAS.items():
        points = where(table, kind="point", estimator=name)
        gap = column(points, "bias") - formula(MarchenkoPastur(0.5), column(points, "lam"), 2)
        assert np.abs(gap / column(points, "standard_error")).max() < 4


def test_figure_5_keeps_the_spikes_and_draws_the_limit_beside_them():
    table = FIGURES["5"].study(ratios=[0.5], noise_sds=[0.05], lam=[1, 100], eta=0.5)
    assert column(table, "bias") == pytest.approx([0.0505, 0.72], rel=0.01)
    assert column(table, "bias_limit") == pytest.approx([0.0025, 0.0025], rel=0.01)
    top, *lower = FIGURES["5"].draw(table).axes
    lines = [*top.lines[:2], *(line for axes in lower for line in axes.lines)]
    names = ["v", "v_limit", "bias", "bias_finite", "bias_limit"]
    for line, name in zip(lines, names, strict=True):
        assert line.get_ydata() == pytest.approx(column(table, name))
    assert len({axes.get_ylim() for axes in lower}) == 1
    assert top.lines[-1].get_ydata() == pytest.approx([1, 0.01])


@pytest.mark.parametrize("name", ["1", "s1"])
def test_a_divergent_curve_does_not_flatten_its_panel(name):
    table = FIGURES[name].study(etas=[2], ratios=[2], lam=np.geomspace(1e-4, 5, 30), n=50)
    assert column(where(table, kind="curve"), "bias").min() < -100
    (axes,) = FIGURES[name].draw(table).axes
    low, high = axes.get_ylim()
    assert -1 < low < 0 < column(where(table, kind="curve"), "bias").max() < high < 1
    assert "at λ = 0.0001" in axes.texts[0].get_text()


def test_a_title_stays_text():
    title = r"costs $5 \notacommand{ or $6"
    (svg,) = render(lambda: draw_bias_curve(CURVE, title), [".svg"])
    assert title.encode() in svg


@pytest.mark.parametrize(
    "settings", [{"ratios": []}, {"ratios": range(1, 20)}, {"lam": [1]}, {"lam": [0, 1]}]
)
def test_a_grid_that_cannot_be_drawn_is_refused(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        figure_files("5", **settings)
