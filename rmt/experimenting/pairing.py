"""Antithetic replicates: each is run again with some of its Gaussian draws mirrored.

Both have the function's own law. Where a result is linear in a noise, their mean is free of it.
"""

from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from rmt.simulation.engines.user_function import Results, UserFunction

# A noise is drawn late, so the last draws are tried, each in so many pairs.
MAX_TRIED, TRIAL_PAIRS = 6, 48
# Of the spread of two independent replicates' sum.
WORTHWHILE = 0.85


class _Mirror(np.random.Generator):
    """Its normal draws are counted from 0, and those in `mirrored` are reflected in their mean."""

    def __init__(self, bits: Any, mirrored: frozenset[int]) -> None:
        super().__init__(bits)
        self.mirrored, self.count = mirrored, 0

    def _reflected(self, draw: Any, mean: Any) -> Any:
        self.count += 1
        return 2 * mean - draw if self.count - 1 in self.mirrored else draw

    def standard_normal(self, *given: Any, **named: Any) -> Any:
        return self._reflected(super().standard_normal(*given, **named), 0)

    def normal(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        return self._reflected(super().normal(loc, scale, size), np.asarray(loc))


@dataclass(frozen=True)
class _Pair:
    """Its results are under (0, key) and (1, key), and its number of normal draws under None."""

    function: Callable[..., Any]
    mirrored: frozenset[int]

    def __call__(self, xp: Any, rng: np.random.Generator, /, **given: Any) -> dict[Any, Any]:
        mirror = _Mirror(deepcopy(rng.bit_generator), self.mirrored)
        found: dict[Any, Any] = {}
        for side, own in enumerate((rng, mirror)):
            result = self.function(xp, own, **deepcopy(given))
            results = result if isinstance(result, Mapping) else {None: result}
            found |= {(side, key): value for key, value in results.items()}
        return found | {None: mirror.count}


def in_pairs(
    function: UserFunction, mirrored: frozenset[int], n: int, reps: int, seed: int
) -> Results:
    """Like `function.simulate`, but each odd replicate mirrors the one before it.

    Twice as many replicates share their rounded sizes.
    """
    found = _paired(function, mirrored).simulate(n, reps // 2, seed)
    del found[None]
    return {
        key: np.stack([values, found[1, key]], axis=1).reshape(reps, -1)
        for (side, key), values in found.items()
        if not side
    }


def best_mirrored(function: UserFunction, n: int, seed: int) -> frozenset[int]:
    """Found by changing one draw at a time. Empty if independent replicates do as well."""
    count = int(_paired(function, frozenset()).simulate(n, 1, seed)[None].min())

    @cache
    def share(mirrored: frozenset[int]) -> float:
        x = np.hstack(list(in_pairs(function, mirrored, n, 2 * TRIAL_PAIRS, seed).values()))
        alone, summed = _spread(x), _spread(x[::2] + x[1::2])
        return float(np.max(summed[alone > 0] / alone[alone > 0], initial=0)) / 2**0.5

    best, tried = frozenset[int](), range(count)[-MAX_TRIED:]
    while (step := min([best, *(best ^ {draw} for draw in tried)], key=share)) != best:
        best = step
    return best if share(best) < WORTHWHILE else frozenset()


def _paired(function: UserFunction, mirrored: frozenset[int]) -> UserFunction:
    return replace(function, function=_Pair(function.function, mirrored))


def _spread(x: Any) -> Any:
    return abs(x - np.median(x, axis=0)).mean(axis=0)
