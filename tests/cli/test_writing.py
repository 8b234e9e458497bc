"""Every command that writes, when it is interrupted or cannot write."""

import os
from pathlib import Path

import pytest
from command_lines import write_inputs

from rmt._common import plotting as rendering

WRITERS = [
    "aipw --kappa 0.05 --gamma 1 --lam 1,2 --plot out/a.svg",
    "audit table.csv --treatment a --html out/a.html",
    "bias --ratio 2 --eta 1 --plot out/a.svg",
    "bias --ratio 2 --eta 1 --lam 1,2 --n 500 --estimators naive --plot out/a.svg",
    "figures 3 --out out",
    "law --wigner 1 --plot out/a.svg",
    "prior ridge --reps 5 --plot out/a.svg",
    "reproduce table1 --reps 2 --out out",
    "verify --ratio 2 --lam 1 --reps 50 --out out",
]


@pytest.fixture(autouse=True)
def _no_drawing(monkeypatch):
    monkeypatch.setattr(rendering.Figure, "savefig", lambda figure, file, **_: file.write(b"<svg"))


@pytest.mark.parametrize("line", WRITERS)
def test_a_folder_that_cannot_be_made_is_refused(rmtcalc, line):
    Path("file").touch()
    assert rmtcalc(line.replace(" out", " file/out")).is_refusal("not a writable folder")
    assert os.listdir() == ["file"]


@pytest.mark.parametrize("line", WRITERS)
def test_an_interrupt_leaves_no_file(rmtcalc, monkeypatch, line):
    write_inputs()
    replace = Path.replace

    def interrupted(draft, path):
        if Path(path).parent.name == "out":
            raise KeyboardInterrupt
        return replace(draft, path)

    monkeypatch.setattr(Path, "replace", interrupted)
    code, out, err = rmtcalc(line)
    assert (code, out, err.strip()) == (130, "", "rmtcalc: interrupted")
    assert os.listdir("out") == []
