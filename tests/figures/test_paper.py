import inspect
import io
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import pytest
import sympy

import rmt
from rmt.figures import figure1, figure5
from rmt.figures.catalogue import FIGURES

FOLDER = Path(__file__).parents[2] / "figures"
SMALL = {"etas": 0.4, "lam": [0.1, 1]}
LAWS = [
    rmt.SampleCovariance(2, [1, 3, 10]),
    rmt.LatentFactor(0.5, 0.25, 3, n=40),
    rmt.Empirical.from_data(np.random.default_rng(0).standard_normal((30, 12))),
]


def test_figure5_gives_the_table_that_the_command_wrote():
    pd.testing.assert_frame_equal(figure5()[1], pd.read_csv(FOLDER / "figure5.csv"))


def test_figure1_has_the_defaults_of_the_command():
    settings = {"etas": 0.4, "ratios": 0.25}
    table = pd.DataFrame(FIGURES["1"].study(**settings)).astype({"standard_error": float})
    pd.testing.assert_frame_equal(figure1(**settings)[1], table)
    assert set(inspect.signature(figure1).parameters) == set(FIGURES["1"].settings)


@pytest.mark.parametrize("law", LAWS, ids=lambda law: type(law).__name__)
def test_figure1_draws_any_law(law):
    figure, table = figure1(law, **SMALL, n=60 if law.n == np.inf else None)
    _, naive, zprior, *points = figure.axes[0].lines
    assert naive.get_ydata() == pytest.approx(rmt.naive_bias(law, [0.1, 1], 0.4))
    assert zprior.get_ydata() == pytest.approx(rmt.zprior_bias(law, [0.1, 1], 0.4))
    assert [point.get_xdata()[0] for point in points] == list(table.query("kind == 'point'").lam)


def test_a_law_without_rows_takes_those_of_the_call():
    tables = [figure1(rmt.LatentFactor(0.5, 0.25, 3, n=n), **SMALL, n=40)[1] for n in (None, 40)]
    pd.testing.assert_frame_equal(*tables)


def test_laws_of_one_ratio_get_a_panel_each_and_their_titles_stay_text():
    laws = {r"$\notacommand{$": rmt.MarchenkoPastur(2), "spread": LAWS[0]}
    figure, table = figure1(laws, **SMALL, n=30)
    assert [axes.get_title().split("\n")[0] for axes in figure.axes] == list(laws)
    assert table.query("estimator == 'naive' and lam == 1").bias.tolist() == pytest.approx(
        [0.779519, 0.910048], abs=1e-6
    )
    figure.savefig(io.BytesIO())


@pytest.mark.parametrize(
    "draw",
    [lambda: figure1(ratios=2, **SMALL, n=30), lambda: figure5(ratios=2, noise_sds=1, lam=[1, 2])],
)
def test_a_figure_follows_the_style_of_the_user(draw):
    with matplotlib.rc_context({"axes.titlesize": 17, "axes.facecolor": "red"}):
        axes = draw()[0].axes[0]
    assert axes.title.get_fontsize() == 17
    assert axes.get_facecolor() == (1, 0, 0, 1)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"law": rmt.Wigner()}, "spectrum of XᵀX/N"),
        ({"law": LAWS}, "dict of them"),
        ({"law": {}}, "number of laws"),
        ({"law": LAWS[0], "ratios": 2}, "not both"),
        ({"law": rmt.MarchenkoPastur(sympy.Symbol("r", positive=True))}, "a figure"),
        ({"law": LAWS[2], "n": 31}, "30 rows"),
    ],
)
def test_figure1_names_what_it_cannot_draw(arguments, cause):
    with pytest.raises(rmt.InputError, match=cause):
        figure1(**arguments, **SMALL)
