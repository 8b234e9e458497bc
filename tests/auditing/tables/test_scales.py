import numpy as np
import pandas as pd
import pyarrow as pa
import pyreadstat
import pytest

import rmt
from rmt.auditing.tables.sample import prepare


@pytest.mark.parametrize("suffix", ["dta", "sav"])
def test_a_labelled_outcome_counts_by_its_codes(tmp_path, suffix):
    rng, path = np.random.default_rng(0), tmp_path / f"survey.{suffix}"
    labels = {1: "Never", 2: "Seldom", 4: "Often", 5: "Always", 8: "Refused"}
    table = pd.DataFrame(rng.normal(size=(100, 2)), columns=["x", "a"])
    table["y"] = rng.choice(list(labels), 100)
    write = pyreadstat.write_dta if suffix == "dta" else pyreadstat.write_sav
    write(table, path, variable_value_labels={"y": labels})
    assert "labelled 'Refused'" in rmt.audit(path, "a", "y").reason
    report, plain = rmt.audit(path, "a", "y", missing=8), rmt.audit(table[table.y < 8], "a", "y")
    assert report.recommended.estimate == pytest.approx(plain.recommended.estimate)
    assert any("2 = Seldom, 4 = Often" in note for note in report.notes)


def test_arrow_dates_count_in_days():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(9, 2)), columns=["a", "y"])
    days = pa.array([*range(100, 108), None], pa.date32())
    table["day"] = pd.arrays.ArrowExtensionArray(days)
    assert prepare(table, "a", "y", covariates=["day"]).X[:, 0].tolist() == [*range(100, 108)]
