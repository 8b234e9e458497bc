import causaldata
import numpy as np
import pandas as pd
import pytest

from rmt.auditing.tables.sample import prepare

N = 300
RNG = np.random.default_rng(1)
TABLE = pd.DataFrame(
    {
        "a": RNG.normal(size=N),
        "y": RNG.normal(5, 2, N),
        "age": RNG.integers(18, 66, N).astype(float),
        "income": RNG.lognormal(10, 1, N).round(),
        "scale": RNG.integers(1, 6, N).astype(float),
        "smokes": RNG.integers(0, 2, N).astype(float),
    }
)


def coded(name, codes):
    table = TABLE.copy()
    table.loc[: len(codes) - 1, name] = codes
    return table


@pytest.mark.parametrize(
    ("name", "codes"),
    [
        *(("y", [code] * 3) for code in (-99, 99, 999, -999, 9999, -999.9, 888)),
        *(("y", [-99]), ("y", [-99] * 120), ("a", [999]), ("age", [99] * 3), ("age", [-1] * 3)),
        *(("age", [997, 998, 999]), ("income", [-9] * 2), ("income", [-99])),
        *(("income", [9999999] * 2), ("scale", [8, 9]), ("scale", [-9]), ("smokes", [99])),
    ],
)
def test_a_code_is_suspect_until_it_is_settled(name, codes):
    table = coded(name, codes)
    (suspicion,) = prepare(table, "a", "y").suspicions
    assert f"{name!r} holds {codes[0]}" in suspicion
    for missing in (codes, {name: codes}, [str(code) for code in codes]):
        sample = prepare(table, "a", "y", missing=missing)
        assert not sample.suspicions
        assert np.array_equal(sample.outcome, TABLE.y[len(codes) :])
    for missing in ([], "none", False, {name: []}):
        sample = prepare(table, "a", "y", missing=missing)
        assert (sample.suspicions, sample.dropped_rows) == ([], 0)


@pytest.mark.parametrize("missing", [999, {"y": 99}, {"age": []}])
def test_another_code_or_column_settles_nothing(missing):
    assert prepare(coded("y", [-99] * 3), "a", "y", missing=missing).suspicions


def test_codes_beside_an_array_leave_it_unchanged():
    X = coded("age", [999]).to_numpy(copy=True)[:, 2:]
    y = coded("y", [1, -99]).y.to_numpy()
    assert len(prepare(X, TABLE.a, y).suspicions) == 2
    assert prepare(X, TABLE.a, y, missing={0: 999, "outcome": -99}).dropped_rows == 2
    assert X[0, 0] == 999


def test_a_word_can_be_a_code():
    table = TABLE.assign(age=["Refused", ".a", ".B", *TABLE.age[3:]])
    assert np.array_equal(prepare(table, "a", missing="refused").X[:, 1], TABLE.age[3:])


def test_heavy_tails_and_top_codes_are_not_suspect():
    rng = np.random.default_rng(2)
    skewed = rng.lognormal(3, 1, (N, 100))
    counts = [rng.poisson(2, (N, 100)), rng.geometric(0.05, (N, 100)), rng.integers(-1, 4, (N, 5))]
    tails = [skewed.round(), np.minimum(skewed, 99), rng.standard_t(2, (N, 100))]
    assert not prepare(np.hstack(counts + tails), TABLE.a).suspicions


@pytest.mark.parametrize("name", ["nsw_mixtape", "castle", "close_elections_lmb", "nhefs_complete"])
def test_real_tables_are_not_suspect(name):
    table = getattr(causaldata, name).load_pandas().data.select_dtypes("number").dropna(axis=1)
    assert not prepare(table, np.arange(len(table)) % 2).suspicions
