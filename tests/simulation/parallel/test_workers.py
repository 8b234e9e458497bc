import os
import signal
import subprocess
import sys
import time
from functools import partial

import numpy as np
import pytest

import rmt
from rmt.simulation.parallel import checkpoint
from rmt.simulation.parallel import workers as scheduling
from rmt.simulation.parallel.replication import replicate
from rmt.simulation.parallel.workers import run_tasks, workers


class Interruption:
    """A progress function that stops the run once `after` replicates are done."""

    def __init__(self, after=np.inf):
        self.after, self.seen = after, []

    def __call__(self, done, total):
        self.seen.append(done)
        if done >= self.after:
            raise KeyboardInterrupt


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    return lambda: sorted(tmp_path.rglob("*.npy"))


def noise(settings, progress, seed=0):
    with workers(progress=progress, resume=settings):
        return [replicate(lambda rng, n: rng.random(n), 6, block=2, seed=seed + k) for k in (0, 1)]


def test_a_study_resumes_with_the_numbers_of_an_unbroken_run(cache):
    with pytest.raises(KeyboardInterrupt):
        rmt.reproduce("table1", reps=60, progress=Interruption(50))
    assert len(cache()) == 2
    progress = Interruption()
    resumed = rmt.reproduce("table1", reps=60, progress=progress)
    assert progress.seen == [60]
    assert cache() == []
    assert resumed.rows == rmt.reproduce("table1", reps=60).rows


@pytest.mark.parametrize("change", ["settings", "code"])
def test_other_settings_and_other_code_start_afresh(cache, change, monkeypatch):
    with pytest.raises(KeyboardInterrupt):
        noise("old", Interruption(4), seed=5)
    if change == "code":
        monkeypatch.setattr(checkpoint, "code_version", lambda: "next")
    found = noise("old" if change == "code" else "new", None)
    np.testing.assert_array_equal(found, noise(None, None))


def test_a_damaged_block_is_computed_again(cache):
    with pytest.raises(KeyboardInterrupt):
        noise("run", Interruption(6))
    for file, length in zip(cache(), (0, 135), strict=False):
        file.write_bytes(file.read_bytes()[:length])
    np.testing.assert_array_equal(noise("run", None), noise(None, None))


def test_a_run_goes_on_without_a_writable_cache(tmp_path, monkeypatch, caplog):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    np.testing.assert_array_equal(noise("run", None), noise(None, None))
    assert caplog.text.count("start over") == 1


def test_only_a_long_job_calls_workers(monkeypatch):
    monkeypatch.setattr("loky.cpu_count", lambda: 2)

    def process(index):
        time.sleep(0.005)
        return os.getpid()

    assert set(run_tasks(process, [1] * 3)) == {os.getpid()}
    for name in ("TRIAL_SECONDS", "WORTHWHILE_SECONDS", "LEFT_SECONDS"):
        monkeypatch.setattr(scheduling, name, 0)
    first, *rest = run_tasks(process, [1] * 20)
    assert first == os.getpid()
    assert first not in rest
    assert set(run_tasks(process, [1] * 3, most_jobs=1)) == {first}


def test_a_dead_worker_is_one_clear_error():
    with pytest.raises(rmt.WorkerError, match="worker died"), workers(jobs=2):
        run_tasks(lambda index: os._exit(1), [1, 1])


def test_ctrl_c_leaves_one_line_no_output_and_the_finished_blocks(cache, tmp_path):
    command = "reproduce table1 --reps 100000 --jobs 2 --out"
    program = [sys.executable, "-m", "rmt", *command.split(), tmp_path / "out"]
    # A shell starts a background job, as these tests may be, with Ctrl-C ignored.
    listen = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    options = {"stderr": subprocess.PIPE, "start_new_session": True, "preexec_fn": listen}
    with subprocess.Popen(program, **options) as run:
        while len(cache()) < 20 and run.poll() is None:
            time.sleep(0.05)
        os.killpg(run.pid, signal.SIGINT)
        assert run.communicate(timeout=30)[1].strip() == b"rmtcalc: interrupted"
    assert run.returncode == 130
    assert not (tmp_path / "out").exists()
    assert not list(tmp_path.rglob("*.part"))
    assert len(cache()) >= 20
