"""Where tasks run when they leave this process, and the connection to a Dask cluster."""

import logging
from collections.abc import Iterator
from concurrent.futures import CancelledError, Executor
from contextlib import contextmanager
from typing import Any, NamedTuple

from rmt._common.checks import shown
from rmt.errors import InputError, WorkerError

CONNECT_SECONDS = 10


class Pool(NamedTuple):
    executor: Executor
    slots: int


@contextmanager
def cluster_pool(address: str) -> Iterator[Pool]:
    """Dask gives a lost worker's tasks to the others."""
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError("a scheduler needs Dask: install rmtcalc with its dask extra") from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"cannot reach a Dask scheduler at {shown(address)}: {error!s:.200}"
        ) from None
    with _closing(client):
        try:
            client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except TimeoutError:
            raise WorkerError(f"the scheduler at {address} has no worker") from None
        try:
            yield Pool(client.get_executor(pure=False), sum(client.nthreads().values()))
        except KilledWorker as error:
            raise WorkerError(
                "a task killed several workers, perhaps for lack of memory"
            ) from error
        except CancelledError as error:
            raise WorkerError(f"lost the scheduler at {address}") from error


@contextmanager
def _closing(client: Any) -> Iterator[None]:
    """A client that is closed while it tries to reconnect would log a traceback."""
    try:
        yield
    finally:
        log = logging.getLogger("distributed.client")
        was_disabled, log.disabled = log.disabled, True
        try:
            client.close()
        finally:
            log.disabled = was_disabled
