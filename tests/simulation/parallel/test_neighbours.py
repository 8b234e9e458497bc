"""A job leaves other threads and other people's workers as it found them."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib.figure import Figure
from threadpoolctl import threadpool_info, threadpool_limits

import rmt
from rmt._common.plotting import render
from rmt.simulation import draw_data, replicate
from rmt.simulation.parallel.workers import run_tasks, workers


def limits():
    return {blas["num_threads"] for blas in threadpool_info() if blas["user_api"] == "blas"}


def seeded():
    law = rmt.MarchenkoPastur(2)
    errors = rmt.simulate(law, 150, 1, 1, reps=4, jobs=1)["naive"].error
    return [*errors, *draw_data(law, 150, 1).outcome, *replicate(lambda rng, n: max(limits()), 1)]


def test_a_job_in_a_second_thread_leaves_the_settings_and_gives_the_same_bits():
    def job():
        return seeded(), render(Figure, [".svg"])

    expected, seen = job(), set()
    with threadpool_limits(2), ThreadPoolExecutor(1) as pool:
        before = frozenset(limits()), mpl.rcParams["font.size"]
        future = pool.submit(job)
        while not future.done():
            seen.add((frozenset(limits()), mpl.rcParams["font.size"]))
            time.sleep(0.002)
        assert seen == {before}
        assert future.result() == expected
        assert limits() == before[0]


def test_a_study_that_cannot_be_sent_runs_here_under_the_users_limit():
    lock = threading.Lock()
    with threadpool_limits(2), ThreadPoolExecutor(1) as pool:
        found = pool.submit(replicate, lambda rng, n: (lock.locked(), os.getpid(), limits()), 1)
        assert found.result() == [(False, os.getpid(), limits())]


def stays():
    """With jobs asked for, and with a job that counts as long."""
    from rmt.simulation.parallel import workers as scheduling

    os.environ["LOKY_MAX_CPU_COUNT"] = "2"
    scheduling.TRIAL_SECONDS = scheduling.WORTHWHILE_SECONDS = scheduling.LEFT_SECONDS = 0
    processes = run_tasks(lambda index: os.getpid(), [1] * 4)
    with workers(jobs=2):
        processes += run_tasks(lambda index: os.getpid(), [1] * 4)
    return np.unique(processes).tolist() == [os.getpid()]


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_job_inside_a_worker_stays_there():
    with multiprocessing.Pool(1) as pool:
        assert pool.apply(stays)
    with ProcessPoolExecutor(1) as executor:
        assert executor.submit(stays).result()


ENDLESS = """
import os, time
from rmt.simulation.parallel.workers import run_tasks, workers
with workers(jobs=2):
    run_tasks(lambda index: (os.write(1, b"working\\n"), time.sleep(60)), [1, 1])
"""


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_workers_end_with_their_parent(ending):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", ENDLESS], **pipes) as parent:
        assert [parent.stdout.readline() for _ in range(2)] == [b"working\n"] * 2
        parent.send_signal(ending)
        # The pipe closes only when every process that inherited it has ended.
        assert parent.communicate(timeout=20)[0] == b""


def test_a_second_threads_workers_end_quietly_with_the_program():
    program = """
import multiprocessing, sys, threading
from rmt._common import processes

thread = threading.Thread(target=processes.run_apart, args=(int, int))
thread.start()
thread.join()
# As under a test runner, these last until the interpreter empties its modules.
sys.kept = processes, multiprocessing, threading.enumerate()
"""
    ended = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=60)
    assert (ended.returncode, ended.stderr) == (0, b"")
