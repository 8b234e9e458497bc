"""Seeded replication of any study, with one result whatever the workers and threads."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits

from rmt.checks import Floats, whole_number
from rmt.errors import InputError

MOST_REPLICATES = 5_000_000
MOST_JOBS = 256
MOST_KEPT = 50_000_000

Result = TypeVar("Result")
Progress = Callable[[int, int], object]


def generator(seed: int, *stream: int) -> np.random.Generator:
    return np.random.default_rng(
        np.random.SeedSequence(whole_number("seed", seed), spawn_key=stream)
    )


def replicate(
    study: Callable[[np.random.Generator, int], Result],
    reps: int,
    *,
    block: int = 1,
    seed: int = 0,
    jobs: int = 1,
    progress: Progress | None = None,
) -> list[Result]:
    """The results of `study(rng, count)` on blocks of at most `block` replicates, in order.

    A block's random stream depends only on `seed` and the block's position, and BLAS runs on
    one thread, because its rounding depends on the thread count.
    """
    reps = whole_number("reps", reps, 1, MOST_REPLICATES)
    block = whole_number("block", block, 1)
    jobs = whole_number("jobs", jobs, 1, MOST_JOBS)
    whole_number("seed", seed)
    if progress is not None and not callable(progress):
        raise InputError(f"progress must be a function of (done, total), not {progress!r}")
    starts = range(0, reps, block)
    tasks = ((generator(seed, i), min(block, reps - start)) for i, start in enumerate(starts))

    results = []
    with ExitStack() as stack:
        finished: Iterator[Result]
        if jobs == 1 or len(starts) == 1:
            stack.enter_context(threadpool_limits(1))
            finished = (study(*task) for task in tasks)
        else:
            from joblib import Parallel, delayed

            workers = Parallel(min(jobs, len(starts)), return_as="generator")
            finished = workers(delayed(_on_one_thread)(study, *task) for task in tasks)
        for result in finished:
            results.append(result)
            if progress is not None:
                progress(min(len(results) * block, reps), reps)
    return results


def replicate_rows(
    draw: Callable[[np.random.Generator], ArrayLike], width: int, reps: int, seed: int
) -> Floats:
    """One row of `width` numbers for each replicate."""
    reps = whole_number("reps", reps, 1)
    whole_number("reps × the numbers kept from each", reps * width, most=MOST_KEPT)
    blocks = replicate(
        lambda rng, count: np.array([draw(rng) for _ in range(count)]), reps, block=256, seed=seed
    )
    return np.concatenate(blocks).reshape(reps, width)


def _on_one_thread(
    study: Callable[[np.random.Generator, int], Result], rng: np.random.Generator, count: int
) -> Result:
    with threadpool_limits(1):
        return study(rng, count)
