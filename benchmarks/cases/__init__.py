"""What the sweep times. Each module here holds a list, `CASES`."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple


class Case(NamedTuple):
    """`build(rng, size)` draws fresh inputs and returns the job: a function of no arguments, or
    the arguments of `rmtcalc` as a list, which then runs as a process in a scratch folder.

    `size` counts `unit`s, and is `least`, `usual` and ten times that. The job itself needs time
    in proportion to size^`power`. `peer` is a name and a function like `build`, for the usual
    size, and for `least` if that is 1. Its job may instead be (package, setup, expression), to run
    in that package's environment.
    """

    name: str
    arithmetic: str
    build: Callable
    unit: str
    usual: int
    least: int = 1
    power: float = 1
    peer: tuple[str, Callable] | None = None
    # The least ratio of the peer's time to ours.
    goal: float = 2


def uniform(rng, size, low, high, arithmetic="float"):
    """Random numbers of the type that chooses this arithmetic. One of them is a scalar."""
    values = rng.uniform(low, high, size)
    if arithmetic == "mpmath":
        import mpmath

        values = list(map(mpmath.mpf, values))
    elif arithmetic == "sympy":
        import sympy

        values = [sympy.Rational(round(1000 * value), 1000) for value in values]
    elif size == 1:
        return values.item()
    return values[0] if size == 1 else values


def afresh(job, arithmetic="sympy"):
    """A job that finds nothing in sympy's cache."""
    if arithmetic != "sympy":
        return job
    from sympy.core.cache import clear_cache

    return lambda: (clear_cache(), job())


def at_points(name, work, low, high, sizes, peer=None):
    """A case of `work(x)` for each arithmetic in `sizes`, which holds the usual counts of x."""

    def build(arithmetic, rng, size):
        return afresh(partial(work, uniform(rng, size, low, high, arithmetic)), arithmetic)

    def theirs(rng, size):
        points = f"x = np.random.default_rng().uniform({low}, {high}, {size})"
        return (
            peer[0],
            f"import warnings; warnings.simplefilter('ignore')\n{peer[1]}\n{points}",
            peer[2],
        )

    return [
        Case(
            name,
            kind,
            partial(build, kind),
            "points",
            usual,
            peer=(peer[0], theirs) if peer and kind == "float" else None,
        )
        for kind, usual in sizes.items()
    ]
