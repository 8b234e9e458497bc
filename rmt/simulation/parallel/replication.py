"""Seeded replication of any study, with one result whatever the workers and threads."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from rmt._common.checks import Floats, require_size, shown, whole_number
from rmt.errors import InputError
from rmt.simulation.parallel.workers import Result, run_tasks

MAX_REPLICATES = 5_000_000
MAX_KEPT = 50_000_000
# Automatic workers together hold no more numbers than a few of the largest replicates.
MAX_SHARED_ENTRIES = 100_000_000


def generator(seed: int, *stream: int) -> np.random.Generator:
    return np.random.default_rng(
        np.random.SeedSequence(whole_number("seed", seed), spawn_key=stream)
    )


def independent_seeds(seed: int, count: int) -> list[int]:
    """A separate stream for each part of a run."""
    sequence = np.random.SeedSequence(whole_number("seed", seed))
    return sequence.generate_state(count, np.uint64).tolist()


def replicate(
    study: Callable[[np.random.Generator, int], Result],
    reps: int,
    *,
    block: int = 1,
    seed: int = 0,
    entries: int = 0,
) -> list[Result]:
    """The results of a study on blocks of replicates, with `simulate`'s seeding and workers.

    Parameters
    ----------
    study : callable
        `study(rng, count)` runs `count` replicates from a numpy generator.
    reps, block : int
        The number of replicates in all, and the most in one block.
    seed : int
        A block's random stream depends only on this and on the block's position.
    entries : int
        The size of a replicate's largest array, where that can strain the memory.

    Returns
    -------
    list
        Each block's result, in order.

    Examples
    --------
    >>> from rmt.simulation import replicate
    >>> [len(part) for part in replicate(lambda rng, count: rng.random(count), 5, block=2)]
    [2, 2, 1]
    """
    if not callable(study):
        raise InputError(f"study must be a function of (rng, count), not {shown(study)}")
    reps = whole_number("reps", reps, 1, MAX_REPLICATES)
    block, entries = whole_number("block", block, 1), whole_number("entries", entries)
    seed = whole_number("seed", seed)

    def task(i: int) -> Result:
        return study(generator(seed, i), min(block, reps - i * block))

    sizes = [min(block, reps - start) for start in range(0, reps, block)]
    return run_tasks(task, sizes, MAX_SHARED_ENTRIES // max(entries, 1))


def replicate_each(
    draw: Callable[[np.random.Generator], ArrayLike], reps: int, seed: int, **options: int
) -> Floats:
    """`draw(rng)` for each replicate, along the first axis. The `options` are `replicate`'s."""

    def study(rng: np.random.Generator, count: int) -> Floats:
        return np.array([draw(rng) for _ in range(count)])

    return np.concatenate(replicate(study, reps, seed=seed, **options))


def replicate_rows(
    draw: Callable[[np.random.Generator], ArrayLike], width: int, reps: int, seed: int
) -> Floats:
    """One row of `width` numbers for each replicate."""
    reps = whole_number("reps", reps, 1)
    require_size("reps × the numbers kept from each", reps * width, MAX_KEPT)
    return replicate_each(draw, reps, seed, block=256).reshape(reps, width)
