import csv
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rmt

AUDIT = "audit data.csv --treatment a --outcome y"


@pytest.fixture
def data(rmtcalc):
    values = np.random.default_rng(0).normal(size=(40, 8))
    values[:, 0] += values[:, 2]
    values[:, 1] += values[:, 0] + values[:, 3]
    np.savetxt("data.csv", values, delimiter=",", header="a,y,c,d,e,f,g,h", comments="")
    return values


def test_the_command_gives_the_estimates_of_the_library(rmtcalc, data):
    outcome = rmtcalc(f"{AUDIT} --alpha 20 --exclude g,h --exclude f --format csv")
    expected = rmt.audit(data[:, 2:5], data[:, 0], data[:, 1], 0.5).estimate_rows()
    printed = [float(row["estimate"]) for row in csv.DictReader(outcome.out.splitlines())]
    assert printed == pytest.approx([row["estimate"] for row in expected], rel=1e-6)


@pytest.fixture
def trial(rmtcalc):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(rng.normal(size=(200, 3)), columns=["y", "x", "age"])
    frame["a"] = rng.choice(["=new()", "old"], 200)
    frame["y"] += 5 + 2 * (frame.a != "old")
    frame["site"], frame["w"] = np.arange(200) % 25, 1 + rng.random(200)
    frame.loc[:2, "y"] = -99
    frame.to_csv("data.csv", index=False)
    return frame


def test_the_design_options_reach_the_library(rmtcalc, trial):
    options = "--controls age --cluster site --weights w --treated old --level 0.9 --missing -99"
    design = {"controls": ["age"], "cluster": "site", "weights": "w", "treated": "old"}
    expected = rmt.audit("data.csv", "a", "y", level=0.9, missing=[-99], **design)
    printed = json.loads(rmtcalc(f"{AUDIT} {options} --format json").out)
    assert printed["recommended"] == vars(expected.recommended)
    assert (printed["source"], printed["level"], printed["clusters"]) == ("data.csv", 0.9, 25)
    assert expected.recommended.estimate == pytest.approx(-2, abs=0.5)
    assert rmtcalc(f"{AUDIT} {options} --latex").out == expected.latex() + "\n"


@pytest.mark.parametrize(
    ("codes", "rows"), [("-99,-98", 197), ("y=-99 --missing none", 197), ("none", 200)]
)
def test_missing_codes_settle_a_verdict_of_none(rmtcalc, trial, codes, rows):
    outcome = rmtcalc(AUDIT)
    assert outcome.code == 0
    assert outcome.out.startswith("Verdict: none")
    printed = json.loads(rmtcalc(f"{AUDIT} --missing {codes} --format json").out)
    assert (printed["verdict"], printed["rows"]) == ("report", rows)


def test_a_spreadsheet_gets_no_formula(rmtcalc, trial):
    outcome = rmtcalc(f"{AUDIT} --treated =new() --missing -99 --format csv")
    assert next(csv.DictReader(outcome.out.splitlines()))["contrast"].startswith("'=new()")


def test_a_european_file_gives_the_same_report(rmtcalc, data):
    clean = json.loads(rmtcalc(f"{AUDIT} --format json").out)
    path = Path("data.csv")
    path.write_text(path.read_text().translate(str.maketrans(",.", ";,")), "utf-16")
    assert json.loads(rmtcalc(f"{AUDIT} --format json").out) == clean


def test_the_page_is_written_beside_the_text(rmtcalc, data):
    outcome = rmtcalc(f"{AUDIT} --html out/report.html")
    assert (outcome.code, outcome.err) == (0, "")
    assert "ridge" in outcome.out.lower()
    assert "</html>" in Path("out/report.html").read_text("utf-8")


@pytest.mark.parametrize("style", ["table", "csv", "json"])
def test_the_outcome_is_optional(rmtcalc, data, style):
    outcome = rmtcalc(f"audit data.csv --treatment a --exclude y --format {style}")
    assert (outcome.code, outcome.err) == (0, "")
    assert outcome.out.count("\n") > 1


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (f"{AUDIT} --html ./data.csv", "overwrite"),
        (f"{AUDIT} --lam 1 --alpha 1", "not both"),
        (f"{AUDIT} --latex --format csv", "not both"),
        (f"{AUDIT} --missing c=", "needs codes"),
        (f"{AUDIT} --level 95", "0.95"),
        (f"{AUDIT} --covariates c,dd", "did you mean 'd'"),
        (f"{AUDIT} --sheet one", "spreadsheets"),
        ("audit absent.csv --treatment a", "absent.csv"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_the_data(rmtcalc, data, line, cause):
    before = Path("data.csv").read_bytes()
    assert rmtcalc(line).is_refusal(cause)
    assert Path("data.csv").read_bytes() == before
