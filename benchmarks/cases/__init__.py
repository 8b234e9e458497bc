"""What the sweep times. Each module here holds a list, `CASES`."""

from collections.abc import Callable
from typing import NamedTuple


class Case(NamedTuple):
    """`build(rng, size)` draws fresh inputs and returns the job: a function of no arguments, or
    the arguments of `rmtcalc` as a list, which then runs as a process in a scratch folder.

    `size` counts `unit`s, and is `least`, `usual` and ten times that. The job itself needs time
    in proportion to size^`power`. `peer` is a name and a function like `build`, for the usual
    size; its job may instead be (package, setup, expression), to run in that package's environment.
    """

    name: str
    arithmetic: str
    build: Callable
    unit: str
    usual: int
    least: int = 1
    power: float = 1
    peer: tuple[str, Callable] | None = None
