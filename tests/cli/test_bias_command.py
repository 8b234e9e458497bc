import csv
import io
import json
import os
import sys
from pathlib import Path

import mpmath
import numpy as np
import polars as pl
import pytest

import rmt
from rmt.theory import Empirical, LatentFactor, MarchenkoPastur, SampleCovariance, naive_bias

X = np.array([[1.5, 2.25], [3.5, -4.75], [0.5, 1], [2, 0]])


@pytest.fixture
def files(rmtcalc):
    np.save("x.npy", X)
    np.savetxt("x.txt", X, header="a comment")
    np.savetxt("x.csv", X, '"%g"', ",", "\r\n", footer=" ", comments="", encoding="utf-8-sig")
    np.savetxt("list.txt", [1, 3, 10])
    Path("named.csv").write_text("Title\n\ny;x\n1,5;2,25\n3,5;-4,75\n0,5;1\n2;0\n")
    Path("column.csv").write_text("variance\n1\n3\n10\n")


def test_every_format_gives_the_same_numbers(rmtcalc, monkeypatch):
    monkeypatch.setenv("COLUMNS", "10")
    line = "bias --ratio 2 --eta 0.4 --lam 1"
    expected = {"lam": 1, "naive": 0.7795187907885, "zprior": 0.2955236482563}
    (row,) = csv.DictReader(io.StringIO(rmtcalc(f"{line} --format csv").out))
    assert {name: float(cell) for name, cell in row.items()} == pytest.approx(expected, rel=1e-12)
    assert rmtcalc(f"{line} --format json").rows == [pytest.approx(expected, rel=1e-12)]
    assert rmtcalc(line).out.split() == [*expected, "1", "0.779519", "0.295524"]


@pytest.mark.parametrize(
    ("options", "law"),
    [
        ("--ratio 1/3 --scale 2", MarchenkoPastur(1 / 3, 2)),
        ("--ratio 2 --population 1,3 --weights 3/4,1/4", SampleCovariance(2, [1, 1, 1, 3])),
        ("--ratio 2 --population-file list.txt", SampleCovariance(2, [1, 3, 10])),
        ("--ratio 2 --population-file column.csv", SampleCovariance(2, [1, 3, 10])),
        ("--data named.csv", Empirical.from_data(X)),
        ("--ratio 2 --noise-sd 0.5 --n inf", MarchenkoPastur(2, 0.25)),
        ("--ratio 2 --noise-sd 0.5 --factors 3 --n 50", LatentFactor(2, 0.5, 3, 50)),
        ("--ratio 0.5 --noise-sd 1 --loadings x.txt", LatentFactor(0.5, 1, 2, 8, X)),
        ("--eigenvalues list.txt --n 5", Empirical([1, 3, 10], 5)),
        *((f"--data x.{suffix}", Empirical.from_data(X)) for suffix in ("npy", "txt", "csv")),
    ],
)
@pytest.mark.parametrize("digits", ["", "--digits 20"])
def test_options_pick_the_law(rmtcalc, files, options, law, digits):
    (row,) = rmtcalc(f"bias {options} {digits} --eta 2 --omega -3 --lam 0.5 --format json").rows
    assert float(row["naive"]) == pytest.approx(naive_bias(law, 0.5, 2, -3), rel=1e-12)


@pytest.mark.parametrize("digits", ["", "--digits 20"])
def test_infinities_are_valid_json(rmtcalc, digits):
    zero, infinite = rmtcalc(f"bias --ratio 2 --eta 1 --lam 0,inf {digits} --format json").rows
    assert (zero["zprior"], infinite["lam"]) == ("-Infinity", "Infinity")


@pytest.mark.parametrize("digits", ["", "--digits 20"])
def test_a_sample_size_adds_error_and_coverage(rmtcalc, tmp_path, digits):
    line = "bias --ratio 2 --eta 0.4 --n 500 --lam 0.1,1 --gamma 2 --estimators zprior,debiased"
    outcome = rmtcalc(f"{line} {digits} --plot risk.png --format json")
    expected = rmt.risk(MarchenkoPastur(2), "debiased", 500, 1, 0.4, gamma=2)
    found = {name: float(outcome.rows[-1][name]) for name in vars(expected)}
    assert found == pytest.approx({name: float(value) for name, value in vars(expected).items()})
    assert json.loads(outcome.out)["zero_bias"] == 0.4
    assert json.loads(outcome.out)["least_rmse"]["zprior"] == pytest.approx(0.473, abs=1e-3)
    assert (tmp_path / "risk.png").stat().st_size > 10_000


