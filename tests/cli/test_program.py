import csv
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from rmt.theory import naive_bias
from rmt.verification.checks.bias import BIAS_FORMULAS

BIAS = ["-m", "rmt", "bias", "--ratio", "2", "--eta", "1"]
LAW = ["-m", "rmt", "law", "--ratio", "2", "--population", "1,3,10"]
SMALL_FIGURE = "figures 5 --ratios 2 --noise-sds 0.5 --lam 1,2"


def test_help_lists_the_commands(rmtcalc):
    outcome = rmtcalc("")
    assert outcome.code == 0
    assert {"bias", "figures", "law", "verify"} <= set(outcome.out.split())


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("printing", "No such command"),
        ("bias --ratio 2", "--eta"),
        ("figures 9", "'9'"),
        ("figures 5 --reps 10", "--reps does not apply"),
        ("verify --reps 1", "reps"),
    ],
)
def test_usage_errors_get_one_line(rmtcalc, line, cause):
    assert rmtcalc(line).is_refusal(cause)


@pytest.mark.parametrize("line", [BIAS, LAW])
def test_a_plain_command_loads_no_heavy_library(line):
    run = subprocess.run([sys.executable, "-X", "importtime", *line], capture_output=True)
    loaded = {line.split()[-1].split(".")[0] for line in run.stderr.decode().splitlines()}
    assert run.returncode == 0
    assert "numpy" in loaded
    assert not loaded & {"scipy", "matplotlib", "sympy", "mpmath", "rich"}


def test_a_closed_pipe_is_not_an_error():
    reader, writer = os.pipe()
    os.close(reader)
    run = subprocess.run([sys.executable, *BIAS], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (run.returncode, run.stderr) == (0, b"")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_disk_gets_one_line():
    with open("/dev/full", "w") as full:
        buffered = os.environ | {"PYTHONUNBUFFERED": ""}
        run = subprocess.run(
            [sys.executable, *BIAS], stdout=full, stderr=subprocess.PIPE, env=buffered
        )
    assert (run.returncode, run.stderr.count(b"\n")) == (2, 1)


def test_figures_writes_the_chosen_figure_on_the_chosen_grid(rmtcalc):
    outcome = rmtcalc(f"{SMALL_FIGURE} --out [red]:smile:")
    assert (outcome.code, outcome.err) == (0, "")
    assert "[red]:smile:/figure5.png" in outcome.out
    assert sorted(os.listdir("[red]:smile:")) == ["figure5.csv", "figure5.pdf", "figure5.png"]
    rows = csv.DictReader(Path("[red]:smile:/figure5.csv").read_text().splitlines())
    assert [(row["ratio"], row["lam"]) for row in rows] == [("2.0", "1.0"), ("2.0", "2.0")]


def test_one_unwritable_file_leaves_the_others_as_they_were(rmtcalc):
    Path("figures/figure5.csv").mkdir(parents=True)
    Path("figures/figure5.png").write_text("old")
    assert rmtcalc(SMALL_FIGURE).is_refusal("cannot write")
    assert sorted(os.listdir("figures")) == ["figure5.csv", "figure5.png"]
    assert Path("figures/figure5.png").read_text() == "old"


def test_an_interrupt_while_writing_leaves_no_file(rmtcalc, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(Path, "replace", interrupt)
    code, out, err = rmtcalc("bias --ratio 2 --eta 1 --plot a.svg")
    assert (code, out, err.strip()) == (130, "", "rmtcalc: interrupted")
    assert os.listdir() == []


def test_the_standard_grid_passes_and_writes_its_report(rmtcalc):
    outcome = rmtcalc("verify --reps 50 --max-reps 50 --out report --format json")
    assert (outcome.code, outcome.err) == (0, "")
    assert json.loads(outcome.out)["passed"] is True
    written = csv.DictReader(Path("report/report.csv").read_text("utf-8").splitlines())
    assert [float(row["theory"]) for row in written] == [row["theory"] for row in outcome.rows]
    markdown = Path("report/report.md").read_text("utf-8")
    assert all(row["setting"] in markdown for row in outcome.rows)
    for kind in (
        "Σ = I",
        "eigenvalues 1, 3, 10",
        "factors",
        "treatment λ",
        "literal",
        "Wachter",
        "β=4",
        "spike",
    ):
        assert kind in markdown


def test_a_failed_check_exits_with_one(rmtcalc, monkeypatch):
    monkeypatch.setitem(BIAS_FORMULAS, "naive", lambda *model: 1.02 * naive_bias(*model))
    outcome = rmtcalc("verify --ratio 2 --lam 1 --reps 50")
    assert outcome.code == 1
    assert "FAILED: 1 of 2" in outcome.out


def test_progress_goes_to_standard_error_on_a_terminal(rmtcalc, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    outcome = rmtcalc("verify --ratio 2 --lam 1 --reps 50 --format json")
    assert "Working" in outcome.err
    assert len(outcome.rows) == 2
