"""Local worker processes, and who else would notice a change to a setting of this process."""

import atexit
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor
from contextlib import contextmanager, suppress
from pickle import PicklingError
from typing import Any, TypeVar

from rmt.errors import WorkerError

IDLE_SECONDS = 30
_WATCH_SECONDS = 0.2
# Their threads pass messages and draw progress bars. None of them runs a user's code.
_HOUSEKEEPERS = {"ipykernel", "IPython", "loky", "rich", "tqdm"}

Result = TypeVar("Result")

_idle_executors: dict[int, list[Any]] = {}


def has_other_threads() -> bool:
    """Whether another thread could see a setting that belongs to the whole process."""
    others = set(threading.enumerate()) - {threading.current_thread()}
    return not all(map(_is_housekeeper, others))


def _is_housekeeper(thread: threading.Thread) -> bool:
    code = getattr(thread, "_target", None) or thread
    package = str(getattr(code, "__module__", "")).partition(".")[0]
    return code is _exit_with or package in _HOUSEKEEPERS


def is_inside_worker() -> bool:
    """Whoever started a worker has shared out the cores already, so it starts none of its own."""
    if multiprocessing.parent_process() is not None:
        return True
    if distributed := sys.modules.get("distributed"):
        with suppress(ValueError):
            return distributed.get_worker() is not None
    return False


def run_apart(job: Callable[[], Result], otherwise: Callable[[], Result]) -> Result:
    """`job()` in a process of its own. Where it cannot leave this one, `otherwise()` here."""
    if not is_inside_worker():
        with local_workers(1) as executor, suppress(PicklingError):
            return executor.submit(job).result()
    return otherwise()


@contextmanager
def local_workers(jobs: int) -> Iterator[Executor]:
    """The processes outlive the block for a while, so that the next call starts at once."""
    from loky import ProcessPoolExecutor, get_reusable_executor

    options = {"timeout": IDLE_SECONDS, "initializer": _prepare_worker, "initargs": (os.getpid(),)}
    # Threads that shared an executor would resize it and end each other's workers.
    is_main = threading.current_thread() is threading.main_thread()
    idle = _idle_executors.setdefault(jobs, [])
    try:
        executor = get_reusable_executor(jobs, **options) if is_main else idle.pop()
    except IndexError:
        executor = ProcessPoolExecutor(jobs, **options)
    try:
        yield executor
    except BaseException as error:
        executor.shutdown(kill_workers=True)
        if isinstance(error, BrokenExecutor):
            raise WorkerError(
                "a worker died, perhaps for lack of memory; try fewer jobs"
            ) from error
        raise
    if not is_main:
        idle.append(executor)


@atexit.register
def _close_idle_executors() -> None:
    """Left to the interpreter, they would be collected after modules that their cleanup needs."""
    for idle in _idle_executors.values():
        while idle:
            idle.pop().shutdown()


def _prepare_worker(parent: int) -> None:
    # Ctrl-C reaches the workers too, and it is the parent that answers it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()


def _exit_with(parent: int) -> None:
    """A parent that is killed cannot tell its workers, so they watch it."""
    if sys.platform == "win32":
        multiprocessing.parent_process().join()
    else:
        while os.getppid() == parent:
            time.sleep(_WATCH_SECONDS)
    os._exit(1)