def test_a_range_is_even_in_the_logarithm(rmtcalc):
    rows = rmtcalc("bias --ratio 2 --eta 1 --lam 0.01:10:4 --format json").rows
    assert [row["lam"] for row in rows] == [0.01, 0.1, 1, 10]


def test_a_treatment_penalty_of_eta_removes_the_zprior_bias(rmtcalc):
    (row,) = rmtcalc("bias --ratio 2 --eta 0.4 --lam 5 --lam-treatment 0.4 --format json").rows
    assert row["zprior"] == pytest.approx(0, abs=1e-15)


def test_digits_treat_decimals_as_exact(rmtcalc):
    (row,) = rmtcalc("bias --ratio 0.3 --eta 1/3 --lam 0.1 --digits 50 --format json").rows
    with mpmath.workdps(80):
        r, eta, lam = mpmath.mpf(3) / 10, mpmath.mpf(1) / 3, mpmath.mpf(1) / 10
        v = max(mpmath.polyroots([lam, lam + r - 1, -1]))
        assert row["naive"] == mpmath.nstr((1 - lam * v) / (1 - (lam - eta) * v), 50)


def test_plot_leaves_out_the_ends_of_the_penalty_axis(rmtcalc):
    outcome = rmtcalc("bias --ratio 2 --eta 1 --lam 0,0.1,2,inf --digits 20 --plot new/a.png")
    assert (outcome.code, outcome.out.count("\n")) == (0, 5)
    assert Path("new/a.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("", "choose a law"),
        ("--ratio -1", "ratio"),
        ("--ratio nan", "--ratio"),
        ("--ratio 0,5", "--ratio"),
        ("--ratio 1/0", "--ratio"),
        ("--ratio 1e999999999", "--ratio"),
        ("--ratio 1e-400", "--ratio"),
        ("--ratio 2**3", "--ratio"),
        ("--ratio 2 --lam 1,,2", "--lam"),
        ("--ratio 2 --lam -1", "lam"),
        ("--ratio 2 --lam 0:1:5", "FIRST:LAST:COUNT"),
        ("--ratio 2 --lam 1:2:1e9", "100,000"),
        ("--ratio 2 --lam 1:2:6000", "--format"),
        ("--ratio 2 --digits 100000", "--digits"),
        ("--ratio 2 --risk", "need the sample size"),
        ("--ratio 2 --n 100 --estimators ols", "estimator"),
        ("--ratio 2 --p 100", "--p does not apply"),
        ("--ratio 2 --noise-sd 1", "--n 200"),
        ("--ratio 2 --noise-sd 1 --n 2.5", "--n"),
        ("--ratio 2 --noise-sd 1 --population 1,2", "--population does not apply"),
        ("--population 1,2", "needs --ratio"),
        ("--eigenvalues list.txt", "needs --n"),
        ("--data missing.csv", "missing.csv"),
        ("--ratio 2 --plot a.doc", ".png"),
        ("--ratio 2 --lam 0 --plot a.png", "a plot needs"),
        ("--ratio 2 --plot x.csv/a.png", "cannot write"),
    ],
)
def test_bad_options_get_one_line(rmtcalc, files, options, cause):
    assert rmtcalc(f"bias --eta 1 {options}").is_refusal(cause)


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/fd")
def test_a_pipe_is_read_whole(rmtcalc):
    reader, writer = os.pipe()
    os.write(writer, b"9\n" * 5000 + b"1\n" * 5000)
    os.close(writer)
    outcome = rmtcalc(f"law --ratio 2 --population-file /dev/fd/{reader} --moment 1 --format json")
    os.close(reader)
    assert outcome.rows[0]["value"] == pytest.approx(5)


