import numpy as np
import pandas as pd
import pytest

import rmt


def test_a_two_way_panel_gets_least_squares_and_a_verdict():
    rng, (unit, year) = np.random.default_rng(0), np.divmod(np.arange(240), 8)
    a = 1.0 * (year > unit % 10)
    y = a + np.sin(unit) + year**0.5 + rng.normal(size=240)
    panel = pd.DataFrame({"unit": unit, "year": year, "a": a, "y": y})
    both = ["unit", "year"]
    report = rmt.audit(panel, "a", "y", 0.1, controls=both, categorical=both, cluster="unit")
    literal = np.linalg.lstsq(np.column_stack([a, np.eye(30)[unit], np.eye(8)[year]]), y)[0][0]
    assert (report.verdict, set(report.estimates)) == ("report", {"ols", "direct"})
    assert report.recommended.estimate == pytest.approx(literal)
    assert (report.signal, report.biases) == (None, {})
    assert all("unit" in text for text in (str(report), report.latex(), report.html()))
    by_slope = rmt.audit(panel, "a", "y", controls=both, categorical="year", cluster="unit")
    said = [any("unit is a number" in note for note in x.notes) for x in (report, by_slope)]
    assert said == [False, True]
