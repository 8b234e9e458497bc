import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyreadstat
import pytest

from rmt import read_table
from rmt.auditing.tables.sample import prepare
from rmt.errors import InputError

N = 60
X, Y = np.split(np.random.default_rng(0).normal(size=(N, 4)), [3], axis=1)
A, Y, G = np.arange(N) % 2, Y.ravel(), np.arange(N) // 10


def frame(**more):
    return pd.DataFrame({"a": A, "y": Y, "x": X[:, 0], "z": X[:, 1], **more})


@pytest.fixture(params=["frame", "parquet"])
def saved(request, tmp_path):
    def save(table):
        table.to_parquet(tmp_path / "t.parquet", row_group_size=25)
        return tmp_path / "t.parquet"

    return save if request.param == "parquet" else lambda table: table


@pytest.mark.parametrize("levels", [["Old", "New"], ["New", "Old"], ["treated", "control"]])
def test_a_declared_order_sets_the_contrast(saved, tmp_path, levels):
    arm = pd.Categorical.from_codes(1 - A, levels, ordered=True)
    enum = pl.DataFrame({"a": pl.Series(list(arm), dtype=pl.Enum(levels)), "x": Y})
    enum.write_parquet(tmp_path / "enum.parquet")
    tables = saved(frame(a=arm)), enum, tmp_path / "enum.parquet"
    for sample in (*(prepare(t, "a") for t in tables), prepare(X, arm), prepare(X, enum["a"])):
        assert np.array_equal(sample.treatment, 1 - A)
        assert sample.contrast == f"{levels[1]} against {levels[0]}"


def test_only_an_order_that_pandas_did_not_choose_counts(saved):
    chosen = pd.Categorical.from_codes(A, ["Old", "New"])
    assert prepare(saved(frame(a=chosen)), "a").contrast == "New against Old"
    default = pd.Categorical(np.where(A, "drug", "placebo"))
    assert prepare(saved(frame(a=default)), "a").contrast == "drug against placebo"


@pytest.mark.parametrize(
    ("cells", "treated", "contrast", "sign"),
    [
        (np.where(A, "Intervention", "Usual care"), None, "Intervention against Usual care", 1),
        (np.where(A, "New", "Old"), "new", "New against Old", 1),
        (A, None, "a = 1 against a = 0", 1),
        (A, 0, "a = 0 against a = 1", -1),
        (5 + 5 * A, "10", "a = 10 against a = 5", 1),
        (A > 0, False, "a = False against a = True", -1),
        (Y, None, "one more unit of a", None),
    ],
)
def test_the_contrast_is_named(cells, treated, contrast, sign):
    sample = prepare(frame(a=cells), "a", treated=treated)
    assert sample.contrast == contrast
    assert np.array_equal(sample.treatment, {1: A, -1: 1 - A, None: Y}[sign])


def test_three_labels_are_no_dose(saved):
    arms = np.arange(N) % 3
    with pytest.raises(InputError, match="two levels"):
        prepare(saved(frame(a=pd.Categorical(arms))), "a")
    with pytest.raises(InputError, match="two levels"):
        prepare(saved(frame(a=arms)), "a", categorical="a")


@pytest.mark.parametrize("index", [pd.Index(G * 7), pd.Index(G * 7, name="k"), pd.Index(Y)])
def test_categories_and_an_index_survive_parquet(saved, index):
    sample = prepare(saved(frame(g=pd.Categorical(G % 3)).set_index(index)), "a", "y")
    assert sample.covariate_names == ["x", "z", "g=0", "g=1", "g=2"]
    assert list(sample.groupings) == ["g", "k"][: 1 + bool(index.name)]


@pytest.mark.parametrize("name", ["Unnamed: 0", "Unnamed: 0.1", "index", "level_1", "...1", "X"])
def test_stacked_row_numbers_are_no_covariate(name):
    assert name in prepare(frame(**{name: np.arange(N) % 30}), "a").dropped_columns


def test_a_measurement_called_index_stays():
    assert not prepare(frame(index=G % 4, X=G), "a").dropped_columns


@pytest.mark.parametrize("suffix", ["dta", "sav"])
def test_stata_and_spss_keep_their_labels(tmp_path, suffix):
    is_stata, path = suffix == "dta", tmp_path / f"trial.{suffix}"
    age = pd.Series(30 + G, dtype=object if is_stata else float)
    age[0] = "a" if is_stata else 32.5
    table = frame(a=1 + A, age=age, site=G % 3, score=np.where(np.arange(N) == 5, 4, G % 4))
    (pyreadstat.write_dta if is_stata else pyreadstat.write_sav)(
        table,
        path,
        column_labels={"y": "Blood pressure"},
        variable_value_labels={
            "a": {2: "New", 1: "Old"},
            "site": {0: "North", 1: "East", 2: "East"},
            "score": {4: "Don't know"},
        },
        **{"missing_user_values": {"age": ["a"]}}
        if is_stata
        else {"missing_ranges": {"age": [32.5]}},
    )
    sample = prepare(read_table(path), "a", "y")
    assert (sample.contrast, sample.source) == ("New against Old", path.name)
    assert sample.labels == {"y": "Blood pressure"}
    assert np.array_equal(sample.treatment, A[1:])
    assert sample.covariate_names[3:] == ["site=North", "site=East (1)", "site=East (2)", "score"]
    assert "'score' holds 4, labelled" in sample.suspicions[0]
    settled = prepare(path, "a", "y", treated=1, missing={"score": 4, "site": 2})
    assert (settled.contrast, settled.suspicions, len(settled.X)) == ("Old against New", [], 38)


