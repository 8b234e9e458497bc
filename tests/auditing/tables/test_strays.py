import numpy as np
import pandas as pd
import pytest

import rmt
from rmt.auditing.tables.sample import prepare


def trial(a):
    rng = np.random.default_rng(0)
    x, z, noise = rng.normal(size=(3, len(a)))
    return pd.DataFrame({"a": np.array(a, float), "x": x, "z": z, "y": 2 * a + x + noise})


@pytest.mark.parametrize("arms", [(0, 1), (1, 2), (-1, 1)])
@pytest.mark.parametrize("strays", [[3], [0.48], [11], [0.5, 0.51], [3, 3, 3]])
def test_a_stray_value_beside_two_arms_gets_none(arms, strays):
    frame = trial(np.tile(arms, 150))
    frame.loc[40 : 39 + len(strays), "a"] = strays
    frame.loc[3, "x"] = np.nan
    report = rmt.audit(frame, "a", "y")
    assert report.verdict == "none"
    assert f" 41 ({strays[0]})" in report.reason


@pytest.mark.parametrize("treated", [30, 150])
def test_missing_settles_a_stray_value_either_way(treated):
    frame = trial(np.repeat([0, 1, 2], [300 - treated, treated, 1]))
    assert "missing={'a': [2]}" in rmt.audit(frame, "a", "y").reason
    assert rmt.audit(frame, "a", "y", missing={"a": [9]}).verdict == "none"
    assert rmt.audit(frame, "a", "y", missing={"a": [2]}).contrast == "a = 1 against a = 0"
    for missing in ([], {"a": []}):
        dose = rmt.audit(frame, "a", "y", missing=missing)
        assert (dose.verdict, dose.contrast) == ("report", "one more unit of a")


@pytest.mark.parametrize("summary", ["mean", "std"])
def test_a_last_row_of_rounded_summaries_is_named(summary):
    frame = trial(np.arange(200) % 2)
    frame.loc[200] = frame.agg(summary).round(2)
    assert "data row 201 (0.5)" in rmt.audit(frame, "a", "y").reason


@pytest.mark.parametrize(
    "counts", [(200, 80, 15, 2), (270, 28, 1, 1), (270, 27, 3), (500, 490, 6, 2), (150, 140, 10)]
)
def test_a_count_with_a_thin_tail_is_a_dose(counts):
    assert not prepare(trial(np.repeat(range(len(counts)), counts)), "a", "y").suspicions
