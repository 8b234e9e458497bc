from pathlib import Path

import pytest

import rmt


def test_rows_are_the_librarys(rmtcalc):
    rows = rmtcalc(
        "aipw --kappa 0.02,0.1 --gamma 3 --lam 0.1,inf --noise 1,9/4 --signal 4,9 "
        "--correlation 0.2 --n 1500 --covariances --format json"
    ).rows
    limit = rmt.aipw_variance(0.1, 3, 0.1, noise=(1, 2.25), signal=(4, 9), correlation=0.2)
    assert len(rows) == 4
    for name in ("f", "total", "classical", "single", "cyclic", "least_n"):
        assert rows[2][name] == pytest.approx(getattr(limit, name))
    assert rows[2]["se"] == pytest.approx((11.5289 / 1500) ** 0.5, rel=1e-5)


def test_it_says_when_the_limit_is_not_usable(rmtcalc):
    assert "not usable at n = 100,000" in rmtcalc("aipw --kappa 0.1 --gamma 1").out
    assert "not usable at n = 500" in rmtcalc("aipw --kappa 0.04 --gamma 1 --n 500").out
    assert "not usable" not in rmtcalc("aipw --kappa 0.04 --gamma 1").out


def test_the_best_penalty_is_marked_and_drawn(rmtcalc):
    line = "aipw --kappa 0.07 --gamma 1 --best --format json"
    rows = rmtcalc(f"{line} --lam 0.001:1:7 --plot f.svg").rows
    (best,) = [row for row in rows if row["best"]]
    assert best["f"] == min(row["f"] for row in rows)
    assert [row["lam"] for row in rmtcalc(line).rows] == [best["lam"]]
    assert "Limit not usable" not in Path("f.svg").read_text()
    assert "Classical" in Path("f.svg").read_text()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--kappa 1/6 --gamma 1", "below 1/6"),
        ("--kappa 0.14 --gamma 5", "separable"),
        ("--kappa 0.1 --gamma 1 --noise 1", "two numbers"),
        ("--kappa 0.1 --gamma 1 --n 0", "n must"),
        ("--kappa 0.01:0.1:999 --gamma 1:2:999", "limit"),
        ("--kappa 0.01:0.05:9 --gamma 1:2:9 --plot f.png", "curves"),
    ],
)
def test_refusals(rmtcalc, options, cause):
    assert rmtcalc(f"aipw {options}").is_refusal(cause)
