import csv
import runpy
from pathlib import Path

import pytest

import rmt


def functions(outcome):
    Path("printed.py").write_text(outcome.out, "utf-8")
    return runpy.run_path("printed.py")


def test_every_listed_name_prints_its_symbols(rmtcalc):
    names = [row["name"] for row in rmtcalc("formula --format json").rows]
    assert len(names) == 16
    for name in names:
        orders = "--jk 2,1" if name == "psi" else ""
        (row,) = rmtcalc(f"formula {name} {orders} --format json").rows
        assert "covariates" in row["symbols"]["r"]
        assert "r > 0" in row["assumptions"]


def test_printed_python_computes_the_bias(rmtcalc):
    printed = functions(rmtcalc("formula zprior-bias --noise-sd sigma --python"))["zprior_bias"]
    expected = rmt.zprior_bias(rmt.LatentFactor(2, 0.7, n=float("inf")), 1.3, 0.4, -2)
    assert printed(r=2, sigma=0.7, lam=1.3, eta=0.4, omega=-2) == pytest.approx(expected, 1e-12)


def test_printed_python_computes_moments(rmtcalc):
    printed = functions(rmtcalc("formula moments --population s,3 --count 3 --python"))["M"]
    law = rmt.SampleCovariance(0.5, [2, 3])
    assert printed(r=0.5, s=2) == pytest.approx([law.moment(k) for k in (1, 2, 3)], 1e-12)


def test_each_regime_gets_its_own_series(rmtcalc):
    printed = functions(rmtcalc("formula naive-bias --limit lam=0 --order 2 --python"))
    for regime, ratio in {"below": 0.5, "critical": 1, "above": 2}.items():
        value = printed[f"naive_bias_{regime}"](r=ratio, lam=1e-5, eta=2, omega=1)
        assert value == pytest.approx(rmt.naive_bias(rmt.MarchenkoPastur(ratio), 1e-5, 2), 1e-8)


def test_a_decimal_is_exact(rmtcalc):
    line = "formula naive-bias --ratio 0.1 --eta 0.2 --omega 1 --limit lam=inf --format csv"
    (row,) = csv.DictReader(rmtcalc(line).out.splitlines())
    assert row["limit"] == "1/3"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("variance", "naive-bias"),
        ("--latex", "name a formula"),
        ("psi", "--jk"),
        ("psi --jk 40,40", "rmtcalc law"),
        ("naive-bias --ratio r+1", "nor a name"),
        ("naive-bias --ratio -1", "ratio must be positive"),
        ("naive-bias --lam inf", "lam must be"),
        ("naive-bias --ratio v", "name v"),
        ("naive-bias --order 2", "without --limit"),
        ("naive-bias --limit lam=0 --form m", "a series"),
        ("naive-bias --wigner 1", "XᵀX/N"),
        ("naive-bias --ratio 0.1 --n 10", "more factors"),
        ("naive-bias --latex --python", "choose one"),
        ("moments --lam 1", "--lam"),
    ],
)
def test_refusals(rmtcalc, line, cause):
    assert rmtcalc(f"formula {line}").is_refusal(cause)


def test_second_free_cumulant_is_the_variance(rmtcalc):
    printed = functions(rmtcalc("formula cumulants --population s,3 --count 2 --python"))["kappa"]
    law = rmt.SampleCovariance(0.25, [7, 3])
    variance = law.expect(lambda x: (x - 5) ** 2)
    assert printed(r=0.25, s=7) == pytest.approx((5, variance), 1e-10)


def test_long_moments_are_refused(rmtcalc):
    outcome = rmtcalc("formula moments --count 12 --population a,b,c,d,e,f,g,h")
    assert "too long" in outcome.err
    assert not outcome.out
