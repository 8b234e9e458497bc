from pathlib import Path

import numpy as np
import pytest

import rmt


def test_the_rows_summarise_the_librarys_draws(rmtcalc):
    line = "prior spike-and-slab --p 5,40 --beta-inclusion 1/10 --quantiles 0.9 --seed 3"
    for p, row in zip((5, 40), rmtcalc(f"{line} --format json").rows, strict=True):
        draws = rmt.draw_selection_bias("spike-and-slab", p, beta_inclusion=0.1, seed=3)
        zero = np.mean(draws == 0)
        assert row == {"p": p, "sd": draws.std(), "zero": zero, "q0.9": np.quantile(draws, 0.9)}


def test_own_covariates_and_propensity_are_plotted(rmtcalc):
    X, propensity = np.sin(np.arange(20)).reshape(10, 2), np.linspace(0.1, 0.9, 10)
    np.savetxt("x.csv", X, delimiter=",")
    np.savetxt("e.txt", propensity)
    line = "prior gp --data x.csv --propensity e.txt --bandwidth 1,2 --plot d.svg --title $^{$"
    (row,) = rmtcalc(f"{line} --format json").rows
    draws = rmt.draw_selection_bias("gp", X, propensity=propensity, bandwidth=[1, 2])
    assert row["sd"] == draws.std()
    assert "$^{$" in Path("d.svg").read_text()
    assert rmtcalc("prior gp --data x.csv --p 2").is_refusal("not both")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("ridge --trees 5", "--trees does not apply"),
        ("ridge --p 0", "at least 1"),
        ("ridge --quantiles 50", "between 0 and 1"),
        ("ridge --reps 1", "--reps"),
        ("ridge --a inf", "finite"),
        ("ridge --p 1..9:9 --plot d.png", "panels"),
        ("gp --p 5000", "larger bandwidth"),
    ],
)
def test_bad_input_is_refused(rmtcalc, line, cause):
    assert rmtcalc(f"prior {line}").is_refusal(cause)
