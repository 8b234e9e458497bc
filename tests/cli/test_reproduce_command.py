import csv
from pathlib import Path

import pytest


def test_prints_and_writes_every_cell(rmtcalc):
    outcome = rmtcalc("reproduce table1 --reps 3 --out run --format json")
    assert (outcome.code, outcome.err) == (0, "")
    written = list(csv.DictReader(Path("run/table1.csv").read_text("utf-8").splitlines()))
    assert [float(row["ours"]) for row in written] == [row["ours"] for row in outcome.rows]
    assert len(written) == 4 * 7 * 4
    assert "| Fixed | Naive |  | rmse | 0.25 |" in Path("run/table1.md").read_text("utf-8")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("reproduce table9", "'table9'"),
        ("reproduce table1 --reps 1", "reps must be at least 2"),
        ("reproduce table1 --reps 100000000", "past the limit"),
        ("reproduce table1 --jobs 0", "jobs"),
        ("figures 6 --noise-sds -1", "noise_sds"),
    ],
)
def test_bad_input_is_one_line(rmtcalc, line, cause):
    assert rmtcalc(line).is_refusal(cause)
