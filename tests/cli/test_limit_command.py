import json
import subprocess
import sys
from pathlib import Path

import pytest

import rmt

SOURCE = """\
print("loading")

def square(xp, rng, N, sd=1):
    x = rng.normal(0, sd, N)
    return {"mean": x @ x / N, "twice": 2 * x @ x / N}

def broken(xp, rng, N):
    return undefined

def curved(xp, rng, N):
    return xp.tanh(rng.standard_normal(N)).mean()

def two_faced(xp, rng, N):
    return xp.mean(rng.standard_normal(N) ** 2) * (2 if isinstance(N, int) else 1)

if __name__ == "__main__":
    raise SystemExit
"""
NAIVE = "limit naive --set eta=0.4 --format json"


@pytest.fixture(autouse=True)
def _own_file(rmtcalc):
    Path("own.py").write_text(SOURCE.removeprefix('print("loading")'))


def test_lists_give_every_combination(rmtcalc):
    rows = rmtcalc(f"{NAIVE} --size P=1/2,2 --set lam=0.1,1,5").rows
    assert [(row["P"], row["lam"]) for row in rows] == [
        (p, x) for p in (0.5, 2) for x in (0.1, 1, 5)
    ]
    for row in rows:
        law = rmt.MarchenkoPastur(row["P"])
        assert row["limit"] == pytest.approx(rmt.naive_bias(law, row["lam"], 0.4), rel=1e-9)


def test_a_profile_is_typed_weighted_or_read(rmtcalc):
    Path("s.csv").write_text("s\n1\n3\n10\n")
    weighted = "--profile s=P:1,3,3,10 --weights s=2,1,1,2"
    for profile in ("--profile s=P:1,3,10", weighted, "--profile-file s=P:s.csv"):
        expected = {"limit": 0.9100484658522, "sd": 0.10462743175}
        assert rmtcalc(f"{NAIVE} {profile} --n 100").rows == [pytest.approx(expected, rel=1e-9)]


def test_a_users_file_prints_apart_from_the_result(rmtcalc):
    Path("own.py").write_text(SOURCE)
    path = sys.path.copy()
    outcome = rmtcalc("limit own.py:square --size N=1 --set sd=3 --n 2 --format json")
    assert [list(row.values()) for row in outcome.rows] == [["mean", 9, 9], ["twice", 18, 18]]
    assert outcome.err == "loading\n"
    assert sys.path == path


def test_workers_find_a_files_neighbours_and_print_apart():
    Path("code").mkdir()
    Path("code/neighbour.py").write_text("def draw(rng, N):\n    return rng.standard_normal(N)\n")
    Path("code/loud.py").write_text(
        "from neighbour import draw\n"
        "def f(xp, rng, N):\n    print('.')\n    return xp.mean(draw(rng, N) ** 2)\n"
    )
    line = "-m rmt limit code/loud.py:f --size N=1 --verify --jobs 2 --format json"
    run = subprocess.run([sys.executable, *line.split()], capture_output=True, check=True)
    assert json.loads(run.stdout)["passed"]


def test_verify_sets_the_exit_code_and_draws(rmtcalc):
    assert rmtcalc("limit own.py:square --size N=1 --verify --plot a.svg").code == 0
    assert "Simulated" in Path("a.svg").read_text()
    failed = rmtcalc("limit own.py:two_faced --size N=1 --verify --reps 200")
    assert (failed.code, "FAILED" in failed.out) == (1, True)


def test_a_formula_is_printed_as_text_or_latex(rmtcalc):
    assert "sd**2" in rmtcalc("limit own.py:square --size N=1 --formula").out.replace("^", "**")
    assert rmtcalc("limit naive --profile s=P --latex").out.startswith("\\[")


def test_a_matrix_gives_its_law(rmtcalc):
    rows = rmtcalc("limit separable_covariance --size P=4 --format json --plot a.svg").rows
    assert [row["value"] for row in rows] == pytest.approx([0.75, 1, 9, 1, 4])


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("x = 1\ndef f(:\n", "own.py, line 2, `def f(:`: SyntaxError"),
        ("\n\n1 / 0\n", "own.py, line 3, `1 / 0`: ZeroDivisionError"),
        ("import sys\nsys.exit(0)\n", "line 2"),
        ("f = 1\n", "defines no function 'f'"),
    ],
)
def test_a_faulty_file_gets_one_line(rmtcalc, source, cause):
    Path("own.py").write_text(source)
    assert rmtcalc("limit own.py:f --size N=1").is_refusal(cause)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("own.py:broken --size N=1", "own.py, line 8, `return undefined`: NameError"),
        ("own.py:curved --size N=1", "own.py, line 11"),
        ("own.py:square", "--size N=1"),
        ("own.py", "FILE.py:FUNCTION"),
        ("absent.py:f", "no file"),
        ("nave", "one of naive"),
        ("naive --set lam=1+1", "not a number"),
        ("naive --set lam", "name and ="),
        ("naive --set lamb=1", "lamb"),
        ("naive --set P=1", "--size"),
        ("naive --set lam=1 --set lam=2", "2 times"),
        ("naive --profile s=1,3", "size first"),
        ("naive --weights s=1,3", "not a profile"),
        ("naive --seed 1", "needs --verify"),
        ("naive --latex --verify", "alone"),
        ("naive --verify --plot a.jpg", "suffix"),
    ],
)
def test_refusals(rmtcalc, line, cause):
    assert rmtcalc(f"limit {line}").is_refusal(cause)


def test_the_users_file_is_never_replaced(rmtcalc):
    before = Path("own.py").read_text()
    Path("link.svg").symlink_to("own.py")
    outcome = rmtcalc("limit own.py:square --size N=1 --plot link.svg --force")
    assert (outcome.code, Path("own.py").read_text()) == (2, before)