def test_design_columns_leave_the_covariates_and_lose_their_gaps():
    weights = np.r_[0, np.nan, np.full(N - 2, 2.0)]
    table = frame(w=weights, school=G * 3, site=[*"uv" * 29, "u", None], firm_id=G % 4)
    by_name = prepare(table, "a", "y", cluster="school", weights="w", controls=["z", "site"])
    beside = prepare(X[:, :1], A, Y, cluster=G, weights=weights, controls=table[["z", "site"]])
    for sample in (by_name, beside):
        assert sample.row_numbers.tolist() == list(range(2, N - 1))
        assert np.array_equal(sample.X, X[2:-1, :1])
        assert np.array_equal(sample.controls, X[2:-1, 1:2])
        assert np.array_equal(sample.cluster, G[2:-1])
        assert np.array_equal(sample.fixed_effects["site"], A[2:-1])
        assert (set(sample.weights), sample.dropped_rows) == ({2}, 3)
    assert set(by_name.groupings) == {"school", "site", "firm_id"}


@pytest.mark.parametrize("controls", [2, [2], X[:, 2], X[:, 2:], [X[:, 2]], list(X[:, 2])])
def test_controls_beside_an_array(controls):
    sample = prepare(X, A, Y, controls=controls)
    assert np.array_equal(np.column_stack([sample.X, sample.controls]), X)


def test_a_cluster_named_as_categorical_is_still_adjusted_for():
    assert prepare(frame(g=G), "a", "y", cluster="g", categorical="g").X.shape == (N, 8)


def test_thousands_of_levels_are_absorbed():
    rng, units = np.random.default_rng(0), np.arange(24_000) // 2
    sample = prepare(np.c_[rng.normal(size=24_000), units], rng.normal(size=24_000), categorical=1)
    assert sample.X.shape == (24_000, 1)
    assert np.array_equal(sample.fixed_effects["x1"], units)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"weights": "x"}, "must not be negative"),
        ({"weights": ["u", "v"] * 30}, "must be numbers"),
        ({"weights": np.zeros(N)}, "0 complete rows with a positive weight"),
        ({"cluster": np.ones(N)}, "one level"),
        ({"cluster": ["x", "z"]}, "one column"),
        ({"cluster": 2**60 + G}, "too many digits"),
        ({"cluster": pd.Series(G)[::-1]}, "different indexes"),
        ({"controls": "y"}, "both outcome and control"),
        ({"controls": Y[1:]}, "59 values"),
        ({"exclude": ["x", "z"]}, "no covariates to adjust for"),
        ({"controls": "x", "categorical": "x"}, "differs in every row"),
        ({"treated": "drug"}, "must be '0' or '1'"),
        ({"missing": {"why": -9}}, "no column 'why'"),
        ({"missing": [[1]]}, "numbers or texts"),
    ],
)
def test_bad_design_columns_are_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        prepare(frame(), "a", "y", **options)


@pytest.mark.parametrize("digits", [2, 15])
def test_a_row_of_totals_is_named(digits):
    table = frame(x=X[:, 0] + 5, z=[np.nan, *X[1:, 1] + 9])
    sums, means = (row.to_frame().T for row in (table.sum(), table.mean()))
    for parts, row in ([table, sums], 61), ([sums, table], 1), ([table, sums, means], 61):
        with pytest.raises(InputError, match=f"row {row} .*totals"):
            prepare(pd.concat(parts).round(digits), "a", "y")
    with pytest.raises(InputError, match=r"row 61 .*means"):
        prepare(pd.concat([table, means]), "a", "y")


def test_unicode_forms_are_one_level_and_one_name():
    table = frame(**{"re\u0301gion": ["Québec", "Que\u0301bec", "Nord\u200b", "Ｎｏｒｄ"] * 15})
    assert prepare(table, "a", covariates="région").covariate_names == ["région=Québec"]


DAYS = [dt.date(1970, 1, 1) + dt.timedelta(int(g)) for g in G]
TIMES = pd.to_datetime(G, unit="D")


@pytest.mark.parametrize(
    "cells",
    [
        *(pd.Series(DAYS, dtype=pd.ArrowDtype(kind)) for kind in (pa.date32(), pa.date64())),
        pd.Series(TIMES.tz_localize("Asia/Tokyo")),
        pd.Series(TIMES).astype(pd.ArrowDtype(pa.timestamp("s", "UTC"))),
        pd.Series(TIMES - TIMES[0]).astype(pd.ArrowDtype(pa.duration("s"))),
        pd.Series([Decimal(int(g)) for g in G], dtype=pd.ArrowDtype(pa.decimal128(5, 2))),
        *(pd.Series(G, dtype=kind) for kind in ("Int8", "float16", "Sparse[int]", object)),
        *(pl.Series(G).cast(kind) for kind in (pl.UInt128, pl.Int128, pl.Decimal(9, 2), pl.Date)),
        pl.Series([str(g).encode() for g in G]),
    ],
    ids=lambda cells: str(cells.dtype),
)
def test_every_type_of_number_is_read(cells):
    table = (pd if isinstance(cells, pd.Series) else pl).DataFrame({"a": A, "c": cells})
    assert np.array_equal(prepare(table, "a", covariates="c").X.ravel(), G)
