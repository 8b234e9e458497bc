from dataclasses import replace

import numpy as np

from rmt.estimators.spike_slab import posterior as subset_posterior
from rmt.verification.studies import spike_slab_table
from rmt.verification.studies.reproduction import compare
from rmt.verification.studies.spike_slab_table import TABLE_2

ONE_SETTING = replace(TABLE_2, settings={"Naive": TABLE_2.settings["Naive"]})


def test_every_published_cell_is_declared():
    rows = [row for setting in TABLE_2.settings for row in TABLE_2.published[setting].values()]
    assert sum(cell is not None for row in rows for cell in row) == 60


def test_the_corrected_priors_have_the_standard_error_of_a_known_phi():
    result = compare(ONE_SETTING, 3)
    for (_, method, _), (fits, truth) in result.replicates.items():
        assert (abs(fits.estimate - truth) < 4 * fits.se).all()
        assert (abs(fits.se.mean() * 200**0.5 - 1) < 0.2) == (method != "Naive")
    assert {cell.ours for cell in result.rows if cell.metric == "unconverged"} == {0}


def test_unconverged_runs_are_counted_and_kept(monkeypatch):
    monkeypatch.setattr(subset_posterior, "MIN_ESS", np.inf)
    monkeypatch.setattr(spike_slab_table, "MAX_DRAWS", 4096)
    rows = compare(ONE_SETTING, 2).rows
    assert {cell.ours for cell in rows if cell.metric == "unconverged"} == {1}
    assert np.isfinite([cell.ours for cell in rows]).all()
