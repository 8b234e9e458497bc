"""Seeded replication of any study, with one result whatever the workers and threads."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from rmt._common.checks import Floats, require_size, shown, whole_number
from rmt.errors import InputError
from rmt.simulation.parallel.workers import MAX_JOBS, Result, run_tasks

MAX_REPLICATES = 5_000_000
MAX_KEPT = 50_000_000
# Automatic workers together hold no more numbers than a few of the largest replicates.
MAX_SHARED_ENTRIES = 100_000_000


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
    entries: int = 0,
) -> list[Result]:
    """The results of `study(rng, count)` on blocks of at most `block` replicates, in order.

    A block's random stream depends only on `seed` and the block's position. `entries` is the size
    of a replicate's largest array, where that can strain the memory.
    """
    if not callable(study):
        raise InputError(f"study must be a function of (rng, count), not {shown(study)}")
    reps = whole_number("reps", reps, 1, MAX_REPLICATES)
    block, entries = whole_number("block", block, 1), whole_number("entries", entries)
    task = partial(_block, study, reps, block, whole_number("seed", seed))
    sizes = [min(block, reps - start) for start in range(0, reps, block)]
    return run_tasks(task, sizes, MAX_SHARED_ENTRIES // entries if entries else MAX_JOBS)


def _block(
    study: Callable[[np.random.Generator, int], Result], reps: int, block: int, seed: int, i: int
) -> Result:
    return study(generator(seed, i), min(block, reps - i * block))


def replicate_rows(
    draw: Callable[[np.random.Generator], ArrayLike], width: int, reps: int, seed: int
) -> Floats:
    """One row of `width` numbers for each replicate."""
    reps = whole_number("reps", reps, 1)
    require_size("reps × the numbers kept from each", reps * width, MAX_KEPT)
    blocks = replicate(
        lambda rng, count: np.array([draw(rng) for _ in range(count)]), reps, block=256, seed=seed
    )
    return np.concatenate(blocks).reshape(reps, width)
