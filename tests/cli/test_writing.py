"""Every command that writes, when it is interrupted, cannot write, or finds a file in its place."""

import errno
import os
import shutil
from pathlib import Path

import pytest
from command_lines import write_inputs
from matplotlib.figure import Figure

from rmt._common.plotting import render
from rmt._common.provenance import is_own_file
from rmt.cli.commands import reproduce

ROOT = Path(__file__).parents[2]
SAVEFIG = Figure.savefig

WRITERS = [
    "aipw --kappa 0.05 --gamma 1 --lam 1,2 --plot out/a.svg",
    "audit table.csv --treatment a --html out/a.html",
    "bias --ratio 2 --eta 1 --plot out/a.svg",
    "bias --ratio 2 --eta 1 --lam 1,2 --n 500 --estimators naive --plot out/a.svg",
    "figures 3 --out out",
    "law --wigner 1 --plot out/a.svg",
    "limit naive --set lam=1,2 --plot out/a.svg",
    "prior ridge --reps 5 --plot out/a.svg",
    "reproduce table1 --reps 2 --out out",
    "verify --ratio 2 --lam 1 --reps 50 --out out",
]


@pytest.fixture(autouse=True)
def _no_drawing(monkeypatch):
    monkeypatch.setattr(
        Figure, "savefig", lambda _, *rest, **named: SAVEFIG(Figure(), *rest, **named)
    )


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


def contents():
    return {path: path.read_bytes() for path in sorted(Path("out").iterdir())}


@pytest.mark.parametrize("line", WRITERS)
def test_only_its_own_files_are_replaced_unasked(rmtcalc, line):
    write_inputs()
    assert rmtcalc(line).code == 0
    own = contents()
    assert all(map(is_own_file, own))
    for path in own:
        path.write_text("# Notes on rmtcalc\n\nformula,setting\n")
        before = contents()
        assert rmtcalc(line).is_refusal(f"{path} exists")
        assert contents() == before
        path.write_bytes(own[path])
    path.write_text("mine")
    assert rmtcalc(f"{line} --force").code == 0
    assert contents() == own


@pytest.mark.parametrize(
    "line",
    [
        "verify --out . --force --ratio 2 --population-file report.csv",
        "verify --ratio 2 --population-file link.svg --out .",
        "law --plot link.svg --force --ratio 2 --population-file report.csv",
        "prior ridge --data report.csv --plot twin.svg --force",
        "audit report.csv --treatment a --html twin.svg --force",
    ],
)
def test_an_input_is_never_replaced(rmtcalc, line):
    Path("report.csv").write_text("1\n4\n2\n")
    Path("link.svg").symlink_to("report.csv")
    Path("twin.svg").hardlink_to("report.csv")
    assert rmtcalc(line).is_refusal("would overwrite the data")
    assert {path.read_text() for path in Path().iterdir()} == {"1\n4\n2\n"}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("spectrum table.csv --covariance new/../table.csv --force", "overwrite the data"),
        ("spectrum table.csv --covariance new/../report.csv", "not marked"),
        ("verify --ratio 2 --lam 1 --reps 50 --out new/..", "not marked"),
    ],
)
def test_a_path_through_a_new_folder_is_checked_where_it_ends(rmtcalc, line, cause):
    write_inputs()
    Path("report.csv").write_text("mine")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert rmtcalc(line).is_refusal(cause)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_links_and_modes_stay(rmtcalc):
    link, target = Path("link.svg"), Path("paper/a.svg")
    target.parent.mkdir()
    link.symlink_to(target)
    assert rmtcalc("law --wigner 1 --plot link.svg").code == 0
    target.chmod(0o600)
    inode = target.stat().st_ino
    assert rmtcalc("law --wigner 2 --plot link.svg").code == 0
    assert link.is_symlink()
    assert target.stat().st_ino != inode
    assert target.stat().st_mode & 0o777 == 0o600


def test_every_committed_result_can_be_written_again():
    files = [*ROOT.glob("figures/*"), *ROOT.glob("verification/*")]
    assert len(files) > 40
    # A benchmark writes this one.
    assert [path.name for path in files if not is_own_file(path)] == ["audit.md"]


@pytest.mark.parametrize("suffix", [".png", ".pdf", ".svg"])
def test_a_users_own_plot_of_our_table_is_not_ours(suffix, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(ROOT / "figures/figure1.csv", ".")
    path = Path(f"figure1{suffix}")
    SAVEFIG(Figure(), path, dpi=200)
    assert not is_own_file(path)
    path.write_bytes(*render(Figure, [suffix]))
    assert is_own_file(path)


@pytest.mark.parametrize("cause", ["full disk", "new file"])
def test_a_failed_write_loses_neither_the_result_nor_the_blocks(rmtcalc, monkeypatch, cause):
    monkeypatch.setenv("XDG_CACHE_HOME", str(Path("cache").absolute()))
    line, replace, study = "reproduce table1 --reps 2 --out out", Path.replace, reproduce.reproduce

    def full(draft, path):
        if Path(path).parent.name == "out":
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return replace(draft, path)

    def with_new_file(*arguments, **options):
        Path("out/table1.md").write_text("mine")
        return study(*arguments, **options)

    Path("out").mkdir()
    with monkeypatch.context() as patch:
        if cause == "full disk":
            patch.setattr(Path, "replace", full)
        else:
            patch.setattr(reproduce, "reproduce", with_new_file)
        failed = rmtcalc(line)
    assert (failed.code, failed.err.count("\n")) == (2, 1)
    assert list(contents().values()) == ([] if cause == "full disk" else [b"mine"])
    assert list(Path("cache").rglob("*.npy"))
    assert rmtcalc(f"{line} --force") == (0, failed.out, "")
    assert not list(Path("cache").rglob("*.npy"))
