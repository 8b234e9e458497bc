import datetime as dt
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest

from rmt.auditing.tables import columns
from rmt.auditing.tables.sample import prepare
from rmt.errors import InputError

N = 24
X, A, Y = np.split(np.random.default_rng(0).normal(size=(N, 5)), [3, 4], axis=1)
A, Y = A.ravel(), Y.ravel()


@pytest.fixture(params=[pd.DataFrame, pl.DataFrame], ids=["pandas", "polars"])
def frame(request):
    return lambda **more: request.param({"a": A, "y": Y, "weight": X[:, 0], **more})


def test_a_clean_array_is_not_copied():
    sample = prepare(X, A, Y)
    assert np.shares_memory(sample.X, X)
    assert list(sample.covariate_names) == ["x0", "x1", "x2"]
    assert (sample.is_binary, sample.dropped_rows, sample.notes) == (False, 0, [])


def test_arrays_load_no_table_library():
    code = (
        "import sys; from rmt.auditing.tables.sample import prepare;"
        "prepare([[1], [5], [2]], [0, 1, 1]);"
        "sys.exit('polars' in sys.modules or 'pandas' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_array_columns_go_by_index():
    sample = prepare(np.column_stack([X, np.arange(N) % 3]), A > 0, exclude=[1], categorical=[-1])
    assert list(sample.covariate_names) == ["x0", "x2", "x3=0", "x3=1", "x3=2"]
    assert np.array_equal(sample.X, np.column_stack([X[:, [0, 2]], np.eye(3)[np.arange(N) % 3]]))
    assert sample.is_binary


def test_masked_cells_are_missing():
    assert prepare(np.ma.masked_equal(X, X[2, 1]), np.ma.masked_equal(A, A[5])).dropped_rows == 2


def test_indicators_do_not_depend_on_the_order_of_rows(frame):
    table = frame(site=["b", "C", "a", "c "] * 6, sex=["m", "f"] * 12, old=[True, False] * 12)
    sample, backwards = prepare(table, "a", "y"), prepare(table[::-1], "a", "y")
    assert sample.covariate_names == ["weight", "site=a", "site=b", "site=C", "sex=m", "old=True"]
    assert sample.X[:2, 1:].tolist() == [[0, 1, 0, 1, 1], [0, 0, 1, 0, 0]]
    assert np.array_equal(sample.X, backwards.X[::-1])


@pytest.mark.parametrize("levels", [("Yes", "no"), ("drug", "placebo"), ("treated", "untreated")])
def test_a_text_treatment_says_which_level_is_one(frame, levels):
    sample = prepare(frame(arm=list(levels) * 12), "arm")
    assert sample.treatment[:2].tolist() == [1, 0]
    assert sample.notes == [f"arm is 1 for {levels[0]!r} and 0 for {levels[1]!r}."]


def test_missing_values_drop_rows_and_their_levels(frame):
    table = frame(x=[None, *X[1:, 1]], g=["rare", "NA", *["None", "some"] * 11])
    sample = prepare(table, "a", "y")
    assert np.array_equal(sample.outcome, Y[2:])
    assert sample.covariate_names == ["weight", "x", "g=some"]
    assert sample.notes[0] == "Dropped 2 of 24 rows for missing values in g (1), x (1)."


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("who", [f"person {i}" for i in range(N)], "identifier"),
        ("firm_id", [7, 19, 23] * 8, "identifier"),
        ("k", list(range(N, 0, -1)), "numbers the rows"),
        ("Unnamed: 0", list(range(5, 5 + 2 * N, 2)), "numbers the rows"),
        ("day", [dt.datetime(2024, 1, 1 + i) for i in range(N)], "dates"),
        ("day", ["31/01/2024", "01/02/2024"] * 12, "dates"),
        ("blank", [None] * N, "empty"),
    ],
)
def test_labels_of_rows_are_left_out_with_a_reason(frame, name, cells, reason):
    sample = prepare(frame(**{name: cells}), "a", "y")
    assert sample.covariate_names == ["weight"]
    assert reason in sample.dropped_columns[name]


@pytest.mark.parametrize("kind", [dt.datetime, lambda *day: str(dt.date(*day))])
def test_a_date_asked_for_counts_days(frame, kind):
    table = frame(day=[kind(1970, 1, 1 + i) for i in range(N)])
    assert prepare(table, "a", covariates=["day"]).X.ravel().tolist() == list(range(N))


def test_a_vector_does_not_adjust_for_itself(frame):
    table = frame()
    sample = prepare(table, table["a"] * 2, Y)
    assert sample.covariate_names == ["weight"]
    assert sample.dropped_columns == {"a": "it is the treatment", "y": "it is the outcome"}


@pytest.mark.parametrize(
    ("more", "options", "cause"),
    [
        ({"x": ["1.5"] * 23 + ["1.5o"]}, {}, "'x' looks numeric, but data row 24 holds '1.5o'"),
        ({"x": [f"{i} kg" for i in range(N)]}, {}, "looks numeric"),
        ({"x": [None] * 20 + [0.5] * 4}, {}, r"20 of 24 rows have missing values, in x \(20\)"),
        ({"x": [np.inf] + [0.5] * 23}, {}, "'x' holds an infinite value in data row 1"),
        ({"x": [f"t{i % 15}" for i in range(N)]}, {}, "15 different texts"),
        ({"x": ["01/02/2024"] * N}, {"covariates": "x"}, "2024-01-31"),
        ({"a": list("uvw") * 8}, {}, "two levels"),
        ({"a": [1.0] * N}, {}, "same value"),
        ({"weight ": Y}, {}, "more than one column is named weight"),
        ({}, {"exclude": ["wieght"]}, "did you mean 'weight'"),
        ({}, {"exclude": "weight"}, "no covariates"),
        ({}, {"covariates": ["y"]}, "is the outcome"),
    ],
)
def test_refusals_name_the_cause(frame, more, options, cause):
    with pytest.raises(InputError, match=cause):
        prepare(frame(**more), "a", "y", **options)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((X, A[1:]), "23 values"),
        ((X, "a"), "column index"),
        ((A, A), "rows and columns"),
        ((X, X), "one column"),
        ((X * 1j, A), "real numbers"),
        ((np.broadcast_to(0.0, (columns.MAX_CELLS, 2)), A), "cells"),
        ((pd.DataFrame(X), pd.Series(A)[::-1]), "different indexes"),
    ],
)
def test_bad_arrays_are_refused(arguments, cause):
    with pytest.raises(InputError, match=cause):
        prepare(*arguments)