@pytest.mark.parametrize(
    ("option", "content"),
    [
        ("--data", b"1,5;2,25\n3,5;4,75\n"),
        ("--data", b'"1,5","2,25"\n"3,5","4,75"\n'),
        ("--data", b"# a, b\n 1.5  2.25\n# c\n3.5\t 4.75"),
        ("--data", "Run 7\n\n1.5|2.25\n3.5|4.75\n".encode("utf-16")),
        ("--separator space --data", b"1,5 2,25\n3,5 4,75\n"),
        ("--encoding cp1252 --data", "é,à\n1.5,2.25\n3.5,4.75\n".encode("cp1252")),
        ("--ratio 2 --population-file", b'Survey, 2024\n""\nvariance\n10\n10,9375\n'),
        ("--ratio 2 --decimal , --population-file", b"10\n10,9375\n"),
    ],
)
def test_every_file_option_reads_what_the_audit_reads(rmtcalc, option, content):
    Path("a.txt").write_bytes(content)
    (row,) = rmtcalc(f"law {option} a.txt --moment 1 --format json").rows
    data_mean = (1.5**2 + 2.25**2 + 3.5**2 + 4.75**2) / 4
    assert row["value"] == pytest.approx(data_mean if "--data" in option else 20.9375 / 2)


@pytest.mark.parametrize("suffix", ["xlsx", "parquet"])
def test_a_list_may_be_a_workbook_or_parquet(rmtcalc, suffix):
    table = pl.DataFrame({"variance": [1.234, 3]})
    (table.write_excel if suffix == "xlsx" else table.write_parquet)(f"a.{suffix}")
    (row,) = rmtcalc(f"law --ratio 2 --population-file a.{suffix} --moment 1 --format json").rows
    assert row["value"] == pytest.approx(2.117)


def test_a_column_may_have_a_greek_name(rmtcalc):
    Path("a.csv").write_text("λ\n1\n4\n", "utf-8")
    outcome = rmtcalc("law --ratio 2 --population-file a.csv --moment 1 --format json")
    assert outcome.rows[0]["value"] == pytest.approx(2.5)


@pytest.mark.parametrize(
    ("option", "name", "content", "cause"),
    [
        ("--data", "a.csv", b",y,x\n7,5,2\n3,5,4\n", "lacks a name"),
        ("--data", "a.csv", b"NA,2\n7,5\n3,4\n", "lacks a name"),
        ("--data", "a.csv", b"inf,2.5\n7,5\n3,4\n", "lacks a name"),
        ("--data", "a.csv", b"about 1,2\n7,5\n3,4\n", "lacks a name"),
        ("--n 5 --eigenvalues", "a.csv", b"about 1.5\n7\n3\n", "lacks a name"),
        ("--n 5 --eigenvalues", "a.csv", b'x\n7\n""\n3\n', "every row"),
        ("--data", "a.csv", b"y,x\n7,a\n3,4\n", "'x'"),
        ("--data", "a.txt", b"1,5 2,25\n3,5 4,75\n", "--separator"),
        ("--data", "a.txt", b"1,5 200,25\n3,5 400,75\n", "--separator"),
        ("--data", "a.txt", b"1.500;2\n3.500;4\n", "--decimal"),
        ("--data", "a.csv", b"7\n2,3,4\n5,6,9\n", "line 1 has 1 cells"),
        ("--data", "a.csv", b"7,,\n2,3,4\n5,6,9\n", "data row 1"),
        ("--data", "a.csv", b"0,1,2\n4,5,7\n1,2,2\n", "header"),
        ("--data", "a.csv", b"1,2\n#N/A,3\n4,5\n", "data row 2"),
        ("--data", "a.csv", b"1,2\n3\n", "columns"),
        ("--data", "a.csv", b"1,2\nnan,3\n", "finite"),
        ("--data", "a.csv", b"", "no numbers"),
        ("--data", "a.csv", "1,2\n3,4\n".encode("utf-16-le"), "--encoding"),
        ("--data", "a.npy", b"1 2\n3 4\n", "not a .npy"),
        ("--n 5 --eigenvalues", "a.csv", b"1,5\n2,25\n", "--decimal"),
        ("--n 5 --eigenvalues", "a.txt", b"1\t5\n2\t25\n", "one number a line"),
        ("--n 5 --eigenvalues", "a.txt", b"1 5 7\n", "one number or several"),
        ("--n 5 --eigenvalues", "a.txt", b"Title\nx\nNA\n2\n3\n", "every row"),
        ("--n 5 --eigenvalues", "a.txt", b"x\n1.5?\n2\n3\n", "every row"),
        ("--n 5 --eigenvalues", "a.csv", b"1,5\n", "--decimal"),
    ],
)
def test_an_ambiguous_file_is_refused(rmtcalc, option, name, content, cause):
    Path(name).write_bytes(content)
    assert rmtcalc(f"bias --eta 1 {option} {name}").is_refusal(cause)
