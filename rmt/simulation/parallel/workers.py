"""Numbered tasks, run here, on local workers or on a cluster, with the same results."""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count
from typing import Any, TypeVar

from rmt._common.checks import shown, whole_number
from rmt._common.processes import has_other_threads, is_inside_worker, local_workers, run_apart
from rmt.errors import InputError, WorkerError
from rmt.simulation.parallel.blas import limit_would_disturb, one_thread
from rmt.simulation.parallel.checkpoint import Checkpoint, code_version
from rmt.simulation.parallel.pools import Pool, cluster_pool

MAX_JOBS = 256
MAX_AUTOMATIC_JOBS = 16
# Workers take about a second to start. They are called once a job has run this long here, will
# run this long in all, and has this much left.
TRIAL_SECONDS, WORTHWHILE_SECONDS, LEFT_SECONDS = 0.5, 4, 0.5
BATCH_SECONDS = 0.1

Result = TypeVar("Result")
Progress = Callable[[int, int], object]


@dataclass(frozen=True)
class _Plan:
    jobs: int | None = None
    cluster: Pool | None = None
    progress: Progress | None = None
    checkpoint: Checkpoint | None = None
    # Checkpoints of finished blocks, if their results are yet to be delivered.
    held: list[Checkpoint] | None = None
    is_task: bool = False
    calls: Iterator[int] = field(default_factory=count)
    began: float = field(default_factory=time.monotonic)


_current: ContextVar[_Plan | None] = ContextVar("plan", default=None)


@contextmanager
def workers(
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    resume: Any = None,
) -> Iterator[None]:
    """Say how every simulation inside the block runs. What is not given is inherited.

    `resume` holds, in its `repr`, every setting that decides the results. Finished tasks are then
    kept on disk until the block ends without an error.
    """
    plan = _current.get() or _Plan()
    if jobs is not None and scheduler is not None:
        raise InputError("give jobs or a scheduler, not both")
    if not isinstance(scheduler, str | None) or scheduler == "":
        raise InputError(
            f"scheduler must be an address such as tcp://host:8786, not {shown(scheduler)}"
        )
    if progress is not None and not callable(progress):
        raise InputError(f"progress must be a function of (done, total), not {shown(progress)}")
    plan = replace(plan, progress=progress or plan.progress)
    if jobs is not None:
        plan = replace(plan, jobs=whole_number("jobs", jobs, 1, MAX_JOBS), cluster=None)
    checkpoint = None if resume is None else Checkpoint(resume)
    if checkpoint:
        plan = replace(plan, checkpoint=checkpoint, calls=count())
    with ExitStack() as stack:
        if scheduler is not None:
            plan = replace(plan, cluster=stack.enter_context(cluster_pool(scheduler)))
        stack.callback(_current.reset, _current.set(plan))
        yield
    if checkpoint and plan.held is not None:
        plan.held.append(checkpoint)
    elif checkpoint:
        checkpoint.discard()


@contextmanager
def holding_checkpoints() -> Iterator[None]:
    """Finished tasks stay on disk until this block too, which delivers them, ends without error."""
    held: list[Checkpoint] = []
    token = _current.set(replace(_current.get() or _Plan(), held=held))
    try:
        yield
    finally:
        _current.reset(token)
    for checkpoint in held:
        checkpoint.discard()


def run_tasks(
    task: Callable[[int], Result], sizes: Sequence[int], most_jobs: int = MAX_AUTOMATIC_JOBS
) -> list[Result]:
    """`task(i)` for each of `sizes`, which count its work. `most_jobs` caps the automatic jobs."""
    plan = _current.get() or _Plan()
    call, results = next(plan.calls), {}
    if plan.checkpoint:
        kept = {i: plan.checkpoint.load(f"{call}-{i}") for i in range(len(sizes))}
        results = {i: result for i, result in kept.items() if result is not None}
    done, total = sum(sizes[i] for i in results), sum(sizes)

    def record(index: int, result: Result) -> None:
        nonlocal done
        results[index] = result
        done += sizes[index]
        if plan.checkpoint:
            plan.checkpoint.save(f"{call}-{index}", result)
        if plan.progress:
            plan.progress(done, total)

    waiting = [i for i in reversed(range(len(sizes))) if i not in results]
    if plan.cluster:
        _spread(task, waiting, record, plan.cluster, code_version())
    else:
        jobs = _start_here(task, waiting, record, plan, min(most_jobs, MAX_AUTOMATIC_JOBS))
        if waiting:
            with local_workers(jobs) as executor:
                _spread(task, waiting, record, Pool(executor, jobs))
    return [results[i] for i in range(len(sizes))]


def on_one_thread(job: Callable[[], Result]) -> Result:
    """`job()` with BLAS on one thread: here, or apart if other threads would feel the limit."""
    plan = _current.get()
    if plan and plan.is_task:
        return job()
    alone = partial(_run_alone, job)
    return run_apart(alone, alone) if limit_would_disturb() else alone()


def _run_alone(job: Callable[[], Result]) -> Result:
    with _alone():
        return job()


def _start_here(
    task: Callable[[int], Any], waiting: list[int], record: Any, plan: _Plan, most_jobs: int
) -> int:
    """Take tasks from `waiting` until workers would pay, and return how many to call."""
    must_stay = is_inside_worker()
    if not must_stay and plan.jobs is not None and min(plan.jobs, len(waiting)) > 1:
        return min(plan.jobs, len(waiting))
    began, may_leave = time.monotonic(), plan.jobs is None and not must_stay
    # Alone in the process, the limit is set once for all the tasks.
    with nullcontext() if has_other_threads() else _alone():
        for done in range(1, len(waiting) + 1):
            index = waiting.pop()
            record(index, on_one_thread(partial(task, index)))
            now = time.monotonic()
            spent, left = now - plan.began, (now - began) / done * len(waiting)
            is_long = spent > TRIAL_SECONDS and spent + left > WORTHWHILE_SECONDS
            if may_leave and is_long and left > LEFT_SECONDS:
                from loky import cpu_count

                if (jobs := min(cpu_count(), most_jobs, len(waiting))) > 1:
                    return jobs
                may_leave = False
    return 1


def _spread(
    task: Callable[[int], Any],
    waiting: list[int],
    record: Any,
    pool: Pool,
    version: str | None = None,
) -> None:
    running: dict[Future[Any], list[int]] = {}
    batch = 1
    while waiting or running:
        while waiting and len(running) < 2 * pool.slots:
            indices = [waiting.pop() for _ in range(min(batch, len(waiting)))]
            running[pool.executor.submit(_run_batch, task, indices, version)] = indices
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            results, seconds = future.result()
            for index, result in zip(running.pop(future), results, strict=True):
                record(index, result)
            batch = 2 * len(results) if seconds < BATCH_SECONDS else (len(results) + 1) // 2


def _run_batch(
    task: Callable[[int], Result], indices: list[int], version: str | None
) -> tuple[list[Result], float]:
    if version is not None and version != code_version():
        raise WorkerError("a worker has another version of rmtcalc, numpy or scipy than this one")
    began = time.monotonic()
    with _alone():
        return [task(index) for index in indices], time.monotonic() - began


@contextmanager
def _alone() -> Iterator[None]:
    """A task's own simulations stay in its process, on one thread."""
    token = _current.set(_Plan(jobs=1, is_task=True))
    try:
        with one_thread():
            yield
    finally:
        _current.reset(token)
