"""A real Dask scheduler and two worker processes, all on loopback."""

import json
import socket
import subprocess
import sys
from contextlib import ExitStack

import numpy as np
import pytest
from distributed import Client, LocalCluster

import rmt
from rmt.cli import main
from rmt.simulation.parallel import pools, workers

LAW = rmt.MarchenkoPastur(2)


def empty_cluster():
    options = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    return LocalCluster(n_workers=0, processes=False, **options)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with ExitStack() as stack:
        address = stack.enter_context(empty_cluster()).scheduler_address
        options = "--no-nanny --no-dashboard --host 127.0.0.1 --nthreads 2 --local-directory"
        command = [sys.executable, "-m", "distributed.cli.dask_worker", address, *options.split()]
        processes = []
        for _ in range(2):
            worker = subprocess.Popen([*command, tmp_path_factory.mktemp("worker")])
            stack.callback(worker.wait)
            stack.callback(worker.kill)
            processes.append(worker)
        with Client(address) as client:
            client.wait_for_workers(2, timeout=60)
        yield address, processes


def test_a_cluster_gives_the_local_numbers_and_outlives_a_worker(cluster, capsys, monkeypatch):
    address, (victim, _) = cluster
    model = {"n": 50, "lam": [0.1, 1], "eta": 1, "reps": 600}
    np.testing.assert_array_equal(
        rmt.simulate(LAW, **model, scheduler=address)["zprior"].error,
        rmt.simulate(LAW, **model)["zprior"].error,
    )

    own = rmt.Experiment(lambda xp, rng, N: rng.standard_normal(N).sum(), {"N": 1})
    np.testing.assert_array_equal(own.simulate(9, 40, scheduler=address), own.simulate(9, 40))

    reports = []
    for extra in (["--scheduler", address], []):
        assert (
            main(
                [
                    *["verify", "--ratio", "2", "--lam", "1", "--reps", "50", "--format", "json"],
                    *extra,
                ]
            )
            == 0
        )
        reports.append(json.loads(capsys.readouterr().out))
    assert reports[0] == reports[1]

    def kill_early(done, total):
        if done == 50:
            victim.kill()

    survived = rmt.reproduce("table1", reps=300, scheduler=address, progress=kill_early)
    assert victim.poll() is not None
    assert survived.rows == rmt.reproduce("table1", reps=300).rows

    monkeypatch.setattr(workers, "code_version", lambda: "another")
    with pytest.raises(rmt.WorkerError, match="another version"):
        rmt.simulate(LAW, **model, scheduler=address)


def test_a_missing_scheduler_or_worker_is_named(monkeypatch):
    monkeypatch.setattr(pools, "CONNECT_SECONDS", 0.5)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        with pytest.raises(rmt.InputError, match="cannot reach"):
            rmt.simulate(LAW, 10, 1, 1, scheduler=f"tcp://127.0.0.1:{silent.getsockname()[1]}")
    with empty_cluster() as cluster, pytest.raises(rmt.WorkerError, match="no worker"):
        rmt.simulate(LAW, 10, 1, 1, scheduler=cluster.scheduler_address)
