"""A user's own replicate, run as it is written, on numpy and a real generator."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from rmt._common.checks import Floats, floats, require_size, shown, whole_number
from rmt._common.profiles import Profile
from rmt.errors import InputError
from rmt.simulation.limits import MAX_SAMPLE_SIZE
from rmt.simulation.parallel.memory import affordable_entries
from rmt.simulation.parallel.replication import MAX_KEPT, MAX_REPLICATES, replicate

# Replicates with no size past this are quick, and travel in blocks.
SMALL_SIZE, BLOCK = 300, 8
# An inverse is symmetric only up to its condition number times the rounding.
ASYMMETRY = 1e-6

# By the keys of the function's dict, or under None.
Results = dict[Any, Floats]


@dataclass(frozen=True)
class UserFunction:
    """A point holds the proportions of `sizes`, and the numerical parameters.

    With `rounds_at_random`, each `BLOCK` of replicates rounds the sizes and the profiles' shares up
    or down, so that they are right on average.
    """

    function: Callable[..., Any]
    sizes: list[str]
    points: list[dict[str, float]]
    profiles: dict[str, Profile]
    others: dict[str, Any]
    rounds_at_random: bool = False

    @cached_property
    def varying(self) -> list[str]:
        """The names that differ between points, those with the most values first."""
        counts = {name: len({point[name] for point in self.points}) for name in self.points[0]}
        return sorted((name for name in counts if counts[name] > 1), key=lambda k: -counts[k])

    def simulate(self, n: int, reps: int, seed: int) -> Results:
        """Replicates, then points, then a matrix's eigenvalues. The points share their draws."""
        n, reps = whole_number("n", n, 1, MAX_SAMPLE_SIZE), whole_number("reps", reps, 1)
        require_size("reps × the number of points", reps * len(self.points), MAX_REPLICATES)
        lengths = [self._lengths(point, n) for point in self.points]
        largest = max(max(each.values()) for each in lengths)
        heaviest = max(self.points, key=lambda point: sum(point[name] for name in self.sizes))
        entries = affordable_entries(partial(self._run, heaviest, seed=0), n, largest)

        def study(rng: np.random.Generator, count: int) -> Results:
            # Clear of 0 and 1, where a whole size could round away.
            offsets = rng.uniform(1e-6, 1 - 1e-6, 2) if self.rounds_at_random else (None, 0.5)
            run, found = partial(self._run, n=n, shift=offsets[0], offset=offsets[1]), []
            for own in rng.integers(2**63, size=count):
                found.append(_joined([run(point, seed=own) for point in self.points], np.stack))
                width = sum(values.size for values in found[0].values())
                require_size("reps × the numbers kept from each", reps * width, MAX_KEPT)
            return _joined(found, np.stack)

        block = BLOCK if largest <= SMALL_SIZE or self.rounds_at_random else 1
        blocks = replicate(study, reps, block=block, seed=seed, entries=entries)
        return _joined(blocks, np.concatenate)

    def eigenvalues(self, n: float, rng: np.random.Generator) -> Floats:
        """Of one replicate of a matrix, at the first point."""
        return self._run(self.points[0], n, rng)[None]

    def _lengths(self, point: dict[str, float], n: int) -> dict[str, int]:
        for name in self.sizes:
            require_size(f"the size {name} at n = {n:,}", point[name] * n, MAX_SAMPLE_SIZE)
            if not round(point[name] * n):
                least = math.ceil(1 / point[name])
                raise InputError(
                    f"the size {name} is 0 at n = {n:,}; use an n of {least:,} or more"
                )
        return {name: round(point[name] * n) for name in self.sizes}

    def _run(
        self, point: dict[str, float], n: float, seed: Any, shift: Any = None, offset: float = 0.5
    ) -> Results:
        lengths = {
            name: round(point[name] * n) if shift is None else max(int(point[name] * n + shift), 1)
            for name in self.sizes
        }
        vectors = {k: each.filled(lengths[each.size], offset) for k, each in self.profiles.items()}
        given = point | lengths | vectors | self.others
        result = self.function(np, np.random.default_rng(seed), **given)
        results = result if isinstance(result, Mapping) and result else {None: result}
        return {name: _kept(name, value) for name, value in results.items()}


def _kept(name: Any, value: Any) -> Floats:
    what = "the result" if name is None else f"the result {name!r}"
    array = floats(what, value)
    if not array.ndim:
        return array
    if array.ndim != 2 or len(array) != len(array.T) or not array.size:
        raise InputError(f"{what} must be a scalar or a symmetric matrix, not {shown(array)}")
    if not np.isfinite(array).all():
        raise InputError(f"{what} is a matrix with NaN or infinity, which has no eigenvalues")
    if abs(array - array.T).max() > ASYMMETRY * abs(array).max():
        raise InputError(f"{what} is a matrix that is not symmetric")
    return np.linalg.eigvalsh((array + array.T) / 2).astype(float, copy=False)


def _joined(parts: list[Results], join: Callable[..., Floats]) -> Results:
    if any(part.keys() != parts[0].keys() for part in parts):
        raise InputError("the function must return the same keys every time")
    try:
        return {name: join([part[name] for part in parts]) for name in parts[0]}
    except ValueError:
        raise InputError(
            "the function's results differ in shape; simulate a matrix at one size at a time"
        ) from None
