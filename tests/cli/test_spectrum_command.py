import csv
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rmt

rng = np.random.default_rng(0)
X = rng.normal(size=(80, 2)) @ rng.normal(size=(2, 20)) + rng.normal(size=(80, 20))
NAMES = ["=1+1", "a,b", *(f"v{j}" for j in range(18))]
FRAME = pd.DataFrame(X, columns=NAMES)


def found(rmtcalc, line):
    return json.loads(rmtcalc(f"spectrum {line} --format json").out)


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("t.npy", lambda path: np.save(path, X)),
        ("t.txt", lambda path: np.savetxt(path, X)),
        ("t.csv", FRAME.to_csv),
        ("t.csv", pd.DataFrame(X).to_csv),
        ("t.csv", lambda path: pd.DataFrame(X).to_csv(path, index=False)),
        ("t.csv", FRAME.set_index(pd.date_range("2024", periods=80)).to_csv),
        ("t.csv", lambda path: FRAME.to_csv(path, sep=";", decimal=",")),
        ("t.csv", FRAME.assign(Date=range(45292, 45372)).to_csv),
        ("t.parquet", FRAME.assign(kind=["a", "b"] * 40).to_parquet),
    ],
)
def test_every_form_gives_the_same_result(rmtcalc, name, save):
    save(name)
    result = found(rmtcalc, name)
    assert (result["count"], result["n"], len(result["names"])) == (2, 80, 20)
    assert result["noise"] == pytest.approx(1, abs=0.1)
    sample, population = ([row[key] for row in result["rows"]] for key in ("sample", "population"))
    assert sample == pytest.approx(np.linalg.eigvalsh(np.cov(X.T))[::-1])
    assert sum(population) == pytest.approx(sum(sample))
    assert [row["is_factor"] for row in result["rows"]] == [True] * 2 + [False] * 18


def test_columns_are_chosen_and_those_left_out_are_named(rmtcalc):
    FRAME.assign(day=pd.date_range("2024", periods=80), kind=["a", "b"] * 40).to_csv("t.csv")
    assert found(rmtcalc, "t.csv --exclude v0,v1 --exclude a,b")["names"] == ["=1+1", *NAMES[4:]]
    assert found(rmtcalc, "t.csv --columns v3,v1,v2")["names"] == ["v3", "v1", "v2"]
    text = " ".join(rmtcalc("spectrum t.csv").out.split())
    assert "Factors: 2" in text
    assert "day (it holds dates), kind (it holds text)" in text
    assert "kind (it holds text)" in rmtcalc("spectrum t.csv --format csv").err
    assert rmtcalc("spectrum t.csv --columns v1,kind").is_refusal("'kind' cannot be used")


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (FRAME.assign(v3=[np.nan, *X[1:, 0]]), "'v3' of X has missing"),
        (FRAME.assign(v3=2.5), "'v3' of X is constant"),
        (FRAME.assign(v3=["oops", *X[1:, 0]]), "data row 1 holds 'oops'; correct it, or --exclude"),
        (FRAME[:2], "too few rows"),
        (FRAME.set_axis(range(2000, 2020), axis=1), "may be a header"),
        (pd.DataFrame({"a": list("xyxy"), "b": list("xxyy")}), "no column of numbers"),
    ],
)
def test_bad_tables_name_the_cause(rmtcalc, frame, cause):
    frame.to_csv("t.csv", index=False)
    assert rmtcalc("spectrum t.csv --covariance out.csv").is_refusal(cause)
    assert not Path("out.csv").exists()


def test_the_covariance_is_written_with_inert_names(rmtcalc):
    FRAME.to_csv("t.csv")
    for _ in range(2):
        assert rmtcalc("spectrum t.csv --covariance out.csv --plot out.svg").code == 0
    header, *rows = csv.reader(Path("out.csv").read_text().splitlines())
    assert header[1:] == [row[0] for row in rows] == ["'=1+1", *NAMES[1:]]
    assert np.array([row[1:] for row in rows], float) == pytest.approx(rmt.shrink_covariance(X))
    assert "Fitted law" in Path("out.svg").read_text("utf-8")


def test_no_other_file_is_replaced(rmtcalc):
    FRAME.to_csv("t.csv")
    Path("mine.csv").write_text("a,b\n")
    assert rmtcalc("spectrum t.csv --covariance t.csv --force").is_refusal("overwrite the data")
    assert rmtcalc("spectrum t.csv --covariance mine.csv").is_refusal("--force")
    assert rmtcalc("spectrum t.csv --covariance out.xlsx").is_refusal("must end in .csv")
    assert rmtcalc("spectrum t.csv --covariance mine.csv --force").code == 0
